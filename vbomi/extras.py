"""Optional dependencies."""

from importlib.util import find_spec

from vbomi.errors import UsageError


def require(extra: str, *modules: str) -> None:
    """Says what to install, before anything is started."""
    if missing := [module for module in modules if find_spec(module) is None]:
        raise UsageError(f"this needs {' and '.join(missing)}; in vbomi's folder, run: pip install '.[{extra}]'")

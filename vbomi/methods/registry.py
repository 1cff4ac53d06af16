"""Method names, and the settings that they stand for."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from vbomi.errors import UsageError, hint
from vbomi.importing import import_object
from vbomi.methods.settings import Plan, Settings
from vbomi.validation import validated

if TYPE_CHECKING:
    from vbomi.methods.contract import Method
    from vbomi.methods.domain import Domain

METHODS = {
    "auto": "vbomi.methods.auto:Auto",
    "grape": "vbomi.methods.grape.settings:GRAPE",
    "vbomi": "vbomi.methods.vbomi.settings:VBOMI",
    "gibo": "vbomi.baselines.settings:GIBO",
    "mpd": "vbomi.baselines.settings:MPD",
    "minucb": "vbomi.baselines.settings:MinUCB",
    "nestbo": "vbomi.baselines.settings:NeSTBO",
    "turbo": "vbomi.baselines.settings:TuRBO",
    "vanilla": "vbomi.baselines.settings:Vanilla",
    "gp": "vbomi.baselines.settings:ExactGP",
    "ibnn": "vbomi.baselines.settings:InfiniteBNN",
    "dkl": "vbomi.baselines.settings:DeepKernel",
    "laplace": "vbomi.baselines.settings:Laplace",
    "hmc": "vbomi.baselines.settings:HMC",
    "sghmc": "vbomi.baselines.settings:SGHMC",
    "focal": "vbomi.baselines.settings:Focal",
    "hybrid": "vbomi.baselines.settings:Hybrid",
    "random": "vbomi.baselines.settings:Random",
    "sobol": "vbomi.baselines.settings:Sobol",
    "cmaes": "vbomi.baselines.settings:CMAES",
}

MethodLike = str | Mapping[str, Any] | Settings


class Imported(Settings):
    """A user's Method class that has no settings record of its own."""

    target: str

    def build(self, domain: "Domain", plan: Plan) -> "Method":
        method: Method = import_object(self.target)(domain, plan)
        return method


def settings_of(method: MethodLike) -> Settings:
    """From a name, a `module:Class`, a record, or a mapping of settings beside a `name`."""
    if isinstance(method, Settings):
        return method
    fields = dict(method) if isinstance(method, Mapping) else {"name": method}
    name = fields.pop("name", "auto")
    if not isinstance(name, str) or (name.lower() not in METHODS and ":" not in name):
        raise UsageError(f"unknown method {name!r}; {hint(name, METHODS)}")
    found = import_object(METHODS.get(name.lower(), name))
    if isinstance(found, type) and issubclass(found, Settings):
        return validated(found, fields)
    if not hasattr(found, "propose"):
        raise UsageError(f"{name} is neither a vbomi.Method nor a vbomi.Settings")
    return validated(Imported, {**fields, "target": name})


def describe(settings: Settings) -> dict[str, Any]:
    """The JSON that `settings_of` reads back. Defaults are left out, so that a later release may improve them."""
    if isinstance(settings, Imported):
        return {"name": settings.target}
    kind = type(settings)
    target = f"{kind.__module__}:{kind.__qualname__}"
    name = next((name for name, listed in METHODS.items() if listed == target), target)
    usual = dict(kind()) if "default" in kind.forms else {}
    changed = {
        key for key, field in kind.model_fields.items() if getattr(settings, key) != usual.get(key, field.get_default())
    }
    return {"name": name, **settings.model_dump(mode="json", include=changed)}

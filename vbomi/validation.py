"""Checks keywords and config sections against pydantic models, with one-line errors."""

import difflib
import inspect
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, ValidationInfo

from vbomi.errors import UsageError, hint

Model = TypeVar("Model", bound=BaseModel)


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    other_keys: ClassVar[tuple[str, ...]] = ()  # of its section, which are taken out before the record is checked


def _refuse_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError(f"expected a number, got {value}")
    return value


Number = Annotated[float, BeforeValidator(_refuse_boolean)]
Count = Annotated[int, BeforeValidator(_refuse_boolean), Field(ge=1)]
Whole = Annotated[int, BeforeValidator(_refuse_boolean), Field(ge=0)]


class TypedText(str):
    """Text from the command line, as opposed to a config file."""


def _anchored(path: object, info: ValidationInfo) -> Path:
    """A config's paths start from its own folder, which is the context; all others from the working directory."""
    if not isinstance(path, str | int | os.PathLike) or path == "":
        raise ValueError(f"expected a path, got {path!r}")
    folder = Path() if info.context is None or isinstance(path, TypedText) else info.context
    return (folder / Path(str(path)).expanduser()).resolve()


def _existing(path: Path) -> Path:
    if not path.exists():
        raise ValueError(f"{path} does not exist")
    return path


AnchoredPath = Annotated[Path, BeforeValidator(_anchored)]
ExistingPath = Annotated[AnchoredPath, AfterValidator(_existing)]


def validated(model: type[Model], fields: Mapping[str, Any], context: Any = None) -> Model:
    try:
        return model.model_validate(fields, context=context)
    except ValidationError as failure:
        # A misspelt key also makes the right one go missing: report the cause, not the effect.
        error = min(failure.errors(), key=lambda error: error["type"] != "extra_forbidden")
    *parents, key = error["loc"] or (0,)
    match error["type"]:
        case "extra_forbidden":
            cause = f"unknown key; {hint(key, _keys_under(model, parents))}"
        case "missing":
            cause = "missing"
        case "value_error":
            cause = str(error["ctx"]["error"])
        case "model_type":
            cause = f"expected keys and values, got {error['input']!r:.80}"
        case _:
            cause = f"{error['msg'].removeprefix('Input ')}, got {error['input']!r:.80}"
    place = ".".join(map(str, error["loc"]))
    raise UsageError(f"{place}: {cause}" if place else cause)


def check_keywords(function: Callable[..., Any], arguments: Mapping[str, Any]) -> None:
    """For a section that holds the arguments of another library's class."""
    known = inspect.signature(function).parameters
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in known.values()):
        for key in arguments.keys() - known.keys():
            raise UsageError(f"{key}: unknown key; {hint(key, known)}")


def split_name(given: Any) -> tuple[str, dict[str, Any]]:
    """Of a name, alone or as the `name` beside some settings."""
    settings = dict(given) if isinstance(given, Mapping) else {"name": given}
    if "name" not in settings:
        for key in difflib.get_close_matches("name", map(str, settings), n=1):
            raise UsageError(f"{key}: unknown key; did you mean 'name'?")
        raise UsageError("name: missing")
    return str(settings.pop("name")), settings


def _keys_under(model: type[BaseModel], path: list[int | str]) -> list[str]:
    models = [model]
    for key in path:
        annotations = [model.model_fields[key].annotation for model in models if key in model.model_fields]
        models = [inner for annotation in annotations for inner in _models_in(annotation)] or models
    keys = (key for model in models for key in (*model.model_fields, *getattr(model, "other_keys", ())))
    return list(dict.fromkeys(keys))


def _models_in(annotation: Any) -> list[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [model for argument in get_args(annotation) for model in _models_in(argument)]

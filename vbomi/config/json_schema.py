"""The JSON Schema of a config, for editors.

Keys, types, bounds and defaults come from the records that check a config, and names from the registries. Only the
shorthands that their validators take, such as `method: grape` for `method: {name: grape}`, are spelt out here.
"""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, models_json_schema
from pydantic_core import PydanticOmit

from vbomi import limits
from vbomi.comparison.plan import Case, Plan
from vbomi.config.lightning import LOGGERS
from vbomi.config.objectives import KINDS, ObjectiveSection
from vbomi.config.schema import Config
from vbomi.config.spaces import Choices, Range
from vbomi.importing import import_object
from vbomi.methods.grape.settings import GRAPE, STAGES
from vbomi.methods.registry import METHODS
from vbomi.tasks import TASKS

Schema = dict[str, Any]
Records = Mapping[str, type[BaseModel]]

TEXT, NULL, OBJECT = {"type": "string"}, {"type": "null"}, {"type": "object"}
IMPORT = {"type": "string", "pattern": r"^[^\s:]+:[^\s:]+$"}  # module:name
PAIR = {"type": "array", "items": {"type": "number"}, "minItems": 2, "maxItems": 2}
BOUNDS = {"ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum", "lt": "exclusiveMaximum"}
HARDWARE = "accelerator", "devices", "num_nodes", "strategy", "precision"  # the Trainer has many more

HOVER = {
    "objective": "What fit evaluates. Give one of python, command, task and table.",
    "space": "A range or a list of choices under each parameter's name, or a list of [low, high] pairs.",
    "pool": "A finite set of candidates, in place of a space.",
    "method": "A name, a module:Class, or a name with its settings beside it.",
    "method_device": "Where the method computes: cuda is meant for very many inputs and large pools.",
    "direction": "minimize or maximize, alone or under the name of each output to optimise.",
    "constraints": "Linear, on parameters (a + 2*b <= 1) or on outputs (purity >= 95).",
    "seed": "The same seed and settings give the same trials.",
    "budget": "The most evaluations, failures included. A larger one extends a finished run.",
    "batch_size": "Points in an iteration.",
    "workers": "So many processes evaluate at once.",
    "gpus": "A number or a list of GPUs, dealt out to the workers.",
    "executor": "dask, a Dask scheduler's address, or a module:function that makes an executor.",
    "timeout": "Seconds for one evaluation.",
    "retries": "More attempts at a point that failed.",
    "max_per_minute": "The most evaluations to start in a minute.",
    "batched": "Whether the objective takes all its points at once: as an array, or with torch, as tensors.",
    "directory": "Where the study is kept. By default, runs/NAME beside this file.",
    "x0": "One point or a list of them, evaluated first.",
    "warm_start": "A table or a run directory of earlier results.",
    "target": "Stop at a result this good.",
    "max_time": "Start no new trial after this many seconds.",
    "progress": "Whether to show the progress bar.",
    "trainer": "Arguments of the Lightning Trainer.",
    "wandb": "Track the run in Weights & Biases.",
    "logger": "csv, tensorboard, or a Lightning logger's module:Class.",
    "callbacks": "Lightning callbacks, each a module:Class.",
}


def render() -> str:
    return json.dumps(_Definitions().whole(), indent=1) + "\n"


class _Generator(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def callable_schema(self, schema: Any) -> Schema:
        raise PydanticOmit  # only Python can give one

    def generate_inner(self, schema: Any) -> Schema:
        """Pydantic leaves a bound under its own name if it follows a validator."""
        return {BOUNDS.get(key, key): value for key, value in super().generate_inner(schema).items()}


class _Definitions:
    def __init__(self) -> None:
        self.methods = {name: import_object(target) for name, target in METHODS.items()}
        models: list[type[BaseModel]] = [Config, Plan, Case, Range, Choices, *self.methods.values(), *TASKS.values()]
        models += [stage for known in STAGES.values() for stage in known.values()]
        references, schema = models_json_schema([(m, "validation") for m in models], schema_generator=_Generator)
        self.references = {model: reference for (model, _), reference in references.items()}
        self.all: dict[str, Schema] = schema["$defs"]
        for record in self.all.values():
            record.pop("title", None)  # an editor would offer the class's name beside the keys

    def whole(self) -> Schema:
        """A file that has `tasks` or `methods` is a comparison's."""
        self._add_shared()
        compares = _either({"required": ["tasks"]}, {"required": ["methods"]})
        return {"title": "vbomi", "if": compares, "then": self._plan(), "else": self._config(), "$defs": self.all}

    def _add_shared(self) -> None:
        ranges = _either(self.references[Range], self.references[Choices], PAIR)
        self.all["space"] = _either(_mapping(ranges), {"type": "array", "items": PAIR}, NULL)
        self.all["task"] = self._named(TASKS)
        self.all |= {role: self._named(known, unnamed=known) for role, known in STAGES.items()}
        for method in self.methods.values():
            keys = self._keys(method)
            keys["form"] = {"enum": ["default", "paper"]}
            if issubclass(method, GRAPE):
                keys |= {role: _shared(role) for role in STAGES} | {"restart": _either(_shared("restart"), NULL)}

        objective = self.all[ObjectiveSection.__name__]
        objective["oneOf"] = [{"required": [kind], "properties": {kind: {"not": NULL}}} for kind in KINDS]
        objective["properties"] |= {
            "python": _either(IMPORT, NULL),
            "command": {"type": ["array", "string", "null"]},  # a word may look like a number, or {rate} like a mapping
            "task": _either(_shared("task"), NULL),
            "timeout": self._keys(Config)["timeout"],
        }

    def _config(self) -> Schema:
        keys, built = self._keys(Config), _either(IMPORT, {**OBJECT, "required": ["name"]})
        keys |= {
            "space": _shared("space"),
            "method": _either(self._method(), NULL),
            "constraints": _either(TEXT, keys["constraints"]),
            "gpus": _either({"type": "integer", "minimum": 0}, keys["gpus"]),
            "warm_start": _either(TEXT, keys["warm_start"]),
            "executor": {"type": ["string", "object", "null"], "examples": ["dask"]},
            "trainer": {**OBJECT, "properties": {key: {} for key in HARDWARE}},
            "logger": _either({"enum": [*LOGGERS, False, None]}, built),
            "callbacks": _either({"type": "array", "items": built}, NULL),
        }
        keys["direction"] |= {"minProperties": 1, "maxProperties": limits.OBJECTIVES.most}
        keys |= {key: {**keys[key], "description": text} for key, text in HOVER.items()}
        return self.references[Config]

    def _plan(self) -> Schema:
        keys = self._keys(Plan)
        own_batch = {"batch_size": keys["batch_size"]}
        solver = {**OBJECT, "properties": {"solver": IMPORT, **own_batch}, "required": ["solver"]}
        self._keys(Case).update(task=_shared("task"), space=_shared("space"))
        keys["sizes"] = _mapping({"type": ["object", "null"], "propertyNames": {"enum": [*keys]}})
        keys["tasks"] |= _mapping(_either({"enum": [*TASKS]}, IMPORT, self.references[Case], NULL))
        keys["methods"] |= _mapping(_either(self._method(**own_batch), solver, NULL))
        for key, names in ("tasks", TASKS), ("methods", METHODS):
            keys[key] = _either(keys[key], {"type": "array", "items": _either({"enum": [*names]}, IMPORT)})
        self._record(Plan)["required"].remove("directory")  # by default it is named after the file
        return self.references[Plan]

    def _method(self, **more: Schema) -> Schema:
        return self._named(self.methods, unnamed=["auto"], **more)

    def _named(self, records: Records, unnamed: Iterable[str] = (), **more: Schema) -> Schema:
        """A name or a `module:Class`, alone or beside its settings. Those that are `unnamed` may leave it out."""
        forms: list[Schema] = [
            {
                **self._record(record),
                "properties": {**self._keys(record), **more, "name": {"const": name}},
                "required": [] if name in unnamed else ["name"],
            }
            for name, record in records.items()
        ]
        imported = {**OBJECT, "properties": {"name": IMPORT}, "required": ["name"]}
        return _either(*forms, imported, {"enum": [*records]}, IMPORT)

    def _record(self, model: type[BaseModel]) -> Schema:
        return self.all[self.references[model]["$ref"].rpartition("/")[2]]

    def _keys(self, model: type[BaseModel]) -> dict[str, Schema]:
        keys: dict[str, Schema] = self._record(model)["properties"]
        return keys


def _shared(name: str) -> Schema:
    return {"$ref": f"#/$defs/{name}"}


def _either(*forms: Schema) -> Schema:
    return {"anyOf": [*forms]}


def _mapping(values: Schema) -> Schema:
    return {**OBJECT, "additionalProperties": values}

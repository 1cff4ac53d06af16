"""The records that describe a method without building it, so that reading a study needs no torch."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

from pydantic import model_validator

from vbomi.validation import Record

if TYPE_CHECKING:
    from vbomi.methods.contract import Method
    from vbomi.methods.domain import Domain


@dataclass(frozen=True)
class Plan:
    """What a study expected when it was created. It guides a method; an ask may be of any size."""

    batch_size: int
    budget: int | None = None
    objectives: int = 1
    constraints: int = 0  # on outputs; those on parameters are the Domain's

    @property
    def plain(self) -> bool:
        """Whether one number says all about a result."""
        return self.objectives == 1 and not self.constraints


class Settings(Record):
    """A method's frozen settings, which build a fresh module for each study."""

    other_keys: ClassVar = ("name", "form")
    name: ClassVar[str]
    forms: ClassVar[dict[str, dict[str, Any]]] = {}  # what the "paper" form, or the "default", changes

    @classmethod
    def paper(cls, **overrides: Any) -> Self:
        """The method as its paper has it. A config gets that with `form: paper`."""
        return cls.model_validate({"form": "paper", **overrides})

    @model_validator(mode="before")
    @classmethod
    def _fill_form(cls, given: Any) -> Any:
        """A mapping that has no `name` adjusts the form's own."""
        if not isinstance(given, dict):
            return given
        settings = dict(given)
        if (form := settings.pop("form", "default")) not in ("default", "paper"):
            raise ValueError(f"form: should be 'default' or 'paper', got {form!r}")
        preset = cls.forms.get(form, {})
        for key, value in settings.items():
            if isinstance(value, dict) and "name" not in value and isinstance(preset.get(key), dict):
                settings[key] = preset[key] | value
        return preset | settings

    @abstractmethod
    def build(self, domain: "Domain", plan: Plan) -> "Method":
        """A new module. Torch's global generator is seeded for this call alone, to initialise networks."""

    def resolve(self, dim: int, budget: int | None, batch_size: int | None) -> "Settings":
        """The settings that a new study of this size stores and uses."""
        return self

    def for_outputs(self) -> "Settings":
        """Those for a new study with several objectives, or with constraints on its outputs."""
        return self

    def default_batch_size(self, dim: int) -> int:
        return 1

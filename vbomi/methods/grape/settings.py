"""GRAPE's settings: a kernel, and a stage for each role of the loop."""

from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, SerializeAsAny, ValidationInfo, field_validator, model_validator

from vbomi.errors import hint
from vbomi.methods.settings import Plan, Settings
from vbomi.validation import validated
from vbomi_grape import settings as stages
from vbomi_grape.settings import CustomSettings, StageSettings
from vbomi_grape.survey_settings import SteeringSettings, SurveySettings

if TYPE_CHECKING:
    from vbomi.methods.contract import Method
    from vbomi.methods.domain import Domain

# The built-in stages of each role. The first is the default.
STAGES: dict[str, dict[str, type[StageSettings]]] = {
    "start": {
        "axes": stages.AxisStartSettings,
        "local": stages.LocalStartSettings,
        "uniform": stages.UniformStartSettings,
    },
    "fit": {"step": stages.StepFitSettings, "full": stages.FullFitSettings},
    "refine": {
        "candidates": stages.CandidateRefineSettings,
        "ascent": stages.AscentRefineSettings,
        "random": stages.RandomRefineSettings,
        "descent": stages.DescentRefineSettings,
        "newton": stages.NewtonRefineSettings,
    },
    "exploit": {
        "trust": stages.TrustExploitSettings,
        "fixed": stages.FixedExploitSettings,
        "gradient": stages.GradientExploitSettings,
        "probable": stages.ProbableExploitSettings,
        "bound": stages.BoundExploitSettings,
        "newton": stages.NewtonExploitSettings,
    },
    "restart": {"stall": stages.RestartSettings},
}

WINDOW_PER_DIM = 10  # results: enough for the gradient and much of the curvature
WINDOW_LIMITS = (40, 200)  # fewer cannot tell noise from signal; more cost over a millisecond to factorise
WINDOW_NUMBERS = 2**23  # 64 MB of points, which bounds an iteration and a snapshot beyond 40,000 dimensions
BUDGET_PER_AXIS, AXES_WITHOUT_BUDGET = 4, 20

PAPER: dict[str, Any] = {
    "window": WINDOW_LIMITS[1],
    "start": {"name": "uniform"},
    "fit": {"name": "full"},
    "refine": {"name": "ascent"},
    "exploit": {"name": "fixed"},
    "restart": None,
    "survey": None,
    "pictures": None,
}


class GRAPE(Settings):
    """Gradient refinement and progress-aware exploitation: a local search for when every evaluation counts.

    A stage is given by its name, by a mapping of its `name` and settings, or as a `Stage` subclass.

    >>> GRAPE(refine={"queries": 4}).refine.queries
    4
    >>> GRAPE.paper(exploit={"eta": 0.1}).exploit.name
    'fixed'
    """

    name: ClassVar[str] = "grape"
    forms: ClassVar = {"paper": PAPER}

    kernel: Literal["matern", "squared_exponential"] = "matern"
    window: Annotated[int, Field(ge=4, le=5000)] | None = None  # results in the GP; None chooses by the dimension
    spread: Annotated[float, Field(gt=0, le=1)] = 0.12  # of the first queries, per side: wide, yet seldom clipped
    start: SerializeAsAny[StageSettings] = stages.AxisStartSettings()
    fit: SerializeAsAny[StageSettings] = stages.StepFitSettings()
    refine: SerializeAsAny[StageSettings] = stages.CandidateRefineSettings()
    exploit: SerializeAsAny[StageSettings] = stages.TrustExploitSettings()
    restart: SerializeAsAny[StageSettings] | None = stages.RestartSettings()
    pictures: stages.PictureSettings | None = stages.PictureSettings()  # None treats their pixels as any other inputs
    survey: SurveySettings | None = SurveySettings()  # of discrete spaces; None rounds a descent's points
    steering: SteeringSettings = SteeringSettings()  # under constraints on outputs, or along a front

    @field_validator(*STAGES, mode="before")
    @classmethod
    def _read_stage(cls, given: Any, info: ValidationInfo) -> Any:
        known = STAGES[str(info.field_name)]
        if isinstance(given, StageSettings):
            given = given.model_dump()
        if isinstance(given, str | type):
            given = {"name": given}
        if not isinstance(given, dict):
            return given
        name = given.get("name", next(iter(known)))
        if isinstance(name, type):
            if "<locals>" in name.__qualname__:
                raise ValueError(f"define {name.__name__} at the top of a module, so that a study can import it")
            name = f"{name.__module__}:{name.__qualname__}"
        if not isinstance(name, str) or (name not in known and ":" not in name):
            raise ValueError(f"unknown stage {name!r}; {hint(name, [*known, 'module:Class'])}")
        return validated(known.get(name, CustomSettings), {**given, "name": name})

    @model_validator(mode="after")
    def _has_curvature(self) -> Self:
        names = getattr(self.refine, "name", ""), getattr(self.exploit, "name", "")
        if self.kernel != "squared_exponential" and "newton" in names:
            raise ValueError("kernel: the newton stages need squared_exponential")
        return self

    def resolve(self, dim: int, budget: int | None, batch_size: int | None) -> Settings:
        """Two probes for each axis must leave most of the budget."""
        affordable = dim <= AXES_WITHOUT_BUDGET if budget is None else budget >= BUDGET_PER_AXIS * dim
        if affordable or "start" in self.model_fields_set:
            return self
        return self.model_copy(update={"start": stages.LocalStartSettings()})

    def window_for(self, dim: int) -> int:
        return self.window or min(
            max(min(WINDOW_PER_DIM * dim, WINDOW_NUMBERS // dim), WINDOW_LIMITS[0]), WINDOW_LIMITS[1]
        )

    def build(self, domain: "Domain", plan: Plan) -> "Method":
        from vbomi.methods.grape.method import GrapeMethod

        return GrapeMethod(self, domain, plan)

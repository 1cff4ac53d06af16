"""Each stage's frozen settings. Reading them needs no torch: a stage is imported only when it is built."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
)

if TYPE_CHECKING:
    from vbomi_grape.stage import Stage


def _ordered(limits: tuple[float, float]) -> tuple[float, float]:
    if limits[0] > limits[1]:
        raise ValueError(f"the lower limit comes first, got {list(limits)}")
    return limits


Share = Annotated[float, Field(ge=0, le=1)]
Shrinkage = Annotated[float, Field(gt=0, le=1)]
Growth = Annotated[float, Field(ge=1)]
Limits = Annotated[tuple[PositiveFloat, PositiveFloat], AfterValidator(_ordered)]


class StageSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    stage: ClassVar[str]  # "file:Class" under `stages`

    def build(self) -> "Stage":
        built: Stage = resolve_name(f"vbomi_grape.stages.{self.stage}")(self)
        return built


class CustomSettings(StageSettings):
    """A user's own stage, named as "module:Class". The other keys are its constructor's arguments."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, JsonValue]

    name: Annotated[str, Field(pattern=r"^[\w.]+:[\w.]+$")]

    @field_validator("name")
    @classmethod
    def _names_a_stage(cls, name: str) -> str:
        from vbomi_grape.stage import Stage

        try:
            kind = resolve_name(name)
        except (ImportError, AttributeError) as error:
            raise ValueError(f"the stage {name!r} cannot be imported: {error}") from error
        if not (isinstance(kind, type) and issubclass(kind, Stage)):
            raise ValueError(f"the stage {name!r} is not a subclass of Stage")
        return name

    def build(self) -> "Stage":
        built: Stage = resolve_name(self.name)(**self.__pydantic_extra__)
        return built


class StartSettings(StageSettings):
    queries: Annotated[int, Field(ge=2)] = 10  # results before the first fit: enough for a lengthscale and a noise


class LocalStartSettings(StartSettings):
    stage = "start:LocalStart"
    name: Literal["local"] = "local"


class AxisStartSettings(StartSettings):
    stage = "axes:AxisStart"
    name: Literal["axes"] = "axes"

    reach: Annotated[float, Field(gt=0, le=0.25)] = 0.2  # of the first probes, per side
    most_dimensions: Annotated[int, Field(ge=0, le=1000)] = 128  # beyond it, two probes for each come too dear
    widest_batch: PositiveInt = 8  # or the dimension: a wider one would mostly be filled with spare points
    patience: NonNegativeInt = 32  # spare points, beyond one for each probe, before a probe is given up for lost
    pilot: Annotated[int, Field(ge=2)] = 6  # axes that are tried first;
    tolerable: NonNegativeFloat = 0.3  # their effects must add up to within this share of their sizes
    additive: Share = 0.05  # a joint gain within this share of the sum of the single ones is additive
    sweeps: NonNegativeInt = 20  # at most; then the descent polishes
    least_gain: Share = 0.02  # of an axis's typical value above its best: what a dip must gain to be looked for
    closing: Shrinkage = 0.03  # the reach falls by this factor when the parabolas have proved right,
    least_reach: PositiveFloat = 1e-6  # down to this


class UniformStartSettings(StartSettings):
    stage = "start:UniformStart"
    name: Literal["uniform"] = "uniform"


class StepFitSettings(StageSettings):
    stage = "fit:StepFit"
    name: Literal["step"] = "step"

    knee: PositiveFloat = 1.5  # in medians above the best: larger values are squashed, lest they set the fit
    rate: Share = 0.06  # of the lengthscales' ratios and the rotation: slow, so that it averages over windows
    forgetting: Share = 0.01  # their pull toward isotropy, which bounds the frame's condition
    # In median distances to the window. The floor makes ripples count as noise on a trend; the ceiling keeps the
    # covariance from being singular.
    length_range: Limits = (1.6, 30.0)
    least_noise: Shrinkage = 1e-11  # as a share of the signal's variance: about the least that float64 can factorise
    length_strides: Limits = (0.03, 0.4)  # in log lengthscale: never frozen, and as fast as the radius can grow
    noise_strides: Limits = (0.2, 1.5)  # in log noise, which has many decades to cross
    stride_growth: Growth = 1.2  # Rprop's usual factor while a slope keeps its sign
    stride_cut: Shrinkage = 0.6  # and its factor when the sign turns


class FullFitSettings(StageSettings):
    stage = "fit:FullFit"
    name: Literal["full"] = "full"

    steps: PositiveInt = 20  # each refit goes on from the last, so it needs few
    least_noise: Shrinkage = 1e-6  # as a share of the signal's variance: keeps GPyTorch from adding jitter


class CandidateRefineSettings(StageSettings):
    stage = "refine:CandidateRefine"
    name: Literal["candidates"] = "candidates"

    queries: PositiveInt = 3  # tau_explore: few, as the window still holds earlier iterations' queries
    per_dim: PositiveFloat = 0.3  # and no more than this for each dimension: in two or three, one query tells much
    skip_above: PositiveFloat = 0.5  # after a step that brought this share of its forecast, the next comes at once,
    skip_up_to: NonNegativeInt = 32  # in up to so many dimensions; in more, a step says too little of the gradient
    candidates: PositiveInt = 48  # beyond one for each query
    reach: PositiveFloat = 0.7  # their distance, in radii: the slope is measured at the scale of a step


class AscentRefineSettings(StageSettings):
    stage = "refine:AscentRefine"
    name: Literal["ascent"] = "ascent"

    box: Shrinkage = 1.0  # the most that a query differs from the iterate, on each side
    queries: PositiveInt = 5  # tau_explore, the middle of the paper's flat range
    # In lengthscales: alpha peaks close by when the noise is low, and about one away when it is high.
    start_distances: Annotated[tuple[PositiveFloat, ...], Field(min_length=1)] = (0.03, 0.1, 0.3, 1.0)
    starts: PositiveInt = 4  # at each distance, as alpha has a peak for each uncertain direction
    steps: NonNegativeInt = 10  # of gradient ascent from each


class TrustExploitSettings(StageSettings):
    stage = "exploit:TrustExploit"
    name: Literal["trust"] = "trust"

    # The walk.
    steps: PositiveInt = 12  # line searches at most; conjugate directions need few
    threshold: Share = 5e-3  # it ends when a line search adds less than this share to its gain
    ascent_steps: NonNegativeInt = 1  # on the sphere, from steepest descent; 0 keeps steepest descent
    line_points: PositiveInt = 14  # lengths tried together, from the radius down to a hundredth of it
    line_ratio: Shrinkage = 0.7  # between one length and the next

    # The radius. A step pays by the share of its forecast gain that came true.
    good: Share = 0.5  # a step that pays this much,
    full_reach: Share = 0.7  # and went this much of the radius, was held back by it,
    growth: Growth = 1.5  # so the radius grows
    widest: Growth = 2.0  # in initial radii: by then the queries span the cube
    poor: Share = 0.1  # a step that pays less shows the model wrong at this scale,
    shrinkage: Shrinkage = 0.9  # so the radius shrinks, gently, as a miss is often just a poorly known gradient
    patient_above: PositiveInt = 10  # dimensions; beyond it that is ever likelier, and the radius shrinks more slowly
    short_reach: Share = 0.5  # a step that pays but stops this short of the radius is near the optimum,
    short_shrinkage: Shrinkage = 0.93  # so the queries close in
    drowned: PositiveFloat = 0.5  # noise above this share of the forecast gain hides whether a step paid,
    rough_shrinkage: Shrinkage = 0.95  # so the radius shrinks slowly, and keeps averaging over the roughness
    mostly_noise: PositiveFloat = 0.4  # noise above this share of the values' spread hides the trend too,
    rough_growth: Growth = 1.02  # so the radius creeps outward
    batch: PositiveInt = 4  # results an iteration that these factors suit; more teach more, so the radius moves faster,
    most_pace: Growth = 4.0  # but as one step is still the only test, by at most this power of a factor


class FixedExploitSettings(StageSettings):
    stage = "exploit:FixedExploit"
    name: Literal["fixed"] = "fixed"

    criterion: Literal["progress", "product"] = "progress"  # P, or as in section J.4, P times the chance of descent
    eta: PositiveFloat = 0.05  # a step's length in the cube; the paper finds 0.05 and 0.1 alike
    steps: PositiveInt = 30  # the cap; the paper finds 30 and 50 alike
    threshold: NonNegativeFloat = 5e-3  # tau_thresh, on P, in the values' standard deviations per unit of the cube
    restarts: NonNegativeInt = 4  # random starts on the sphere, besides steepest descent and the last direction
    ascent_steps: PositiveInt = 10  # from each


class RandomRefineSettings(StageSettings):
    stage = "rivals:RandomRefine"
    name: Literal["random"] = "random"

    queries: PositiveInt = 5
    box: Shrinkage = 0.2  # GIBO's; the paper does not say how far its random queries go


class DescentRefineSettings(AscentRefineSettings):
    stage = "rivals:DescentRefine"
    name: Literal["descent"] = "descent"  # type: ignore[assignment]


class NewtonRefineSettings(AscentRefineSettings):
    stage = "rivals:NewtonRefine"
    name: Literal["newton"] = "newton"  # type: ignore[assignment]

    box: Shrinkage = 0.2
    queries: PositiveInt = 100  # at most, and never more than the dimension: the window must hold two iterations


class GradientExploitSettings(StageSettings):
    stage = "rivals:GradientExploit"
    name: Literal["gradient"] = "gradient"

    step: PositiveFloat = 0.25  # in lengthscales, as GIBO's authors have it


class ProbableExploitSettings(StageSettings):
    stage = "rivals:ProbableExploit"
    name: Literal["probable"] = "probable"

    eta: PositiveFloat = 0.01  # MPD's step in the cube,
    probability: Share = 0.65  # and its least chance of descent
    steps: PositiveInt = 150  # so that it may go as far as GRAPE's 30 steps of 0.05


class BoundExploitSettings(StageSettings):
    stage = "rivals:BoundExploit"
    name: Literal["bound"] = "bound"

    beta: NonNegativeFloat = 3.0  # standard deviations, as MinUCB's authors have it
    steps: PositiveInt = 50  # of L-BFGS


class NewtonExploitSettings(StageSettings):
    stage = "rivals:NewtonExploit"
    name: Literal["newton"] = "newton"

    step: PositiveFloat = 0.5  # of a gradient step, in lengthscales, before it is shortened
    armijo: Share = 1e-4  # the usual share of the promised fall
    halvings: PositiveInt = 10


class RestartSettings(StageSettings):
    stage = "restart:Restart"
    name: Literal["stall"] = "stall"

    patience: PositiveInt = 20  # iterations without a gain: a radius that is too wide needs as many to shrink
    patience_per_dim: NonNegativeInt = 2  # more, since a gradient takes longer to learn
    least_gain: NonNegativeFloat = 1e-3  # as a share of the spread of the window's values
    least_radius: PositiveFloat = 1e-9  # the descent has converged
    margin: Annotated[float, Field(ge=0, le=0.5)] = 0.2  # a new start keeps off the walls, to fit its first queries


class PictureSettings(BaseModel):
    """Of the queries within an array that is laid out as a picture. Neighbouring pixels tend to have like slopes."""

    model_config = StageSettings.model_config

    tiles: PositiveInt = 40  # at first, pixels move together in about so many tiles,
    growth: NonNegativeFloat = 1.0  # and in this many more after each result, so a rough array loses little
    spread: Shrinkage = 0.25  # in place of GRAPE's: the best picture mostly lies at a corner

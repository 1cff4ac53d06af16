"""The frozen settings of the surveys, and of steering by several outputs. Reading them needs no torch."""

from typing import Annotated

from pydantic import BaseModel, Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from vbomi_grape.settings import Growth, Limits, Share, Shrinkage, StageSettings

Deviations = tuple[NonNegativeFloat, NonNegativeFloat, NonNegativeFloat, NonNegativeFloat]


class SurveySettings(BaseModel):
    """Of the search of steps, choices and pools. On real tables of experiments, none of these was delicate."""

    model_config = StageSettings.model_config

    queries: Annotated[int, Field(ge=2)] = 3  # results before the model takes over; its own variance explores well
    draws: PositiveInt = 16  # for each of those, of which the farthest from the others is taken
    window: Annotated[int, Field(ge=4, le=5000)] = 200  # results in the GP

    # The model.
    knee: PositiveFloat = 1.5  # in medians above the best: larger values are squashed
    length: PositiveFloat = 1.5  # the prior's lengthscale, in typical distances: long, so that main effects lead
    label_weight: PositiveFloat = 0.6  # another choice is then about as far away as the other end of a range
    noise: Shrinkage = 0.003  # the prior's, as a share of the signal's variance
    # The priors' deviations, in logs: of the noise, and of the shared, each parameter's and each coordinate's length.
    deviations: Deviations = (2.0, 0.7, 0.5, 0.4)
    steps: PositiveInt = 2  # of the fit for each new result, from where the last fit ended,
    most_steps: PositiveInt = 12  # and for a whole batch

    # The choice of a query.
    caution: PositiveFloat = 0.35  # 0 is GRAPE's P and 1 the expected improvement, which settles too soon
    candidates: PositiveInt = 512  # four times as many did no better
    rounds: PositiveInt = 2  # of neighbours: those of the best result, then those of the best candidate
    shortlist: PositiveInt = 16  # candidates that a round keeps for each query
    moves: Limits = (0.01, 0.5)  # of a candidate's fine coordinates, per side

    # Beside a descent, where there are fine coordinates.
    roams_up_to: NonNegativeInt = 12  # of those; one GP cannot cover more, so the descent starts at once
    alone: NonNegativeInt = 60  # results before the descent starts otherwise: it needs a good choice to pay
    descent_share: Share = 0.8  # of the queries from then on


class SteeringSettings(SurveySettings):
    """Of the search under constraints on the outputs, or with several objectives."""

    # The models. They must be able to learn that an output is linear, exact, or blind to most inputs.
    noise: Shrinkage = 1e-5
    deviations: Deviations = (3.0, 1.0, 0.7, 0.4)
    knees: tuple[PositiveFloat, ...] = (0.1, 1.0, 1e4)  # a constraint takes the likeliest, in medians of its size
    loss_knees: tuple[PositiveFloat, ...] = (2.0, 1e4)  # an objective likewise, mildly, since it bends the volumes
    caution: PositiveFloat = 0.3  # deviations inside a constraint, at which a step aims

    # The survey.
    queries: Annotated[int, Field(ge=2)] = 6  # more than for one output, since they also set the front's first extent
    draws: PositiveInt = 1  # so that those are plain random points, and not the corners
    candidates: PositiveInt = 256  # fewer than for one output, since the best are improved by an ascent
    starts: PositiveInt = 8  # of the candidates, the best, which are improved
    ascent_steps: NonNegativeInt = 10  # from each
    first_stride: Shrinkage = 0.05  # in reaches
    ascents: PositiveInt = 8  # for 32 queries, which bounds the cost of a large batch
    margin: NonNegativeFloat = 0.1  # of the reference, beyond the front's extent
    narrowing: Share = 0.7  # of the asks, draw the reference in toward the front's knee, lest its ends get them all,
    narrowest: Share = 0.2  # to no less than this share of the way out
    widest: Growth = 2.0  # the other asks put it this many times as far as the worst result
    roaming: Share = 0.3  # of the asks, may go anywhere. If all might, most would go to the corners.
    loss_length: PositiveFloat = 0.7  # in place of `length`, for the objectives
    quantile: Share = 0.9  # of the results: the extent is at least up to there
    reach: Limits = (0.02, 0.3)  # of the other queries from the front, per side;
    growth: Growth = 1.2  # it grows when results join the front,
    shrinkage: Shrinkage = 0.9  # and shrinks when they do not
    shares: tuple[Share, Share] = (0.1, 0.5)  # of another method's queries, with one objective and with several

    # The descent.
    first: Annotated[int, Field(ge=2)] = 3  # results before its first step, which teaches as much as a random query
    refining: PositiveFloat = 0.1  # in place of refinement's `per_dim`: constraints leave fewer directions to learn
    nearer: Shrinkage = 0.9  # while nothing is feasible, a result must cut the violation by this factor
    patience: PositiveInt = 8  # within so many, and one more for each dimension, or half the queries look elsewhere
    walk_steps: PositiveInt = 30  # of SLSQP
    penalties: Limits = (0.1, 100.0)  # the price of breaking a constraint, in the objective's slope,
    safety: Growth = 2.0  # is this many times the multipliers,
    penalty_decay: Share = 0.3  # and falls no faster than this, or the search would go to and fro
    caution_factors: tuple[Shrinkage, Growth] = (0.5, 4.0)  # after a step that was feasible, and one that was not
    kept_gain: Share = 0.5  # of a step's, that caution must leave
    slack: Growth = 4.0  # after a step that paid, the radius is at most this many times its length,
    closing: Shrinkage = 0.4  # but falls by no more than this
    miss: Shrinkage = 0.8  # a further factor after one that did not

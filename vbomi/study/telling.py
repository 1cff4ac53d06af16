"""The events that record a result."""

from vbomi.errors import UsageError
from vbomi.space.base import Stored
from vbomi.study.outcome import Outcome
from vbomi.study.store import Event
from vbomi.study.trial import Trial


def telling(trial: Trial, outcome: Outcome, replace: bool, edited: Stored | None = None) -> list[Event]:
    """The event that gives `trial` this outcome, and perhaps other params; none if it has them already."""
    if trial.finished and edited is None and agrees(trial, outcome):
        return supplementing(trial, outcome)
    if trial.state != "pending" and not replace:
        result = f"the outputs {trial.outputs!r:.200}" if trial.value == outcome.value else f"the value {trial.value}"
        held = f"has {result}" if trial.state == "done" else f"is marked {trial.state}"
        raise UsageError(f"trial {trial.id} {held} already; to change it, use --replace or replace=True")
    edit = {} if edited is None else {"params": edited}
    return [{"kind": "tell", "id": trial.id, **outcome.stored(), **edit}]


def agrees(trial: Trial, outcome: Outcome) -> bool:
    """Whether the outcome is the trial's own, perhaps with fewer or more outputs."""
    same = all(trial.outputs.get(name, output) == output for name, output in outcome.outputs.items())
    return same and trial.value == outcome.value and (trial.error is None) == (outcome.error is None)


def supplementing(trial: Trial, outcome: Outcome) -> list[Event]:
    """The event that adds the outputs which `trial` lacks. If the search needs one of them, it starts afresh."""
    if not (news := {name: output for name, output in outcome.outputs.items() if name not in trial.outputs}):
        return []
    needed = news.keys() & trial.goal.names[1:]
    return [{"kind": "outputs", "id": trial.id, "outputs": news}, *[{"kind": "rebuild"}] * bool(needed)]


def adding(stored: Stored, outcome: Outcome) -> Event:
    return {"kind": "add", "params": stored, **outcome.stored()}

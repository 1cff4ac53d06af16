"""Random sequences of calls, against a plain list and against a study that is never closed."""

import tempfile

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from vbomi import Choice, Integer, Real, Study

SPACES = [
    {"x": Real(-1, 1), "y": Real(1e-3, 1, log=True)},
    {"x": Real(-1, 1), "kind": Choice(["a", "b"])},
    {"x": Integer(0, 5), "kind": Choice(["a", "b", "c"])},
]
values = st.none() | st.floats(-9, 9) | st.sampled_from([0.0, 1e19])


class Sequences(RuleBasedStateMachine):
    @initialize(space=st.sampled_from(SPACES), method=st.sampled_from(["grape", "vbomi"]))
    def found(self, space, method):
        self.space, self.folder, self.expected = space, tempfile.TemporaryDirectory(), []
        self.open = Study(space, method=method, seed=3)
        self.stored = Study(space, method=method, seed=3, directory=self.folder.name)

    def teardown(self):
        if hasattr(self, "folder"):
            self.folder.cleanup()

    @rule(count=st.integers(0, 9))
    def ask(self, count):
        trials = self.open.ask(count)
        assert [trial.params for trial in self.stored.ask(count)] == [trial.params for trial in trials]
        self.expected += [["pending", None] for _ in trials]

    @precondition(lambda self: self.open.pending)
    @rule(data=st.data())
    def tell(self, data):
        for trial in data.draw(st.lists(st.sampled_from(self.open.pending), min_size=1, unique=True)):
            value = data.draw(values)
            for study in self.open, self.stored:
                study.tell(trial.id, value)
            self.expected[trial.id] = ["failed" if value is None else "done", value]

    @precondition(lambda self: self.expected)
    @rule(number=st.integers(0, 99), value=st.floats(-9, 9))
    def replicate(self, number, value):
        for study in self.open, self.stored:
            study.add(study.trials[number % len(self.expected)].params, value)
        self.expected.append(["done", value])

    @precondition(lambda self: self.expected)
    @rule(number=st.integers(0, 99))
    def retract(self, number):
        for study in self.open, self.stored:
            study.retract(number % len(self.expected))
        self.expected[number % len(self.expected)][0] = "retracted"

    @rule(snapshot=st.booleans())
    def reopen(self, snapshot):
        if snapshot:
            self.stored.replay.save()
        self.stored = Study(self.space, directory=self.folder.name)

    @invariant()
    def holds_what_it_was_told(self):
        assert [[trial.state, trial.value] for trial in self.stored.trials] == self.expected
        best = min((value for state, value in self.expected if state == "done"), default=None)
        assert (self.stored.best and self.stored.best.value) == best


TestSequences = Sequences.TestCase
TestSequences.settings = settings(max_examples=40, stateful_step_count=30)

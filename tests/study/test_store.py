"""The study's file: resuming, sharing, damage and formats."""

import json
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from vbomi import Choice, Integer, Real, SearchCallback, StoreError, Study, minimize
from vbomi.methods.grape.method import GrapeMethod
from vbomi.study import database

BOX = [(-5, 5)] * 3
FIXTURES = Path(__file__).parents[1] / "fixtures"


def drive(study, count):
    for _ in range(count):
        (trial,) = study.pending or study.ask(1)
        study.tell(trial, float(((trial.params - 1) ** 2).sum()))
    return study


def stored(study):
    return [trial.stored for trial in study.trials]


def sql(statement):
    with closing(sqlite3.connect("run/study.db")) as db, db:
        db.execute(statement)


@pytest.mark.parametrize("method", ["grape", "vbomi"])
def test_a_resume_in_a_new_process_gives_the_same_trials(method, python):
    cuts = {"initial": (3, 0), "later": (17, 0), "pending": (21, 1)}
    script = """
        import sys, vbomi
        for name, (done, pending) in eval(sys.argv[2]).items():
            study = vbomi.Study([(-5, 5)] * 3, method=sys.argv[1], seed=137, directory=name)
            for _ in range(done):
                (trial,) = study.ask(1)
                study.tell(trial, float(((trial.params - 1) ** 2).sum()))
            study.ask(pending)
    """
    assert python(script, method, cuts).wait() == 0
    straight = drive(Study(BOX, method=method, seed=137), 50)
    for name, (done, _) in cuts.items():
        assert stored(drive(Study(BOX, directory=name), 50 - done)) == stored(straight)


@pytest.mark.parametrize(
    "spoil", ["DELETE FROM snapshot", "UPDATE snapshot SET state = x'00'", "UPDATE snapshot SET label = '['"]
)
def test_the_snapshot_is_only_a_cache(spoil):
    drive(Study(BOX, seed=0, directory="run"), 20).replay.save()
    sql(spoil)
    assert stored(drive(Study(BOX, directory="run"), 10)) == stored(drive(Study(BOX, seed=0), 30))


def test_events_and_snapshots_come_back_whole_from_many_pieces(monkeypatch):
    monkeypatch.setattr(database, "PAGE_BYTES", 500)
    monkeypatch.setattr(database, "PART_BYTES", 1000)
    (begun := drive(Study(BOX, seed=0, directory="run"), 20)).replay.save()
    with monkeypatch.context() as patch:
        patch.setattr(GrapeMethod, "propose", None)  # so the asks cannot be replayed
        (resumed := Study(BOX, directory="run")).feed()
    assert stored(resumed) == stored(begun)
    assert stored(drive(resumed, 5)) == stored(drive(Study(BOX, seed=0), 25))


def test_results_that_come_together_are_on_disk_together():
    class Watch(SearchCallback):
        def on_result(self, *_):
            seen.append(Study(BOX, directory="run").evaluations)

    seen = []
    keywords = {"batch_size": 3, "directory": "run", "progress": False, "callbacks": [Watch()]}
    minimize(lambda x: x.sum(1), BOX, 6, batched=True, **keywords)
    minimize(sum, BOX, 9, **keywords)
    assert seen == [3, 3, 3, 6, 6, 6, 7, 8, 9]


def test_several_processes_share_a_study(python):
    script = """
        import vbomi
        study = vbomi.Study([(-5, 5)] * 3, seed=0, directory="run")
        for _ in range(25):
            (trial,) = study.ask(1)
            study.tell(trial, trial.params.sum())
    """
    workers = [python(script) for _ in range(3)]
    assert [worker.communicate()[1] for worker in workers] == [""] * 3
    trials = Study(BOX, directory="run").trials
    assert len({trial.stored for trial in trials}) == 75
    assert all(trial.value == trial.params.sum() for trial in trials)


@pytest.mark.parametrize("directory", [None, "run"])
def test_several_threads_share_a_study(directory):
    study = Study(BOX, seed=0, directory=directory)

    def one(_):
        (trial,) = study.ask(1)
        study.tell(trial, trial.params.sum())

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(one, range(60)))
    assert len({trial.stored for trial in study.trials if trial.value == trial.params.sum()}) == 60


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda file: file.write_bytes(b""), "is damaged"),
        (lambda file: file.write_bytes(b"id,value\n" * 99), "is damaged"),
        (lambda file: file.write_bytes(file.read_bytes()[:-5000]), "is damaged"),
        (lambda file: file.write_bytes(file.read_bytes().replace(b'"id": 7', b'"id": 8')), "is missing or altered"),
        (lambda file: sql("DELETE FROM events WHERE number = 9"), "event 9 is missing"),
        (lambda file: sql("PRAGMA user_version = 99"), "has format 99.*upgrade"),
    ],
)
def test_a_damaged_or_newer_file_is_named_and_left_untouched(damage, message):
    drive(Study(BOX, seed=0, directory="run"), 40)
    damage(file := Path("run/study.db"))
    before = file.read_bytes()
    with pytest.raises(StoreError, match=rf"study\.db.*{message}"):
        Study(BOX, directory="run")
    assert file.read_bytes() == before


def test_a_study_of_format_2_opens_whole_and_goes_on():
    space = {"a": Real(0, 1), "b": Real(0, 1), "kind": Choice(["x", "y"]), "lag": Integer(1, 5, when={"kind": "x"})}
    Path("run").mkdir()
    shutil.copy(FIXTURES / "format_2.db", "run/study.db")
    study = Study(space, directory="run")
    fields = "state", "params", "outputs", "error", "feasible", "started", "ended"
    found = [{key: getattr(t, key) for key in fields} | {"pareto": t in study.pareto} for t in study.trials]
    assert found == json.loads((FIXTURES / "format_2.json").read_text())
    assert study.constraints == ["a + b <= 1", "purity >= 90"]
    assert all(trial.params["a"] + trial.params["b"] <= 1 for trial in study.ask(2))


def test_a_study_of_format_1_opens_whole_and_goes_on():
    space = {
        "rate": Real(1e-5, 1e-1, log=True),
        "layers": Integer(1, 12),
        "solvent": Choice(["DMAc", "BuCN", None]),
        "weights": Real(-1, 1, shape=(2,)),
    }
    Path("run").mkdir()
    shutil.copy(FIXTURES / "format_1.db", "run/study.db")
    study = Study(space, directory="run")
    found = [
        {"state": t.state, "value": t.value, "error": t.error, "outputs": t.outputs}
        | {**t.params, "weights": t.params["weights"].tolist()}
        for t in study.trials
    ]
    assert found == json.loads((FIXTURES / "format_1.json").read_text())
    assert (study.seed, study.direction, study.method_name) == (7, "maximize", "grape")
    for trial in study.pending + study.ask(3):
        study.tell(trial, np.log(trial.params["rate"]))
    assert len(study.trials) == len(found) + 3

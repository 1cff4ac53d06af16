"""A run's latest events, which wait in a file beside study.db."""

import json
import multiprocessing
import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from vbomi import SearchCallback, StoreError, Study, current_trial, minimize
from vbomi.study import database, store, tail

BOX = [(-5, 5)] * 3
RUN = {"seed": 0, "directory": "run", "progress": False}
FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture(autouse=True)
def _quick_results(monkeypatch):
    """However slow the machine is."""
    monkeypatch.setattr(store, "TAIL_SECONDS", 3600)


def bowl(x):
    return float(((x - 1) ** 2).sum())


def failing(_):
    raise OSError("the disk went away")


def trials_in(directory):
    return [(trial.stored, trial.value) for trial in Study(BOX, directory=directory).trials]


def results_in_the_database_alone():
    with closing(sqlite3.connect("run/study.db")) as db:
        return sum(json.loads(body)["kind"] == "tell" for (body,) in db.execute("SELECT body FROM events"))


def format_of(path):
    with closing(sqlite3.connect(path)) as db:
        return db.execute("PRAGMA user_version").fetchone()[0]


def run_with(budget, at, action):
    def f(x):
        if current_trial().id == at:
            action()
        return bowl(x)

    return minimize(f, BOX, budget, **RUN)


def crash_during(trial):
    """Leaves the files as a kill would in `crashed`, and the unbroken run in `run`."""
    run_with(12, trial, lambda: shutil.copytree("run", "crashed"))
    return Path("crashed", store.TAIL_FILE)


def test_a_finished_run_leaves_everything_in_the_database():
    seen = []
    run_with(8, 5, lambda: seen.extend([results_in_the_database_alone(), Study(BOX, directory="run").evaluations]))
    assert seen == [0, 5]
    assert results_in_the_database_alone() == 8
    assert not Path("run", store.TAIL_FILE).read_bytes()


def test_a_crashed_run_opens_whole_and_resumes_as_an_unbroken_one():
    file = crash_during(7)
    assert [value is not None for _, value in trials_in("crashed")] == [True] * 7 + [False]
    minimize(bowl, BOX, 12, **RUN | {"directory": "crashed"})
    assert trials_in("crashed") == trials_in("run")
    assert not file.read_bytes()


@pytest.mark.parametrize("rest", [b"", bytes(600)], ids=["cut", "zeros"])
def test_a_tail_that_is_cut_anywhere_gives_its_whole_lines(rest):
    whole = (file := crash_during(2)).read_bytes()
    for length in range(0, len(whole) + 1, 3):
        file.write_bytes(whole[:length] + rest)
        assert Study(BOX, directory="crashed").ledger.latest == 2 + whole[:length].count(b"\n")


def test_a_tail_counts_only_after_the_event_that_it_follows():
    file = crash_during(4)
    Study(BOX, directory="crashed").tell(4, 0.5)  # which moves the tail, and leaves its file
    assert [value for _, value in trials_in("crashed")] == [value for _, value in trials_in("run")[:4]] + [0.5]
    Study(BOX, seed=0, directory="other").ask(1)  # as many events as the tail followed
    shutil.copy(file, "other")
    assert len(trials_in("other")) == 1


def test_others_read_and_write_while_a_run_uses_the_tail():
    other = Study(BOX, seed=0, directory="run")

    def f(x):
        if current_trial().id % 4 == 0:
            other.tell(*other.ask(1), -1.0)
        assert other.trials[current_trial().id].state == "pending"
        return bowl(x)

    ours = minimize(f, BOX, 20, **RUN).study.trials
    assert [trial.value for trial in ours] == [-1.0 if t.id % 4 == 1 else bowl(t.params) for t in ours]
    assert [(trial.stored, trial.value) for trial in other.trials] == trials_in("run")
    assert len(ours) == 20


def test_each_result_is_synced_before_it_is_announced(monkeypatch):
    class Watch(SearchCallback):
        def on_result(self, trainer, trial, exception):
            announced.append(json.loads(synced[-1].splitlines()[-1].split(b"\t")[-1])["id"] == trial.id)

    synced, announced = [], []
    monkeypatch.setattr(tail, "_to_disk", lambda _: synced.append(Path("run", store.TAIL_FILE).read_bytes()))
    minimize(bowl, BOX, 6, callbacks=[Watch()], **RUN)
    assert announced == [True] * len(synced) == [True] * 6


def test_a_line_whose_sync_failed_is_not_lost_or_written_twice(monkeypatch):
    with pytest.raises(StoreError, match="the disk went away"):
        run_with(8, 3, lambda: monkeypatch.setattr(tail, "_to_disk", failing))
    assert results_in_the_database_alone() == 4


def test_the_tail_is_moved_while_workers_are_awaited():
    class Watch(SearchCallback):
        def on_result(self, *_):
            self.study.ledger.store._move_at = 0  # its time is up

        def on_wait(self):
            if results_in_the_database_alone():
                moved.set()

    def f(x):
        return 0.0 if current_trial().id == 0 else float(moved.wait(20))

    moved = threading.Event()
    with ThreadPoolExecutor(2) as threads:
        study = minimize(f, BOX, 2, batch_size=2, executor=threads, workers=2, callbacks=[Watch()], **RUN).study
    assert [trial.value for trial in study.trials] == [0, 1]


def test_results_whose_sync_failed_are_announced_only_once_they_are_in_the_database(monkeypatch):
    class Watch(SearchCallback):
        def on_result(self, *_):
            seen.append(results_in_the_database_alone())

    seen = []
    monkeypatch.setattr(tail, "_to_disk", failing)
    minimize(lambda x: x.sum(1), BOX, 3, batch_size=3, batched=True, callbacks=[Watch()], **RUN)
    assert seen == [3, 3, 3]


def test_a_tail_that_is_deleted_under_a_run_loses_nothing():
    with pytest.raises(StoreError) as stopped:
        run_with(8, 5, Path("run", store.TAIL_FILE).unlink)
    assert results_in_the_database_alone() == 5
    assert stopped.value.__notes__[-1].startswith("5,")


@pytest.mark.parametrize("added", [1, 30])
def test_a_writer_that_missed_the_tail_stops_the_run_before_the_study_is_muddled(added):
    def meddle():
        with closing(sqlite3.connect("run/study.db")) as db, db:
            event = {"kind": "add", "params": Study(BOX).space.dump([0, 0, 0]), "value": 3.0, "error": None}
            database._insert(db, store.encoded([event] * added))

    with pytest.raises(StoreError, match="lacks the 10 latest events"):
        run_with(8, 5, meddle)
    assert [value for _, value in trials_in("run")] == [None] + [3.0] * added
    assert Path("run", store.TAIL_FILE).read_bytes().count(b'"tell"') == 5


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_process_that_is_forked_from_a_run_does_not_add_to_the_tail():
    class Fork(SearchCallback):
        def on_result(self, trainer, trial, exception):
            if trial.id == 2:
                (
                    child := multiprocessing.get_context("fork").Process(target=self.study.add, args=([0] * 3, -1))
                ).start()
                child.join()

    minimize(bowl, BOX, 5, callbacks=[Fork()], **RUN)
    assert [value == -1 for _, value in trials_in("run")] == [False] * 3 + [True] + [False] * 2


@pytest.mark.parametrize(("limit", "value"), [("TAIL_SECONDS", 0), ("TAIL_BYTES", 400)])
def test_slow_or_large_results_go_to_the_database(limit, value, monkeypatch):
    def look():
        seen.extend([results_in_the_database_alone(), Path("run", store.TAIL_FILE).stat().st_size])

    seen = []
    monkeypatch.setattr(store, limit, value)
    run_with(12, 10, look)
    assert seen[0] >= 9
    assert seen[1] < 450


@pytest.mark.parametrize(
    "work", [lambda study: study.replay.save(), lambda study: study.ledger.store.copy_to(Path("a"))]
)
def test_a_snapshot_or_a_copy_first_moves_the_tail(work):
    class Watch(SearchCallback):
        def on_result(self, *_):
            work(self.study)
            seen.append(results_in_the_database_alone())

    seen = []
    minimize(bowl, BOX, 3, callbacks=[Watch()], **RUN)
    assert seen == [1, 2, 3]


def test_only_a_run_raises_the_format():
    Study(BOX, seed=0, directory="run")
    with closing(sqlite3.connect("run/study.db")) as db:
        db.execute("PRAGMA user_version = 2")
    Study(BOX, directory="run").add([0, 0, 0], 3.0)
    formats = [format_of("run/study.db")]
    run_with(1, 1, lambda: formats.append(format_of("run/study.db")))
    assert formats == [2, 3]


def test_a_study_of_format_3_opens_whole_and_goes_on():
    Path("run").mkdir()
    shutil.copy(FIXTURES / "format_3.db", "run/study.db")
    shutil.copy(FIXTURES / "format_3.db-tail", "run/study.db-tail")
    found = [[trial.params.tolist(), trial.value] for trial in Study(BOX, directory="run").trials]
    assert found == json.loads((FIXTURES / "format_3.json").read_text())
    assert minimize(bowl, BOX, 12, **RUN).nfev == results_in_the_database_alone() == 12

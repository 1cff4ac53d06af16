import html
import re
from pathlib import Path

import numpy as np
import pytest

import vbomi
from vbomi.report import page
from vbomi.report.figures import figures
from vbomi.report.frame import to_dataframe
from vbomi.study.outcome import Outcome


def words(study):
    """What a reader sees, by the id of each card and section."""
    text = page.render(study).partition("<body>")[2].partition("</main>")[0]
    _, *parts = re.split(r'<(?:div|section|p)[^>]* id="(\w+)">', re.sub(r"(?s)<script.*?</script>", "", text))
    seen = (" ".join(html.unescape(re.sub(r"<[^>]*>", " ", part)).split()) for part in parts[1::2])
    return dict(zip(parts[::2], seen, strict=True))


def points(figure, name, yaxis="y"):
    (trace,) = figure.select_traces({"name": name, "yaxis": yaxis})
    return list(zip(trace.x, trace.y, strict=True))


def test_every_kind_of_study_has_a_page_valid_figures_and_a_frame(study_of, kind):
    study = study_of(kind)
    seen, drawn = words(study), figures(study)
    assert seen["counts"].startswith(f"Trials {len(study.trials)}")
    assert ("best" in seen) == bool(study.pareto) == ("None yet" not in seen["result"])
    assert ("failures" in seen) == any(trial.state == "failed" for trial in study.trials)
    assert any(name.startswith("progress") for name in drawn) == any(t.state == "done" for t in study.trials)
    assert not re.search(r"\b(nan|inf)\b", " ".join(seen.values()))
    assert list(to_dataframe(study).state) == [trial.state for trial in study.trials]


def test_the_best_is_feasible_and_the_line_follows_it(study_of):
    study = study_of("constrained")
    best, progress = study.best, figures(study)["progress"]
    assert f"trial {best.id} yield {best.value:.8g} to maximize heat {best.params['heat']:.8g}" in words(study)["best"]
    assert points(progress, "best") == [(best.id + 1, best.value)]
    infeasible = [(t.id + 1, t.value) for t in study.trials if t.state == "done" and t.outputs["purity"] < 93]
    assert points(progress, "infeasible") == infeasible != []
    assert [x - 1 for x, _ in points(progress, "failed", "y2")] == [t.id for t in study.trials if t.error]
    for x, y in zip(progress.data[0].x, progress.data[0].y, strict=True):
        assert y == max(trial.value for trial in study.trials[:x] if trial.feasible)


def test_the_front_is_drawn_in_the_users_own_signs(study_of):
    study = study_of("two objectives")
    drawn = figures(study)
    front = sorted((trial.outputs["yield"], trial.outputs["cost"]) for trial in study.pareto)
    assert sorted(points(drawn["pareto"], "on the front")) == front
    assert drawn["progress"].data[0].y[-1] == pytest.approx(study.hypervolume)
    assert re.search(rf"best yield best cost .* {front[-1][0]:.8g} {front[0][0]:.8g} to max", words(study)["best"])


def test_noise_brings_a_recommendation(study_of):
    study = study_of("noisy")
    seen = words(study)
    assert study.recommend() is not study.best
    assert f"Trial {study.recommend().id} is recommended" in seen["result"]
    assert f"best recommended trial {study.best.id} {study.recommend().id}" in seen["best"]


def test_penalties_are_off_the_scale(study_of):
    study = study_of("penalties")
    progress = figures(study)["progress"]
    assert max(y for _, y in points(progress, "done")) < 0
    assert [x - 1 for x, _ in points(progress, "done", "y2")] == [t.id for t in study.trials if t.value > 0]


def test_retracted_and_out_of_range_trials_are_never_the_best(study_of):
    study = study_of("retracted")
    assert min(y for _, y in points(figures(study)["slice x0"], "done")) > study.best.value
    assert "24 done, 1 pending, 2 retracted" in words(study)["counts"]
    assert points(figures(study_of("out of range"))["progress"], "out of range") == [(6, -400)]


def test_a_slice_leaves_out_trials_where_its_parameter_is_inactive(study_of):
    study = study_of("conditional")
    drawn = figures(study)
    momenta = [trial.params["momentum"] for trial in study.trials if trial.params["optimizer"] == "sgd"]
    assert sorted(x for trace in drawn["slice momentum"].data for x in trace.x) == sorted(momenta)
    assert drawn["parallel"].data[-1].text.count(" inactive") == 2


def test_choices_that_look_alike_stay_apart(study_of):
    assert len(figures(study_of("odd choices"))["slice c"].layout.xaxis.tickvals) == 7


def test_failures_are_grouped_by_their_reason():
    study = vbomi.Study([(0, 1)])
    for error in OSError("disk 1 is full"), ValueError("bad"), OSError("disk 22 is full"):
        study.add([0.5], error)
    assert words(study)["failures"].endswith("2 OSError: disk 22 is full 0, 2 1 ValueError: bad 1")
    for length in range(1, 31):
        study.add([0.5], ValueError("x" * length))
    assert words(study)["failures"].endswith("Left out: 12 failures, for 12 rarer reasons.")


def test_a_failure_shows_its_remarks_whatever_its_capitals():
    study = vbomi.Study([(0, 1)])
    study.add([0.5], Outcome(error="it failed", outputs={"remark": "gelled overnight", "run": 4, "note": ""}))
    study.add([0.5], Outcome(error="it Failed"))
    assert words(study)["failures"].endswith("trials 2 it Failed trial 0: remark = gelled overnight 0, 1")


def test_a_constrained_output_is_drawn_against_its_limits():
    limits = ["90 <= `purity %` <= 99", "2*`purity %` >= 184", "b - 2*a <= 1"]
    study = vbomi.Study([(0, 1)], direction={"cost": "minimize"}, constraints=limits)
    for purity in 95.1, 89, -1e19, 97:
        study.add([0.5], {"cost": 100 - abs(purity) % 100, "purity %": purity, "a": 3, "b": 1})
    drawn = figures(study)
    purity, total = drawn["constraint purity %"], drawn["constraint 2*a - b"]
    assert set(purity.data[0].y) == {90, 92, 99, None}
    assert [points(purity, kind) for kind in ("done", "infeasible", "best")] == [[(1, 95.1)], [(2, 89)], [(4, 97)]]
    assert points(purity, "infeasible", "y2") == [(3, 0)]
    assert (total.data[0].y[0], points(total, "best")) == (-1, [(4, 5)])
    seen = words(study)
    assert all("90 <= purity % <= 99" in seen[part] for part in ("goal", "counts", "constraints"))


def test_an_output_that_no_result_has_is_not_drawn():
    vbomi.Study([(0, 1)], direction={"cost": "minimize"}, directory="run").add([0.5], {"cost": 1})
    study = vbomi.Study([(0, 1)], constraints=["purity >= 95"], directory="run")
    assert words(study)["constraints"] == "Constraints No result has the outputs for purity >= 95."


def test_each_pick_at_the_end_of_a_range_is_named():
    study = vbomi.Study({"a": (0, 1), "b": (0, 1)}, direction={"cost": "minimize", "gain": "maximize"})
    for a in 0, 1:
        study.add({"a": a, "b": 1}, {"cost": a, "gain": a})
    ends = "at the lower end for best cost; at the upper end for best gain"
    assert words(study)["best"].endswith(f"a 0 1 0 to 1; {ends} b 1 1 0 to 1; at the upper end")


def test_a_setting_at_the_end_of_its_range_is_pointed_out():
    study = vbomi.Study({"a": (0, 1), "b": vbomi.Real(1e-6, 1, log=True)})
    study.add({"a": 1, "b": 1e-4}, 0)
    assert words(study)["best"].endswith("a 1 0 to 1; at the upper end b 0.0001 1e-06 to 1, log scale")


def test_the_timeline_packs_evaluations_into_lanes(study_of):
    study = study_of("workers")
    (bars,) = figures(study)["timeline"].data
    assert sorted(zip(bars.y, bars.base, bars.x, strict=True)) == [(1, 0, 10), (1, 10, 10), (1, 30, 10), (2, 0, 30)]
    assert "2 lanes had work 75% of the time" in words(study)["timeline"]


def test_trials_told_by_hand_have_no_timeline(study_of):
    assert "timeline" not in words(study_of("one trial"))


def test_a_long_study_is_thinned_and_says_so():
    study, points_tried = vbomi.Study([(0, 1)] * 2), np.random.default_rng(0).random((4000, 2))
    for x in points_tried:
        study.add(x, x[0])
    progress = figures(study)["progress"]
    shown = {x - 1 for name in ("done", "best") for x, _ in points(progress, name)}
    assert len(shown) == 1000
    assert shown >= {*points_tried[:, 0].argsort()[:250], *range(100)}
    assert progress.data[0].x[-1] == 4000
    said = "Of 4,000 trials, 1,000 are shown: the best 250, the first 100"
    assert said in words(study)["thinning"]
    assert said in progress.layout.title.text


def test_a_wide_study_shows_the_parameters_that_matter(filled):
    study = filled([(0, 1)] * 3000, lambda x: 2 * x[2999] + x[1500], 110)
    seen = words(study)
    assert "Of 3,000 parameters, the 200 that matter most are shown" in seen["best"]
    assert all(name in seen[part] for name in ("x1500", "x2999") for part in ("best", "trials"))
    assert sum(map(len, seen.values())) < 50_000


def test_a_used_up_space_needs_no_more_budget(study_of):
    assert "No Every point of the space has been tried" in words(study_of("pool of rows"))["outlook"]


def test_with_nothing_feasible_the_constraint_is_named(study_of):
    study = study_of("infeasible")
    done = sum(trial.state == "done" for trial in study.trials)
    assert words(study)["counts"].endswith(f"{done} did not meet purity >= 200")


def test_a_run_may_write_while_the_page_is_made(monkeypatch):
    running, reading = (vbomi.Study([(0, 1)], directory="run") for _ in range(2))
    read = reading.ledger.sync

    def read_a_new_best():
        running.add([1 / (1 + len(running.trials))], -len(running.trials))
        read()

    monkeypatch.setattr(reading.ledger, "sync", read_a_new_best)
    assert words(reading)["result"].endswith(f"Trial {running.best.id}")


def test_a_long_front_keeps_its_ends():
    study = vbomi.Study([(0, 1)], direction={"a": "minimize", "b": "maximize"})
    for x in np.random.default_rng(0).permutation(1500):
        study.add([x / 1500], {"a": x, "b": x})
    assert {(0, 0), (1499, 1499)} < set(points(figures(study)["pareto"], "on the front"))
    assert "Of the 1,500 on it, 1,000 are shown" in words(study)["pareto"]


def test_a_failed_write_keeps_the_old_report(study_of, monkeypatch):
    def half_written(path, text, **_):
        path.write_bytes(b"<!doc")
        raise OSError("disk full")

    page.write(study_of("one trial"), "report.html")
    before = Path("report.html").read_bytes()
    monkeypatch.setattr(Path, "write_text", half_written)
    with pytest.raises(OSError, match="disk full"):
        page.write(study_of("empty"), "report.html")
    assert [path.read_bytes() for path in Path().iterdir()] == [before]


def test_a_report_imports_nothing_heavy(python):
    process = python("""
        import sys, vbomi, vbomi.report.page
        study = vbomi.Study([(0, 1)] * 2)
        for n in range(30):
            study.add([n / 30, n * 7 % 30 / 30], n)
        vbomi.report.page.write(study, "report.html")
        print(*{"torch", "pandas", "scipy", "plotly.basedatatypes"} & set(sys.modules))
    """)
    assert process.communicate() == ("\n", "")

"""Programs as objectives."""

import json
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import vbomi
from vbomi import Choice, Command, Integer, Real
from vbomi.config.schema import load

RUN = {"seed": 0, "progress": False, "directory": "run"}
X = {"x": Real(0, 1)}


def program(code, *words, **keywords):
    Path("program.py").write_text("import json, os, subprocess, sys, time\n" + textwrap.dedent(code))
    return Command([sys.executable, "-S", "program.py", *words], **keywords)


def test_values_reach_the_program_as_data():
    texts = ["a b; touch hacked", "$(touch hacked)", "{n}", "'\"\\", "Üñï\n"]
    space = {"text": Choice(texts), "n": Integer(7, 7), "on": Choice([True])}
    command = program(
        'print(json.dumps({"value": 1, "words": sys.argv[1:], "input": json.load(sys.stdin)}))',
        *("{text}", "--n={n}", "{on}", "{undeclared}", "{trial.id}", "{trial.dir}", "{config_dir}"),
    )
    trials = vbomi.minimize(command, space, **RUN).study.trials
    assert sorted(trial.params["text"] for trial in trials) == sorted(texts)
    for trial in trials:
        places = str(Path(f"run/trials/{trial.id}").resolve()), str(Path.cwd())
        assert trial.outputs["words"] == [trial.params["text"], "--n=7", "true", "{undeclared}", str(trial.id), *places]
        assert trial.outputs["input"] == trial.params
    assert not Path("hacked").exists()


def test_each_way_of_failing_keeps_its_reason_and_its_output():
    command = program(
        """
        number = int(sys.argv[1])
        print("starting\\r\\n", ["0.5", "0.1", "converged", "nan", "", ""][number], "\\n\\n", flush=True)
        if number == 1: sys.exit("the mesh is tangled")
        if number == 5: os.abort()
        """,
        "{trial.id}",
    )
    first, *others = vbomi.minimize(command, X, 6, **RUN).study.trials
    reasons = "exit status 1; the mesh is tangled", "JSON object: 'converged'", "was nan", "'starting'", "signal 6"
    assert first.value == 0.5
    assert all(reason in trial.error for trial, reason in zip(others, reasons, strict=True))
    assert Path("run/trials/1/stderr.txt").read_text() == "the mesh is tangled\n"
    assert "0.1" in Path("run/trials/1/stdout.txt").read_text()


def test_a_timeout_ends_the_whole_tree_and_the_next_point_runs(ended):
    command = program(
        """
        if sys.argv[1] == "0":
            stubborn = "import signal, time; signal.signal(signal.SIGTERM, signal.SIG_IGN); time.sleep(600)"
            apart = subprocess.Popen([sys.executable, "-S", "-c", stubborn], start_new_session=True)
            orphan = subprocess.check_output("sleep 600 > /dev/null & echo $!", shell=True)
            print(os.getpid(), apart.pid, int(orphan), flush=True)
            time.sleep(600)
        print(1)
        """,
        "{trial.id}",
    )
    hung, following = vbomi.minimize(command, X, 2, timeout=1.5, **RUN).study.trials
    assert (hung.error, following.value) == ("timed out: no result within 1.5 s", 1)
    pids = [int(pid) for pid in Path("run/trials/0/stdout.txt").read_text().split()]
    assert len(pids) == 3
    assert ended(pids)


def test_a_killed_run_leaves_no_program_behind(python, ended):
    program('open("pid.new", "w").write(str(os.getpid())); os.rename("pid.new", "pid"); time.sleep(600)')
    run = python("import sys, vbomi\nvbomi.minimize(vbomi.Command([sys.executable, 'program.py']), [(0, 1)], 1)")
    while not Path("pid").exists():
        assert run.poll() is None
    run.kill()
    assert ended([int(Path("pid").read_text())])


def test_templates_are_filled_in_a_folder_for_each_trial(cli):
    Path("project").mkdir()
    Path("project/deck.in").write_bytes(b"! caf\xe9 {not ours}\r\nrate = {rate}\r\n")
    Path("project/simulate.py").write_text(
        "import json\nrate = float(open('deck.in', 'rb').read().split()[-1])\n"
        "json.dump({'drag': rate, 'lift': 2}, open('out.json', 'w'), indent=2)"
    )
    objective = {"command": [sys.executable, "simulate.py"], "templates": ["deck.in"], "result": "out.json"}
    config = {"objective": objective, "space": {"rate": [0, 1]}, "direction": {"drag": "minimize"}, "workers": 2}
    Path("project/c.yaml").write_text(json.dumps(config))
    assert cli("fit", "--config=project/c.yaml", "--budget=4").status == 0
    for trial in vbomi.Study({"rate": (0, 1)}, directory="project/runs/c").trials:
        deck = Path(f"project/runs/c/trials/{trial.id}/deck.in").read_bytes()
        assert deck == b"! caf\xe9 {not ours}\r\nrate = %r\r\n" % trial.value
        assert trial.outputs == {"drag": trial.params["rate"], "lift": 2}


def test_a_result_file_from_before_is_never_taken_for_a_new_one():
    Path("out.txt").write_text("-99")
    command = program('if sys.argv[1] == "1": open("out.txt", "w").write("3")', "{trial.id}", result="out.txt")
    trials = vbomi.minimize(command, X, 3, **RUN).study.trials
    assert [trial.value for trial in trials] == [None, 3, None]
    assert "did not write" in trials[2].error


def test_a_command_needs_no_directory_and_bounds_have_names():
    result = vbomi.minimize(Command("echo {x1}"), [(0, 1), (4, 5)], 3, progress=False)
    assert result.fun == result.x[1]
    assert not list(Path().iterdir())


def test_yaml_need_not_quote_a_placeholder(cli):
    assert cli("fit", config="objective:\n  command: [echo, {x}]\nspace: {x: [3, 3]}\nbudget: 1").status == 0
    assert json.loads(Path("runs/tune/best.json").read_text())["value"] == 3


@pytest.mark.parametrize(
    ("objective", "message"),
    [
        ("command: [no-such-program]", "no-such-program is not a program"),
        ("command: []", "the command is empty"),
        ("command: [echo], templates: [absent.in]", "absent.in does not exist"),
        ("command: [echo], result: out.json", "would overwrite each other's out.json"),
        ("command: [echo], timeout: 0", "timeout: should be greater than 0"),
        ("python: 'math:sqrt', result: out.json", "result: only a command has this"),
    ],
)
def test_a_bad_command_is_refused_before_anything_is_made(cli, objective, message):
    status, _, err = cli("fit", config=f"{{objective: {{{objective}}}, space: [[0, 1]], budget: 2, workers: 2}}")
    assert (status, message in err) == (2, True)
    assert not Path("runs").exists()


def test_any_spelling_of_a_template_means_its_filled_copy_and_a_retry_starts_afresh(monkeypatch):
    monkeypatch.setattr("vbomi.oracles.evaluator.FIRST_BACK_OFF", 0)
    Path("inputs").mkdir()
    Path("inputs/deck.in").write_text("{x}")
    Path("run.sh").write_text('#!/bin/sh -e\nmkdir out\ntest -e ../{trial.id}.1\ncat "$1"')
    Path("run.sh").chmod(0o755)
    command = Command(["./run.sh", "inputs/deck.in"], templates=["run.sh", "inputs/deck.in"])
    result = vbomi.minimize(command, X, 1, retries=1, **RUN)
    assert result.fun == result.x["x"]
    assert Path("run/trials/0.1/stderr.txt").exists()


def test_a_configs_words_keep_their_spelling_and_its_timeout_can_be_overridden():
    Path("c.yaml").write_text("objective: {command: [run, 3.10, 1e3, +5, True], timeout: 5}")
    assert load(Path("c.yaml")).objective.command == ["run", "3.10", "1e3", "+5", "True"]
    assert [load(Path("c.yaml"), [f"--{key}=9"]).timeout for key in ("timeout", "objective.timeout")] == [9, 9]


def test_an_interruption_ends_the_commands_that_an_executor_is_running(ended):
    class Interrupt(vbomi.SearchCallback):
        def on_wait(self):
            if Path("pid").exists():
                raise KeyboardInterrupt

    command = program('open("pid.new", "w").write(str(os.getpid())); os.rename("pid.new", "pid"); time.sleep(600)')
    with ThreadPoolExecutor(1) as threads:
        with pytest.raises(KeyboardInterrupt):
            vbomi.minimize(command, X, 1, executor=threads, callbacks=[Interrupt()], **RUN)
        assert ended([int(Path("pid").read_text())])


def test_an_inactive_parameter_takes_its_words_out_of_the_command():
    space = {"kind": vbomi.Choice(["a", "b"]), "lag": vbomi.Integer(3, 3, when={"kind": "a"})}
    script = "import json, sys; print(json.dumps({'value': 1, 'words': sys.argv[1:]}))"
    command = vbomi.Command([sys.executable, "-c", script, "--lag", "{lag}", "-l={lag}", "{kind}:{lag}"])
    trials = vbomi.minimize(command, space, progress=False).study.trials
    assert sorted(trial.outputs["words"] for trial in trials) == [["--lag", "3", "-l=3", "a:3"], ["b:"]]


def test_a_batched_objective_gets_none_for_an_inactive_parameter():
    space = {"kind": vbomi.Choice(["a", "b"]), "lag": vbomi.Integer(3, 3, when={"kind": "a"})}
    result = vbomi.minimize(lambda p: [lag or 0 for lag in p["lag"]], space, batched=True, batch_size=2, progress=False)
    assert sorted(trial.value for trial in result.study.trials) == [0, 3]


def test_a_misspelt_placeholder_stops_the_run_at_once():
    with pytest.raises(vbomi.ObjectiveError, match=r"first evaluation failed.*did you mean \{amp\}"):
        vbomi.minimize(vbomi.Command(["echo", "--amp={ampl}"]), {"amp": (0, 1)}, 9, progress=False)

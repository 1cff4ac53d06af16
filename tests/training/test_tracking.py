import csv
import math
from pathlib import Path

import pytest
import torch
from lightning.pytorch.loggers import CSVLogger

import vbomi


def test_the_metrics_keep_float64_and_skip_failures():
    best, regret = vbomi.BestValue("maximize"), vbomi.Regret(2, "maximize")
    best.update(torch.tensor([torch.nan]))
    assert math.isnan(best.compute())
    for metric in best, regret:
        metric.update(torch.tensor([1 + 1e-12, torch.nan, 0.5], dtype=torch.float64))
    assert (best.compute().item(), regret.compute().item()) == (1 + 1e-12, 2 - (1 + 1e-12))


@pytest.mark.parametrize(
    ("method", "figures"),
    [
        ("grape", {"gradient_variance", "progress"}),
        ("vbomi", {"action_loss", "helper_loss", "surrogate_loss", "information"}),
    ],
)
def test_a_lightning_logger_gets_the_figures_against_evaluations(method, figures):
    logger = CSVLogger("logs")
    result = vbomi.minimize(sum, [(0, 1)] * 4, 40, method=method, batch_size=8, seed=0, logger=logger, progress=False)
    with Path(logger.log_dir, "metrics.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [row["evaluations"] for row in rows] == ["8", "16", "24", "32", "40"]
    assert float(rows[-1]["best"]) == result.fun
    assert all(math.isfinite(float(rows[-1][name])) for name in figures)


def test_a_config_names_a_logger_and_callbacks(cli):
    Path("watching.py").write_text(
        "import vbomi\n"
        "class Announce(vbomi.SearchCallback):\n"
        "    def __init__(self, word): self.word = word\n"
        "    def on_result(self, trainer, trial, exception): print(self.word, trial.id)\n"
    )
    config = "{objective: {task: levy}, budget: 2, logger: csv, callbacks: [{name: 'watching:Announce', word: got}]}"
    assert cli("fit", config=config).out.startswith("got 0\ngot 1\n")
    assert Path("runs/tune/logs/lightning_logs/version_0/metrics.csv").read_text().startswith("best,evaluations,")

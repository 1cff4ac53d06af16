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

"""Tunes a LightningModule. Each worker trains in a clean process; on a machine with GPUs, add `gpus=2`."""

import logging
import sys
import warnings

import lightning
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

import vbomi


class Regressor(lightning.LightningModule):
    def __init__(self, rate, width, activation):
        super().__init__()
        self.rate = rate
        self.layers = nn.Sequential(nn.Linear(2, width), getattr(nn, activation)(), nn.Linear(width, 1))

    def training_step(self, batch):
        return nn.functional.mse_loss(self.layers(batch[0]), batch[1])

    def validation_step(self, batch):
        self.log("loss", self.training_step(batch))

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), self.rate)


def samples(count):
    x = 4 * torch.rand(count, 2) - 2
    return DataLoader(TensorDataset(x, x.prod(1, keepdim=True).sin()), batch_size=64)


def validation_loss(params):
    logging.getLogger("lightning.pytorch.utilities.rank_zero").setLevel(logging.WARNING)
    warnings.simplefilter("ignore")
    trial = vbomi.current_trial()
    torch.manual_seed(trial.seed)
    trainer = lightning.Trainer(
        accelerator=torch.device(trial.device).type,
        devices=1,
        max_epochs=10,
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
    trainer.fit(Regressor(**params), samples(1024), samples(256))
    return trainer.callback_metrics["loss"]


space = {
    "rate": vbomi.Real(1e-4, 1, log=True),
    "width": vbomi.Integer(4, 128, log=True),
    "activation": vbomi.Choice(["ReLU", "Tanh", "GELU"]),
}
budget = int(sys.argv[1]) if len(sys.argv) > 1 else 30
vbomi.minimize(validation_loss, space, budget, workers=2, directory="runs/training")

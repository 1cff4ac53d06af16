"""The public classes that need torch, for those who write a method or drive a Trainer themselves."""

from vbomi.methods.contract import History, Method, Request
from vbomi.methods.domain import Domain
from vbomi.oracles.evaluator import Evaluator
from vbomi.training.search import Search
from vbomi_callbacks.base import SearchCallback
from vbomi_callbacks.failures import FailureCallback
from vbomi_callbacks.metrics import BestValue, Hypervolume, Regret
from vbomi_callbacks.oracle import OracleCallback
from vbomi_callbacks.progress import ProgressCallback
from vbomi_callbacks.replay import ReplayBufferCallback
from vbomi_callbacks.stopping import StoppingCallback
from vbomi_callbacks.tracking import TrackingCallback
from vbomi_callbacks.wandb import WandbCallback
from vbomi_grape.stage import Stage

__all__ = [
    "BestValue",
    "Domain",
    "Evaluator",
    "FailureCallback",
    "History",
    "Hypervolume",
    "Method",
    "OracleCallback",
    "ProgressCallback",
    "Regret",
    "ReplayBufferCallback",
    "Request",
    "Search",
    "SearchCallback",
    "Stage",
    "StoppingCallback",
    "TrackingCallback",
    "WandbCallback",
]

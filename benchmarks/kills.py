"""Kills a run at random moments, and checks that no result is lost and that it ends as an unbroken run does."""

import argparse
import multiprocessing
import random
import tempfile
import time
from multiprocessing.connection import Connection

import numpy as np

import vbomi

BOX = [(-5, 5)] * 10
EVALUATIONS_PER_KILL = 60  # more than a process gets through before it is killed


def objective(x: np.ndarray) -> float:
    return float((x**2 - 3 * np.cos(3 * x)).sum())


def search(terms: dict, directory: str | None = None, acknowledge: Connection | None = None) -> vbomi.Study:
    class Acknowledge(vbomi.SearchCallback):
        def on_result(self, trainer, trial, exception):
            acknowledge.send((trial.id, trial.value))

    callbacks = [Acknowledge()] if acknowledge else []
    return vbomi.minimize(objective, BOX, **terms, directory=directory, callbacks=callbacks, progress=False).study


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    kills, rng = parser.parse_args().kills, random.Random(0)
    forking = multiprocessing.get_context("fork")  # so that the kills land in the work, and not in the imports
    for method, batch in ("grape", 1), ("vbomi", 12):
        terms = {"method": method, "batch_size": batch, "seed": 0, "budget": EVALUATIONS_PER_KILL * kills}
        unbroken, acknowledged, lost, landed = search(terms), {}, 0, 0
        with tempfile.TemporaryDirectory() as directory:
            for _ in range(kills):
                receiver, sender = forking.Pipe(duplex=False)
                (process := forking.Process(target=search, args=(terms, directory, sender))).start()
                if rng.random() < 0.8:  # the others strike while the study is being opened and replayed
                    receiver.poll(60)
                time.sleep(rng.uniform(0, 0.15))
                process.kill()
                process.join()
                landed += process.exitcode < 0
                while receiver.poll():
                    acknowledged.update([receiver.recv()])
                found = {trial.id: trial.value for trial in vbomi.Study(BOX, **terms, directory=directory).trials}
                lost += len(acknowledged.items() - found.items())
            pairs = zip(search(terms, directory).trials, unbroken.trials, strict=True)
            differing = sum((ours.stored, ours.value) != (theirs.stored, theirs.value) for ours, theirs in pairs)
        print(f"{method}: {landed} kills, {len(acknowledged)} acknowledged, {lost} lost, {differing} trials differ")


if __name__ == "__main__":
    main()

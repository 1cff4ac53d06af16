"""Runs methods in tests, the baselines with their inner loops cut short."""

from vbomi.methods.registry import METHODS, settings_of

SHORT_LOOPS = {
    "fit_steps": 4, "restarts": 1, "raw_samples": 16, "ascent_steps": 4, "samples": 4, "candidates": 50, "inducing": 8,
    "width": 8, "training_steps": 10, "warmup": 2, "leapfrog_steps": 2, "thinning": 2,
    "fit": {"steps": 2}, "refine": {"steps": 1},
}  # fmt: skip


def shortened(name, loops):
    known = type(settings_of(name)).model_fields
    return settings_of({"name": name, **{key: value for key, value in loops.items() if key in known}})


BASELINES = {name: shortened(name, SHORT_LOOPS) for name in METHODS if name not in ("auto", "grape", "vbomi")}


def drive(study, f, evaluations, batch=1):
    for _ in range(evaluations // batch):
        for trial in study.ask(batch):
            study.tell(trial, f(trial.params))
    return study

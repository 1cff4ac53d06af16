"""What every method must do on steps, choices, mixtures and pools."""

import numpy as np
import pytest
from driving import BASELINES

import vbomi
from vbomi import Choice, Integer, Pool, Real
from vbomi.methods.discrete import PoolDomain
from vbomi.study import snapshot

every_method = pytest.mark.parametrize(
    "method", ["grape", "vbomi", *BASELINES.values()], ids=["grape", "vbomi", *BASELINES]
)
either_of_ours = pytest.mark.parametrize("method", ["grape", "vbomi"])

MIXED = {
    "rate": Real(1e-5, 1e-1, log=True),
    "dose": Real(8, 9.8, step=0.1),
    "layers": Integer(1, 8),
    "solvent": Choice(["DMAc", "BuCN", "THF", None]),
    "weights": Real(-1, 1, shape=(2,)),
}


def mixed_bowl(p):
    numbers = (np.log10(p["rate"]) + 3.5) ** 2 + (p["dose"] - 9.1) ** 2 + (p["layers"] - 3) ** 2 / 8
    return numbers + ((p["weights"] - 0.4) ** 2).sum() + (p["solvent"] != "THF")


def run(f, space, budget, **options):
    return vbomi.minimize(f, space, budget, **{"seed": 0, "progress": False} | options)


@every_method
def test_a_small_space_is_used_up_without_a_repeat(method):
    study = vbomi.Study({"n": Integer(1, 3), "label": Choice(["a", "b"])}, method=method, seed=0)
    sizes = []
    for _ in range(3):
        sizes.append(len(trials := study.ask(4)))
        for trial in trials:
            study.tell(trial, trial.params["n"])
    assert sizes == [4, 2, 0]
    assert len({tuple(trial.params.values()) for trial in study.trials}) == 6


@every_method
@pytest.mark.parametrize("batch", [1, 7])
def test_every_row_of_a_pool_is_tried_once_even_with_equal_features(method, batch):
    features = np.random.default_rng(0).integers(3, size=(30, 2))
    result = run(lambda row: None if row % 7 == 3 else row, Pool(features), 99, method=method, batch_size=batch)
    assert sorted(trial.params for trial in result.study.trials) == list(range(30))
    assert result.stop_reason == "exhausted"


@either_of_ours
@pytest.mark.parametrize("batch", [1, 8])
def test_it_solves_a_mixed_space(method, batch):
    result = run(mixed_bowl, MIXED, 240, method=method, batch_size=batch)
    assert result.fun < 0.15  # random search reaches about 0.6
    assert result.x["solvent"] == "THF"


@either_of_ours
def test_it_solves_a_product_of_choices_too_large_to_list(method):
    secret = np.random.default_rng(0).integers(5, size=25)
    space = {f"station{n}": Choice(range(5)) for n in range(25)}
    result = run(lambda p: (secret != list(p.values())).sum(), space, 400, method=method, batch_size=5, target=0)
    assert result.fun == 0
    assert len({str(trial.params) for trial in result.study.trials}) == len(result.study.trials)


def test_grape_descends_in_many_fine_coordinates_beside_a_choice():
    space = {"x": Real(-1, 1, shape=(40,)), "kind": Choice(["a", "b", "c"]), "size": Integer(0, 1000)}

    def f(p):
        return ((p["x"] - 0.3) ** 2).sum() + (p["kind"] != "c") + ((p["size"] - 700) / 500) ** 2

    assert run(f, space, 400, method="grape").fun < 0.05  # the centre gives 3.8 at best


@either_of_ours
def test_it_finds_the_best_of_a_pool_of_embeddings(method):
    rng = np.random.default_rng(0)
    topics = rng.normal(size=(3000, 4))
    features = topics @ rng.normal(size=(4, 96)) + 0.1 * rng.normal(size=(3000, 96))
    loss = ((topics - 0.5) ** 2).sum(1)
    pool = Pool(features, items=[f"prompt {row}" for row in range(3000)])
    result = run(lambda item: loss[int(item.split()[1])], pool, 90, method=method)
    assert result.fun <= np.sort(loss)[2]  # by chance, one time in eleven


@either_of_ours
def test_it_learns_to_avoid_a_choice_that_fails(method):
    study = run(lambda p: None if p["solvent"] == "BuCN" else mixed_bowl(p), MIXED, 80, method=method).study
    assert sum(trial.state == "failed" for trial in study.trials[40:]) <= 4


@either_of_ours
def test_its_state_round_trips_with_points_pending(method):
    settings = vbomi.GRAPE(survey={"alone": 8}) if method == "grape" else method
    straight, restored = (vbomi.Study(MIXED, method=settings, seed=2) for _ in range(2))
    for _ in range(25):
        for study in straight, restored:
            study.ask(3)
            for trial in study.pending[:-1]:
                study.tell(trial, mixed_bowl(trial.params))
        old = restored.replay.method
        restored.replay.method = restored.replay.settings.build(old.domain, old.plan)
        restored.replay.method.load_state_dict(snapshot.from_bytes(snapshot.to_bytes(old.state_dict())))
    assert [trial.stored for trial in straight.trials] == [trial.stored for trial in restored.trials]


@either_of_ours
@pytest.mark.parametrize("first", [[3.0] * 70, [None] * 70, [np.nan, np.inf, None, 2.7e19], [1e300, -1e300]])
def test_degenerate_results_still_give_new_points(method, first):
    study, results = vbomi.Study(MIXED, method=method, seed=0), iter(first)
    for _ in range(20):
        for trial in study.ask(4):
            study.tell(trial, next(results, mixed_bowl(trial.params)))
    assert len({str(trial.stored) for trial in study.trials}) == 80


def test_a_pools_one_hot_columns_are_grouped_by_parameter():
    rng = np.random.default_rng(0)
    features = np.hstack(
        [np.eye(3)[rng.integers(3, size=50)], np.eye(2)[rng.integers(2, size=50)], rng.random((50, 2))]
    )
    domain = PoolDomain(Pool(features))
    assert domain.groups.tolist() == [0, 0, 0, 1, 1, 2, 3]
    assert domain.labels.tolist() == [True] * 5 + [False] * 2

"""Each quick way gives what the plain one does."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from vbomi import Pool
from vbomi.methods.discrete import PoolDomain
from vbomi.methods.vbomi.repeats import repeated_rows
from vbomi.tables.cells import readings
from vbomi_grape.kernels import LONG_ROW, squared_norms


def test_the_norms_of_long_rows():
    rows = torch.from_numpy(np.random.default_rng(0).standard_normal((3, LONG_ROW + 1)))
    torch.testing.assert_close(squared_norms(rows), rows.square().sum(1))


def test_repeats_are_found_among_corners_and_nearly_equal_rows():
    rows = np.random.default_rng(0).choice([0, 0.5, np.nextafter(0.5, 1), 1], (400, 5))
    expected = [row - 200 for row in range(200, 400) if (rows[:row] == rows[row]).all(1).any()]
    assert repeated_rows(torch.from_numpy(rows[200:]), torch.from_numpy(rows[:200])) == expected


def test_a_pool_settles_its_own_rows_as_it_does_points_beside_them():
    rng = np.random.default_rng(0)
    domain = PoolDomain(pool := Pool(rng.integers(3, size=(200, 3))))  # so each row has its doubles
    domain.mark(range(0, 200, 3))
    points = torch.from_numpy(pool.encode([*range(10), 0, 1]))
    rows = domain.settle(points, rng)
    assert rows == domain.settle(points + 2.0**-10, rng)
    assert (pool.encode(rows) == points.numpy()).all()


@pytest.mark.parametrize("block", [1, 7, 50, 101], ids="blocks of {} rows".format)
def test_a_pass_in_blocks_finds_the_nearest_rows(block, monkeypatch):
    monkeypatch.setattr("vbomi.methods.discrete.pool.BLOCK_NUMBERS", 5 * block)
    rng = np.random.default_rng(0)
    pool, points = Pool(rng.random((100, 5))), torch.from_numpy(rng.random((300, 5)))
    rows = torch.from_numpy(pool.features).double()
    domain, expected = PoolDomain(pool), rows[torch.cdist(points, rows).argmin(1)]
    assert torch.stack([*map(domain.project, points)]).equal(expected)
    assert domain.project(points).equal(expected)


@pytest.mark.parametrize(("spread", "passes"), [(0.05, [1]), (1.0, [1, 25])], ids=["narrow", "wide"])
def test_a_batch_lands_on_the_same_rows_through_a_shortlist_and_a_narrow_one_in_one_pass(spread, passes, monkeypatch):
    monkeypatch.setattr("vbomi.methods.discrete.pool.LARGE_POOL", 0)
    rng = np.random.default_rng(0)
    domain, points = PoolDomain(Pool(rng.random((5000, 12)))), torch.from_numpy(rng.normal(0.5, spread, (25, 12)))
    expected, remoteness, seen = domain.project(points), domain._remoteness, []
    monkeypatch.setattr(domain, "_remoteness", lambda points: seen.append(len(points)) or remoteness(points))
    assert domain.around(points.mean(0)).project(points).equal(expected)
    assert seen == passes


def test_a_pool_of_many_copies_is_not_shortlisted(monkeypatch):
    monkeypatch.setattr("vbomi.methods.discrete.pool.LARGE_POOL", 0)
    rng = np.random.default_rng(0)
    domain, points = PoolDomain(Pool(rng.random((6, 4)).repeat(1500, 0))), torch.from_numpy(rng.random((25, 4)))
    assert domain.around(points.mean(0)).project(points).equal(domain.project(points))


@given(st.floats() | st.decimals(-1e4, 1e4, places=3) | st.decimals(-1e4, 1e4, places=4))
def test_a_number_reads_the_same_with_padding(number):
    assert readings(str(number)) == readings(f" {number}")

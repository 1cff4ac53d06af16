"""Domains with steps, choices or rows, and the choice of a space's domain."""

from vbomi.methods.discrete.base import DiscreteDomain
from vbomi.methods.discrete.mixed import MixedDomain
from vbomi.methods.discrete.pool import PoolDomain
from vbomi.methods.domain import Domain, ProductDomain
from vbomi.space.base import Space
from vbomi.space.pool import Pool
from vbomi.space.product import Product

__all__ = ["DiscreteDomain", "MixedDomain", "PoolDomain", "domain_of"]


def domain_of(space: Space) -> Domain:
    if isinstance(space, Pool):
        return PoolDomain(space)
    assert isinstance(space, Product)
    if len(space.level_counts):
        return MixedDomain(space)
    return Domain(space.dim, space.pictures()) if space.is_plain else ProductDomain(space, space.pictures())

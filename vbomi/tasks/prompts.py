"""Prompt optimisation: find the best of a pool of scored prompts, each known by its embedding."""

from functools import lru_cache
from pathlib import Path
from typing import ClassVar, Literal

import numpy as np
from platformdirs import user_cache_path

from vbomi.errors import UsageError
from vbomi.extras import require
from vbomi.space import Pool
from vbomi.space.base import Array
from vbomi.study.goal import Direction
from vbomi.tasks.base import Objective, Task
from vbomi.validation import Count, ExistingPath


class Prompts(Task):
    """The objective takes a row's number, and gives its score."""

    direction: ClassVar[Direction] = "maximize"

    table: ExistingPath | None = None  # Parquet, with `embedding` and `score`, as BoLT's; by default our own pool
    dim: Count = 768
    reduction: Literal["pca", "cut"] = "pca"  # BoLT's embeddings are trained to be cut short

    def space(self) -> Pool:
        return _pool(self._path(), self.dim, self.reduction)

    def objective(self) -> Objective:
        _, scores = _read(self._path())
        return lambda row: float(scores[row])

    def optimum(self) -> float:
        return float(_read(self._path())[1].max())

    def _path(self) -> Path:
        if self.table is None and not built_pool().exists():
            raise UsageError("give BoLT's `table`, or build our pool: python -m vbomi.tasks.prompt_pool sst2_dev.csv")
        return self.table or built_pool()


def built_pool() -> Path:
    return user_cache_path("vbomi", ensure_exists=True) / "sentiment_prompts_1.parquet"


@lru_cache(4)
def _pool(path: Path, dim: int, reduction: str) -> Pool:
    embeddings, _ = _read(path)
    if dim > min(embeddings.shape if reduction == "pca" else embeddings.shape[1:]):
        raise UsageError(f"dim: {dim} is more than {path} holds, with embeddings of shape {embeddings.shape}")
    if reduction == "pca" and dim < embeddings.shape[1]:
        left, sizes, _ = np.linalg.svd(embeddings - embeddings.mean(0), full_matrices=False)
        embeddings = left * sizes
    return Pool(embeddings[:, :dim])


@lru_cache(1)
def _read(path: Path) -> tuple[Array, Array]:
    require("prompts", "pyarrow")
    import pyarrow.parquet

    try:
        table = pyarrow.parquet.read_table(path, columns=["embedding", "score"])
        embeddings = np.stack(table["embedding"].to_numpy()).astype(float)
        scores = table["score"].to_numpy().astype(float)
    except (OSError, ValueError, TypeError) as error:
        cause = str(error).splitlines()[0]
        raise UsageError(f"{path}: expected Parquet with the columns embedding and score ({cause:.200})") from None
    if not np.isfinite(scores).all():
        raise UsageError(f"{path}: row {np.argmin(np.isfinite(scores))} has no score")
    return embeddings, scores

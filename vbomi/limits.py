"""Sizes that are refused at once, each set well above real use."""

from typing import NamedTuple

from vbomi.errors import UsageError


class Limit(NamedTuple):
    most: int
    unit: str

    def check(self, amount: int) -> None:
        if amount > self.most:
            raise UsageError(f"{amount:,} {self.unit} is over the limit of {self.most:,}")


DIMENSIONS = Limit(200_000, "dimensions")
CHOICES = Limit(2_000, "choices for one parameter (a Pool takes more)")
BATCH = Limit(10_000, "points in one batch")
BATCH_NUMBERS = Limit(50_000_000, "numbers in one batch (points x dimensions)")
PROCESSES = Limit(1_024, "worker processes on one machine (an executor takes more)")
OBJECTIVES = Limit(4, "objectives")
CONSTRAINTS = Limit(1_000, "constraints")
CONSTRAINT_LENGTH = Limit(2**20, "characters in a constraint")
CONSTRAINT_WEIGHTS = Limit(
    4_000_000, "weights in the constraints on parameters (constraints x the parameters that they name)"
)
CONDITION_VALUES = Limit(100_000, "values in a condition")
POOL_ROWS = Limit(2_000_000, "rows in a pool")
POOL_NUMBERS = Limit(400_000_000, "numbers in a pool (rows x features)")
TABLE_BYTES = Limit(256 * 2**20, "bytes in a table")
RESULT_BYTES = Limit(2**20, "bytes in a command's result")
CONFIG_BYTES = Limit(2**20, "bytes in a config")

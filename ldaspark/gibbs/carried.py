"""Carried counts: word-topic counts that are added to every snapshot, and never swept."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ldaspark.arrays.offsets import starts_of
from ldaspark.gibbs.kernels.counts import Counts
from ldaspark.gibbs.priors import Priors


class Carried(NamedTuple):
    """What earlier documents add to a round."""

    counts: Counts
    vector_sums: NDArray[np.int64] | None = None
    priors: Priors | None = None  # to sweep under, where the new rows alone must not set them


def apportioned(table: Counts, totals: NDArray[np.int64]) -> Counts:
    """Share out each row's total among its cells, in whole numbers and in proportion to their values.

    Each row is rounded from an offset of its own, so that no topic always gets the remainder.
    """
    rows = table.rows()
    running = starts_of(table.values)
    before = running[table.starts[:-1]]
    sums = np.maximum(running[table.starts[1:]] - before, 1)
    offsets = (np.arange(table.n_rows) * 40_503 % 65_536 + 0.5) / 65_536
    shares = (running[1:] - before[rows]) / sums[rows]
    ends = (shares * totals[rows] + offsets[rows]).astype(np.int64)
    is_first = np.diff(rows, prepend=-1) > 0
    values = np.where(is_first, ends, np.diff(ends, prepend=0))
    kept = values > 0
    return Counts(starts_of(kept)[table.starts], table.topics[kept], values[kept])


def row_sums(table: Counts) -> NDArray[np.int64]:
    return np.diff(starts_of(table.values)[table.starts])

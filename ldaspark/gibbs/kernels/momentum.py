"""Momentum: a snapshot that runs ahead of the counts, along their last change."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ldaspark.arrays.jit import kernel
from ldaspark.arrays.pool import on_threads
from ldaspark.gibbs.kernels.counts import Counts, row_ranges


def run_ahead(counts: Counts, before: Counts, momentum: float, threads: int) -> Counts:
    """Return the same cells, each moved on by `momentum` times its change since `before`.

    No cell falls below 1, since a token is taken out of its own cell before it is drawn.
    """
    values = np.empty_like(counts.values)

    def fill(rows: tuple[int, int]) -> None:
        _run_ahead(counts, before, momentum, *rows, values)

    on_threads(fill, [*pairwise(row_ranges(counts, threads))], threads)
    return counts._replace(values=values)


@kernel
def _run_ahead(
    counts: Counts, before: Counts, momentum: float, first: int, end: int, values: NDArray[np.int64]
) -> None:
    """Walk along both tables' rows at once, each of which is sorted by topic."""
    for row in range(first, end):
        earlier = before.starts[row]
        earlier_end = before.starts[row + 1]
        for cell in range(counts.starts[row], counts.starts[row + 1]):
            topic = counts.topics[cell]
            while earlier < earlier_end and before.topics[earlier] < topic:
                earlier += 1
            change = counts.values[cell]
            if earlier < earlier_end and before.topics[earlier] == topic:
                change -= before.values[earlier]
                earlier += 1
            values[cell] = max(counts.values[cell] + int(momentum * change), 1)

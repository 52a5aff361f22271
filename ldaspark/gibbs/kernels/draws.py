"""Random streams, and the draw from a vector of weights that every kernel shares."""

import numpy as np
from numpy.typing import NDArray

from ldaspark.arrays.jit import inline
from ldaspark.gibbs.kernels import lanes
from ldaspark.gibbs.kernels.lanes import WIDTH, Lanes


def stream(*key: int) -> np.uint64:
    """Return the random stream of a key such as (seed, sweep, shard), hashed so that none overlap."""
    return np.uint64(np.random.SeedSequence(key).generate_state(1, np.uint64)[0])


@inline
def find_row(sums: NDArray[np.float32], at: int, rows: int, lane: int, rest: np.float32) -> int:
    """Return the index of the weight that lies `rest` into a lane, with no branch to mispredict.

    From `at`, `sums` holds each lane's running sum down the rows of weights. Once in ten million
    draws, rounding picks a weight of zero.
    """
    row = 0
    for above in range(rows - 1):
        row += int(sums[np.uint64(at + above * WIDTH + lane)] <= rest)
    return row * WIDTH + lane


@inline
def find(sums: NDArray[np.float32], rows: int, lane_totals: Lanes, draw: np.float32) -> int:
    """Return the index of the weight that a uniform draw falls in. The last row of `sums` is used up."""
    lane_ends = lanes.running_sum(lane_totals)
    target = draw * lanes.extract(lane_ends, WIDTH - 1)
    lane = lanes.count_up_to(lane_ends, target) & (WIDTH - 1)
    scratch = (rows - 1) * WIDTH
    lanes.store(sums, scratch, lanes.subtract(lane_ends, lane_totals))
    return find_row(sums, 0, rows, lane, target - sums[np.uint64(scratch + lane)])


@inline
def total(values: Lanes) -> float:
    """Return the sum of a vector's lanes."""
    return lanes.extract(lanes.running_sum(values), WIDTH - 1)


@inline
def weigh(
    sums: NDArray[np.float32], left: NDArray[np.float32], right: NDArray[np.float32]
) -> Lanes:
    """Fill `sums` from the weights `left * right`, and return the lanes' totals."""
    running = lanes.splat(np.float32(0))
    for at in range(0, len(left), WIDTH):
        running = lanes.add(running, lanes.multiply(lanes.load(left, at), lanes.load(right, at)))
        lanes.store(sums, at, running)
    return running


@inline
def draw_product(
    sums: NDArray[np.float32],
    left: NDArray[np.float32],
    right: NDArray[np.float32],
    n_topics: int,
    draw: np.float32,
) -> int:
    """Draw a topic in proportion to `left * right`, two rows padded with zeros to whole vectors."""
    return min(find(sums, len(left) // WIDTH, weigh(sums, left, right), draw), n_topics - 1)

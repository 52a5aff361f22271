"""The kernels that work on documents' sentence vectors. Their sums have one order on every CPU."""

import numpy as np
from numpy.typing import NDArray

from ldaspark.arrays.jit import inline, kernel
from ldaspark.gibbs.kernels import lanes
from ldaspark.gibbs.kernels.counts import Counts
from ldaspark.gibbs.kernels.lanes import WIDTH, aligned_zeros

Floats = NDArray[np.float32]

_TOGETHER = 4  # rows whose sums are built at once, so that no addition waits for the one before
_BLOCK_CELLS = 1 << 16
DOCUMENT_WEIGHT_SCALE = 1 << 12  # what a document's weights add up to, in whole numbers


def dots(rows: NDArray[np.number], others: Floats) -> Floats:
    """Return `rows @ others.T`."""
    return _padded_dots(rows, _by_column(others))[: len(rows), : len(others)]


def nearest(
    rows: NDArray[np.number], others: Floats, count: int
) -> tuple[NDArray[np.int32], Floats]:
    """For each row, return the others with which it has the largest products, and those products."""
    shape = len(rows), min(count, len(others))
    positions = np.zeros(shape, np.int32)
    products = np.full(shape, -np.inf, np.float32)
    columns = _by_column(others)
    step = max(_BLOCK_CELLS // len(others), 64)
    for first in range(0, len(rows), step):
        block = slice(first, first + step)
        _keep_largest(
            _padded_dots(rows[block], columns), len(others), positions[block], products[block]
        )
    return positions, products


def softmax(products: Floats, sharpness: float) -> Floats:
    """Return weights in proportion to exp(sharpness · product), for rows that start with their largest.

    The exponential is (1 + x/256)^256, since a library's last bits differ from one CPU to another.
    """
    weights = np.maximum(1 + (products - products[:, :1]) * np.float32(sharpness / 256), 0)
    for _ in range(8):
        weights *= weights
    return np.asarray(weights / np.cumsum(weights, axis=1)[:, -1:], np.float32)


def sums_by_topic(
    doc_counts: Counts, lengths: NDArray[np.int32], vectors: NDArray[np.number], n_topics: int
) -> NDArray[np.int64]:
    """Return Σ_d (n_dk / L_d) · e_d for each topic, in whole numbers that merge in any order."""
    sums = np.zeros((n_topics, vectors.shape[1]), np.int64)
    _add_by_topic(doc_counts, lengths, vectors, sums)
    return sums


def _by_column(others: Floats) -> Floats:
    """Return the others in blocks of sixteen, each with one vector of lanes for each dimension."""
    padded = np.pad(others, [(0, -len(others) % WIDTH), (0, 0)])
    columns = aligned_zeros(padded.size, np.float32)
    columns[:] = padded.reshape(-1, WIDTH, others.shape[1]).transpose(0, 2, 1).ravel()
    return columns


def _padded_dots(rows: NDArray[np.number], columns: Floats) -> Floats:
    padded = np.zeros((len(rows) + -len(rows) % _TOGETHER, rows.shape[1]), np.float32)
    padded[: len(rows)] = rows
    products = np.empty((len(padded), len(columns) // rows.shape[1]), np.float32)
    _dots(padded, columns, products)
    return products


@inline
def _plus(sums: Floats, column: Floats, factor: np.float32) -> Floats:
    return lanes.add(sums, lanes.multiply(column, lanes.splat(factor)))


@kernel
def _dots(rows: Floats, columns: Floats, products: Floats) -> None:
    n_dimensions = rows.shape[1]
    width = products.shape[1]
    for at in range(0, width, WIDTH):
        for row in range(0, len(rows), _TOGETHER):
            first = second = third = fourth = lanes.splat(np.float32(0))
            for dimension in range(n_dimensions):
                column = lanes.load(columns, at * n_dimensions + dimension * WIDTH)
                first = _plus(first, column, rows[row, dimension])
                second = _plus(second, column, rows[row + 1, dimension])
                third = _plus(third, column, rows[row + 2, dimension])
                fourth = _plus(fourth, column, rows[row + 3, dimension])
            lanes.store(products, row * width + at, first)
            lanes.store(products, (row + 1) * width + at, second)
            lanes.store(products, (row + 2) * width + at, third)
            lanes.store(products, (row + 3) * width + at, fourth)


@kernel
def _keep_largest(
    table: Floats, n_columns: int, positions: NDArray[np.int32], products: Floats
) -> None:
    last = positions.shape[1] - 1
    for row in range(len(positions)):
        least = products[row, last]
        for first in range(0, n_columns, WIDTH):
            if lanes.count_up_to(lanes.load(table, row * table.shape[1] + first), least) == WIDTH:
                continue
            for column in range(first, min(first + WIDTH, n_columns)):
                value = table[row, column]
                if value > least:
                    at = last
                    while at and value > products[row, at - 1]:
                        products[row, at] = products[row, at - 1]
                        positions[row, at] = positions[row, at - 1]
                        at -= 1
                    products[row, at] = value
                    positions[row, at] = column
                    least = products[row, last]


@kernel
def _add_by_topic(
    counts: Counts, lengths: NDArray[np.int32], vectors: NDArray[np.number], sums: NDArray[np.int64]
) -> None:
    for doc in range(len(lengths)):
        vector = vectors[doc]
        for cell in range(counts.starts[doc], counts.starts[doc + 1]):
            weight = np.int32(counts.values[cell] * DOCUMENT_WEIGHT_SCALE // lengths[doc])
            total = sums[counts.topics[cell]]
            for at in range(len(total)):
                total[at] += np.int32(weight * vector[at])

"""The linear algebra of the start. BLAS would sum in an order of the CPU's own choosing.

Every inner loop adds a multiple of one row to another, which vectorises with no reordering.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ldaspark.arrays import pool
from ldaspark.arrays.jit import inline, kernel, plain
from ldaspark.arrays.pool import on_threads

Floats = NDArray[np.float32]

_TILE_COLUMNS = 512
_TILE_DEPTH = 64  # rows of the right matrix, which with those columns stay in the cache


class Sparse(NamedTuple):
    """A sparse matrix in compressed rows."""

    starts: NDArray[np.int64]
    columns: NDArray[np.int32]
    values: Floats

    @classmethod
    def of(cls, matrix: sparse.sparray) -> "Sparse":
        rows = matrix.tocsr()
        return cls(
            rows.indptr.astype(np.int64),
            rows.indices.astype(np.int32),
            rows.data.astype(np.float32),
        )

    def rows(self, rows: slice) -> "Sparse":
        return self._replace(starts=self.starts[rows.start : rows.stop + 1])


def times(left: NDArray[np.number] | sparse.sparray, right: Floats) -> Floats:
    """Multiply a matrix, dense or one of scipy's sparse ones, by a dense one."""
    product = np.zeros((left.shape[0], right.shape[1]), np.float32)
    right = np.ascontiguousarray(right, np.float32)
    if isinstance(left, np.ndarray):
        dense = plain(np.asarray(left, np.float32))
        _by_rows(len(product), lambda rows: _times_dense(dense[rows], right, product[rows]))
    else:
        rows_of = Sparse.of(left)
        _by_rows(len(product), lambda rows: _times(rows_of.rows(rows), right, product[rows]))
    return product


def times_sparse(left: sparse.sparray, right: sparse.sparray) -> Floats:
    """Multiply two sparse matrices, and return the product as a dense one."""
    product = np.zeros((left.shape[0], right.shape[1]), np.float32)
    ours = Sparse.of(left)
    theirs = Sparse.of(right)
    _by_rows(len(product), lambda rows: _times_sparse(ours.rows(rows), theirs, product[rows]))
    return product


def mixtures_of(targets: Floats, gram: Floats, passes: int) -> Floats:
    """For each row t, find the c ≥ 0 that minimises c·gram·c/2 − t·c, by coordinate descent."""
    found = np.zeros_like(targets)
    _by_rows(len(found), lambda rows: _descend(targets[rows].copy(), gram, passes, found[rows]))
    return found


def _by_rows(count: int, work: Callable[[slice], None]) -> None:
    """Work on ranges of rows on threads. Rows are independent, so their number changes nothing."""
    step = max(count // 16, 32)
    on_threads(work, [slice(first, first + step) for first in range(0, count, step)], pool.cores())


@inline
def _add(total: Floats, factor: np.float32, row: Floats) -> None:
    for at in range(len(total)):
        total[at] += factor * row[at]


@kernel
def _times(left: Sparse, right: Floats, product: Floats) -> None:
    for row in range(len(product)):
        for cell in range(left.starts[row], left.starts[row + 1]):
            _add(product[row], left.values[cell], right[left.columns[cell]])


@inline
def _add_four(total: Floats, factors: Floats, rows: Floats, first: int) -> None:
    """Do what four calls of `_add` would, with the part of four rows that starts at a column."""
    a, b, c, d = factors[0], factors[1], factors[2], factors[3]
    w, x, y, z = rows[0, first:], rows[1, first:], rows[2, first:], rows[3, first:]
    for at in range(len(total)):
        total[at] = total[at] + a * w[at] + b * x[at] + c * y[at] + d * z[at]


@kernel
def _times_dense(left: Floats, right: Floats, product: Floats) -> None:
    for first in range(0, right.shape[1], _TILE_COLUMNS):
        for top in range(0, len(right), _TILE_DEPTH):
            bottom = min(top + _TILE_DEPTH, len(right))
            fours_end = bottom - (bottom - top) % 4
            for row in range(len(product)):
                total = product[row, first : first + _TILE_COLUMNS]
                for inner in range(top, fours_end, 4):
                    _add_four(total, left[row, inner:], right[inner:], first)
                for inner in range(fours_end, bottom):
                    _add(total, left[row, inner], right[inner, first:])


@kernel
def _times_sparse(left: Sparse, right: Sparse, product: Floats) -> None:
    for row in range(len(product)):
        total = product[row]
        for cell in range(left.starts[row], left.starts[row + 1]):
            inner = left.columns[cell]
            factor = left.values[cell]
            for other in range(np.uint64(right.starts[inner]), np.uint64(right.starts[inner + 1])):
                total[np.uint32(right.columns[other])] += factor * right.values[other]


@kernel
def _descend(residuals: Floats, gram: Floats, passes: int, found: Floats) -> None:
    for row in range(len(found)):
        own = found[row]
        residual = residuals[row]
        for _ in range(passes):
            for at in range(len(own)):
                if own[at] > 0 or residual[at] > 0:
                    new = max(own[at] + residual[at] / gram[at, at], np.float32(0))
                    _add(residual, own[at] - new, gram[at])
                    own[at] = new

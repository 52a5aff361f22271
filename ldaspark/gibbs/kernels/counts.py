"""Sparse tables of counts by topic, and their sums."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ldaspark.arrays.jit import inline, kernel
from ldaspark.arrays.offsets import Integers, starts_of
from ldaspark.arrays.pool import on_threads
from ldaspark.gibbs.kernels import lanes
from ldaspark.gibbs.kernels.packing import Packed

_AT_ONCE = 4
_THREADS_CELLS = 50_000  # that are worth a thread


class Counts(NamedTuple):
    """The non-zero cells of a table with one column a topic. Rows are usually words."""

    starts: NDArray[np.int64]  # [rows + 1] where each row's cells begin
    topics: NDArray[np.uint16]  # [cells]
    values: NDArray[np.int64]  # [cells] negative only in a delta

    @property
    def n_rows(self) -> int:
        return len(self.starts) - 1

    def rows(self) -> NDArray[np.int64]:
        """Return the row of each cell."""
        return np.repeat(np.arange(self.n_rows), np.diff(self.starts))

    def totals(self, n_topics: int) -> NDArray[np.int64]:
        totals = np.zeros(n_topics, np.int64)
        _add_by_topic(self, totals)
        return totals

    def between(self, first: int, end: int) -> "Counts":
        """Return the same table with the rows outside a range emptied."""
        low = self.starts[first]
        high = self.starts[end]
        starts = np.clip(self.starts, low, high) - low
        return Counts(starts, self.topics[low:high], self.values[low:high])

    def block(self, first: int, end: int) -> "Counts":
        """Return a range of rows as a table of its own, which shares this one's cells."""
        starts = self.starts[first : end + 1]
        cells = slice(starts[0], starts[-1])
        return Counts(starts - starts[0], self.topics[cells], self.values[cells])

    def equals(self, other: "Counts") -> bool:
        return all(
            np.array_equal(getattr(self, name), getattr(other, name)) for name in self._fields
        )

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle the table at two or three bytes a cell, where it has ten in memory."""
        return unpacked, ([Packed.of(self, compress=False)],)


class Compressed(Counts):
    """Counts that are pickled for a network, and come out as plain ones."""

    def __reduce__(self) -> tuple[object, ...]:
        return unpacked, ([Packed.of(self, compress=True)],)


def unpacked(blocks: Sequence[Packed]) -> Counts:
    """Return one table that has the rows of each of these in turn."""
    total = room_for(sum(block.n_rows for block in blocks), sum(block.n_cells for block in blocks))
    row = 0
    for block in blocks:
        cells = slice(total.starts[row], total.starts[row] + block.n_cells)
        starts = total.starts[row : row + block.n_rows + 1]
        block.fill((starts, total.topics[cells], total.values[cells]))
        row += block.n_rows
    return trimmed(total)


def from_cells(rows: Integers, topics: Integers, values: NDArray[np.number], n_rows: int) -> Counts:
    """Make a table from distinct cells, given in any order."""
    order = np.argsort(rows.astype(np.int64) << 16 | topics, kind="stable")
    starts = starts_of(np.bincount(rows, minlength=n_rows))
    return Counts(starts, topics[order].astype(np.uint16), values[order].astype(np.int64))


def add(tables: Sequence[Counts], n_topics: int, threads: int = 1) -> Counts:
    """Add tables. Each row of the sum is sorted by topic, so equal sums are equal arrays."""
    n_rows = max(table.n_rows for table in tables)
    largest = max(tables, key=lambda table: len(table.topics))
    bounds = row_ranges(largest, min(threads, len(largest.topics) // _THREADS_CELLS + 1))
    bounds[-1] = n_rows
    parts = on_threads(
        lambda rows: _sum([_rows(table, *rows) for table in tables], n_topics),
        [*pairwise(bounds)],
        threads,
    )
    return _stacked(parts, threads)


def _stacked(parts: Sequence[Counts], threads: int) -> Counts:
    """Return one table that has the rows of each of these in turn."""
    if len(parts) == 1:
        return parts[0]
    bounds = starts_of(np.array([part.n_rows for part in parts]))
    firsts = starts_of(np.array([len(part.topics) for part in parts]))
    total = room_for(bounds[-1], firsts[-1])

    def fill(number: int) -> None:
        part = parts[number]
        cells = slice(firsts[number], firsts[number + 1])
        total.starts[bounds[number] + 1 : bounds[number + 1] + 1] = part.starts[1:] + cells.start
        total.topics[cells] = part.topics
        total.values[cells] = part.values

    on_threads(fill, range(len(parts)), threads)
    return trimmed(total)


def row_ranges(table: Counts, count: int) -> list[int]:
    """Return the bounds of up to `count` ranges of rows with about the same number of cells."""
    inner = np.searchsorted(table.starts, len(table.topics) * np.arange(1, count) // count)
    return [0, *sorted(set(inner.tolist()) - {0, table.n_rows}), table.n_rows]


def _rows(table: Counts, first: int, end: int) -> Counts:
    """Return a range of a table's rows, as a view whose starts still point into the whole."""
    return table._replace(starts=table.starts[min(first, table.n_rows) : end + 1])


def _sum(tables: list[Counts], n_topics: int) -> Counts:
    n_rows = max(table.n_rows for table in tables)
    tables = [table for table in tables if table.starts[-1] > table.starts[0]]
    while len(tables) > _AT_ONCE:
        tables = [*tables[_AT_ONCE:], _sum(tables[:_AT_ONCE], n_topics)]
    cells = sum(table.starts[-1] - table.starts[0] for table in tables)
    total = room_for(n_rows, min(cells, n_rows * n_topics))
    sums = np.zeros(n_topics, np.int64)
    seen = np.zeros(n_topics // 64 + 1, np.int64)
    # A tuple of one length, so that the kernel is compiled once, and nothing is copied.
    nothing = trimmed(room_for(0, 0))
    _add_rows((*tables, *[nothing] * (_AT_ONCE - len(tables))), sums, seen, total)
    return trimmed(total)


def room_for(n_rows: int, cells: int) -> Counts:
    """Return an empty table for a kernel to fill. A spare cell takes writes that are not kept."""
    return Counts(
        np.zeros(n_rows + 1, np.int64),
        np.empty(cells + 1, np.uint16),
        np.empty(cells + 1, np.int64),
    )


def trimmed(table: Counts) -> Counts:
    cells = table.starts[-1]
    return Counts(table.starts, table.topics[:cells], table.values[:cells])


@kernel
def _add_by_topic(table: Counts, totals: NDArray[np.int64]) -> None:
    for cell in range(len(table.topics)):
        totals[table.topics[cell]] += table.values[cell]


@inline
def _add_row(table: Counts, row: int, sums: NDArray[np.int64], seen: NDArray[np.int64]) -> None:
    if row + 1 < len(table.starts):
        for cell in range(np.uint64(table.starts[row]), np.uint64(table.starts[row + 1])):
            topic = table.topics[cell]
            sums[topic] += table.values[cell]
            seen[topic >> 6] |= 1 << (topic & 63)


@kernel
def _add_rows(
    tables: tuple[Counts, ...], sums: NDArray[np.int64], seen: NDArray[np.int64], total: Counts
) -> None:
    first, second, third, fourth = tables
    filled = 0
    for row in range(len(total.starts) - 1):
        _add_row(first, row, sums, seen)
        _add_row(second, row, sums, seen)
        _add_row(third, row, sums, seen)
        _add_row(fourth, row, sums, seen)
        # Walking a bitmap sorts the row's topics for a 64th of the cost of a pass over all topics.
        for block in range(len(seen)):
            bits = seen[block]
            seen[block] = 0
            while bits:
                topic = np.uint16(block * 64 + lanes.lowest_bit(bits))
                bits &= bits - 1
                total.topics[np.uint64(filled)] = topic
                total.values[np.uint64(filled)] = sums[topic]
                filled += sums[topic] != 0
                sums[topic] = 0
        total.starts[row + 1] = filled

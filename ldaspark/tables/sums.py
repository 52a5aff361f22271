"""Sums of documents' weights by period and by group. They are whole numbers, which no order changes.

A document's weight in most topics is only the prior's. That part is summed once for all the topics, and
the rest is sparse, so the sums never grow as groups times periods times topics.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse

from ldaspark.arrays.documents import mixed
from ldaspark.corpus import hashes
from ldaspark.corpus.columns import Columns
from ldaspark.gibbs.kernels.theta import Mixtures
from ldaspark.tables.scored import Scored
from ldaspark.tables.table import Context

# A token, and a whole document's weight, count as so many units.
TOKEN = 1e6
WEIGHT = 1e8

# What is summed for each topic and family.
TOKENS, WEIGHTS, SQUARES, LEADING = range(4)
N_SUMS = 4
# What is summed for all of them together. The uncounted documents are from before LEADING was.
DOCUMENTS, UNCOUNTED, ALL_TOKENS = range(3)
PRIOR = slice(3, 6)  # the prior's tokens, weights and squares
N_TOTALS = 6

# What topics and families that have since retired had of a row's documents. A hidden one has no name.
RETIRED = pa.schema(
    {
        "key": pa.int64(),
        "level": pa.string(),
        "id": pa.int32(),
        "name": pa.string(),
        "sums": pa.list_(pa.int64()),
    }
)


class Breakdown(NamedTuple):
    """One way to divide the documents: by a column of groups, by period, or by both."""

    group_column: str | None
    by_period: bool

    @property
    def fields(self) -> list[str]:
        return ["group"] * bool(self.group_column) + ["period"] * self.by_period

    @property
    def is_by_both(self) -> bool:
        return bool(self.group_column) and self.by_period


class Sums(NamedTuple):
    """Sums over the documents of each group, period, or pair of the two."""

    by: Breakdown
    values: pa.Table  # with the breakdown's fields
    keys: NDArray[np.int64]  # a hash of each row of values, ascending
    totals: NDArray[np.int64]  # [value, N_TOTALS]
    # [value, N_SUMS * width] without the prior's part. Each sum has the topics and then the families.
    cells: sparse.csr_array
    retired: pa.Table | None = None  # with the schema RETIRED

    def take(self, rows: NDArray[np.int64]) -> "Sums":
        keys = self.keys[rows]
        retired = self.retired and self.retired.filter(
            np.isin(self.retired["key"].to_numpy(), keys)
        )
        values = self.values.take(rows)
        return Sums(self.by, values, keys, self.totals[rows], self.cells[rows], retired)

    @property
    def overall(self) -> NDArray[np.int64]:
        """The totals and then the cells of all the rows together."""
        return np.append(self.totals.sum(axis=0), self.cells.sum(axis=0))


def breakdowns(columns: Columns) -> list[Breakdown]:
    periods = [False, True] if columns.date else [False]
    every = (
        Breakdown(group, by_period) for group in [None, *columns.groups] for by_period in periods
    )
    return [each for each in every if each.fields]


def keys_of(values: pa.Table) -> NDArray[np.int64]:
    keys = _hashes(values.column(0))
    if values.num_columns > 1:
        keys = mixed(keys).view(np.int64) + _hashes(values.column(1))
    return keys


def _hashes(values: pa.ChunkedArray) -> NDArray[np.int64]:
    return hashes.of_bytes(hashes.as_bytes(values.combine_chunks()))


def merge(parts: Sequence[Sums]) -> Sums:
    """Add up the rows that have the same key."""
    keys = np.concatenate([part.keys for part in parts])
    distinct, firsts, rows = np.unique(keys, return_index=True, return_inverse=True)
    adding = sparse.csr_array((np.ones(len(keys), np.int64), (rows, np.arange(len(keys)))))
    retired = [part.retired for part in parts if part.retired]
    return Sums(
        parts[0].by,
        pa.concat_tables([part.values for part in parts]).take(firsts),
        distinct,
        adding @ np.concatenate([part.totals for part in parts]),
        adding @ sparse.vstack([part.cells for part in parts], format="csr"),
        pa.concat_tables(retired) if retired else None,
    )


def redivided(history: Sums, sample: Sums, splits: Sequence[tuple[int, int]]) -> Sums:
    """Divide each split topic's sums between its halves as a sample of the same documents divides them.

    A row keeps the division that it has unless the sample holds half of its documents.
    """
    _, rows, sampled = np.intersect1d(history.keys, sample.keys, return_indices=True)
    is_covered = 2 * sample.totals[sampled, DOCUMENTS] >= history.totals[rows, DOCUMENTS]
    rows = rows[is_covered]
    cells = history.cells
    offsets = np.arange(N_SUMS) * (cells.shape[1] // N_SUMS)
    for split in splits:
        halves = [offsets + position for position in split]
        first, second = (history.cells[rows][:, half].toarray() for half in halves)
        seen = [sample.cells[sampled[is_covered]][:, half].toarray() for half in halves]
        both = seen[0] + seen[1]
        share = seen[1] / np.maximum(both, 1)
        moved = np.where(both > 0, np.rint((first + second) * share) - second, 0).astype(np.int64)
        for half, change in zip(halves, (-moved, moved), strict=True):
            places = np.repeat(rows, N_SUMS), np.tile(half, len(rows))
            cells = cells + sparse.csr_array((change.ravel(), places), cells.shape)
    return history._replace(cells=cells)


def group_keys(sums: Sums) -> NDArray[np.int64]:
    """Return a hash of each row's group. A group's periods stay together: the calendar bounds them."""
    return _hashes(sums.values["group"]) if sums.by.group_column else sums.keys * 0


def scatter(sums: Sums, nodes: int) -> Iterator[tuple[int, Sums]]:
    """Spread groups over the nodes."""
    targets = group_keys(sums) % nodes
    for node in np.unique(targets).tolist():
        yield node, sums.take(np.flatnonzero(targets == node))


def of_batch(context: Context, scored: Scored) -> Iterator[Sums]:
    """Yield the sums of a batch that has documents, for each way to divide them."""
    totals, cells = _of_documents(scored)
    kept = scored.metadata.kept.take(scored.rows)
    periods = context.periods(kept)
    for by in breakdowns(context.columns):
        groups = [context.groups(kept, by.group_column)] if by.group_column else []
        values = pa.table([*groups, *[periods] * by.by_period], by.fields)
        yield merge([Sums(by, values, keys_of(values), totals, cells)])


def _of_documents(scored: Scored) -> tuple[NDArray[np.int64], sparse.csr_array]:
    """Return the totals and the cells, with a row for each document."""
    theta = scored.theta
    lengths = scored.lengths
    prior = theta.scales / theta.totals * np.cumsum(theta.alpha, dtype=np.float64)[-1]
    totals = np.zeros((theta.n_documents, N_TOTALS), np.int64)
    totals[:, DOCUMENTS] = 1
    totals[:, ALL_TOKENS] = lengths * TOKEN
    totals[:, PRIOR] = np.rint(np.column_stack(_terms(prior, 0 * prior, lengths)))

    levels = [(theta.summed(np.arange(theta.n_topics), theta.n_topics), scored.top)]
    if scored.family_theta and scored.top_families is not None:
        levels.append((scored.family_theta, scored.top_families))
    blocks = [_cells(own, lengths, top, ~scored.mostly_hidden) for own, top in levels]
    by_sum = [block for blocks_of_a_sum in zip(*blocks, strict=True) for block in blocks_of_a_sum]
    return totals, sparse.hstack(by_sum, format="csr")


def _cells(
    theta: Mixtures, lengths: NDArray[np.int64], top: NDArray[np.int64], is_led: NDArray[np.bool_]
) -> list[sparse.csr_array]:
    """Return a matrix for each sum, of mixtures whose cells come one document after another."""
    shape = theta.n_documents, theta.n_topics
    rows = np.repeat(np.arange(shape[0]), theta.ends - theta.starts)
    prior = theta.alpha[theta.topics] * theta.scales[rows] / theta.totals[rows]
    terms = _terms(theta.masses / theta.totals[rows], prior, lengths[rows])
    places = theta.topics.astype(np.int32), np.append(0, theta.ends)
    return [
        *(sparse.csr_array((np.rint(term).astype(np.int64), *places), shape) for term in terms),
        sparse.csr_array((is_led.astype(np.int64), top, np.arange(shape[0] + 1)), shape),
    ]


def _terms(
    weights: NDArray[np.float64], less: NDArray[np.float64], lengths: NDArray[np.int64]
) -> list[NDArray[np.float64]]:
    """Return the tokens, weights and squares of some weights, less those of others."""
    excess = weights - less
    return [excess * lengths * TOKEN, excess * WEIGHT, excess * (weights + less) * WEIGHT]

"""Sums of documents' weights by period and by group. They are whole numbers, which no order changes."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ldaspark.arrays.documents import mixed
from ldaspark.corpus import hashes
from ldaspark.corpus.columns import Columns
from ldaspark.gibbs.kernels.theta import rounded_sums
from ldaspark.metrics.effects import Moments
from ldaspark.tables.scored import Scored
from ldaspark.tables.table import Context

# A token, and a whole document's weight, count as so many units.
_TOKEN = 1e6
_WEIGHT = 1e8


# What topics that have since retired had of a row's documents. A hidden one has no name.
RETIRED = pa.schema(
    {"key": pa.int64(), "topic": pa.int32(), "name": pa.string(), "sums": pa.list_(pa.int64())}
)


class Breakdown(NamedTuple):
    """One way to divide the documents: by a column of groups, by period, or by both."""

    group_column: str | None
    by_period: bool

    @property
    def fields(self) -> list[str]:
        return ["group"] * bool(self.group_column) + ["period"] * self.by_period


class Retired(NamedTuple):
    topic: int
    name: str | None
    sums: NDArray[np.int64]  # [3]


class Sums(NamedTuple):
    """Sums over the documents of each group, period, or pair of the two."""

    by: Breakdown
    values: pa.Table  # with the breakdown's fields
    keys: NDArray[np.int64]  # a hash of each row of values, ascending
    documents: NDArray[np.int64]
    sums: NDArray[np.int64]  # [value, 3, K] tokens, weights, and squares of weights
    retired: pa.Table | None = None  # with the schema RETIRED

    def take(self, rows: NDArray[np.int64]) -> "Sums":
        keys = self.keys[rows]
        retired = self.retired and self.retired.filter(
            np.isin(self.retired["key"].to_numpy(), keys)
        )
        values = self.values.take(rows)
        return Sums(self.by, values, keys, self.documents[rows], self.sums[rows], retired)

    def retired_by_row(self) -> dict[int, list["Retired"]]:
        """Return the retired topics of each row that has any, in order of id."""
        totals: dict[tuple[int, int, str | None], NDArray[np.int64]] = {}
        for cell in self.retired.to_pylist() if self.retired else ():
            place = int(np.searchsorted(self.keys, cell["key"])), cell["topic"], cell["name"]
            totals[place] = totals.get(place, 0) + np.array(cell["sums"], np.int64)
        found: dict[int, list[Retired]] = {}
        for row, topic, name in sorted(totals, key=lambda place: place[:2]):
            found.setdefault(row, []).append(Retired(topic, name, totals[row, topic, name]))
        return found

    def moments(self, rows: Sequence[int]) -> Moments:
        """Return the moments of these rows' documents together."""
        return moments_of(int(self.documents[rows].sum()), self.sums[rows].sum(axis=0))


class Totals(NamedTuple):
    """The whole sums of some groups and periods, beside the moments of all the documents."""

    sums: Sums
    overall: Moments


def breakdowns(columns: Columns) -> list[Breakdown]:
    periods = [False, True] if columns.date else [False]
    every = (
        Breakdown(group, by_period) for group in [None, *columns.groups] for by_period in periods
    )
    return [each for each in every if each.fields]


def moments_of(count: int, sums: NDArray[np.int64]) -> Moments:
    mean, squares = sums[1:] / _WEIGHT / max(count, 1)
    return Moments(count, mean, np.maximum(squares - mean * mean, 0) * count / max(count - 1, 1))


def keys_of(values: pa.Table) -> NDArray[np.int64]:
    keys = _hashes(values.column(0))
    if values.num_columns > 1:
        keys = mixed(keys).view(np.int64) + _hashes(values.column(1))
    return keys


def _sums_by(by: Breakdown, values: pa.Table, scored: Scored) -> Sums:
    distinct, firsts, groups, documents = np.unique(
        keys_of(values), return_index=True, return_inverse=True, return_counts=True
    )
    sums = rounded_sums(scored.theta, scored.lengths, groups, (_TOKEN, _WEIGHT))
    return Sums(by, values.take(firsts), distinct, documents, sums)


def _hashes(values: pa.ChunkedArray) -> NDArray[np.int64]:
    return hashes.of_bytes(hashes.as_bytes(values.combine_chunks()))


def merge(parts: Sequence[Sums]) -> Sums:
    """Add up the rows that have the same key."""
    keys = np.concatenate([part.keys for part in parts])
    distinct, firsts = np.unique(keys, return_index=True)
    values = pa.concat_tables([part.values for part in parts]).take(firsts)
    documents = np.zeros(len(distinct), np.int64)
    sums = np.zeros((len(distinct), *parts[0].sums.shape[1:]), np.int64)
    for part in parts:
        rows = np.searchsorted(distinct, part.keys)
        # A part has a key twice only where two spellings of a group have just become one.
        if len(np.unique(rows)) < len(rows):
            np.add.at(sums, rows, part.sums)
        else:
            sums[rows] += part.sums
        np.add.at(documents, rows, part.documents)
    retired = [part.retired for part in parts if part.retired]
    return Sums(
        parts[0].by,
        values,
        distinct,
        documents,
        sums,
        pa.concat_tables(retired) if retired else None,
    )


def redivided(history: Sums, sample: Sums, splits: Sequence[tuple[int, int]]) -> Sums:
    """Divide each split topic's sums between its halves as a sample of the same documents divides them.

    A row keeps the division that it has unless the sample holds half of its documents.
    """
    _, rows, sampled = np.intersect1d(history.keys, sample.keys, return_indices=True)
    is_covered = 2 * sample.documents[sampled] >= history.documents[rows]
    rows = rows[is_covered]
    seen = sample.sums[sampled[is_covered]]
    sums = history.sums.copy()
    for first, second in splits:
        both = sums[rows, :, first] + sums[rows, :, second]
        share = seen[:, :, second] / np.maximum(seen[:, :, first] + seen[:, :, second], 1)
        sums[rows, :, second] = np.rint(both * share)
        sums[rows, :, first] = both - sums[rows, :, second]
    return history._replace(sums=sums)


def scatter(sums: Sums, nodes: int) -> Iterator[tuple[int, Sums]]:
    """Spread groups over the nodes. A group's periods stay together: the calendar bounds their number."""
    targets = _hashes(sums.values["group"]) % nodes if sums.by.group_column else sums.keys * 0
    for node in np.unique(targets).tolist():
        yield node, sums.take(np.flatnonzero(targets == node))


def of_batch(context: Context, scored: Scored) -> Iterator[Sums]:
    """Yield a batch's sums for each way to divide the documents."""
    kept = scored.metadata.kept.take(scored.rows)
    periods = context.periods(kept)
    for by in breakdowns(context.columns):
        groups = [context.groups(kept, by.group_column)] if by.group_column else []
        yield _sums_by(by, pa.table([*groups, *[periods] * by.by_period], by.fields), scored)

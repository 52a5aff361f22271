"""Topics' shares by period, by group and by both, from sums of whole numbers, which no order changes."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ldaspark.arrays.documents import mixed
from ldaspark.arrays.offsets import starts_of
from ldaspark.corpus import hashes
from ldaspark.corpus.columns import Columns
from ldaspark.metrics import effects
from ldaspark.metrics.effects import Moments
from ldaspark.model.trained_model import TrainedModel
from ldaspark.tables.doc_topics import Scored

# A token, and a whole document's weight, count as so many units.
_TOKEN = 1e6
_WEIGHT = 1e8
_CELLS = 1 << 17  # of a table of rows


class Breakdown(NamedTuple):
    """One way to divide the documents: by a column of groups, by period, or by both."""

    group_column: str | None
    by_period: bool

    @property
    def table(self) -> str:
        return "topics" + "_by_group" * bool(self.group_column) + "_over_time" * self.by_period

    @property
    def fields(self) -> list[str]:
        return ["group"] * bool(self.group_column) + ["period"] * self.by_period


class Sums(NamedTuple):
    """Sums over the documents of each group, period, or pair of the two."""

    by: Breakdown
    values: pa.Table  # with the breakdown's fields
    keys: NDArray[np.int64]  # a hash of each row of values, ascending
    documents: NDArray[np.int64]
    sums: NDArray[np.int64]  # [value, 3, K] tokens, weights, and squares of weights

    def take(self, rows: NDArray[np.int64]) -> "Sums":
        return Sums(
            self.by, self.values.take(rows), self.keys[rows], self.documents[rows], self.sums[rows]
        )

    def moments(self, rows: Sequence[int]) -> Moments:
        """Return the moments of these rows' documents together."""
        return moments_of(int(self.documents[rows].sum()), self.sums[rows].sum(axis=0))


def breakdowns(columns: Columns) -> list[Breakdown]:
    periods = [False, True] if columns.date else [False]
    every = (
        Breakdown(group, by_period) for group in [None, *columns.groups] for by_period in periods
    )
    return [each for each in every if each.fields]


def groups_of(kept: pa.StructArray, columns: Columns, name: str) -> pa.Array:
    """Return a column's groups. Several columns share one table, in which they are all text."""
    values = kept.field(name)
    if len(columns.groups) == 1:
        return values
    return pa.array(hashes.as_texts(values), pa.string())


def whole_numbers(scored: Scored) -> NDArray[np.int64]:
    """Return each document's tokens, weights and squared weights, as [document, 3, K]."""
    theta = scored.theta
    numbers = np.empty((len(theta), 3, theta.shape[1]), np.int64)
    numbers[:, 0] = np.rint(theta * scored.lengths[:, None] * _TOKEN)
    numbers[:, 1] = np.rint(theta * _WEIGHT)
    numbers[:, 2] = np.rint(theta * theta * _WEIGHT)
    return numbers


def moments_of(count: int, sums: NDArray[np.int64]) -> Moments:
    mean, squares = sums[1:] / _WEIGHT / max(count, 1)
    return Moments(count, mean, np.maximum(squares - mean * mean, 0) * count / max(count - 1, 1))


def sums_by(by: Breakdown, values: pa.Table, numbers: NDArray[np.int64]) -> Sums:
    keys = _hashes(values.column(0))
    if values.num_columns > 1:
        keys = mixed(keys).view(np.int64) + _hashes(values.column(1))
    order = np.argsort(keys, kind="stable")
    distinct, documents = np.unique(keys, return_counts=True)
    firsts = starts_of(documents)[:-1]
    sums = np.add.reduceat(numbers[order], firsts)
    return Sums(by, values.take(order[firsts]), distinct, documents, sums)


def _hashes(values: pa.ChunkedArray) -> NDArray[np.int64]:
    return hashes.of_bytes(hashes.as_bytes(values.combine_chunks()))


def merge(parts: Sequence[Sums]) -> Sums:
    """Add up the rows that have the same key. No part has a key twice."""
    keys = np.concatenate([part.keys for part in parts])
    distinct, firsts = np.unique(keys, return_index=True)
    values = pa.concat_tables([part.values for part in parts]).take(firsts)
    documents = np.zeros(len(distinct), np.int64)
    sums = np.zeros((len(distinct), *parts[0].sums.shape[1:]), np.int64)
    for part in parts:
        rows = np.searchsorted(distinct, part.keys)
        documents[rows] += part.documents
        sums[rows] += part.sums
    return Sums(parts[0].by, values, distinct, documents, sums)


def scatter(sums: Sums, nodes: int) -> Iterator[tuple[int, Sums]]:
    """Spread groups over the nodes. A group's periods stay together: the calendar bounds their number."""
    targets = _hashes(sums.values["group"]) % nodes if sums.by.group_column else sums.keys * 0
    for node in np.unique(targets).tolist():
        yield node, sums.take(np.flatnonzero(targets == node))


def schema(by: Breakdown, columns: Columns, period_type: pa.DataType) -> pa.Schema:
    group_type = (
        columns.schema.field(columns.groups[0]).type if len(columns.groups) == 1 else pa.string()
    )
    fields = {name: group_type if name == "group" else period_type for name in by.fields}
    fields |= {
        "topic": pa.int32(),
        "share": pa.float64(),
        "documents": pa.int64(),
        "name": pa.string(),
    }
    fields |= dict.fromkeys(["document_share", "low", "high", "hidden_share"], pa.float64())
    return pa.schema(fields | ({"group_column": pa.string()} if by.group_column else {}))


def tables(
    sums: Sums, overall: Moments, model: TrainedModel, fields: pa.Schema
) -> Iterable[pa.Table]:
    """Yield the rows. `share` is of the tokens, and in `document_share` each document counts once."""
    shown = np.flatnonzero(model.shown)
    step = max(_CELLS // model.n_topics, 1)
    order = np.arange(len(sums.keys))
    if not any(map(pa.types.is_nested, sums.values.schema.types)):
        ascending = [(name, "ascending") for name in sums.by.fields]
        order = pc.sort_indices(sums.values, ascending).to_numpy().astype(np.int64)
    for first in range(0, len(order), step):
        rows = order[first : first + step]
        tokens = sums.sums[rows, 0]
        shares = tokens / np.maximum(tokens.sum(axis=1, keepdims=True), 1)
        moments = [sums.moments([row]) for row in rows.tolist()]
        spans = np.array([(each.mean, *effects.interval(each, overall)) for each in moments])
        each = np.repeat(rows, len(shown))
        topics = np.tile(shown, len(rows))
        columns = [
            *sums.values.take(each).columns,
            pa.array(model.topic_ids, pa.int32()).take(topics),
            shares[:, shown].ravel(),
            sums.documents[each],
            pa.array(model.names, pa.string()).take(topics),
            *(spans[:, part][:, shown].ravel() for part in range(3)),
            np.repeat(shares[:, ~model.shown].sum(axis=1), len(shown)),
        ]
        if sums.by.group_column:
            columns.append(pa.repeat(sums.by.group_column, len(each)))
        yield pa.table(columns, schema=fields)

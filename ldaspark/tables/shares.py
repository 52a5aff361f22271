"""Topics' shares in each period and each group, from sums of whole numbers, which no order changes."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ldaspark.corpus import hashes
from ldaspark.gibbs.documents import starts_of
from ldaspark.metrics import effects
from ldaspark.metrics.effects import Moments
from ldaspark.model.trained_model import TrainedModel
from ldaspark.tables.doc_topics import Scored

TABLES = {"period": "topics_over_time", "group": "topics_by_group"}
# units to a whole one
_TOKEN = 1e6
_WEIGHT = 1e8
_CELLS = 1 << 20  # of a table of rows


class Sums(NamedTuple):
    """Over the documents that have each of some values."""

    by: str  # `period` or `group`
    values: pa.Array
    keys: NDArray[np.int64]  # a hash of each value, ascending
    documents: NDArray[np.int64]
    sums: NDArray[np.int64]  # [value, 3, K] tokens, weights, and squares of weights

    def take(self, rows: NDArray[np.int64]) -> "Sums":
        return Sums(
            self.by, self.values.take(rows), self.keys[rows], self.documents[rows], self.sums[rows]
        )

    def moments(self, row: int) -> Moments:
        return moments_of(int(self.documents[row]), self.sums[row])


def whole_numbers(scored: Scored) -> NDArray[np.int64]:
    """[document, 3, K]"""
    theta = scored.theta
    parts = theta * scored.lengths[:, None] * _TOKEN, theta * _WEIGHT, theta * theta * _WEIGHT
    return np.rint(np.stack(parts, axis=1)).astype(np.int64)


def moments_of(count: int, sums: NDArray[np.int64]) -> Moments:
    mean, squares = sums[1:] / _WEIGHT / max(count, 1)
    return Moments(count, mean, np.maximum(squares - mean * mean, 0) * count / max(count - 1, 1))


def sums_by(by: str, values: pa.Array, numbers: NDArray[np.int64]) -> Sums:
    keys = hashes.of_bytes(hashes.as_bytes(values))
    return merge([Sums(by, values, keys, np.ones(len(keys), np.int64), numbers)])


def merge(parts: Sequence[Sums]) -> Sums:
    keys, documents, sums = (np.concatenate([part[field] for part in parts]) for field in (2, 3, 4))
    order = np.argsort(keys, kind="stable")
    distinct, counts = np.unique(keys, return_counts=True)
    firsts = starts_of(counts)[:-1]
    values = pa.concat_arrays([part.values for part in parts]).take(order[firsts])
    return Sums(
        parts[0].by,
        values,
        distinct,
        *(np.add.reduceat(each[order], firsts) for each in (documents, sums)),
    )


def scatter(sums: Sums, nodes: int) -> Iterator[tuple[int, Sums]]:
    """Periods stay together, for their trends: the calendar bounds their number."""
    targets = sums.keys % (nodes if sums.by == "group" else 1)
    return (
        (node, sums.take(np.flatnonzero(targets == node))) for node in np.unique(targets).tolist()
    )


def schema(by: str, kind: pa.DataType) -> pa.Schema:
    fields = {
        by: kind,
        "topic": pa.int32(),
        "share": pa.float64(),
        "documents": pa.int64(),
        "name": pa.string(),
    }
    return pa.schema(
        fields | dict.fromkeys(["document_share", "low", "high", "hidden_share"], pa.float64())
    )


def tables(sums: Sums, overall: Moments, model: TrainedModel) -> Iterable[pa.Table]:
    """`share` is of the tokens, and in `document_share` each document counts once."""
    shown = np.flatnonzero(model.shown)
    step = max(_CELLS // model.n_topics, 1)
    is_sortable = not pa.types.is_nested(sums.values.type)
    order = (
        pc.sort_indices(sums.values).to_numpy().astype(np.int64)
        if is_sortable
        else np.arange(len(sums.keys))
    )
    for first in range(0, len(order), step):
        rows = order[first : first + step]
        tokens = sums.sums[rows, 0]
        shares = tokens / np.maximum(tokens.sum(axis=1, keepdims=True), 1)
        moments = [sums.moments(row) for row in rows.tolist()]
        spans = np.array([(each.mean, *effects.interval(each, overall)) for each in moments])
        each = np.repeat(rows, len(shown))
        topics = np.tile(shown, len(rows))
        columns = [
            sums.values.take(each),
            pa.array(model.topic_ids, pa.int32()).take(topics),
            shares[:, shown].ravel(),
            sums.documents[each],
            pa.array(model.names, pa.string()).take(topics),
            *(spans[:, part][:, shown].ravel() for part in range(3)),
            np.repeat(shares[:, ~model.shown].sum(axis=1), len(shown)),
        ]
        yield pa.table(columns, schema=schema(sums.by, sums.values.type))

"""A sample of the documents with their text, of bounded size, for the report to search and show."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ldaspark.arrays.offsets import starts_of
from ldaspark.corpus import hashes
from ldaspark.corpus.carried_texts import passages
from ldaspark.corpus.columns import Columns
from ldaspark.model.trained_model import TrainedModel
from ldaspark.tables.doc_topics import Scored

NAME = "document_sample"
LONGEST = 50_000  # characters of a text
_BYTES_A_DOCUMENT = 3000  # on average, past which the sample holds fewer
_FOR_EACH_TOPIC = 3
_LEAST_WEIGHT = 0.02


class Sampling(NamedTuple):
    """The sample is the documents with the lowest hashes, and the lowest few that each topic leads."""

    size: int
    share: float  # of all the documents, which is more than enough

    def candidates(
        self, scored: Scored, columns: Columns, model: TrainedModel, periods: pa.Array
    ) -> pa.Table:
        metadata = scored.metadata
        draws = metadata.digests[scored.rows].view(np.uint64) / 2.0**64
        chosen = np.flatnonzero(
            (draws <= self.share) | (_ranks(scored.top, draws) < _FOR_EACH_TOPIC)
        )
        rows = scored.rows[chosen]
        theta = scored.theta[chosen]
        owners, positions = np.nonzero(
            theta >= np.minimum(theta.max(axis=1, keepdims=True), _LEAST_WEIGHT)
        )
        starts = starts_of(np.bincount(owners, minlength=len(rows)))
        kept = metadata.kept.take(rows)
        groups = [hashes.as_texts(kept.field(name)) for name in columns.groups]
        return pa.table(
            {
                "draw": draws[chosen],
                "position": scored.top[chosen],
                "doc_id": metadata.ids.take(rows),
                "text": pa.array(
                    passages(metadata, rows, columns, model.rules, LONGEST), pa.string()
                ),
                "date": pa.array(
                    hashes.as_texts(kept.field(columns.date))
                    if columns.date
                    else [None] * len(rows),
                    pa.string(),
                ),
                "period": periods.take(rows),
                "groups": pa.array(
                    [[each[at] for each in groups] for at in range(len(rows))],
                    pa.list_(pa.string()),
                ),
                "topics": pa.ListArray.from_arrays(
                    starts, np.array(model.topic_ids, np.int32)[positions]
                ),
                "weights": pa.ListArray.from_arrays(starts, theta[owners, positions]),
            }
        )

    def merge(self, tables: Sequence[pa.Table]) -> pa.Table:
        table = pa.concat_tables(tables).sort_by([("draw", "ascending"), ("text", "ascending")])
        draws = table["draw"].to_numpy()
        bytes_before = starts_of(pc.binary_length(table["text"]).to_numpy())[:-1]
        fits = (np.arange(len(table)) < self.size) & (bytes_before < self.size * _BYTES_A_DOCUMENT)
        covers = _ranks(table["position"].to_numpy(), draws) < _FOR_EACH_TOPIC
        return table.filter((fits & (draws <= self.share)) | covers)

    def table(self, sample: pa.Table) -> pa.Table:
        """Return the rows in an order in which any number of the first ones cover the topics well."""
        sample = self.merge([sample])
        ranks = _ranks(sample["position"].to_numpy(), sample["draw"].to_numpy())
        order = np.argsort(np.minimum(ranks, _FOR_EACH_TOPIC), kind="stable")
        return sample.take(order).drop_columns(["draw", "position"])


def _ranks(positions: NDArray[np.int64], draws: NDArray[np.float64]) -> NDArray[np.int64]:
    """Return each document's rank among those of its topic, from the lowest draw."""
    order = np.lexsort((draws, positions))
    ranks = np.empty(len(order), np.int64)
    ranks[order] = np.arange(len(order)) - starts_of(np.bincount(positions))[positions[order]]
    return ranks

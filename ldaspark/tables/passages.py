"""Which stretch of each document is about what."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ldaspark.corpus import passage_spans as carried
from ldaspark.gibbs import fold_in
from ldaspark.model.inheritance import Content, Inheritance, Rule
from ldaspark.model.trained_model import TrainedModel
from ldaspark.settings import TableSettings
from ldaspark.tables import forgetting
from ldaspark.tables.forgetting import Redaction
from ldaspark.tables.scored import Scored
from ldaspark.tables.table import RowTable


class Stretches(NamedTuple):
    rows: NDArray[np.int64]
    spans: NDArray[np.int64]  # [passages, 2]
    positions: pa.Array  # of each one's top topic; null if it has no known word
    weights: pa.Array


def stretches_of(model: TrainedModel, part: Scored, rows: NDArray[np.int64]) -> Stretches:
    """Score each passage of some rows by its own words."""
    own = carried.Passages.of(part.metadata.take(rows))
    assert own
    documents = own.documents(part.documents.take(rows))
    positions, weights = fold_in.sparse_mixtures(model.estimate, documents).largest(1, model.shown)
    is_empty = documents.lengths == 0
    return Stretches(
        rows[own.rows],
        own.spans[:, :2],
        pa.array(positions[:, 0], mask=is_empty),
        pa.array(weights[:, 0], mask=is_empty),
    )


class Passages(RowTable[Scored]):
    name = "passages"

    @classmethod
    def inheritance(cls) -> Inheritance:
        return Inheritance.always(Rule(Content.REBUILT, ["passages"]))

    @classmethod
    def redactions(cls) -> Sequence[Redaction]:
        return [forgetting.DOCUMENTS, forgetting.TOP_TOPIC_NAMES]

    @classmethod
    def is_wanted(cls, settings: TableSettings) -> bool:
        return bool(settings.passages)

    def schema(self) -> pa.Schema:
        span = dict.fromkeys(["start", "end"], pa.int64())
        topic = {"top_topic": pa.int32(), "top_topic_name": pa.string(), "top_weight": pa.float64()}
        return pa.schema({"doc_id": self.columns.id_type, **span, **topic})

    def rows(self, part: Scored) -> Iterator[pa.Table]:
        found = stretches_of(self.model, part, part.rows)
        columns = [
            part.metadata.ids.take(found.rows),
            *np.ascontiguousarray(found.spans.T),
            pa.array(self.model.topic_ids, pa.int32()).take(found.positions),
            pa.array(self.model.names, pa.string()).take(found.positions),
            found.weights,
        ]
        yield pa.table(columns, schema=self.schema())

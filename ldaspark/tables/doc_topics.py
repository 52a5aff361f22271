"""Each document's topic mixture, wide and long. Training and scoring give a text the same row."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ldaspark.arrays.documents import Documents
from ldaspark.arrays.offsets import starts_of
from ldaspark.corpus.batches import HIDDEN, OK, STATUSES, Encoded, RowMetadata
from ldaspark.corpus.columns import Columns
from ldaspark.gibbs import fold_in
from ldaspark.inputs.records import plain
from ldaspark.metrics.novelty import Surges, novelty
from ldaspark.model.trained_model import TrainedModel

_CELLS = 1 << 21  # of θ at a time
_LEAST_WEIGHT = 0.01
_FIELDS = {
    "status": pa.string(),
    "n_tokens": pa.int32(),
    "top_topic": pa.int32(),
    "topic_distribution": pa.list_(pa.float64()),
    "top_topic_name": pa.string(),
    "top_weight": pa.float64(),
}


class Cells(NamedTuple):
    """The weights that matter: those of a hundredth or of half a token, and each row's top one."""

    rows: NDArray[np.int64]  # of theta
    positions: NDArray[np.int64]
    weights: NDArray[np.float64]


class Scored(NamedTuple):
    """Some rows, and the mixtures of those that have topics."""

    metadata: RowMetadata
    documents: Documents
    n_unknown: NDArray[np.int64]
    rows: NDArray[np.int64]  # that have topics
    theta: NDArray[np.float64]  # [those rows, K]
    top: NDArray[np.int64]  # [those rows] the position of the largest topic that is not hidden
    cells: Cells
    surging: Documents | None
    surge: NDArray[np.float64]  # [rows] the weight of their surging words

    @property
    def top_weights(self) -> NDArray[np.float64]:
        return self.theta[np.arange(len(self.top)), self.top]

    def mostly_hidden(self, model: TrainedModel) -> NDArray[np.bool_]:
        """Tell which of the rows with topics have over half of their weight in hidden ones."""
        return np.asarray(self.theta[:, ~model.shown].sum(axis=1) > 0.5)

    def novelty(self, model: TrainedModel) -> NDArray[np.float64]:
        """Return each row's novelty, or NaN for one that has no word at all."""
        theta = np.zeros((len(self.surge), model.n_topics))
        theta[self.rows] = self.theta
        found = novelty(model, self.documents, theta, self.n_unknown, self.surge)
        return np.where(self.documents.lengths + self.n_unknown > 0, found, np.nan)

    @property
    def lengths(self) -> NDArray[np.int64]:
        return self.documents.lengths[self.rows]


def score(batch: Encoded, model: TrainedModel, surges: Surges | None = None) -> Iterator[Scored]:
    n_rows = len(batch.n_unknown)
    whole = batch.metadata._replace(statuses=batch.statuses)
    step = max(_CELLS // model.n_topics, 1)
    for first in range(0, max(n_rows, 1), step):
        some = np.arange(first, min(first + step, n_rows))
        documents = batch.documents.between(first, first + len(some))
        metadata = whole.take(some)
        rows = np.flatnonzero(metadata.statuses == OK)
        theta = fold_in.mixtures(model.estimate, documents.take(rows), metadata.evidence.take(rows))
        top = (theta * model.shown if model.hidden else theta).argmax(axis=1)
        cells = _cells(theta, top, documents.lengths[rows])
        surging = None
        surge = np.zeros(len(some))
        if surges and batch.surging:
            surging = batch.surging.between(first, first + len(some))
            surge += np.bincount(surging.owners(), surges.weights[surging.words], len(some))
        yield Scored(
            metadata, documents, batch.n_unknown[some], rows, theta, top, cells, surging, surge
        )


def _cells(theta: NDArray[np.float64], top: NDArray[np.int64], lengths: NDArray[np.int64]) -> Cells:
    """Find them in one pass, so that no table has to look at all of θ again."""
    least = np.minimum(
        theta[np.arange(len(top)), top], np.minimum(0.5 / np.maximum(lengths, 1), _LEAST_WEIGHT)
    )
    found = np.flatnonzero(theta >= least[:, None])
    return Cells(*np.divmod(found, theta.shape[1]), theta.ravel()[found])


def schema(columns: Columns, model_id: str | None, partition_key: str = "") -> pa.Schema:
    """Return the columns of doc_topics. With a `model_id` they are those of `infer`."""
    fields = {"doc_id": columns.id_type, **_FIELDS}
    ours = {*fields, "held_out", plain(partition_key)}
    fields |= {} if model_id else {"held_out": pa.bool_()}
    whole = pa.schema(fields)
    for name in columns.kept:
        kept = columns.schema.field(name)
        whole = whole.append(kept.with_name(f"input_{name}") if plain(name) in ours else kept)
    # These came later, so it is they that give way to an input column of the same name.
    later = (
        {"model_id": pa.string(), "n_unknown": pa.int32(), "novelty": pa.float64()}
        if model_id
        else {}
    )
    for name, kind in later.items():
        whole = whole.append(
            pa.field(f"ldaspark_{name}" if name in map(plain, columns.kept) else name, kind)
        )
    return whole


def table(
    scored: Scored,
    model: TrainedModel,
    fields: pa.Schema,
    model_id: str | None,
    distributions: bool,
    kept: Sequence[str],
) -> pa.Table:
    metadata = scored.metadata
    lengths = scored.documents.lengths
    has_topics = metadata.statuses == OK
    is_hidden = np.zeros_like(has_topics)
    is_hidden[scored.rows] = scored.mostly_hidden(model)
    statuses = np.where(is_hidden, len(STATUSES), metadata.statuses)
    places = pa.array(np.cumsum(has_topics) - 1, mask=~has_topics | is_hidden)
    top = pa.array(scored.top).take(places)
    filled = has_topics & distributions
    values = scored.theta.ravel() if distributions else np.empty(0)
    columns = [
        metadata.ids,
        pa.array([*STATUSES, HIDDEN]).take(statuses),
        lengths.astype(np.int32),
        pa.array(model.topic_ids, pa.int32()).take(top),
        pa.ListArray.from_arrays(
            starts_of(filled * model.n_topics), values, mask=pa.array(~filled)
        ),
        pa.array(model.names, pa.string()).take(top),
        pa.array(scored.top_weights).take(places),
        *([] if model_id else [metadata.held_out]),
        *map(metadata.kept.field, kept),
    ]
    if model_id:
        columns.append(pa.repeat(model_id, len(lengths)))
        columns.append(scored.n_unknown.astype(np.int32))
        columns.append(pa.array(scored.novelty(model), from_pandas=True))
    return pa.table(columns, schema=fields)


def weights_schema(columns: Columns) -> pa.Schema:
    return pa.schema(
        {
            "doc_id": columns.id_type,
            "topic": pa.int32(),
            "weight": pa.float64(),
            "name": pa.string(),
        }
    )


def weights(scored: Scored, model: TrainedModel, fields: pa.Schema) -> pa.Table:
    """Return the rows of doc_topic_weights: weights of a hundredth or more, and each document's largest."""
    cells = scored.cells
    least = np.minimum(scored.top_weights, _LEAST_WEIGHT)
    kept = (cells.weights >= least[cells.rows]) & model.shown[cells.positions]
    rows = cells.rows[kept]
    positions = cells.positions[kept]
    columns = [
        scored.metadata.ids.take(scored.rows[rows]),
        pa.array(model.topic_ids, pa.int32()).take(positions),
        cells.weights[kept],
        pa.array(model.names, pa.string()).take(positions),
    ]
    return pa.table(columns, schema=fields)

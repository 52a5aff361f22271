"""A batch of documents with their topic mixtures, from which the tables are made."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ldaspark.arrays.documents import Documents
from ldaspark.corpus.batches import OK, Encoded, RowMetadata
from ldaspark.gibbs import fold_in
from ldaspark.metrics.novelty import Surges, novelty
from ldaspark.model.trained_model import TrainedModel

_CELLS = 1 << 21  # of θ at a time
_MIN_SURGE = 0.02  # of a document's tokens
MIN_WEIGHT = 0.01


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

    @property
    def is_surging(self) -> NDArray[np.bool_]:
        return self.surge > _MIN_SURGE * (self.documents.lengths + self.n_unknown)

    def mostly_hidden(self, model: TrainedModel) -> NDArray[np.bool_]:
        """Tell which of the rows with topics have over half of their weight in hidden ones."""
        return np.asarray(self.theta[:, ~model.shown].sum(axis=1) > 0.5)

    def novelty(self, model: TrainedModel) -> NDArray[np.float64]:
        """Return each row's novelty, or NaN for one that has no word at all."""
        theta = np.zeros((len(self.surge), model.n_topics))
        theta[self.rows] = self.theta
        found = novelty(model, self.documents, theta, self.n_unknown, self.surge)
        return np.where(self.documents.lengths + self.n_unknown > 0, found, np.nan)

    def n_copies(self, repeated: NDArray[np.int64]) -> NDArray[np.int64]:
        """Return how many rows have each text. `repeated` has a key and a count in each row, by key."""
        known, counts = np.append(repeated, [[0, 1]], axis=0).T
        keys = self.metadata.keys[self.rows]
        places = np.searchsorted(known[:-1], keys)
        return np.where(known[places] == keys, counts[places], 1)

    @property
    def lengths(self) -> NDArray[np.int64]:
        return self.documents.lengths[self.rows]


def score_batch(
    batch: Encoded, model: TrainedModel, surges: Surges | None = None
) -> Iterator[Scored]:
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
        theta[np.arange(len(top)), top], np.minimum(0.5 / np.maximum(lengths, 1), MIN_WEIGHT)
    )
    found = np.flatnonzero(theta >= least[:, None])
    return Cells(*np.divmod(found, theta.shape[1]), theta.ravel()[found])

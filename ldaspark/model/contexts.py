"""Topics as vectors of the words that their documents use. docs/method.md has the formula."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ldaspark.arrays.norms import unit
from ldaspark.gibbs.kernels.algebra import times, times_sparse
from ldaspark.gibbs.kernels.theta import Mixtures
from ldaspark.model.trained_model import TrainedModel

# With all of the usual distribution taken away, words that are only a little commoner would not count.
_USUAL_WEIGHT = np.float32(0.8)
_MIN_WEIGHT = 0.01  # of a topic in a document
_MIN_ENTRY = 0.015  # of a unit vector; smaller ones are dropped, so that the vectors are sparse
_BLOCK_CELLS = 1 << 22


def contexts(model: TrainedModel, theta: Mixtures, lengths: NDArray[np.int64]) -> sparse.csr_array:
    """Return a unit vector for each topic, from the mixtures of some documents.

    Where the model has sentence vectors, half of each is the topic's direction.
    """
    vectors = _of_words(model, theta, lengths)
    if not (directions := model.estimate.directions):
        return vectors
    n_directions = len(directions.topics)
    owners = np.ones(n_directions), (directions.topics, np.arange(n_directions))
    summed = times(sparse.csr_array(owners, (model.n_topics, n_directions)), directions.vectors)
    both = sparse.hstack([vectors, sparse.csr_array(unit(summed))], format="csr")
    return sparse.csr_array(both * np.sqrt(np.float32(0.5)))


def _of_words(model: TrainedModel, theta: Mixtures, lengths: NDArray[np.int64]) -> sparse.csr_array:
    rows, positions, weights = theta.at_least(np.full(theta.n_documents, _MIN_WEIGHT))
    shape = theta.n_documents, model.n_topics
    mixtures = sparse.csr_array((weights, (rows, positions)), shape)
    tokens = sparse.csr_array((weights * lengths[rows], (positions, rows)), shape[::-1])

    words, probabilities = model.ranking
    used, columns = np.unique(words.ravel(), return_inverse=True)
    topics = np.indices(words.shape)[0].ravel()
    phi = sparse.csr_array((probabilities.ravel(), (topics, columns)), (model.n_topics, len(used)))
    usual = np.sqrt(times_sparse(sparse.csr_array(model.shares[None]), phi))

    blocks = []
    height = max(_BLOCK_CELLS // max(phi.shape), 1)
    for first in range(0, model.n_topics, height):
        together = times_sparse(tokens[first : first + height], mixtures)
        # One more token, so that a topic that no document has is known by its own words.
        together[:, first : first + height] += np.eye(len(together), dtype=np.float32)
        together /= np.cumsum(together, axis=1)[:, -1:]
        own = np.sqrt(times_sparse(sparse.csr_array(together), phi))
        vectors = unit(np.maximum(own - _USUAL_WEIGHT * usual, 0))
        blocks.append(sparse.csr_array(unit(vectors * (vectors >= _MIN_ENTRY))))
    return sparse.csr_array(sparse.vstack(blocks, format="csr"))

"""The one place where what a document brings becomes its α. docs/method.md has the formulas."""

from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ldaspark.arrays.documents import Documents
from ldaspark.arrays.offsets import Integers
from ldaspark.gibbs.directions import VECTOR_SCALE, Directions
from ldaspark.gibbs.evidence import LABEL_WEIGHT_SCALE, MAX_PRIOR_TOPICS, Evidence
from ldaspark.gibbs.kernels.similarity import nearest, softmax
from ldaspark.gibbs.priors import DocumentPriors, Priors

SHORT_TEXT = 32  # A vector has half of its full weight in a document of this many tokens.
_SHARPNESS = 20  # κ
_MIN_FLOOR = 0.002
# α's mass for each token of a document that has a label, and of one whose label the classifier is sure of.
_LABEL_PRIOR_MASS = 12
_CLASSIFIER_PRIOR_MASS = 0.7
_VECTOR_PRIOR_MASS = 4  # where it outweighs the words
_MAX_MASS = 1000  # tokens
_MASS_RESOLUTION = (
    2048  # Masses are whole 2,048ths of a token, which float32 adds to counts exactly.
)


class _Lean(NamedTuple):
    """What one kind of evidence does to each document's α: it keeps a share, and adds a few masses."""

    kept: NDArray[np.float64]  # [documents]
    topics: NDArray[np.int32]  # [documents, few]
    masses: NDArray[np.float64]  # [documents, few]


def are_short(documents: Documents) -> bool:
    return len(documents.words) < SHORT_TEXT * len(documents.lengths)


def document_priors(
    priors: Priors, directions: Directions | None, lengths: Integers, evidence: Evidence | None
) -> DocumentPriors:
    """Return the documents' priors. One that brings nothing gets the plain prior.

    Each kind of evidence acts in turn on what the earlier ones have left, so the surest comes last.
    """
    tokens = np.maximum(lengths, 1)
    leans = []
    if evidence is not None and evidence.vectors.size and directions is not None:
        leans.append(_by_vectors(directions, tokens, evidence.vectors))
    if evidence is not None and evidence.labels.size:
        leans.append(_by_labels(tokens, evidence.labels))
    if not leans:
        return DocumentPriors.plain(priors, lengths)

    kept, topics, masses = reduce(_then, leans)
    whole_masses = np.rint(masses * _MASS_RESOLUTION) / _MASS_RESOLUTION
    scales = priors.doc_scales(tokens) * kept
    return DocumentPriors(scales.astype(np.float32), topics, whole_masses.astype(np.float32))


def _then(first: _Lean, second: _Lean) -> _Lean:
    return _Lean(
        first.kept * second.kept,
        np.hstack([first.topics, second.topics]),
        np.hstack([first.masses * second.kept[:, None], second.masses]),
    )


def _by_vectors(directions: Directions, tokens: Integers, vectors: NDArray[np.number]) -> _Lean:
    """Favour the few topics whose directions are nearest to a document's vector.

    The shorter it is, the more they count. In a corpus of several languages they do at any length.
    """
    has_vector = vectors.any(axis=1)
    if directions.outweigh_words:
        weights = has_vector.astype(np.float64)
        totals = np.minimum(_VECTOR_PRIOR_MASS * tokens, _MAX_MASS) * weights
    else:
        relative = tokens / SHORT_TEXT
        weights = has_vector / (1 + relative * relative)
        # A very low temperature must not round the vector away.
        totals = np.maximum(directions.temperature * tokens, 0.02) * weights
    closest, products = nearest(vectors, directions.vectors, MAX_PRIOR_TOPICS)
    shares = softmax(products, _SHARPNESS / VECTOR_SCALE)
    kept = np.maximum((1 - weights) * (1 - weights), _MIN_FLOOR)
    return _Lean(kept, directions.topics[closest], shares * totals[:, None])


def _by_labels(tokens: Integers, labels: NDArray[np.int16]) -> _Lean:
    """Put a labelled document's α all on its labels' topics, and another's on those that are likely.

    The less sure the classifier is, the more a document is left to its words and to the free topics.
    """
    topics, weights = labels.reshape(-1, 2, MAX_PRIOR_TOPICS).transpose(1, 0, 2)
    is_labelled = weights.sum(axis=1) == LABEL_WEIGHT_SCALE
    uncertainty = np.where(is_labelled, 0, 1 - weights[:, 0] / LABEL_WEIGHT_SCALE)
    per_token = np.where(is_labelled, _LABEL_PRIOR_MASS, _CLASSIFIER_PRIOR_MASS * (1 - uncertainty))
    masses = weights / LABEL_WEIGHT_SCALE * np.minimum(tokens * per_token, _MAX_MASS)[:, None]
    kept = np.maximum(uncertainty * uncertainty, _MIN_FLOOR)
    return _Lean(kept, topics.astype(np.int32), masses)

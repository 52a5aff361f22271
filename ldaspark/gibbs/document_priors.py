"""The one place where what a document brings becomes its α. docs/method.md has the formulas."""

import numpy as np

from ldaspark.arrays.offsets import Integers
from ldaspark.gibbs.directions import VECTOR_SCALE, Directions
from ldaspark.gibbs.evidence import LABEL_WEIGHT_SCALE, MAX_PRIOR_TOPICS, Evidence
from ldaspark.gibbs.kernels.similarity import nearest, softmax
from ldaspark.gibbs.priors import DocumentPriors, Priors

SHORT_TEXT = 32  # A vector has half of its full weight in a document of this many tokens.
_SHARPNESS = 20  # κ
_TOPICS = 6  # A document leans towards this many topics.
_MIN_FLOOR = 0.002
# α's mass for each token of a document that has a label, and of one whose label the classifier is sure of.
_LABEL_PRIOR_MASS = 12
_CLASSIFIER_PRIOR_MASS = 0.7
_VECTOR_PRIOR_MASS = 4  # where it outweighs the words
_MAX_MASS = 1000  # tokens
_MASS_RESOLUTION = (
    2048  # Masses are whole 2,048ths of a token, which float32 adds to counts exactly.
)


def document_priors(
    priors: Priors, directions: Directions | None, lengths: Integers, evidence: Evidence | None
) -> DocumentPriors:
    """Return the documents' priors. One that brings nothing gets the plain prior.

    A document's α leans towards the few topics whose directions are nearest to its own vector, and
    the more so the shorter it is. In a corpus of several languages it leans on them at any length.
    """
    if evidence is not None and evidence.labels.size:
        return _by_labels(priors, lengths, evidence)
    if directions is None or evidence is None or not evidence.vectors.size:
        return DocumentPriors.plain(priors, lengths)
    vectors = evidence.vectors
    tokens = np.maximum(lengths, 1)
    has_vector = vectors.any(axis=1)
    if directions.outweigh_words:
        weights = has_vector.astype(np.float64)
        totals = np.minimum(_VECTOR_PRIOR_MASS * tokens, _MAX_MASS) * weights
    else:
        relative = tokens / SHORT_TEXT
        weights = has_vector / (1 + relative * relative)
        # A very low temperature must not round the vector away.
        totals = np.maximum(directions.temperature * tokens, 0.02) * weights
    floors = np.maximum((1 - weights) * (1 - weights), _MIN_FLOOR)
    closest, products = nearest(vectors, directions.vectors, _TOPICS)
    shares = softmax(products, _SHARPNESS / VECTOR_SCALE)
    masses = np.rint(shares * (totals * _MASS_RESOLUTION)[:, None]) / _MASS_RESOLUTION
    return DocumentPriors(
        (priors.doc_scales(tokens) * floors).astype(np.float32),
        directions.topics[closest],
        masses.astype(np.float32),
    )


def _by_labels(priors: Priors, lengths: Integers, evidence: Evidence) -> DocumentPriors:
    """Put a labelled document's α all on its labels' topics, and another's on those that are likely.

    The less sure the classifier is, the more a document is left to its words and to the free topics.
    """
    topics, shares = evidence.labels.reshape(-1, 2, MAX_PRIOR_TOPICS).transpose(1, 0, 2)
    tokens = np.maximum(lengths, 1)
    is_labelled = shares.sum(axis=1) == LABEL_WEIGHT_SCALE
    uncertainty = np.where(is_labelled, 0, 1 - shares[:, 0] / LABEL_WEIGHT_SCALE)
    totals = tokens * np.where(
        is_labelled, _LABEL_PRIOR_MASS, _CLASSIFIER_PRIOR_MASS * (1 - uncertainty)
    )
    masses = (
        np.rint(
            shares
            / LABEL_WEIGHT_SCALE
            * (np.minimum(totals, _MAX_MASS) * _MASS_RESOLUTION)[:, None]
        )
        / _MASS_RESOLUTION
    )
    scales = priors.doc_scales(tokens) * np.maximum(uncertainty * uncertainty, _MIN_FLOOR)
    return DocumentPriors(
        scales.astype(np.float32), topics.astype(np.int32), masses.astype(np.float32)
    )

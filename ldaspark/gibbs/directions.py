"""Sentence vectors in the documents' priors. docs/method.md has the formulas.

A topic's direction is that of the sum of its documents' vectors. A document's α leans towards the
few topics whose directions are nearest to its own vector, and the more so the shorter it is.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ldaspark.arrays.norms import unit
from ldaspark.arrays.offsets import Integers
from ldaspark.gibbs.kernels.similarity import Floats, nearest, softmax
from ldaspark.gibbs.priors import DocumentPriors, Priors

Vectors = NDArray[np.int8]  # [documents, dimensions] of length LENGTH, or zeros where there is none

LENGTH = 127
SHORT_TEXT = 32  # tokens, at which a vector has half of its full weight
_SHARPNESS = 20  # κ
_TOPICS = 6  # that a document leans towards
_LEAST_FLOOR = 0.002
_STEPS = 2048  # to a token: counts with such fractions are still exact in float32


class Directions(NamedTuple):
    """The topics' directions. A topic that was made by merging keeps those of all its parts."""

    vectors: Floats  # [directions, dimensions]
    topics: NDArray[np.int32]  # [directions] the position of each one's topic
    temperature: float

    @classmethod
    def of(cls, sums: NDArray[np.number], temperature: float) -> "Directions":
        return cls(unit(sums), np.arange(len(sums), dtype=np.int32), temperature)


def document_priors(
    priors: Priors, directions: Directions | None, lengths: Integers, vectors: Vectors | None
) -> DocumentPriors:
    """Return the documents' priors. One that has no vector gets the plain prior."""
    if directions is None or vectors is None or not vectors.size:
        return DocumentPriors.plain(priors, lengths)
    tokens = np.maximum(lengths, 1)
    has_vector = vectors.any(axis=1)
    relative = tokens / SHORT_TEXT
    weights = has_vector / (1 + relative * relative)
    floors = np.maximum((1 - weights) * (1 - weights), _LEAST_FLOOR)
    closest, products = nearest(vectors, directions.vectors, _TOPICS)
    shares = softmax(products, _SHARPNESS / LENGTH)
    # A very low temperature must not round the vector away.
    totals = np.maximum(directions.temperature * tokens, 0.02) * weights
    masses = np.rint(shares * (totals * _STEPS)[:, None]) / _STEPS
    return DocumentPriors(
        (priors.doc_scales(tokens) * floors).astype(np.float32),
        directions.topics[closest],
        masses.astype(np.float32),
    )

"""What documents bring besides their words, and the α that follows. docs/method.md has the formulas.

Batches, shards, checkpoints and scoring carry an `Evidence` without looking inside it. So a new kind
is a field here, and its part in `document_priors`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ldaspark.arrays.offsets import Integers, Selection
from ldaspark.gibbs.directions import LENGTH, Directions
from ldaspark.gibbs.kernels.similarity import nearest, softmax
from ldaspark.gibbs.priors import DocumentPriors, Priors

SHORT_TEXT = 32  # A vector has half of its full weight in a document of this many tokens.
_SHARPNESS = 20  # κ
_TOPICS = 6  # A document leans towards this many topics.
_LEAST_FLOOR = 0.002
_STEPS = 2048  # Masses are whole 2,048ths of a token, which float32 adds to counts exactly.


class Evidence(NamedTuple):
    """Each field has a row for every document: zeros if it has none, and no columns if none has any."""

    # As read, these are floats of length 1. A `Space` makes them int8, of length `LENGTH`.
    vectors: NDArray[np.number]

    @classmethod
    def none(cls, n_docs: int) -> "Evidence":
        return cls(np.zeros((n_docs, 0), np.int8))

    @classmethod
    def joined(cls, parts: Sequence["Evidence"]) -> "Evidence":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @classmethod
    def from_bytes(cls, fields: Sequence[bytes], n_docs: int) -> "Evidence":
        pairs = zip(fields, cls.none(0), strict=True)
        arrays = (np.frombuffer(data, like.dtype).copy() for data, like in pairs)
        return cls(*(array.reshape(n_docs, len(array) // n_docs) for array in arrays))

    def take(self, rows: Selection | slice) -> "Evidence":
        return Evidence(*(field[rows] for field in self))

    @property
    def is_given(self) -> NDArray[np.bool_]:
        """Whether each document brings anything."""
        return np.asarray(self.numbers.any(axis=1))

    @property
    def numbers(self) -> NDArray[np.number]:
        """All of it as one matrix, to hash or to compare."""
        return np.hstack(self)


def document_priors(
    priors: Priors, directions: Directions | None, lengths: Integers, evidence: Evidence | None
) -> DocumentPriors:
    """Return the documents' priors. One that brings nothing gets the plain prior.

    A document's α leans towards the few topics whose directions are nearest to its own vector, and
    the more so the shorter it is.
    """
    if directions is None or evidence is None or not evidence.vectors.size:
        return DocumentPriors.plain(priors, lengths)
    vectors = evidence.vectors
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

"""Words that are far commoner today than a model expects, and the themes that they form."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ldaspark.arrays.documents import Documents

_SIGMAS = 3
_MIN_DOCUMENTS = 3
_GROWING_STEPS = 3
_MAX_TRIES = 300
_SAME_THEME = 0.5  # similarity of their surging words


class Theme(NamedTuple):
    documents: NDArray[np.int64]
    word_counts: NDArray[np.int64]  # in those documents


def surge_weights(
    counts: NDArray[np.int64], doc_counts: NDArray[np.int64], expected: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Return the share of each word's tokens that neither its old rate nor chance explains.

    Words come in bursts, so chance is measured in documents and not in tokens.
    """
    burst = counts / np.maximum(doc_counts, 1)
    explained = expected + _SIGMAS * np.sqrt(expected * burst) + burst
    return np.clip(1 - explained / np.maximum(counts, 1), 0, 1) * (doc_counts >= _MIN_DOCUMENTS)


def themes(documents: Documents, weights: NDArray[np.float64], most: int) -> list[Theme]:
    """Group documents by the surging words that they share, the weightiest group first.

    A theme starts with the documents of one word. Words that mostly occur in those belong to it,
    and so do the other documents in which such words outweigh the rest.
    """
    shape = len(documents.lengths), len(weights)
    cells = np.ones(len(documents.words), np.int64), (documents.owners(), documents.words)
    counts = sparse.csr_array(cells, shape)
    holds = (counts > 0).astype(np.int64)
    is_free = np.ones(shape[0], bool)
    left = weights.copy()
    found: list[Theme] = []
    for _ in range(_MAX_TRIES):
        holders = is_free @ holds
        gains = (is_free @ counts) * left * (holders >= _MIN_DOCUMENTS)
        if len(found) == most or not gains.any():
            break
        own = np.arange(shape[1]) == gains.argmax()
        in_theme = is_free & (holds @ own > 0)
        for _ in range(_GROWING_STEPS):
            shared = in_theme @ holds
            own |= (weights > 0) & (shared >= np.maximum(holders / 2, _MIN_DOCUMENTS))
            in_theme = is_free & (counts @ (weights * own) > counts @ (weights * ~own))
        left[own] = 0
        if in_theme.sum() >= _MIN_DOCUMENTS:
            is_free &= ~in_theme
            _add(found, Theme(np.flatnonzero(in_theme), in_theme @ counts), weights)
    return sorted(found, key=lambda theme: -(theme.word_counts * weights).sum())


def _add(found: list[Theme], theme: Theme, weights: NDArray[np.float64]) -> None:
    """Add a theme to those found, or join it to one that has much the same words."""

    def roots(each: Theme) -> NDArray[np.float64]:
        masses = each.word_counts * weights
        return np.asarray(np.sqrt(masses / masses.sum()))

    for number, other in enumerate(found):
        if round((roots(theme) * roots(other)).sum(), 6) >= _SAME_THEME:
            documents = np.union1d(other.documents, theme.documents)
            found[number] = Theme(documents, other.word_counts + theme.word_counts)
            return
    found.append(theme)

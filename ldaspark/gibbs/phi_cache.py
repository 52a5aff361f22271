"""An estimate's φ in the form that scoring reads, which is kept while much text is scored."""

import threading
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ldaspark.gibbs.estimate import Estimate
from ldaspark.gibbs.kernels.phi import Phi, phi_of
from ldaspark.gibbs.kernels.shortlisted import Shortlists, shortlists_of

SHORTLISTED_PAST = 256  # topics
MAX_CACHED_CELLS = 1 << 27  # of a φ that has a row for every word
SHORTLISTED_CELLS = 1 << 24  # of the rows of a φ with shortlists
_SMALL_CELLS = 1 << 24  # up to which several are kept
_MAX_LOOKED_UP = 16  # cells of a word, past which a row is quicker to read


class Tables(NamedTuple):
    phi: Phi
    shortlists: Shortlists | None  # If there are none, every word has a row.


def tables_of(estimate: Estimate, words: NDArray[np.int64], is_shortlisted: bool) -> Tables:
    """Return the tables for ascending words. With shortlists, those in the most topics get a row."""
    counts = estimate.count_sums
    has_row = np.ones(len(words), bool)
    shortlists = None
    if is_shortlisted:
        cells = counts.starts[words + 1] - counts.starts[words]
        has_row = cells > _MAX_LOOKED_UP
        most_rows = SHORTLISTED_CELLS // estimate.priors.n_topics
        has_row[np.argsort(-cells, kind="stable")[most_rows:]] = False
        shortlists = shortlists_of(counts, 1 / (estimate.samples * estimate.topic_mass), words)
    phi = phi_of(counts, estimate.samples, estimate.priors, estimate.topic_mass, words, has_row)
    return Tables(phi, shortlists)


_lock = threading.Lock()
_cache: dict[tuple[int, bool], tuple[Estimate, Tables]] = {}  # An estimate keeps its id in use.


def whole(estimate: Estimate, n_tokens: int, is_shortlisted: bool) -> Tables | None:
    """Return the tables of all the words, if they are kept or so many tokens are worth them."""
    key = id(estimate.topic_mass), is_shortlisted
    n_words = estimate.count_sums.n_rows
    cells = 0 if is_shortlisted else n_words * estimate.priors.n_topics
    with _lock:
        if key not in _cache and 4 * n_tokens > n_words and cells <= MAX_CACHED_CELLS:
            if len(_cache) > 2 or cells > _SMALL_CELLS:
                _cache.clear()
            _cache[key] = estimate, tables_of(estimate, np.arange(n_words), is_shortlisted)
        return _cache[key][1] if key in _cache else None


def clear() -> None:
    with _lock:
        _cache.clear()

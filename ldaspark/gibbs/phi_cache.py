"""An estimate's φ in the form that scoring reads, which is kept while much text is scored."""

import threading
from dataclasses import dataclass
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
_KEPT = 4  # estimates
_TOKENS_PER_WORD = 8  # that are scored, before all words' tables take less time than some words'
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


@dataclass
class _Entry:
    estimate: Estimate  # which keeps its id in use
    n_tokens: int = 0  # that have been scored
    tables: Tables | None = None


_lock = threading.Lock()
_cache: dict[tuple[int, bool], _Entry] = {}


def whole(estimate: Estimate, n_tokens: int, is_shortlisted: bool) -> Tables | None:
    """Return the tables of all the words, once the estimate has scored enough tokens to be worth them."""
    key = id(estimate.topic_mass), is_shortlisted
    n_words = estimate.count_sums.n_rows
    cells = 0 if is_shortlisted else n_words * estimate.priors.n_topics
    with _lock:
        if key not in _cache and len(_cache) >= _KEPT:
            _cache.clear()
        entry = _cache.setdefault(key, _Entry(estimate))
        entry.n_tokens += n_tokens
        is_worth_it = entry.n_tokens > _TOKENS_PER_WORD * n_words and cells <= MAX_CACHED_CELLS
        if is_worth_it and not entry.tables:
            for other in _cache.values() if cells > _SMALL_CELLS else ():
                other.n_tokens, other.tables = 0, None
            entry.tables = tables_of(estimate, np.arange(n_words), is_shortlisted)
        return entry.tables


def clear() -> None:
    with _lock:
        _cache.clear()

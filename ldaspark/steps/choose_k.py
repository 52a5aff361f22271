"""Choose K: count the themes on which two halves of a sample agree, at ever more topics."""

import logging
from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ldaspark.arrays import pool
from ldaspark.arrays.documents import Documents
from ldaspark.gibbs import anchors, fold_in, subtopics
from ldaspark.gibbs.document_priors import are_short
from ldaspark.gibbs.estimate import Estimate
from ldaspark.gibbs.kernels.algebra import times_sparse
from ldaspark.gibbs.loop import INIT_SAMPLE_TOKENS, sampler_for
from ldaspark.gibbs.priors import Steer, shape_of_priors
from ldaspark.gibbs.threads import ThreadEngine
from ldaspark.gibbs.transposing import pack
from ldaspark.settings import SamplerSettings
from ldaspark.settings.limits import MAX_CHOSEN_TOPICS, MAX_TOPICS

log = logging.getLogger(__name__)

_FEWEST_TOPICS = 5
_SWEEPS = 16
_FEW_WORDS = 1000  # With more, anchors would cost more than the sweeps, and a trial splits topics.
# A theme recurs if a topic of each half leads this many of the same documents, with this F1.
_MIN_DOCUMENTS = 10
_MIN_F1 = 0.55  # The parts of a theme that is cut in two at random reach a half.
_SAME_THEME = 0.9  # the similarity of two themes' words
# With fewer words or documents for each, a topic is a single word, which recurs for no reason.
_WORDS_A_TOPIC = 5
_DOCUMENTS_A_TOPIC = 15
_FEW_TOPICS = 160  # With fewer, small themes may still be hidden in topics that do not recur.
_GROWTH = 1.5  # of the number of themes with four times the topics, under which it has levelled off
_MOST_THEMES = 0.8
# The sample has twice the documents of a half, and a long text uses topics besides that of its theme.
_FACTOR_FOR_SHORT_TEXTS = 2
_FACTOR_FOR_LONG_TEXTS = 3.5
_BARELY_SEEN = 4 * _MIN_DOCUMENTS

Themes = NDArray[np.int64]  # the documents of each theme that recurs


def choose(sample: Documents, n_tokens: int) -> int:
    """Return the number of topics for a corpus of so many tokens."""
    most = min(
        len(np.unique(sample.words)) // _WORDS_A_TOPIC, len(sample.lengths) // _DOCUMENTS_A_TOPIC
    )
    most = min(max(most, _FEWEST_TOPICS), MAX_CHOSEN_TOPICS)
    candidates = [_FEWEST_TOPICS << step for step in range((most // _FEWEST_TOPICS).bit_length())]
    found: dict[int, Themes] = {}
    for n_topics, themes in zip(candidates, _trials(sample, candidates), strict=False):
        found[n_topics] = themes
        best = max((len(found[each]) for each in found if 4 * each <= n_topics), default=0)
        if n_topics >= _FEW_TOPICS and best > 1 and len(themes) <= _GROWTH * best:
            break
    _log(found)
    themes = max(found.values(), key=len)
    if not len(themes):
        log.warning(
            "No theme recurs, so there are %d topics. More text would help.", _FEWEST_TOPICS
        )
        return _FEWEST_TOPICS

    factor = _FACTOR_FOR_SHORT_TEXTS if are_short(sample) else _FACTOR_FOR_LONG_TEXTS
    chosen = min(factor * _topics_to_find(_MOST_THEMES * len(themes), found), most)
    if len(sample.words) >= INIT_SAMPLE_TOKENS:
        # Themes that the sample barely shows are a sign of others that it does not show.
        chosen *= (n_tokens / len(sample.words)) ** (np.mean(themes < _BARELY_SEEN) / 3)
    n_topics = int(np.clip(round(float(f"{chosen:.2g}")), _FEWEST_TOPICS, MAX_CHOSEN_TOPICS))
    log.info("The model gets %d topics.", n_topics)
    return n_topics


def best_of(sample: Documents, candidates: Sequence[int]) -> int:
    """Return the least of these numbers of topics, in ascending order, at which most themes recur."""
    found = dict(zip(candidates, _trials(sample, candidates), strict=False))
    _log(found)
    wanted = _MOST_THEMES * max(map(len, found.values()), default=0)
    return next((each for each in found if len(found[each]) >= wanted), candidates[0])


def _log(found: dict[int, Themes]) -> None:
    counts = ", ".join(f"{len(themes)} at K = {n_topics}" for n_topics, themes in found.items())
    log.info("Themes that recur in both halves of a sample: %s.", counts or "none")


def _topics_to_find(wanted: float, found: dict[int, Themes]) -> float:
    """Return the number of topics at which so many themes first recur, between those that were tried."""
    before = 0, 0
    for n_topics, themes in found.items():
        if len(themes) >= wanted:
            break
        before = len(themes), n_topics
    return float(np.interp(wanted, [before[0], len(themes)], [before[1], n_topics]))


def _trials(sample: Documents, candidates: Sequence[int]) -> Iterator[Themes]:
    """Train each half with each number of topics in turn, and yield the themes that both find."""
    if len(sample.lengths) < 2 * _MIN_DOCUMENTS:
        return
    words, codes = np.unique(sample.words, return_inverse=True)
    sample = sample._replace(words=codes.astype(np.int32))
    halves = [sample.take(np.arange(first, len(sample.lengths), 2)) for first in (0, 1)]
    models: Sequence[Estimate | None] = None, None
    for n_topics in candidates:
        trained = pool.on_threads(
            partial(_trained, n_topics, len(words)),
            list(zip(halves, models, strict=True)),
            pool.cores(),
        )
        models = trained
        first, second = pool.on_threads(partial(_top_topics, sample), trained, pool.cores())
        yield _recurring(sample, first, second)


def _recurring(sample: Documents, first: NDArray[np.int64], second: NDArray[np.int64]) -> Themes:
    """Return the themes that two models share, given each one's top topic of each document."""
    _, examples, pairs, shared = np.unique(
        first * MAX_TOPICS + second,
        return_index=True,
        return_inverse=True,
        return_counts=True,
    )
    sizes = np.bincount(first)[first[examples]] + np.bincount(second)[second[examples]]
    themes = np.flatnonzero((shared >= _MIN_DOCUMENTS) & (2 * shared >= _MIN_F1 * sizes))
    if not len(themes):
        return themes

    # Both halves may cut one theme in the same way, by one of its words. Such parts count once.
    cells = np.ones(len(sample.words)), (pairs[sample.owners()], sample.words)
    counts = sparse.csr_array(cells)[themes]
    roots = sparse.csr_array(counts.multiply(1 / counts.sum(axis=1)[:, None])).sqrt()
    is_repeat = np.tril(times_sparse(roots, roots.T) >= _SAME_THEME, -1).any(axis=1)
    return np.asarray(shared[themes[~is_repeat]])


def _trained(n_topics: int, n_words: int, half: tuple[Documents, Estimate | None]) -> Estimate:
    documents, coarse = half
    counts = np.bincount(documents.words, minlength=n_words)
    prior_shape = shape_of_priors([Steer()] * n_topics, n_words)
    earlier = None
    if coarse and n_words > _FEW_WORDS:
        split = subtopics.split(coarse, documents, np.arange(n_topics), 0)
        earlier = Estimate.of(split, 1, anchors.first_priors(prior_shape, n_words))
    settings = SamplerSettings.of(
        {"topics": n_topics, "iterations": _SWEEPS, "start_temperature": 0.3}
    )
    sampler = sampler_for(settings, prior_shape, counts, documents, earlier)
    engine = ThreadEngine([pack(0, documents)])
    (state,) = deque(sampler.rounds(engine, sampler.start(engine)), maxlen=1)
    return sampler.estimate(state)


def _top_topics(documents: Documents, estimate: Estimate) -> NDArray[np.int64]:
    return fold_in.sparse_mixtures(estimate, documents).largest(1)[0][:, 0]

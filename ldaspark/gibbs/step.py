"""The pure step: shards and a task in, new shards and what changed out."""

from collections.abc import Iterable, Iterator, Sequence
from types import ModuleType
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ldaspark.arrays.offsets import Integers
from ldaspark.gibbs import fold_in, phi_cache
from ldaspark.gibbs.directions import Directions
from ldaspark.gibbs.document_priors import document_priors
from ldaspark.gibbs.estimate import Estimate
from ldaspark.gibbs.kernels import dense, grouped, grouped_sparse, likelihood, sparse
from ldaspark.gibbs.kernels.counts import Counts, add
from ldaspark.gibbs.kernels.draws import stream
from ldaspark.gibbs.kernels.similarity import sums_by_topic
from ldaspark.gibbs.kernels.tally import doc_histogram, doc_topic_counts, word_delta
from ldaspark.gibbs.packed_shard import Shard, topic_type
from ldaspark.gibbs.priors import DocumentPriors, Priors
from ldaspark.gibbs.schedule import MAX_DENSE_GROUPED_TOPICS
from ldaspark.gibbs.transposing import by_word, documents_of

WARM_PASSES = 5
_SHORT = 5000  # tokens of a document
_BUNDLE_TOKENS = 1 << 23  # at the most, of the shards that are swept together
DELTA_TOKENS = 1 << 24  # tallied at a time, which bounds the copies that a tally makes


class Start(NamedTuple):
    """Give every token its first topic: by the prior, or by an earlier model."""

    seed: int
    n_words: int
    priors: Priors
    earlier: Estimate | None = None
    passes: int = WARM_PASSES  # that score a document against it


class Sweep(NamedTuple):
    """One round against a snapshot of the counts."""

    seed: int
    first: int  # the number of its first sweep
    sweeps: int
    counts: Counts
    priors: Priors
    scored_under: Priors | None = None  # set in the rounds that report the likelihood
    histogram: bool = False
    directions: Directions | None = None
    is_grouped: bool = False  # whether a grouped kernel draws, and not an exact one


class Recount(NamedTuple):
    """Count the assignments afresh, and change nothing."""

    n_words: int
    n_topics: int


Task = Start | Sweep | Recount


class Outcome(NamedTuple):
    """What a round returns. All of it is whole numbers, so no order of merging can change it."""

    delta: Counts
    micronats: int  # log P(z), in millionths
    histogram: Counts | None
    vector_sums: NDArray[np.int64] | None = None  # [K, dimensions], if the documents have vectors


def kernel_for(shard: Shard, n_topics: int) -> ModuleType:
    """Choose a shard's exact kernel. The dense one's cost grows with K, and the sparse one's with length.

    The dense one takes sixteen tokens at a time from different documents, so a long one stalls it.
    """
    mean_length = len(shard.docs) / max(len(shard.doc_lengths), 1)
    longest = min(max(len(shard.docs) // 8, _SHORT), dense.MAX_DOC_LENGTH)
    is_even = shard.doc_lengths.max(initial=0) <= longest
    return dense if is_even and n_topics <= min(256 + 2 * mean_length, 512) else sparse


def advance(shards: Sequence[Shard], task: Task) -> tuple[list[Shard], Outcome]:
    """Carry out a task on some shards, each against a private copy of the counts."""
    if isinstance(task, Recount):
        return list(shards), Outcome(_delta([], shards, *task), 0, None)
    n_topics = task.priors.n_topics
    if isinstance(task, Start):
        after = [shard._replace(topics=_first_topics(shard, task)) for shard in shards]
        delta = _delta([], after, task.n_words, n_topics)
        return after, Outcome(delta, 0, None, _vector_sums(after, n_topics))

    phi_cache.clear()  # The start's can be larger than all the shards.
    totals = task.counts.totals(n_topics)
    after = [shard for bundle in _bundles(shards, task) for shard in _swept(bundle, task, totals)]
    micronats = 0
    histograms = []
    for shard in after if task.scored_under or task.histogram else ():
        doc_counts = doc_topic_counts(shard, n_topics)
        if task.scored_under:
            nats = likelihood.documents_part(doc_counts, shard.doc_lengths, task.scored_under)
            micronats += round(nats * 1e6)
        if task.histogram:
            histograms.append(doc_histogram(doc_counts, shard.doc_lengths, n_topics))
    histogram = add(histograms, n_topics + 1) if histograms else None
    delta = _delta(shards, after, task.counts.n_rows, n_topics)
    return after, Outcome(delta, micronats, histogram, _vector_sums(after, n_topics))


def _vector_sums(shards: Sequence[Shard], n_topics: int) -> NDArray[np.int64] | None:
    return total_of(
        sums_by_topic(
            doc_topic_counts(shard, n_topics), shard.doc_lengths, shard.evidence.vectors, n_topics
        )
        for shard in shards
        if shard.evidence.vectors.size
    )


def total_of(vector_sums: Iterable[NDArray[np.int64] | None]) -> NDArray[np.int64] | None:
    """Add up sums of vectors. The result is None if there are none."""
    given = [sums for sums in vector_sums if sums is not None]
    return np.sum(given, axis=0) if given else None


def _bundles(shards: Sequence[Shard], task: Sweep) -> Iterator[Sequence[Shard]]:
    """Yield the shards that are swept together: enough tokens to be worth reading all the counts for.

    More would no longer fit the CPU's cache. Over several sweeps each shard has counts of its own, and
    so it is swept alone.
    """
    largest = max((len(shard.docs) + 1 for shard in shards), default=1)
    wanted = min(len(task.counts.topics) // 2, _BUNDLE_TOKENS)
    size = max(wanted // largest, 1) if task.sweeps == 1 else 1
    return (shards[at : at + size] for at in range(0, len(shards), size))


def _swept(shards: Sequence[Shard], task: Sweep, totals: NDArray[np.int64]) -> Sequence[Shard]:
    counts = task.counts
    n_topics = task.priors.n_topics
    own = [
        document_priors(task.priors, task.directions, shard.doc_lengths, shard.evidence)
        for shard in shards
    ]
    end = task.first + task.sweeps
    for number in range(task.first, end):
        before = shards
        streams = [stream(task.seed, number + 1, shard.number) for shard in shards]
        drawn = _drawn(shards, task._replace(counts=counts), totals, own, streams)
        shards = [shard._replace(topics=new) for shard, new in zip(before, drawn, strict=True)]
        for old, shard in zip(before, shards, strict=True):
            for tokens, _ in _in_excluded_topics(shard, task.priors):
                shard.topics[tokens] = old.topics[tokens]
        if number + 1 < end:
            counts = add([counts, word_delta(before, shards, counts.n_rows, n_topics)], n_topics)
            totals = counts.totals(n_topics)
    return shards


def _drawn(
    shards: Sequence[Shard],
    task: Sweep,
    totals: NDArray[np.int64],
    own: Sequence[DocumentPriors],
    streams: Sequence[np.uint64],
) -> list[Integers]:
    """Return each shard's topics after one sweep, by the kernel that suits it."""
    priors = task.priors
    if task.is_grouped and priors.n_topics > MAX_DENSE_GROUPED_TOPICS:
        return grouped_sparse.sweep(shards, task.counts, totals, priors, own, streams)
    drawn = []
    for shard, its_priors, its_stream in zip(shards, own, streams, strict=True):
        kernel = grouped if task.is_grouped else kernel_for(shard, priors.n_topics)
        drawn.append(kernel.sweep(shard, task.counts, totals, priors, its_priors, its_stream))
    return drawn


def _in_excluded_topics(shard: Shard, priors: Priors) -> Iterator[tuple[NDArray[np.int64], int]]:
    """Yield, for each excluded word, those of its tokens that lie in a topic that excludes it.

    Once in millions of draws, rounding picks a cell that weighs nothing. That one token would then
    draw others after it, so the caller rejects every such draw.
    """
    for run in np.flatnonzero(np.isin(shard.words, priors.special_words[priors.is_excluded])):
        first, end = shard.starts[run : run + 2]
        word = int(shard.words[run])
        yield first + np.flatnonzero(np.isin(shard.topics[first:end], priors.excluding(word))), word


def combine(outcomes: Sequence[Outcome], n_topics: int) -> Outcome:
    histograms = [outcome.histogram for outcome in outcomes if outcome.histogram]
    return Outcome(
        add([outcome.delta for outcome in outcomes], n_topics),
        sum(outcome.micronats for outcome in outcomes),
        add(histograms, n_topics + 1) if histograms else None,
        total_of(outcome.vector_sums for outcome in outcomes),
    )


def _delta(before: Sequence[Shard], after: Sequence[Shard], n_words: int, n_topics: int) -> Counts:
    size = max(1, DELTA_TOKENS // max((len(shard.docs) + 1 for shard in after), default=1))
    delta = word_delta(before[:size], after[:size], n_words, n_topics)
    for at in range(size, len(after), size):
        more = word_delta(before[at : at + size], after[at : at + size], n_words, n_topics)
        delta = add([delta, more], n_topics)
    return delta


def _first_topics(shard: Shard, task: Start) -> Integers:
    priors = task.priors
    draws = np.random.default_rng([task.seed, 0, shard.number]).random(len(shard.docs), np.float32)
    topics = np.empty(len(draws), topic_type(priors.n_topics))
    if task.earlier:
        drawn = fold_in.draw_topics(
            task.earlier,
            documents_of(shard),
            draws,
            task.passes,
            by_word=True,
            evidence=shard.evidence,
        )
        topics[:] = by_word(shard, drawn)
    else:
        # In proportion to β_wk, so priority words mostly start in their topics.
        topics[:] = _pick(priors.beta, draws)
        for run in np.flatnonzero(np.isin(shard.words, priors.special_words)):
            tokens = slice(shard.starts[run], shard.starts[run + 1])
            topics[tokens] = _pick(priors.word_beta(shard.words[run]), draws[tokens])
    for misplaced, word in _in_excluded_topics(shard._replace(topics=topics), priors):
        allowed = np.setdiff1d(np.arange(priors.n_topics), priors.excluding(word))
        topics[misplaced] = allowed[misplaced % len(allowed)]
    return topics


def _pick(weights: NDArray[np.float64], draws: NDArray[np.float32]) -> NDArray[np.int64]:
    ends = np.cumsum(weights)
    return np.searchsorted(ends, (draws.astype(np.float64) + 2.0**-25) * ends[-1])

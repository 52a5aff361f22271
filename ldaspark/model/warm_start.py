"""Yesterday's model, refitted to today's vocabulary and K, for the first topics to be drawn from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ldaspark.arrays.documents import Documents
from ldaspark.errors import InputError
from ldaspark.gibbs.estimate import Estimate
from ldaspark.gibbs.kernels.counts import from_cells
from ldaspark.gibbs.priors import Priors
from ldaspark.model import themes
from ldaspark.model.trained_model import TrainedModel

# A word surges when its rate passes yesterday's by this factor, and by more than chance allows.
_SURGE_FACTOR = 3
_SURGE_SIGMAS = 4
# Surging words get a topic once they hold this much of an average topic's tokens.
_SURGE_SHARE = 0.1
_THEME_TOKENS_PER_SURGE_TOKEN = (
    5  # tokens that a new theme's topic has for each token of its surging words
)
_DEAD_TOPIC_RATIO = 0.01  # of its earlier size, under which a topic is dead
_RESOLUTION = 16  # mean counts are kept as whole sixteenths


class AlignedCounts(NamedTuple):
    """A previous model's counts, aligned to today's words and scaled to today's tokens."""

    previous: TrainedModel
    word_counts: NDArray[np.int64]  # today's
    by_topic: sparse.csc_array
    scale: float
    expected_tokens: NDArray[np.float64]  # [its K] the tokens that each topic can expect today

    @property
    def n_dead(self) -> int:
        """The number of topics whose words have all but gone."""
        return int(
            (
                self.expected_tokens
                < _DEAD_TOPIC_RATIO * self.previous.shares * self.word_counts.sum()
            ).sum()
        )


def align(
    previous: TrainedModel, todays_ids: NDArray[np.int32], word_counts: NDArray[np.int64]
) -> AlignedCounts:
    """Move a previous model's counts to today's words.

    `todays_ids` has today's id for each of its words, or −1.
    """
    kept = np.flatnonzero(todays_ids >= 0)
    if not len(kept):
        raise InputError("The previous model shares no word with this corpus. Drop --previous.")
    shape = len(word_counts), len(todays_ids)
    moves = sparse.csr_array((np.ones(len(kept)), (todays_ids[kept], kept)), shape)
    scale = word_counts.sum() / previous.word_counts.sum()
    by_topic = (moves @ previous.mean_counts() * scale).tocsc()
    # A topic whose words have gone can expect fewer tokens than its size says.
    survival = np.minimum(1, word_counts / np.maximum(by_topic.sum(axis=1), 1e-9))
    retained = by_topic.T @ survival
    expected_tokens = (
        retained * (retained / np.maximum(previous.shares * word_counts.sum(), 1e-9)) ** 4
    )
    return AlignedCounts(previous, word_counts, by_topic, scale, expected_tokens)


def one_new_theme(aligned: AlignedCounts, n_topics: int) -> list[NDArray[np.float64]]:
    """Return all the surging words as one theme, if they could fill a topic."""
    word_counts = aligned.word_counts
    expected = aligned.by_topic.sum(axis=1)
    excess = word_counts - expected
    surging = (word_counts > _SURGE_FACTOR * expected) & (
        excess > _SURGE_SIGMAS * np.sqrt(word_counts)
    )
    enough = excess[surging].sum() > _SURGE_SHARE * word_counts.sum() / n_topics
    return [excess * surging] if enough else []


def new_themes(
    aligned: AlignedCounts,
    doc_counts: NDArray[np.int64],
    sample: Documents,
    most: int,
    least: float | None = None,
) -> list[NDArray[np.float64]]:
    """Return the word counts of up to `most` new themes, each of which could fill a topic.

    `least` is the share of the tokens that one must have, if that is more than usual.
    """
    word_counts = aligned.word_counts
    expected = aligned.by_topic.sum(axis=1)
    weights = themes.surge_weights(word_counts, doc_counts, np.maximum(expected, aligned.scale))
    weights *= word_counts > _SURGE_FACTOR * expected
    scale = word_counts.sum() / max(len(sample.words), 1)
    least = (least or _SURGE_SHARE / aligned.previous.n_topics) * word_counts.sum()
    found = []
    for rows, counts in themes.themes(sample.keeping(weights[sample.words] > 0), weights, 3 * most):
        words = sample.take(rows).words
        if (
            min(len(words), _THEME_TOKENS_PER_SURGE_TOKEN * (counts * weights).sum()) * scale
            > least
        ):
            # It starts with all that its documents have more of than other documents do.
            own = np.bincount(words, minlength=len(word_counts))
            found.append(np.maximum(own - len(words) * expected / word_counts.sum(), 0) * scale)
    return found[:most]


def refit(
    aligned: AlignedCounts,
    themes: Sequence[NDArray[np.float64]],
    prior_shape: Priors,
    steered_as: Sequence[str | None],
) -> Estimate:
    """Refit a previous model to today's K. New themes take the spare topics, and then the smallest."""
    previous, word_counts, by_topic, scale, _ = aligned
    n_words = len(word_counts)
    n_topics = prior_shape.n_topics
    sources, spare = continued(aligned, len(themes), steered_as)
    fresh = dict(zip(spare, themes, strict=False))
    columns = {topic: by_topic[:, [source]] for topic, source in sources.items()}
    columns |= {topic: sparse.csc_array(theme[:, None]) for topic, theme in fresh.items()}
    whole = {
        topic for topic, source in sources.items() if previous.topic_ids[source] in previous.merged
    }
    _fill_by_splitting(columns, prior_shape, n_words, whole)

    cells = sparse.hstack([columns[topic] for topic in range(n_topics)]).tocoo()
    banned = (prior_shape.special_words * n_topics + prior_shape.special_topics)[
        prior_shape.is_excluded
    ]
    allowed = ~np.isin(cells.row.astype(np.int64) * n_topics + cells.col, banned)
    values = np.ceil(cells.data[allowed] * _RESOLUTION)
    counts = from_cells(cells.row[allowed], cells.col[allowed], values, n_words)
    before = previous.estimate.priors
    alpha = np.array(
        [
            before.alpha[sources[k]] if k in sources else np.median(before.alpha)
            for k in range(n_topics)
        ]
    )
    priors = prior_shape.with_totals(np.full(n_topics, before.beta_totals.mean() * scale))
    return Estimate.of(
        counts, _RESOLUTION, priors._replace(alpha=alpha, by_length=before.by_length)
    )._replace(scoring=1)


def continued(
    aligned: AlignedCounts, n_themes: int, steered_as: Sequence[str | None]
) -> tuple[dict[int, int], list[int]]:
    """Return the previous position of each topic that goes on, and the topics that new themes take."""
    expected_tokens = aligned.expected_tokens
    sources = _sources(aligned.previous.steering_names, steered_as, expected_tokens)
    ordinary = [topic for topic, name in enumerate(steered_as) if not name]
    ordinary.sort(key=lambda topic: expected_tokens[sources[topic]] if topic in sources else -1)
    taken = ordinary[:n_themes]
    return {topic: source for topic, source in sources.items() if topic not in taken}, taken


def _sources(
    before: Sequence[Sequence[str]],
    today: Sequence[str | None],
    expected_tokens: NDArray[np.float64],
) -> dict[int, int]:
    """Choose the previous topic that each of today's continues: by name if steered, else the largest."""
    named = {names[0]: source for source, names in enumerate(before) if names}
    sources = {topic: named.pop(name) for topic, name in enumerate(today) if name in named}
    ordinary = [topic for topic, name in enumerate(today) if not name]
    taken = set(sources.values())
    spare = [
        source
        for source in np.argsort(-expected_tokens, kind="stable").tolist()
        if source not in taken
    ]
    return sources | dict(zip(ordinary, sorted(spare[: len(ordinary)]), strict=False))


def _fill_by_splitting(
    columns: dict[int, sparse.csc_array], prior_shape: Priors, n_words: int, whole: set[int]
) -> None:
    """Start each topic that has no past from its priority words, or from a part of the largest topic.

    Those that a person has merged are left `whole`.
    """
    random = np.random.default_rng(0)
    sizes = {topic: column.sum() for topic, column in columns.items() if topic not in whole}
    seeded = prior_shape.special_topics[
        prior_shape.special_beta > prior_shape.beta[prior_shape.special_topics]
    ]
    for topic in sorted(set(range(prior_shape.n_topics)) - columns.keys()):
        if topic in seeded or not sizes:
            columns[topic] = sparse.csc_array((n_words, 1))
            continue
        largest = max(sizes, key=sizes.__getitem__)
        part = columns[largest].copy()
        part.data *= random.random(len(part.data)) * 2 / 3  # the larger part keeps the id
        columns[topic], columns[largest] = part, columns[largest] - part
        sizes |= {topic: part.sum(), largest: columns[largest].sum()}

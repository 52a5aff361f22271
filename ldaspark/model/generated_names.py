"""Names that are made from a topic's own words: a phrase that its documents use, or else three words."""

from collections.abc import Iterable, Iterator
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from ldaspark.corpus.collocations import Collocations
from ldaspark.model.trained_model import TrainedModel
from ldaspark.text import links
from ldaspark.text.phrases import Pair

NAME_CANDIDATE_WORDS = 20  # top words
_NAME_WORDS = 3
_SHOWN_WORDS = 10  # top words, which are those that `topics/` shows
_LOW_RANK_PENALTY = 0.3
_MIN_USES = 3  # of a phrase, in the sample
_MIN_WEIGHT = (
    0.1  # of a phrase's uses in a topic, against those of the topic's most distinctive word
)


def options_for(
    model: TrainedModel, position: int, collocations: Collocations | None
) -> Iterator[str]:
    """Yield names for a topic, from the best on. The last is surely its own."""
    ids = model.ranking[0][position, :NAME_CANDIDATE_WORDS]
    phi = model.ranking[1][position, :NAME_CANDIDATE_WORDS]
    counts = phi * model.estimate.topic_mass[position]
    exclusivity = np.minimum(counts / np.maximum(model.word_counts[ids], 1), 1)
    # A word tells by its probability, times the share of its tokens that this topic has.
    distinctiveness = counts * exclusivity
    ranked = ids[np.argsort(-distinctiveness[:_SHOWN_WORDS], kind="stable")]
    words = distinct_words(model.vocabulary[word] for word in ranked)
    if collocations:
        least = _MIN_WEIGHT * distinctiveness.max()
        for phrase in _phrases(model, ids, exclusivity, collocations, least):
            name = " ".join(phrase).replace("_", " ")
            has_best_word = any(_overlap(words[0], word) for word in phrase)
            yield name if has_best_word else f"{words[0].replace('_', ' ')}, {name}"
    for last in words[_NAME_WORDS - 1 :] or words[-1:]:
        yield " ".join(dict.fromkeys([*words[: _NAME_WORDS - 1], last]))
    yield " ".join([*words[:_NAME_WORDS], f"({model.topic_ids[position]})"])


def _phrases(
    model: TrainedModel,
    ids: NDArray[np.int64],
    exclusivity: NDArray[np.float64],
    collocations: Collocations,
    least: float,
) -> Iterator[list[str]]:
    """Yield the pairs of a topic's top words that it uses most, each with its connective."""
    if not len(collocations.keys):
        return
    link, first, second = np.indices((2 + len(links.CONNECTIVES), len(ids), len(ids))).reshape(
        3, -1
    )
    keys = Pair(ids[first], link, ids[second]).key  # type: ignore[arg-type]
    places = np.minimum(np.searchsorted(collocations.keys, keys), len(collocations.keys) - 1)
    uses = collocations.counts[places] * (collocations.keys[places] == keys)
    own_uses = uses / collocations.share * np.maximum(exclusivity[first], exclusivity[second])
    weights = own_uses * np.sqrt(exclusivity[first] * exclusivity[second]) * (uses >= _MIN_USES)
    # A pair of lesser words is often one company or country among the topic's many.
    weights *= np.where(np.maximum(first, second) < _SHOWN_WORDS, 1, _LOW_RANK_PENALTY)
    found = np.flatnonzero(weights > least)
    for best in found[np.argsort(-weights[found], kind="stable")].tolist():
        one, other = (model.vocabulary[ids[side[best]]] for side in (first, second))
        if not _overlap(one, other):
            yield [one, *links.connective(int(link[best])), other]


def words_of(name: str) -> frozenset[str]:
    """Return the words of a name, by which it is told from others and checked against its topic."""
    return frozenset(name.replace(",", " ").replace("_", " ").split()) - set(links.CONNECTIVES)


def distinct_words(words: Iterable[str], most: int | None = None) -> list[str]:
    """Drop each word that repeats an earlier one, as `wars` does `war`, or `york` does `new_york`."""
    kept: list[str] = []
    for word in words:
        if not any(_overlap(word, other) for other in kept):
            kept.append(word)
        if len(kept) == most:
            break
    return kept


def _overlap(first: str, second: str) -> bool:
    if first[:1] != second[:1] and "_" not in first and "_" not in second:  # as most pairs are
        return False
    return any(_are_forms(one, other) for one in first.split("_") for other in second.split("_"))


def _are_forms(first: str, second: str) -> bool:
    """Tell whether two words differ only in a short ending, as `company` and `companies` do."""
    shared = sum(1 for _ in takewhile(bool, map(str.__eq__, first, second)))
    short, long = sorted(map(len, [first, second]))
    return (
        first == second
        or (shared == short > 2 and long - short < 4)
        or (shared >= 5 and long - shared <= 4)
    )

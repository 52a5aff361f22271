"""Why a text got its topics."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ldaspark.gibbs.estimate import Estimate
from ldaspark.model import notebook


class Word(NamedTuple):
    """A word with its likeliest topic in a text. All but `word` is None if the model lacks it."""

    word: str
    topic: int | None = None
    name: str | None = None
    probability: float | None = None


class Explanation(NamedTuple):
    words: list[Word]  # in the text's order, without the stop words
    unknown: list[str]

    @classmethod
    def of(cls, words: list[Word]) -> "Explanation":
        unknown = dict.fromkeys(word.word for word in words if word.topic is None)
        return cls(words, list(unknown))

    def _repr_html_(self) -> str:
        used = Counter((word.topic, str(word.name)) for word in self.words).most_common()
        names = {topic: name for (topic, name), _ in used if topic is not None}
        return notebook.coloured(((word.word, word.topic) for word in self.words), names)


def likeliest_topics(
    spellings: list[str],
    word_ids: NDArray[np.int32],
    estimate: Estimate,
    theta: NDArray[np.float64],
    topics: list[tuple[int, str]],
) -> list[Word]:
    """Give each spelling its likeliest topic under a mixture. `topics` has their ids and names."""
    known = np.unique(word_ids[word_ids >= 0])
    weights = estimate.rows(known) * theta
    words = []
    for spelling, word_id, row in zip(
        spellings, word_ids, np.searchsorted(known, word_ids), strict=True
    ):
        if word_id < 0:
            words.append(Word(spelling))
        else:
            best = int(weights[row].argmax())
            words.append(
                Word(spelling, *topics[best], float(weights[row, best] / weights[row].sum()))
            )
    return words

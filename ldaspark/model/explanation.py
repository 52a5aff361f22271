"""Why a text got its topics."""

from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ldaspark.model import notebook
from ldaspark.text.vocabulary import Tokens, with_phrases

if TYPE_CHECKING:
    from ldaspark.model.topic_model import TopicModel


class Word(NamedTuple):
    """With its likeliest topic in this text. All but `word` is None if the model does not know it."""

    word: str
    topic: int | None = None
    name: str | None = None
    probability: float | None = None


class Explanation(NamedTuple):
    words: list[Word]  # in the text's order, without the stop words
    unknown: list[str]

    def _repr_html_(self) -> str:
        used = Counter((word.topic, str(word.name)) for word in self.words).most_common()
        names = {topic: name for (topic, name), _ in used if topic is not None}
        return notebook.coloured(((word.word, word.topic) for word in self.words), names)


def explain(model: "TopicModel", tokens: Tokens, theta: NDArray[np.float64]) -> Explanation:
    spellings, documents = with_phrases(tokens, model.rules)
    ids = model.encoder.ids(spellings)
    known = np.unique(ids[ids >= 0])
    weights = model.estimate.rows(known) * theta
    distinct = []
    for spelling, word, row in zip(spellings, ids, np.searchsorted(known, ids), strict=True):
        if word < 0:
            distinct.append(Word(spelling))
        else:
            best = int(weights[row].argmax())
            probability = float(weights[row, best] / weights[row].sum())
            distinct.append(Word(spelling, model.topic_ids[best], model.names[best], probability))
    words = [distinct[code] for code in documents.words]
    return Explanation(
        words, list(dict.fromkeys(word.word for word in words if word.topic is None))
    )

"""Grow: the vocabulary of a run that learns from new rows alone, which is the earlier one and more."""

import numpy as np

from ldaspark.execution.backend import Backend
from ldaspark.model.trained_model import TrainedModel
from ldaspark.settings import TextSettings
from ldaspark.steps.count import Vocabulary, count_known_words, count_words, encode
from ldaspark.steps.tokenise import TokenisedInput
from ldaspark.text.languages import with_segmenters_of
from ldaspark.text.vocabulary import Encoder, terms_of

_MIN_DOCUMENTS = 2  # of one night that must have a new word


def grown_vocabulary(
    backend: Backend, documents: TokenisedInput, settings: TextSettings, previous: TrainedModel
) -> Vocabulary:
    """Return the previous model's words and tonight's new ones, with their counts in tonight's rows."""
    rules = documents.rules
    if settings.phrases and previous.rules.phrases:  # The earlier counts know no others.
        documents = documents._replace(rules=rules._replace(phrases=previous.rules.phrases))
    update = {"min_doc_count": settings.min_doc_count or _MIN_DOCUMENTS}
    tonight = count_words(backend, documents, settings.model_copy(update=update), may_be_empty=True)
    rules = documents.rules._replace(phrases=tonight.rules.phrases)

    words = [*previous.vocabulary, *tonight.words]
    counts = np.append(previous.word_counts, tonight.counts).tolist()
    spellings: dict[str, str] = {}
    totals: dict[str, int] = {}
    for word, term, count in zip(words, terms_of(words, rules), counts, strict=True):
        if count and word not in rules.stop_words:
            spellings.setdefault(term, word)
            totals[term] = totals.get(term, 0) + count
    kept = sorted(totals, key=lambda term: (-totals[term], term))[: settings.max_vocabulary]
    words = [spellings[term] for term in kept]
    rules = with_segmenters_of(words, rules)
    batches = encode(backend, documents, Encoder(rules, words))
    return count_known_words(batches, words, rules, tonight.pruning)

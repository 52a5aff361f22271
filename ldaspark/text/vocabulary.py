"""Packed tokens to counts and to word ids, a batch at a time. Python sees each spelling once."""

from collections.abc import Sequence
from itertools import repeat

import numpy as np
import pyarrow as pa
import Stemmer
from numpy.typing import NDArray

from ldaspark.arrays.documents import Documents
from ldaspark.text.phrases import with_phrases
from ldaspark.text.rules import TextRules
from ldaspark.text.tokens import Tokens
from ldaspark.text.versions import tokenizer_for

_PLACEHOLDER = "[forgotten "


def terms_of(spellings: Sequence[str], rules: TextRules) -> list[str]:
    """Return what each spelling is counted as."""
    term = tokenizer_for(rules).term
    terms = list(spellings)
    if not rules.as_given:
        is_ascii = np.frombuffer(bytes(map(str.isascii, terms)), bool)
        for place in np.flatnonzero(~is_ascii).tolist():
            terms[place] = term(terms[place])
    if not rules.stemmer:
        return terms
    stem = Stemmer.Stemmer(rules.stemmer, 0).stemWords
    return ["_".join(stem(term.split("_"))) for term in terms]


def word_counts(tokens: Tokens, rules: TextRules) -> pa.Table:
    """Count tokens by spelling. Each term's documents are counted once, on one of its spellings."""
    spellings, documents, _ = with_phrases(tokens, rules)
    terms = terms_of(spellings, rules)
    counts = np.bincount(documents.words, minlength=len(terms))
    by_spelling = by_term = pa.array(spellings, pa.string())
    if terms != spellings:
        by_term = pa.array(terms, pa.string())
        codes = by_term.dictionary_encode().indices.to_numpy()
        used = np.flatnonzero(counts)
        leaders = np.zeros(len(terms), np.int32)
        leaders[codes[used]] = used
        documents = documents.translated(leaders[codes])
    columns = [by_term, by_spelling, counts, documents.doc_counts(len(terms))]
    return pa.table(columns, ["term", "word", "count", "doc_count"]).filter(counts > 0)


class Encoder:
    """The map from tokens to their ids in a fixed vocabulary, whose words are spellings of terms."""

    def __init__(self, rules: TextRules, vocabulary: Sequence[str]) -> None:
        self.rules = rules
        self._ids = dict(zip(terms_of(vocabulary, rules), range(len(vocabulary)), strict=True))

    def ids(self, spellings: Sequence[str]) -> NDArray[np.int32]:
        """Return each spelling's word id, or −1 if it is not in the vocabulary."""
        ids = map(self._ids.get, terms_of(spellings, self.rules), repeat(-1))
        return np.fromiter(ids, np.int32, len(spellings))

    def ids_of_foreign_words(self, words: Sequence[str]) -> NDArray[np.int32]:
        """Return the ids of another model's words, which other text rules may have spelled."""
        rules = self.rules
        ids = self.ids(words)
        if rules.as_given:
            return ids
        unknown = np.flatnonzero(ids < 0)
        spelling = tokenizer_for(rules).spelling
        ids[unknown] = self.ids([spelling(words[place]) for place in unknown.tolist()])
        return ids

    def __call__(self, tokens: Tokens) -> tuple[Documents, NDArray[np.int64]]:
        """Return each document's known words, and its number of unknown tokens."""
        spellings, documents, _ = with_phrases(tokens, self.rules)
        known = documents.translated(self.ids(spellings))
        return known, documents.lengths - known.lengths


def placeholder_for(word_id: int) -> str:
    """Return what stands in a vocabulary for a word that was forgotten. No text is read as it."""
    return f"{_PLACEHOLDER}{word_id}]"


def is_placeholder(word: str) -> bool:
    return word.startswith(_PLACEHOLDER)

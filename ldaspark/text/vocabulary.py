"""Packed tokens to counts and to word ids, a batch at a time. Python sees each spelling once."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import Stemmer
from numpy.typing import NDArray

from ldaspark.arrays import runs
from ldaspark.arrays.documents import Documents
from ldaspark.arrays.offsets import Selection
from ldaspark.text.rules import TextRules
from ldaspark.text.tokenizer import END, UNSPACED, pack
from ldaspark.text.versions import tokenizer_for


class Tokens(NamedTuple):
    """Some documents, whose words are positions in their own list of spellings."""

    spellings: list[str]
    documents: Documents

    @classmethod
    def of(cls, packed: Sequence[bytes]) -> "Tokens":
        data = b"".join(packed)
        offsets = np.append(0, np.flatnonzero(np.frombuffer(data, np.uint8) == END[0]) + 1)
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
        coded = pa.Array.from_buffers(
            pa.large_binary(), len(offsets) - 1, buffers
        ).dictionary_encode()
        starts = np.searchsorted(offsets, np.cumsum([0, *map(len, packed)]))
        spellings = [
            spelling[:-1].decode() for spelling in coded.dictionary.to_numpy(zero_copy_only=False)
        ]
        return cls(spellings, Documents(starts, coded.indices.to_numpy()))

    def packed(self) -> list[memoryview]:
        """Return each document's tokens as `pack` would."""
        spelled = np.frombuffer(pack(self.spellings), np.uint8)
        starts = np.append(0, np.flatnonzero(spelled == END[0]) + 1)
        ends, data = runs.gathered(starts, spelled, self.documents.words.astype(np.int64))
        view = data.data
        return [view[start:end] for start, end in pairwise(ends[self.documents.starts].tolist())]

    def take(self, chosen: Selection) -> "Tokens":
        documents = self.documents.take(chosen)
        used = np.bincount(documents.words, minlength=len(self.spellings)) > 0
        codes = (np.cumsum(used, dtype=np.int32) - 1)[documents.words]
        spellings = [self.spellings[code] for code in np.flatnonzero(used).tolist()]
        return Tokens(spellings, documents._replace(words=codes))


def terms_of(spellings: Sequence[str], rules: TextRules) -> list[str]:
    """Return what each spelling is counted as."""
    term = tokenizer_for(rules).term
    terms = [each if rules.as_given or each.isascii() else term(each) for each in spellings]
    if not rules.stemmer:
        return terms
    stem = Stemmer.Stemmer(rules.stemmer, 0).stemWords
    return ["_".join(stem(term.split("_"))) for term in terms]


def _neighbours(documents: Documents) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return each token that has a next one in its document, and the two words' codes in one number."""
    firsts = np.flatnonzero(np.diff(documents.owners()) == 0)
    return firsts, documents.words[firsts].astype(np.int64) << 32 | documents.words[firsts + 1]


def with_phrases(tokens: Tokens, rules: TextRules) -> Tokens:
    """Join known pairs, from the left."""
    if not rules.phrases:
        return tokens
    spellings, documents = tokens
    code = {spelling: i for i, spelling in enumerate(spellings)}
    present = sorted((code[a], code[b]) for a, b in rules.phrases if a in code and b in code)
    keys = np.array([first << 32 | second for first, second in present], np.int64)
    firsts, pairs = _neighbours(documents)
    codes = documents.words.copy()
    kept = np.ones(len(documents.words), bool)
    found = np.isin(pairs, keys)
    for token, phrase in zip(firsts[found], np.searchsorted(keys, pairs[found]), strict=True):
        if kept[token]:
            codes[token] = len(code) + phrase
            kept[token + 1] = False
    joined = [f"{spellings[first]}_{spellings[second]}" for first, second in present]
    return Tokens(spellings + joined, documents._replace(words=codes).keeping(kept))


def pair_counts(tokens: Tokens) -> pa.Table:
    """Count how often each word follows each other one. These pairs are the candidates for phrases."""
    pairs, counts = np.unique(_neighbours(tokens.documents)[1], return_counts=True)
    first = pairs >> 32
    second = pairs & 0xFFFFFFFF
    # Overlapping pairs of characters follow one another by construction.
    spaced = np.array([not UNSPACED.match(spelling) for spelling in tokens.spellings], bool)
    kept = spaced[first] & spaced[second] & (first != second)
    spellings = pa.array(tokens.spellings, pa.string())
    columns = [spellings.take(first[kept]), spellings.take(second[kept]), counts[kept]]
    return pa.table(columns, ["first", "second", "count"])


def word_counts(tokens: Tokens, rules: TextRules) -> pa.Table:
    """Count tokens by spelling. Each term's documents are counted once, on one of its spellings."""
    spellings, documents = with_phrases(tokens, rules)
    terms = pa.array(terms_of(spellings, rules), pa.string())
    counts = np.bincount(documents.words, minlength=len(terms))
    codes = terms.dictionary_encode().indices.to_numpy()
    used = np.flatnonzero(counts)
    leaders = np.zeros(len(terms), np.int32)
    leaders[codes[used]] = used
    doc_counts = documents.translated(leaders[codes]).doc_counts(len(terms))
    columns = [terms, pa.array(spellings, pa.string()), counts, doc_counts]
    return pa.table(columns, ["term", "word", "count", "doc_count"]).filter(counts > 0)


class Encoder:
    """The map from tokens to their ids in a fixed vocabulary, whose words are spellings of terms."""

    def __init__(self, rules: TextRules, vocabulary: Sequence[str]) -> None:
        self._rules = rules
        self._ids = {term: i for i, term in enumerate(terms_of(vocabulary, rules))}

    def ids(self, spellings: Sequence[str]) -> NDArray[np.int32]:
        """Return each spelling's word id, or −1 if it is not in the vocabulary."""
        known = self._ids.get
        return np.array([known(term, -1) for term in terms_of(spellings, self._rules)], np.int32)

    def ids_of_anothers(self, words: Sequence[str]) -> NDArray[np.int32]:
        """Return the ids of another model's words, which other text rules may have spelled."""
        rules = self._rules
        ids = self.ids(words)
        if rules.as_given:
            return ids
        own = list(map(tokenizer_for(rules).spelling, words))
        return np.where(ids < 0, self.ids(own), ids)

    def __call__(self, tokens: Tokens) -> tuple[Documents, NDArray[np.int64]]:
        """Return each document's known words, and its number of unknown tokens."""
        spellings, documents = with_phrases(tokens, self._rules)
        known = documents.translated(self.ids(spellings))
        return known, documents.lengths - known.lengths

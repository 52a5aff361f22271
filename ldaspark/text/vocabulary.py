"""Packed tokens to counts and to word ids, a batch at a time. Python sees each spelling once."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import Stemmer
from numpy.typing import NDArray

from ldaspark.text.rules import TextRules
from ldaspark.text.tokenizer import END, UNSPACED


class Batch(NamedTuple):
    """Some documents' tokens, as positions in the batch's own list of spellings."""

    spellings: list[str]
    codes: NDArray[np.int64]  # [tokens]
    owners: NDArray[np.int64]  # [tokens] the document of each
    n_docs: int


def _terms(spellings: Sequence[str], rules: TextRules) -> list[str]:
    """What each spelling counts as."""
    if not rules.stemmer:
        return list(spellings)
    stem = Stemmer.Stemmer(rules.stemmer, 0).stemWords
    return ["_".join(stem(spelling.split("_"))) for spelling in spellings]


def unpack_batch(packed: Sequence[bytes], rules: TextRules) -> Batch:
    data = b"".join(packed)
    offsets = np.append(0, np.flatnonzero(np.frombuffer(data, np.uint8) == END[0]) + 1)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    tokens = pa.Array.from_buffers(pa.large_binary(), len(offsets) - 1, buffers).dictionary_encode()
    ends = np.searchsorted(offsets, np.cumsum([0, *map(len, packed)]))
    batch = Batch(
        [spelling[:-1].decode() for spelling in tokens.dictionary.to_pylist()],
        tokens.indices.to_numpy().astype(np.int64),
        np.repeat(np.arange(len(packed)), np.diff(ends)),
        len(packed),
    )
    return _with_phrases(batch, rules.phrases) if rules.phrases else batch


def _neighbours(batch: Batch) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each token that has a next one in its document, and the two codes in one number."""
    firsts = np.flatnonzero(batch.owners[:-1] == batch.owners[1:])
    return firsts, batch.codes[firsts] << 32 | batch.codes[firsts + 1]


def _with_phrases(batch: Batch, phrases: frozenset[tuple[str, str]]) -> Batch:
    """Join known pairs, from the left."""
    code = {spelling: i for i, spelling in enumerate(batch.spellings)}
    present = sorted((code[a], code[b]) for a, b in phrases if a in code and b in code)
    keys = np.array([first << 32 | second for first, second in present], np.int64)
    firsts, pairs = _neighbours(batch)
    codes, kept = batch.codes.copy(), np.ones(len(batch.codes), bool)
    found = np.isin(pairs, keys)
    for token, phrase in zip(firsts[found], np.searchsorted(keys, pairs[found]), strict=True):
        if kept[token]:
            codes[token], kept[token + 1] = len(code) + phrase, False
    joined = [f"{batch.spellings[first]}_{batch.spellings[second]}" for first, second in present]
    return Batch(batch.spellings + joined, codes[kept], batch.owners[kept], batch.n_docs)


def pair_counts(batch: Batch) -> pa.RecordBatch:
    """How often each word follows each other: the candidates for phrases."""
    pairs, counts = np.unique(_neighbours(batch)[1], return_counts=True)
    first, second = pairs >> 32, pairs & 0xFFFFFFFF
    # Overlapping pairs of characters follow one another by construction.
    spaced = np.array([not UNSPACED.match(spelling) for spelling in batch.spellings], bool)
    kept = spaced[first] & spaced[second] & (first != second)
    spellings = pa.array(batch.spellings, pa.string())
    columns = [spellings.take(first[kept]), spellings.take(second[kept]), counts[kept]]
    return pa.record_batch(columns, ["first", "second", "count"])


def word_counts(batch: Batch, rules: TextRules) -> pa.RecordBatch:
    """Tokens by spelling. Each term's documents are counted once, on one of its spellings."""
    terms = _terms(batch.spellings, rules)
    counts = np.bincount(batch.codes, minlength=len(terms))
    leader = {terms[code]: code for code in np.flatnonzero(counts).tolist()}
    leaders = np.array([leader.get(term, 0) for term in terms], np.int64)
    cells = np.sort(batch.owners << 32 | leaders[batch.codes])
    distinct = cells[np.diff(cells, prepend=-1) != 0]
    doc_counts = np.bincount(distinct & 0xFFFFFFFF, minlength=len(terms))
    columns = [pa.array(terms, pa.string()), pa.array(batch.spellings, pa.string())]
    table = pa.record_batch([*columns, counts, doc_counts], ["term", "word", "count", "doc_count"])
    return table.filter(counts > 0)


class Encoder:
    """Word ids in a fixed vocabulary, whose words are spellings of their terms."""

    def __init__(self, rules: TextRules, vocabulary: Sequence[str]) -> None:
        self._rules = rules
        self._ids = {term: i for i, term in enumerate(_terms(vocabulary, rules))}

    def ids(self, spellings: Sequence[str]) -> NDArray[np.int32]:
        """−1 for a word that is not in the vocabulary."""
        return np.array(
            [self._ids.get(term, -1) for term in _terms(spellings, self._rules)], np.int32
        )

    def __call__(self, packed: Sequence[bytes]) -> tuple[list[bytes], NDArray[np.int64]]:
        """Each document's known words as little-endian int32, and its number of unknown tokens."""
        batch = unpack_batch(packed, self._rules)
        words = self.ids(batch.spellings)[batch.codes]
        known = words >= 0
        ends = np.searchsorted(batch.owners[known], np.arange(batch.n_docs + 1)) * 4
        data = words[known].astype("<i4").tobytes()
        unknown = np.bincount(batch.owners[~known], minlength=batch.n_docs)
        return [data[start:end] for start, end in pairwise(ends.tolist())], unknown

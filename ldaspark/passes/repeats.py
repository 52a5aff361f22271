"""What a corpus keeps repeating: phrases, and lines of boilerplate."""

from collections.abc import Iterable
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldaspark.corpus import hashes
from ldaspark.execution.backend import Backend
from ldaspark.execution.counting import commonest, totals
from ldaspark.execution.dataset import Dataset
from ldaspark.text import vocabulary
from ldaspark.text.phrases import MAX_PHRASE_WORDS, content_words, pair_counts, with_phrases
from ldaspark.text.rules import TextRules
from ldaspark.text.stripping import line_key
from ldaspark.text.tokens import Tokens

_PHRASE_NPMI = 0.5
_PHRASE_COUNT = 10
_MAX_PHRASES = 50_000
_LINE_DOCS = 5
_LINE_SHARE = 0.001
_MAX_LINES = 20_000
_LONE_WORD = 15  # characters
_EVERY_TEXT = ""  # counted like a line


def phrases(
    backend: Backend, tokens: Dataset[Tokens], rules: TextRules
) -> frozenset[tuple[str, str]]:
    """Find the phrases of two words, and then those of three."""
    pairs = _strong_pairs(backend, tokens, rules)
    joined = tokens.map(partial(with_phrases, rules=rules._replace(phrases=pairs)))
    longer = _strong_pairs(backend, joined, rules)
    return pairs | {
        pair for pair in longer if len(content_words("_".join(pair))) == MAX_PHRASE_WORDS
    }


def _strong_pairs(
    backend: Backend, tokens: Dataset[Tokens], rules: TextRules
) -> frozenset[tuple[str, str]]:
    """Find the pairs of neighbours that meet often, and far more often than chance would have it."""
    counted = tokens.map(lambda each: vocabulary.word_counts(each, rules).select(["word", "count"]))
    found = totals(counted, ["word"]).map(
        lambda words: (int(words["count"].to_numpy().sum()), _at_least(_PHRASE_COUNT, words))
    )
    sums, frequent = zip(*found.collect(), strict=True)
    n_tokens = float(sum(sums))
    shared = backend.broadcast(pa.concat_tables(frequent).combine_chunks())

    def strong(pairs: pa.Table) -> pa.Table:
        pairs = _at_least(_PHRASE_COUNT, pairs)
        words = shared()
        first, second = (
            words["count"].take(pc.index_in(pairs[side], words["word"])).to_numpy()
            for side in ("first", "second")
        )
        joint = pairs["count"].to_numpy() / n_tokens
        lift = joint * n_tokens * n_tokens / first / second
        return pairs.filter(np.log(lift) >= -_PHRASE_NPMI * np.log(joint))

    sides = ["first", "link", "second"]
    best = (
        totals(tokens.map(pair_counts), sides)
        .map(strong)
        .reduce(partial(commonest, _MAX_PHRASES, sides))
    )
    chosen = ((row["first"], row["link"] + row["second"]) for row in best.to_pylist())
    return frozenset(pair for pair in chosen if "_".join(pair) not in rules.compound_stop_words)


def lines_of(rows: Iterable[list[str]]) -> pa.Table:
    """List each text's lines beside a hash of them all, so that copies of a text count only once."""
    lines = list[str]()
    owners = list[int]()
    for texts in rows:
        own = {line_key(line) for text in texts for line in text.splitlines()}
        own = {line for line in own if _is_a_line(line)} | {_EVERY_TEXT}
        lines += own
        owners += [hashes.chained(map(str.encode, sorted(own)))] * len(own)
    return pa.table({"line": pa.array(lines, pa.string()), "text": hashes.signed(owners)})


def boilerplate(lines: Dataset[pa.Table]) -> frozenset[str]:
    """Find the lines that are in many different texts. `lines` are from `lines_of`."""
    merge = partial(commonest, _MAX_LINES, ["line"])

    def counted(pairs: pa.Table) -> pa.Table:
        texts = pairs.group_by("line", use_threads=False).aggregate([("text", "count_distinct")])
        table = pa.table({"line": texts["line"], "count": texts["text_count_distinct"]})
        return merge([_at_least(_LINE_DOCS, table)])

    found = totals(lines, ["line", "text"]).map(counted).collect()
    counts = {row["line"]: row["count"] for row in merge(found).to_pylist()} if found else {}
    least = _LINE_SHARE * counts.pop(_EVERY_TEXT, 0)
    return frozenset(line for line, count in counts.items() if count >= least)


def _is_a_line(line: str) -> bool:
    """Tell whether a line could be boilerplate. A lone word is more often a wrapped paragraph's end."""
    return (" " in line or len(line) >= _LONE_WORD) and any(map(str.isalpha, line))


def _at_least(count: int, table: pa.Table) -> pa.Table:
    return table.filter(pc.greater_equal(table["count"], count))

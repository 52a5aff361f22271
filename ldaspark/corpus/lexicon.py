"""The vocabulary of a corpus, counted and pruned where the documents are."""

import logging
import math
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ldaspark.corpus.batches import Encoded
from ldaspark.errors import InputError
from ldaspark.execution.counting import commonest, totals
from ldaspark.execution.dataset import Dataset, summed
from ldaspark.settings import TextSettings
from ldaspark.text import vocabulary
from ldaspark.text.languages import likely_language
from ldaspark.text.rules import TextRules
from ldaspark.text.vocabulary import Tokens

log = logging.getLogger(__name__)


class Vocabulary(NamedTuple):
    """Words in order of id: the commonest first, ties broken by the word."""

    words: list[str]
    counts: NDArray[np.int64]
    doc_counts: NDArray[np.int64]
    pruning: dict[str, Any]


class _Fate(NamedTuple):
    """The words that are `rare`, `common` or `kept`."""

    words: int
    tokens: int
    commonest: pa.Table


def build(
    tokens: Dataset[Tokens], n_docs: int, rules: TextRules, settings: TextSettings
) -> Vocabulary:
    """`n_docs` is how many of the documents have tokens."""
    least = settings.min_doc_count or (1 if n_docs < 100 else 2 if n_docs < 1000 else 5)
    most = math.floor(settings.max_doc_fraction * n_docs + 1e-9)
    counted = totals(tokens.map(partial(vocabulary.word_counts, rules=rules)), ["term", "word"])
    merge = partial(_merge, settings.max_vocabulary)
    fates = counted.map(lambda table: merge([_fates(table, rules, least, most)])).reduce(merge)
    n_kept, kept_tokens, best = fates.pop("kept")
    if not n_kept:
        raise InputError(
            f"The vocabulary is empty: no word is in at least {least} and at most {most} of the"
            f" {n_docs:,} documents. Lower --min-doc-count, or raise --max-doc-fraction."
        )
    words, counts = best["word"].to_pylist(), best["count"].to_numpy()
    pruning: dict[str, Any] = {"min_doc_count": least}
    for name, fate in fates.items():
        example = next(iter(fate.commonest["word"].to_pylist()), None)
        pruning[name] = fate._asdict() | {"commonest": example}
    pruning["over_cap"] = {"words": n_kept - len(words), "tokens": kept_tokens - int(counts.sum())}
    if (
        not rules.as_given
        and "none" not in settings.language
        and (code := likely_language(words[:30]))
    ):
        log.warning(
            "The commonest words (%s) look like stop words of another language. Try --language %s.",
            ", ".join(words[:6]),
            code,
        )
    return Vocabulary(words, counts, best["doc_count"].to_numpy(), pruning)


def recounted(batches: Dataset[Encoded], words: list[str], pruning: dict[str, Any]) -> Vocabulary:
    """For a vocabulary that is given."""
    n_words = len(words)

    def count(batch: Encoded) -> dict[str, Any]:
        documents = batch.documents.take(batch.metadata.trains)
        return {
            "tokens": np.bincount(documents.words, minlength=n_words),
            "docs": documents.doc_counts(n_words),
        }

    counts = batches.map(count).reduce(summed)
    return Vocabulary(words, counts["tokens"], counts["docs"], pruning)


def _fates(spellings: pa.Table, rules: TextRules, least: int, most: int) -> dict[str, _Fate]:
    """Each term goes under its commonest spelling. Capitals lose ß and accents, so those win a tie."""
    words = spellings["word"]
    marked = pc.and_(pc.invert(pc.string_is_ascii(words)), pc.not_equal(words, spellings["term"]))
    order = [("count", "descending"), ("marked", "descending"), ("word", "ascending")]
    ranked = spellings.append_column("marked", pc.and_(marked, rules.version > 1)).sort_by(order)
    sums = [("word", "first"), ("count", "sum"), ("doc_count", "sum")]
    table = ranked.group_by("term", use_threads=False).aggregate(sums)
    table = pa.table({name: table[f"{name}_{how}"] for name, how in sums})
    doc_counts = table["doc_count"].to_numpy()
    rare, common = doc_counts < least, (doc_counts >= least) & (doc_counts > most)
    chosen = {
        "rare": table.filter(rare),
        "common": table.filter(common),
        "kept": table.filter(~rare & ~common),
    }
    return {
        name: _Fate(len(each), int(each["count"].to_numpy().sum()), each)
        for name, each in chosen.items()
    }


def _merge(limit: int, parts: Sequence[dict[str, _Fate]]) -> dict[str, _Fate]:
    fates = {}
    for name in parts[0]:
        words, tokens, tables = zip(*(part[name] for part in parts), strict=True)
        fates[name] = _Fate(
            sum(words), sum(tokens), commonest(limit if name == "kept" else 1, ["word"], tables)
        )
    return fates

"""Count: build the vocabulary, which is counted and pruned on the executors."""

import logging
import math
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ldaspark.corpus import encoding
from ldaspark.corpus.batches import Encoded, Tokenised
from ldaspark.corpus.sharding import NOTHING_LEFT
from ldaspark.errors import InputError
from ldaspark.execution.backend import Backend
from ldaspark.execution.counting import commonest, totals
from ldaspark.execution.dataset import Dataset, summed
from ldaspark.settings import TextSettings
from ldaspark.steps import repeats
from ldaspark.steps.tokenise import TokenisedInput
from ldaspark.text import vocabulary
from ldaspark.text.languages import likely_language
from ldaspark.text.rules import TextRules
from ldaspark.text.vocabulary import Encoder, Tokens

log = logging.getLogger(__name__)


class Vocabulary(NamedTuple):
    """The words in order of id: the commonest first, with ties broken by the word."""

    words: list[str]
    counts: NDArray[np.int64]
    doc_counts: NDArray[np.int64]
    pruning: dict[str, Any]  # what was left out and why, for the manifest
    rules: TextRules  # with the phrases that were found


class _WordGroup(NamedTuple):
    """A summary of the words that are too `rare`, too `common`, or `kept`."""

    words: int
    tokens: int
    commonest: pa.Table


def count_words(
    backend: Backend, documents: TokenisedInput, settings: TextSettings, may_be_empty: bool = False
) -> Vocabulary:
    """Find the phrases, count the words of the training documents, and prune the rare and the common."""
    summary = documents.summary
    n_docs = summary.of("with_tokens") - summary.of("held_out")
    if settings.duplicates == "once":
        n_docs -= summary.of("copies") - summary.of("held_out_copies")
    if not n_docs:
        raise InputError(NOTHING_LEFT)
    tokens = documents.batches.map(_training_tokens)
    rules = documents.rules
    if settings.phrases and not rules.as_given and not rules.phrases:
        rules = rules._replace(phrases=repeats.phrases(backend, tokens, rules))
    return _pruned(tokens, n_docs, rules, settings, may_be_empty)


def _training_tokens(batch: Tokenised) -> Tokens:
    documents = batch.tokens.documents
    trains = batch.metadata.trains
    if not documents.lengths[~trains].any():
        return batch.tokens
    return batch.tokens._replace(documents=documents.take(trains))


def _pruned(
    tokens: Dataset[Tokens],
    n_docs: int,
    rules: TextRules,
    settings: TextSettings,
    may_be_empty: bool,
) -> Vocabulary:
    least = settings.min_doc_count or (1 if n_docs < 100 else 2 if n_docs < 1000 else 5)
    most = math.floor(settings.max_doc_fraction * n_docs + 1e-9)
    counted = totals(tokens.map(partial(vocabulary.word_counts, rules=rules)), ["term", "word"])
    merge = partial(_merge, settings.max_vocabulary)
    groups = counted.map(lambda table: merge([_grouped(table, least, most)])).reduce(merge)
    n_kept, kept_tokens, best = groups.pop("kept")
    if not n_kept and not may_be_empty:
        raise InputError(
            f"The vocabulary is empty: no word is in at least {least} and at most {most} of the"
            f" {n_docs:,} documents. Lower --min-doc-count, or raise --max-doc-fraction."
        )
    words = best["word"].to_pylist()
    counts = best["count"].to_numpy()
    pruning: dict[str, Any] = {"min_doc_count": least}
    for name, group in groups.items():
        example = next(iter(group.commonest["word"].to_pylist()), None)
        pruning[name] = group._asdict() | {"commonest": example}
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
    return Vocabulary(words, counts, best["doc_count"].to_numpy(), pruning, rules)


def encode(backend: Backend, documents: TokenisedInput, encoder: Encoder) -> Dataset[Encoded]:
    """Replace tokens by their ids in a vocabulary, and drop those that are not in it."""
    shared = backend.broadcast(encoder)
    are_bags = documents.input.are_bags
    return documents.batches.map(lambda batch: encoding.encode(shared(), are_bags, batch))


def count_known_words(
    batches: Dataset[Encoded], words: list[str], rules: TextRules, pruning: dict[str, Any]
) -> Vocabulary:
    """Count the words of a vocabulary that is already fixed."""
    n_words = len(words)

    def count(batch: Encoded) -> dict[str, Any]:
        documents = batch.documents.take(batch.metadata.trains)
        return {
            "tokens": np.bincount(documents.words, minlength=n_words),
            "docs": documents.doc_counts(n_words),
        }

    counts = batches.map(count).reduce(summed)
    return Vocabulary(words, counts["tokens"], counts["docs"], pruning, rules)


def _grouped(spellings: pa.Table, least: int, most: int) -> dict[str, _WordGroup]:
    """Sum each term's spellings under the commonest, and sort the terms into rare, common and kept.

    Capitals lose ß and accents, so a spelling that has them wins a tie.
    """
    words = spellings["word"]
    marked = pc.and_(pc.invert(pc.string_is_ascii(words)), pc.not_equal(words, spellings["term"]))
    order = [("count", "descending"), ("marked", "descending"), ("word", "ascending")]
    ranked = spellings.append_column("marked", marked).sort_by(order)
    sums = [("word", "first"), ("count", "sum"), ("doc_count", "sum")]
    table = ranked.group_by("term", use_threads=False).aggregate(sums)
    table = pa.table({name: table[f"{name}_{how}"] for name, how in sums})
    doc_counts = table["doc_count"].to_numpy()
    rare = doc_counts < least
    common = (doc_counts >= least) & (doc_counts > most)
    chosen = {
        "rare": table.filter(rare),
        "common": table.filter(common),
        "kept": table.filter(~rare & ~common),
    }
    return {
        name: _WordGroup(len(each), int(each["count"].to_numpy().sum()), each)
        for name, each in chosen.items()
    }


def _merge(limit: int, parts: Sequence[dict[str, _WordGroup]]) -> dict[str, _WordGroup]:
    groups = {}
    for name in parts[0]:
        words, tokens, tables = zip(*(part[name] for part in parts), strict=True)
        groups[name] = _WordGroup(
            sum(words), sum(tokens), commonest(limit if name == "kept" else 1, ["word"], tables)
        )
    return groups

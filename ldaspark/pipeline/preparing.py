"""From the user's input to a corpus that is ready to train on."""

import logging
import time
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ldaspark.corpus import census, hashes, lexicon, repeats, sample, sharding
from ldaspark.corpus.batches import STATUSES, Encoded, Tokenised
from ldaspark.corpus.census import InputSummary
from ldaspark.corpus.columns import DEFAULT_IDS, Columns
from ldaspark.corpus.lexicon import Vocabulary
from ldaspark.errors import InputError
from ldaspark.execution.backend import Backend
from ldaspark.execution.dataset import Dataset, summed
from ldaspark.gibbs.documents import Documents
from ldaspark.inputs import dates
from ldaspark.inputs.decoding import read_text
from ldaspark.pipeline import rows
from ldaspark.settings import SelectSettings, TextSettings, TrainSettings, flag
from ldaspark.text.languages import rules_for
from ldaspark.text.rules import VERSION, TextRules
from ldaspark.text.vocabulary import Encoder, Tokens

log = logging.getLogger(__name__)

_TEXT_ONLY = "stop_words", "stem", "phrases", "token_pattern", "strip"
_MANY = 0.1  # of the documents, as copies or with quoted replies
_BYTES_A_TOKEN = 20  # of a file, at the most


class Sharded(NamedTuple):
    batches: Dataset[Encoded]
    plan: sharding.ShardPlan
    n_docs: int  # that are trained on
    n_cut: int  # of them, into pieces
    statuses: dict[str, int]
    fingerprint: str  # of all rows' ids and tokens, whatever their order
    sample: Documents
    dates: dates.Evidence


class Corpus(NamedTuple):
    columns: Columns
    census: InputSummary
    rules: TextRules
    lexicon: Vocabulary
    sharded: Sharded
    date_format: str | None
    seconds: float

    def sizes(self) -> dict[str, Any]:
        return {
            "documents": self.sharded.n_docs,
            "held_out_documents": self.sharded.statuses["held_out"],
            "tokens": int(self.lexicon.counts.sum()),
            "vocabulary": len(self.lexicon.words),
            "shards": len(self.sharded.plan.tokens_per_shard),
            "largest_shard": int(self.sharded.plan.tokens_per_shard.max()),
            "phrases": len(self.rules.phrases),
            "boilerplate_lines": len(self.rules.boilerplate),
            "duplicate_share": self.census.duplicate_share,
            "pruning": self.lexicon.pruning,
            "fingerprint": self.sharded.fingerprint,
        }

    @property
    def statuses(self) -> dict[str, int]:
        return statuses_in(self.sharded.statuses)


def text_rules(backend: Backend, settings: TextSettings, version: int = VERSION) -> TextRules:
    own = settings.stop_words or ""
    if own and isinstance(own, str):
        own = read_text(backend.locate(own), "--stop-words")
    return rules_for(settings, own if isinstance(own, str) else " ".join(map(str, own)), version)


def prepare(
    backend: Backend,
    data: Any,
    settings: TrainSettings | SelectSettings,
    rules: TextRules,
    words: list[str] | None = None,
) -> Corpus:
    """With `words`, the vocabulary and the rules are those of an earlier model, and complete."""
    began = time.perf_counter()
    given = rows.open_input(backend, data, settings, DEFAULT_IDS[: rules.version])
    backend.check_tokens(given.source.size / _BYTES_A_TOKEN)
    if words is None and given.columns.tokens:
        rules = TextRules(as_given=True, version=rules.version)
        for name in filter(vars(settings).get, _TEXT_ONLY):
            log.warning("%s is ignored: tokens are taken as given.", flag(name))
    elif words is None and "boilerplate" in settings.strip:
        rules = rules._replace(boilerplate=rows.find_boilerplate(given, rules))
    batches, counted, kept = rows.tokenise(given, rules, settings.holdout)
    _advise(counted, settings, rules)
    n_docs = counted.of("with_tokens") - counted.of("held_out")
    if settings.duplicates == "once":
        batches = census.without_later_copies(batches, counted)
        n_docs -= counted.of("copies") - counted.of("held_out_copies")
    if not n_docs:
        raise InputError(sharding.NOTHING_LEFT)

    found = None
    if words is None:
        training = batches.map(_training_tokens)
        if settings.phrases and not rules.as_given:
            rules = rules._replace(phrases=repeats.phrases(training, rules))
        found = lexicon.build(training, n_docs, rules, settings)
        words = found.words
    encoded = given.encode(batches, Encoder(rules, words)).cache()
    found = found or lexicon.recounted(encoded, words, {"min_doc_count": settings.min_doc_count})
    written = getattr(settings, "date_format", None)
    sharded = shard(encoded, found, settings.shards, given.columns.date, written, rules.version)
    for each in (batches, kept):
        each.unpersist()
    written = given.columns.date and dates.decide(sharded.dates, written, given.columns.date)
    corpus = Corpus(
        given.columns, counted, rules, found, sharded, written, time.perf_counter() - began
    )
    _report(corpus)
    return corpus


def shard(
    batches: Dataset[Encoded],
    words: Vocabulary,
    wanted: int | None,
    date_column: str | None = None,
    date_format: str | None = None,
    version: int = VERSION,
) -> Sharded:
    """One pass over the batches, which are kept."""
    n_tokens = max(int(words.counts.sum()), 1)
    share, cut = 1.5 * sample.TOKENS / n_tokens, sharding.cut_for(n_tokens, wanted, version)

    def look(batch: Encoded) -> tuple[Any, ...]:
        given = [batch.metadata.kept.field(date_column)] if date_column else []
        evidence = dates.merge_evidence(
            [dates.evidence_of(values, date_format) for values in given]
        )
        return (
            sharding.bucket_sizes(cut.pieces(batch), wanted),
            account(batch)
            | {"trained": batch.metadata.trains.sum(), "cut": cut.applies(batch).sum()},
            sample.of(batch, share),
            evidence,
        )

    merges = sharding.merge_buckets, summed, sample.merge, dates.merge_evidence
    buckets, counts, sampled, evidence = batches.map(look).reduce(partial(_each_merged, merges))
    plan = sharding.plan_shards(buckets, cut, wanted, version)
    return Sharded(
        batches,
        plan,
        int(counts["trained"]),
        int(counts["cut"]),
        counts,
        fingerprint_in(counts),
        sampled.pieces,
        evidence,
    )


def account(batch: Encoded) -> dict[str, int]:
    metadata = batch.metadata
    counts = dict(
        zip(STATUSES, np.bincount(metadata.statuses, minlength=len(STATUSES)).tolist(), strict=True)
    )
    return counts | {
        "held_out": int((metadata.held_out & (batch.documents.lengths > 0)).sum()),
        "known_tokens": len(batch.documents.words),
        "unknown_tokens": int(batch.n_unknown.sum()),
        "fingerprint": hashes.total(metadata.digests),
    }


def statuses_in(counts: dict[str, Any]) -> dict[str, int]:
    return {status: counts[status] for status in sorted(STATUSES) if counts[status]}


def fingerprint_in(counts: dict[str, Any]) -> str:
    return f"{counts['fingerprint'] % 2**64:016x}"


def _each_merged(merges: Sequence[Any], parts: Sequence[tuple[Any, ...]]) -> tuple[Any, ...]:
    return tuple(merge(own) for merge, own in zip(merges, zip(*parts, strict=True), strict=True))


def _training_tokens(batch: Tokenised) -> Tokens:
    documents, trains = batch.tokens.documents, batch.metadata.trains
    return (
        batch.tokens._replace(documents=documents.take(trains))
        if documents.lengths[~trains].any()
        else batch.tokens
    )


def advice(counted: InputSummary, settings: TextSettings, rules: TextRules) -> list[str]:
    notes = []
    if counted.duplicate_share > _MANY and settings.duplicates == "keep":
        notes.append(
            f"{counted.duplicate_share:.0%} of the documents are copies of others, and copies make"
            " topics of their own. Consider --duplicates once."
        )
    if counted.of("quoting") > _MANY * counted.of("rows") and not rules.strip_quotes:
        notes.append(
            "Many documents hold quoted replies, mail headers or signatures. Consider --strip quotes."
        )
    return notes


def _advise(counted: InputSummary, settings: TextSettings, rules: TextRules) -> None:
    if not counted.of("with_tokens"):
        raise InputError(
            f"The corpus is empty: none of its {counted.of('rows'):,} rows has a word that is"
            " not a stop word. Check --input, --text-column, --where and --language."
        )
    for note in advice(counted, settings, rules):
        log.warning("%s", note)


def _report(corpus: Corpus) -> None:
    total, sizes = corpus.census.of("rows"), corpus.sizes()
    if corpus.statuses["ok"] < total / 2:
        log.warning(
            "Most rows end up empty (%s). Check --text-column, --language and --min-doc-count.",
            ", ".join(f"{count:,} {status}" for status, count in corpus.statuses.items()),
        )
    if corpus.sharded.n_cut:
        log.info("Documents too long for a shard, and sampled in pieces: %d.", corpus.sharded.n_cut)
    log.info(
        f"{sizes['documents']:,} of {total:,} rows to train on: {sizes['tokens']:,} tokens,"
        f" {sizes['vocabulary']:,} words, {sizes['shards']} shard{'s' * (sizes['shards'] > 1)}."
    )

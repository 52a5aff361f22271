"""The dry run: what training would work on, and the memory that it would need."""

from typing import Any

from ldaspark.execution.backend import Backend
from ldaspark.execution.source import Source
from ldaspark.model import steering
from ldaspark.settings import TrainSettings
from ldaspark.steps.count import count_words
from ldaspark.steps.embed import embed
from ldaspark.steps.guidance import read_guidance
from ldaspark.steps.read import read
from ldaspark.steps.shard import make_shards
from ldaspark.steps.start import checked_layout
from ldaspark.steps.tokenise import advice, text_rules, tokenise_for_training

_SHOWN_WORDS = 30


def dry_run(backend: Backend, source: Source, settings: TrainSettings) -> dict[str, Any]:
    guidance = read_guidance(backend, settings.model_copy(update={"previous": None}))
    given = read(source, settings)
    documents = tokenise_for_training(
        backend, given, text_rules(backend, given, settings), settings
    )
    vocabulary = count_words(backend, documents, settings)
    documents = embed(backend, documents, None, settings.topics)  # An embedder would take long.
    corpus = make_shards(backend, documents, vocabulary, settings)
    steering.steer(guidance.topics, vocabulary.rules, vocabulary.words)  # for its warnings
    layout = checked_layout(backend, corpus.shards, settings)
    commonest = zip(vocabulary.words, vocabulary.counts[:_SHOWN_WORDS].tolist(), strict=False)
    return {
        **corpus.summary.report,
        **corpus.sizes(),
        "statuses": corpus.statuses,
        "commonest_words": dict(commonest),
        "memory_bytes": layout.needs._asdict(),
        "advice": advice(corpus.summary, settings, vocabulary.rules),
    }

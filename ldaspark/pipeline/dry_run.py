"""What training would work on, and the memory that it would need."""

from typing import Any

from ldaspark.execution.backend import Backend
from ldaspark.execution.layout import lay_out
from ldaspark.model import steering
from ldaspark.pipeline.brief import read_brief
from ldaspark.pipeline.preparing import advice, prepare, text_rules
from ldaspark.settings import TrainSettings


def dry_run(backend: Backend, data: Any, settings: TrainSettings) -> dict[str, Any]:
    brief = read_brief(backend, settings.model_copy(update={"previous": None}))
    corpus = prepare(backend, data, settings, text_rules(backend, settings))
    words, counts, _, _ = corpus.lexicon
    steering.steer(brief.topics, corpus.rules, words)
    layout = lay_out(
        backend, counts, settings.topics, corpus.sharded.plan.tokens_per_shard, settings.engine
    )
    return {
        **corpus.census.report,
        **corpus.sizes(),
        "statuses": corpus.statuses,
        "commonest_words": dict(zip(words[:30], counts[:30].tolist(), strict=True)),
        "memory_bytes": layout.needs._asdict(),
        "advice": advice(corpus.census, settings, corpus.rules),
    }

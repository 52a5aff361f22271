"""The jobs that apply a model to documents."""

import logging
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from ldaspark.corpus import encoding
from ldaspark.corpus.batches import Encoded, Tokenised
from ldaspark.corpus.census import InputSummary
from ldaspark.corpus.columns import Columns
from ldaspark.errors import InputError
from ldaspark.execution.backend import Backend
from ldaspark.execution.dataset import summed
from ldaspark.inputs import dates
from ldaspark.metrics import coherence, perplexity
from ldaspark.metrics.measures import Measuring, Tally, measures_of
from ldaspark.model.topic_model import TopicModel
from ldaspark.pipeline import rows
from ldaspark.pipeline.brief import digest
from ldaspark.pipeline.describing import Describing, describe
from ldaspark.pipeline.preparing import account, statuses_in
from ldaspark.pipeline.writing import versions
from ldaspark.settings import EvaluateSettings, InferSettings
from ldaspark.storage.location import Location
from ldaspark.storage.manifest import heading
from ldaspark.storage.output import check_apart, claimed
from ldaspark.tables import doc_topics
from ldaspark.tables import names as table_names

log = logging.getLogger(__name__)

_FIT_DOCUMENTS = 5000  # on which to measure how well the model still fits


def model_id(model: TopicModel) -> str:
    return f"{model.manifest.get('finished', '')[:19]}/{model.digest[:8]}"


def infer(
    backend: Backend, data: Any, model: TopicModel, folder: Location, settings: InferSettings
) -> Location:
    """Returns where doc_topics is."""
    check_apart(folder, backend.reader().addresses(data, settings))
    with claimed(folder, "scores", settings.overwrite, partition=settings.partition) as output:
        output.check_room_for(table_names.of_scores(settings))
        given = rows.open_input(backend, data, settings)
        batches, census, _ = rows.tokenise(given, model.rules)
        written = None
        if name := given.columns.date:
            evidence = batches.map(
                lambda batch: dates.evidence_of(
                    batch.metadata.kept.field(name), settings.date_format
                )
            )
            written = dates.decide(
                evidence.reduce(dates.merge_evidence), settings.date_format, name
            )
        every, estimate = census.of("with_tokens") // _FIT_DOCUMENTS + 1, model.estimate

        def fit(batch: Encoded) -> Tally:
            return {
                "completion": perplexity.completion(
                    estimate, batch.documents.take(batch.metadata.keys % every == 0)
                )
            }

        step = Describing(
            model,
            given.columns,
            settings,
            written,
            fit,
            census.copied[:0],
            model_id(model),
            settings.partition,
        )
        with output.staging() as staged:
            tally, _ = describe(backend, given.encode(batches, model.encoder), step, staged)
        manifest = (
            heading("scores")
            | _account(census, tally)
            | {
                "settings": settings.model_dump(mode="json"),
                "model": {
                    "id": step.model_id,
                    "finished": model.manifest.get("finished"),
                    "topic_ids": model.topic_ids,
                },
                "fit": _fit(model, tally),
                "versions": versions(backend),
            }
        )
        output.publish(manifest)
        return folder / step.path("doc_topics")


def scores(backend: Backend, data: Any, model: TopicModel, settings: InferSettings) -> Any:
    """doc_topics, as a result that holds nothing back: Spark computes it from the input when asked."""
    given = rows.open_input(backend, data, settings)
    tokenised = given.tables().map(given.tokenising(model.rules).tokenise)
    batches, census, _ = rows.tokenise(given, model.rules)
    score, schema = scorer(backend, given.columns, model, settings)
    shared = backend.share(model, _identity(model))
    _account(
        census,
        batches.map(lambda batch: account(encoding.encode(shared().encoder, False, batch))).reduce(
            summed
        ),
    )
    return backend.table(
        (rows.with_ids(tokenised, census) if backend.is_lazy else batches).map_partitions(score),
        schema,
    )


def scorer(
    backend: Backend, columns: Columns, model: TopicModel, settings: InferSettings
) -> tuple[Callable[[Iterable[Tokenised]], Iterator[pa.Table]], pa.Schema]:
    """A step to rows of doc_topics, each of which depends on its own text alone."""
    name, shared = model_id(model), backend.share(model, _identity(model))
    schema = doc_topics.schema(columns, name)

    def score(batches: Iterable[Tokenised]) -> Iterator[pa.Table]:
        for batch in batches:
            for scored in doc_topics.score(
                encoding.encode(shared().encoder, False, batch), shared()
            ):
                yield doc_topics.table(scored, shared(), schema, name, settings.distributions)

    return score, schema


def evaluate(
    backend: Backend, data: Any, model: TopicModel, settings: EvaluateSettings
) -> dict[str, Any]:
    given = rows.open_input(backend, data, settings)
    batches, census, _ = rows.tokenise(given, model.rules, holdout=1)
    measure = batches.share(
        Measuring(model.estimate, coherence.top_words(model), settings.particles)
    )
    tally = (
        given.encode(batches, model.encoder)
        .map(lambda batch: measure().tally(batch) | account(batch))
        .reduce(summed)
    )
    counts = _account(census, tally)
    if not counts["known_tokens"]:
        raise InputError("No row has a word that the model knows. Check --input and --text-column.")
    overall, by_topic = measures_of(tally, model)
    topics = [
        {"topic": topic, "name": name}
        | {measure: float(values[position]) for measure, values in by_topic.items()}
        for position, (topic, name) in enumerate(zip(model.topic_ids, model.names, strict=True))
    ]
    return overall | counts | {"topics": topics}


def _identity(model: TopicModel) -> str:
    return digest([model.digest, model.topic_ids, model.names, sorted(model.hidden)])


def _account(census: InputSummary, tally: Tally) -> dict[str, Any]:
    known, unknown = tally["known_tokens"], tally["unknown_tokens"]
    log.info(
        f"{tally['ok']:,} of {census.of('rows'):,} rows can be scored;"
        f" {unknown:,} of {known + unknown:,} tokens are unknown to the model."
    )
    if unknown > known:
        log.warning("Most words are unknown to the model. Is this the right model and text column?")
    return {
        "input": census.report,
        "statuses": statuses_in(tally),
        "known_tokens": known,
        "unknown_tokens": unknown,
    }


def _fit(model: TopicModel, tally: Tally) -> dict[str, float | None]:
    """Beside the same on the documents that training held out, if it held any out."""
    then = model.manifest.get("measures", {})
    now, before = perplexity.perplexity(np.asarray(tally["completion"])), then.get("perplexity")

    def unknown_share(counts: dict[str, Any]) -> float | None:
        tokens = counts.get("known_tokens", 0) + counts.get("unknown_tokens", 0)
        return counts["unknown_tokens"] / tokens if tokens else None

    return {
        "perplexity": now,
        "perplexity_ratio": now / before if now and before else None,
        "unknown_share": unknown_share(tally),
        "unknown_share_in_training": unknown_share(then),
    }

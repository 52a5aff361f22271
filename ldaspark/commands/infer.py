"""The job that scores new documents with a model."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from ldaspark.corpus.accounting import account
from ldaspark.corpus.batches import Encoded, Tokenised
from ldaspark.corpus.columns import Columns
from ldaspark.execution.backend import Backend
from ldaspark.execution.dataset import summed
from ldaspark.execution.source import Source
from ldaspark.gibbs.estimate import Estimate
from ldaspark.inputs import dates
from ldaspark.metrics import perplexity
from ldaspark.metrics.measures import Tally
from ldaspark.metrics.novelty import Surges
from ldaspark.model.trained_model import TrainedModel
from ldaspark.settings import InferSettings
from ldaspark.steps.accounts import account_of_scoring
from ldaspark.steps.compute_vectors import with_vectors
from ldaspark.steps.describe import versions
from ldaspark.steps.embed import embedder_of, place_batch
from ldaspark.steps.guidance import digest
from ldaspark.steps.new_documents import documents_to_score
from ldaspark.steps.read import read
from ldaspark.steps.score import Scoring, score
from ldaspark.steps.surges import encode_with_surges, find_surges
from ldaspark.steps.to_catalog import checked_catalog, publish_tables
from ldaspark.steps.tokenise import TokenisedInput, tokenise, tokenising, with_ids
from ldaspark.storage.location import Location
from ldaspark.storage.manifest import heading
from ldaspark.storage.output import check_apart, claimed
from ldaspark.tables import doc_topics, names
from ldaspark.text.embedder import Embedder

_FIT_DOCUMENTS = 5000  # on which to measure how well the model still fits


def infer(
    backend: Backend, source: Source, model: TrainedModel, folder: Location, settings: InferSettings
) -> Location:
    """Read, tokenise, score and publish. Return the folder of the doc_topics table."""
    catalog = checked_catalog(backend, settings.output_tables, "scores")
    check_apart(folder, source.addresses())
    with claimed(folder, "scores", settings.overwrite, partition=settings.partition) as output:
        output.check_room_for([*names.of_scores(settings), "emerging"])
        documents = documents_to_score(backend, source, model, settings, with_text=True)
        surges = find_surges(backend, documents, model)
        one_in = documents.summary.of("with_tokens") // _FIT_DOCUMENTS + 1
        scoring = Scoring(
            model,
            documents.input.columns,
            settings,
            _date_format(documents, settings),
            measure=partial(_measure_some, model.estimate, one_in),
            copied=documents.summary.copied[:0],
            model_id=model.model_id,
            partition=settings.partition,
            surges=surges,
        )
        shared = backend.broadcast((model, surges))
        are_bags = documents.input.are_bags
        batches = documents.batches.map(
            lambda batch: encode_with_surges(*shared(), are_bags, batch)
        )
        with output.staging() as staged:
            summary = score(backend, batches, scoring, staged)

        manifest = heading("scores") | account_of_scoring(documents.summary, summary.tally)
        manifest |= {
            "settings": settings.model_dump(mode="json"),
            "model": {
                "id": scoring.model_id,
                "finished": model.manifest.get("finished"),
                "topic_ids": model.topic_ids,
            },
            "fit": _fit(model, summary.tally),
            "versions": versions(backend),
        }
        manifest = output.publish(manifest | {"model_id": model.model_id})
        if catalog:
            publish_tables(backend, catalog, folder, manifest, model.model_id, settings.partition)
        return folder / scoring.path("doc_topics")


def infer_without_output(
    backend: Backend, source: Source, model: TrainedModel, settings: InferSettings
) -> Any:
    """Return the doc_topics table. Spark computes it from the input when asked, so nothing is held."""
    embedder = embedder_of(backend, model, settings)
    given = read(source, settings, with_text=bool(embedder))
    documents = tokenise(given, model.rules)
    shared = _broadcast(backend, model)
    counts = documents.batches.map(lambda batch: account(_encoded(shared(), batch)))
    account_of_scoring(documents.summary, counts.reduce(summed))

    batches = documents.batches
    if backend.spark_version:  # whose result outlives this job's cache
        batches = with_ids(
            given.tables().map(tokenising(given, model.rules).tokenise), documents.summary
        )
    to_rows, schema = row_scorer(
        backend, given.columns, model, settings, embedder, find_surges(backend, documents, model)
    )
    return backend.result(batches.map_partitions(to_rows), schema)


def row_scorer(
    backend: Backend,
    columns: Columns,
    model: TrainedModel,
    settings: InferSettings,
    embedder: Embedder | None,
    surges: Surges | None = None,
) -> tuple[Callable[[Iterable[Tokenised]], Iterator[pa.Table]], pa.Schema]:
    """Return a function from batches to rows of doc_topics, and the schema of those rows."""
    name = model.model_id
    shared = _broadcast(backend, model)
    shipped = backend.broadcast(embedder, embedder.digest) if embedder else None
    schema = doc_topics.schema(columns, name)

    def to_rows(batches: Iterable[Tokenised]) -> Iterator[pa.Table]:
        for batch in batches:
            if shipped:
                batch = with_vectors(shipped(), columns, shared().rules, batch)
            for scored in doc_topics.score(_encoded(shared(), batch, surges), shared(), surges):
                yield doc_topics.table(
                    scored, shared(), schema, name, settings.distributions, columns.kept
                )

    return to_rows, schema


def _encoded(model: TrainedModel, batch: Tokenised, surges: Surges | None = None) -> Encoded:
    if space := model.space:
        batch = place_batch(lambda: space, batch)
    return encode_with_surges(model, surges, False, batch)


def _broadcast(backend: Backend, model: TrainedModel) -> Callable[[], TrainedModel]:
    return backend.broadcast(
        model, digest([model.digest, model.topic_ids, model.names, sorted(model.hidden)])
    )


def _date_format(documents: TokenisedInput, settings: InferSettings) -> str | None:
    if not (name := documents.input.columns.date):
        return None
    languages = documents.rules.languages
    clues = documents.batches.map(
        lambda batch: dates.clues_of(
            batch.metadata.kept.field(name), settings.date_format, languages
        )
    )
    return dates.decide(clues.reduce(dates.merge_clues), settings.date_format, name)


def _measure_some(estimate: Estimate, one_in: int, batch: Encoded) -> Tally:
    chosen = batch.metadata.keys % one_in == 0
    documents = batch.documents.take(chosen)
    return {
        "completion": perplexity.completion(
            estimate, documents, batch.metadata.evidence.take(chosen)
        )
    }


def _fit(model: TrainedModel, tally: Tally) -> dict[str, float | None]:
    """Return how well the model fits, beside the same on any documents that training held out."""
    then = model.manifest.get("measures", {})
    now = perplexity.perplexity(np.asarray(tally["completion"]))
    before = then.get("perplexity")

    def unknown_share(counts: dict[str, Any]) -> float | None:
        tokens = counts.get("known_tokens", 0) + counts.get("unknown_tokens", 0)
        return counts["unknown_tokens"] / tokens if tokens else None

    return {
        "perplexity": now,
        "perplexity_ratio": now / before if now and before else None,
        "unknown_share": unknown_share(tally),
        "unknown_share_in_training": unknown_share(then),
    }

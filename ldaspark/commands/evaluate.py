"""The job that measures a model on documents, all of which count as held out."""

from typing import Any

from ldaspark.commands.new_documents import account_of_scoring, documents_to_score
from ldaspark.corpus.accounting import account
from ldaspark.errors import InputError
from ldaspark.execution.backend import Backend
from ldaspark.execution.dataset import summed
from ldaspark.execution.source import Source
from ldaspark.metrics import coherence
from ldaspark.metrics.measures import Measuring, measures_of
from ldaspark.model.trained_model import TrainedModel
from ldaspark.settings import EvaluateSettings
from ldaspark.steps.count import encode


def evaluate(
    backend: Backend, source: Source, model: TrainedModel, settings: EvaluateSettings
) -> dict[str, Any]:
    documents = documents_to_score(backend, source, model, settings, holdout=1)
    batches = encode(backend, documents, model.encoder)
    measuring = backend.broadcast(
        Measuring(model.estimate, coherence.top_words(model), settings.particles)
    )
    tally = batches.map(lambda batch: measuring().tally(batch) | account(batch)).reduce(summed)
    counts = account_of_scoring(documents.summary, tally)
    if not counts["known_tokens"]:
        raise InputError("No row has a word that the model knows. Check --input and --text-column.")

    overall, by_topic = measures_of(tally, model)
    topics = [
        {"topic": topic, "name": name}
        | {measure: float(values[position]) for measure, values in by_topic.items()}
        for position, (topic, name) in enumerate(zip(model.topic_ids, model.names, strict=True))
    ]
    return overall | counts | {"topics": topics}

"""Documents that an existing model is to score: read, tokenised and embedded as that model asks."""

from ldaspark.execution.backend import Backend
from ldaspark.execution.source import Source
from ldaspark.model.trained_model import TrainedModel
from ldaspark.settings import InputSettings
from ldaspark.steps.embed import embed, embedder_of
from ldaspark.steps.read import read
from ldaspark.steps.tokenise import TokenisedInput, tokenise


def documents_to_score(
    backend: Backend,
    source: Source,
    model: TrainedModel,
    settings: InputSettings,
    holdout: float = 0,
) -> TokenisedInput:
    embedder = embedder_of(backend, model, settings)
    documents = tokenise(read(source, settings, with_text=bool(embedder)), model.rules, holdout)
    return embed(backend, documents, embedder, model.space) if model.space else documents

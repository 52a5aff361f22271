"""The training job."""

from ldaspark.commands.extras import extras
from ldaspark.execution.backend import Backend
from ldaspark.execution.source import Source
from ldaspark.model.trained_model import TrainedModel
from ldaspark.naming.namer import namer_for, without_namer_function
from ldaspark.settings import TrainSettings
from ldaspark.steps.count import count_words, grown_vocabulary
from ldaspark.steps.describe import sample_and_describe
from ldaspark.steps.embed import embed, embedder_of, smoothing_topics, suggest_vectors
from ldaspark.steps.guidance import laid_out, read_guidance, run_identity
from ldaspark.steps.publish import ModelOutput, model_output
from ldaspark.steps.read import read
from ldaspark.steps.shard import make_shards
from ldaspark.steps.start import start
from ldaspark.steps.tokenise import text_rules, tokenise_for_training
from ldaspark.storage.checkpoints import VECTORS, Checkpoints
from ldaspark.storage.location import Location


def train(
    backend: Backend,
    source: Source,
    folder: Location,
    settings: TrainSettings,
    report: Location | None = None,
) -> TrainedModel:
    """Train a model, unless this run has finished before, and then write whatever else was asked for."""
    namer = namer_for(settings)
    settings = without_namer_function(settings)
    with (
        model_output(folder, source, settings) as output,
        extras(backend, output, settings, report, namer) as published,
    ):
        if finished := output.finished_model():
            published.model = finished
        else:
            published.model = _train(backend, source, output, settings, bool(report))
    return published.model


def _train(
    backend: Backend, source: Source, output: ModelOutput, settings: TrainSettings, has_report: bool
) -> TrainedModel:
    """Read, tokenise, count, embed, shard, start, sample, describe and publish."""
    guidance = read_guidance(backend, settings, output.root)
    settings = guidance.settings
    earlier = guidance.carried_model
    output.check_room_for_model(has_previous=bool(guidance.previous))
    embedder = embedder_of(backend, earlier, settings)
    checkpoints = Checkpoints(output.checkpoints, settings.checkpoint_interval, output.lock)

    resumed = None if settings.overwrite else checkpoints.snapshot()

    given = read(
        source, settings, bool(embedder or settings.namer), for_reading=has_report, resumed=resumed
    )
    rules = text_rules(backend, given, settings)
    documents = tokenise_for_training(
        backend, given, rules, settings, earlier.rules if earlier else None
    )
    if earlier:
        vocabulary = grown_vocabulary(backend, documents, settings, earlier)
    else:
        vocabulary = count_words(backend, documents, settings)
    space = (earlier and earlier.space) or smoothing_topics(settings)
    documents = embed(backend, documents, embedder, space, output.checkpoints / VECTORS)
    corpus = make_shards(backend, documents, vocabulary, settings)
    guidance = laid_out(guidance, corpus)
    checkpoints.adopt(run_identity(guidance, corpus), settings.overwrite, given.relation.snapshot)

    suggest_vectors(documents)
    starting = start(backend, corpus.shards, guidance)
    model = sample_and_describe(backend, corpus, starting, output, checkpoints)
    return output.publish_model(model, guidance.previous)

"""Training on count vectors, for the interfaces that stand in for MLlib's and scikit-learn's."""

from collections.abc import Sequence
from functools import partial
from operator import attrgetter

from ldaspark.execution.backend import Backend
from ldaspark.execution.dataset import Dataset
from ldaspark.gibbs.loop import sampler_for
from ldaspark.gibbs.priors import Steer, shape_of_priors
from ldaspark.model.trained_model import TrainedModel
from ldaspark.passes import count_vectors
from ldaspark.settings import SamplerSettings
from ldaspark.steps.count import count_known_words
from ldaspark.steps.embed import place_vectors
from ldaspark.steps.sample import sample
from ldaspark.steps.shard import plan_shards
from ldaspark.steps.start import checked_layout
from ldaspark.storage.checkpoints import Checkpoints
from ldaspark.storage.manifest import CorpusSizes, Measures, ModelManifest
from ldaspark.text.rules import TextRules


def train_on_bags(
    backend: Backend,
    bags: Dataset[count_vectors.Bags],
    n_words: int,
    settings: SamplerSettings,
    steers: Sequence[Steer],
    checkpoints: Checkpoints | None = None,
    has_vectors: bool = False,
) -> TrainedModel:
    """Return a model that has no tables, and in which each word is known by its number."""
    batches = count_vectors.as_batches(bags).cache()
    space = None
    if has_vectors:
        n_rows = sum(batches.map(lambda batch: len(batch.n_unknown)).collect())
        batches, space, _ = place_vectors(backend, batches, n_rows, settings.topics)
    words = list(map(str, range(n_words)))
    vocabulary = count_known_words(batches, words, TextRules(as_given=True), {})
    shards = plan_shards(batches, vocabulary, settings.shards)
    layout = checked_layout(backend, shards, settings)
    packed = backend.in_advance(partial(shards.packed, layout))
    sampler = sampler_for(
        settings,
        shape_of_priors(steers, n_words),
        vocabulary.counts,
        shards.sample,
        evidence=shards.sample_evidence,
    )
    outcome = attrgetter("state", "estimate")
    state, estimate = sample(backend, shards, sampler, layout, checkpoints, outcome, packed)
    manifest = ModelManifest(
        corpus=CorpusSizes(documents=int(shards.counts["trained"]), tokens=sampler.n_tokens),
        sweeps=state.sweeps,
        measures=Measures(log_likelihood=state.trace[-1].log_likelihood),
    )
    ids = list(range(settings.topics))
    names = list(map(str, ids))
    return TrainedModel(
        words,
        vocabulary.counts,
        vocabulary.rules,
        estimate,
        ids,
        names,
        [None] * len(ids),
        manifest,
        space=space,
    )

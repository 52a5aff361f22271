"""Training on count vectors, for the interfaces that stand in for MLlib's and scikit-learn's."""

from collections.abc import Sequence

from ldaspark.corpus import count_vectors, lexicon
from ldaspark.execution.backend import Backend
from ldaspark.execution.dataset import Dataset
from ldaspark.execution.layout import lay_out
from ldaspark.gibbs.documents import Documents
from ldaspark.gibbs.loop import State, sampler_for
from ldaspark.gibbs.priors import Steer, shape_of_priors
from ldaspark.model.topic_model import TopicModel
from ldaspark.pipeline.preparing import shard
from ldaspark.pipeline.sampling import Sampling
from ldaspark.settings import SamplerSettings
from ldaspark.storage.checkpoints import Checkpoints
from ldaspark.text.rules import TextRules


def train_on_bags(
    backend: Backend,
    bags: Dataset[Documents],
    n_words: int,
    settings: SamplerSettings,
    steers: Sequence[Steer],
    checkpoints: Checkpoints | None = None,
) -> TopicModel:
    """A word is known by its number. The model has no tables."""
    batches = count_vectors.as_batches(bags).cache()
    words = lexicon.recounted(batches, list(map(str, range(n_words))), {})
    sharded = shard(batches, words, settings.shards)
    layout = lay_out(
        backend, words.counts, settings.topics, sharded.plan.tokens_per_shard, settings.engine
    )
    sampler = sampler_for(settings, shape_of_priors(steers, n_words), words.counts, sharded.sample)
    state: State = Sampling(backend, sharded, sampler, layout, checkpoints).run(
        lambda state, _: state
    )
    estimate = sampler.estimate(state)
    manifest = {
        "corpus": {"documents": sharded.n_docs, "tokens": sampler.n_tokens},
        "sweeps": state.sweeps,
        "measures": {"log_likelihood": state.trace[-1].log_likelihood},
    }
    ids, rules = list(range(settings.topics)), TextRules(as_given=True)
    return TopicModel(
        words.words,
        words.counts,
        rules,
        estimate,
        ids,
        list(map(str, ids)),
        [None] * len(ids),
        manifest,
    )

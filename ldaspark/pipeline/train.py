"""The training job."""

from typing import Any

from ldaspark.gibbs.loop import State
from ldaspark.gibbs.shard import Shard
from ldaspark.model.topic_model import TopicModel
from ldaspark.parts import Parts
from ldaspark.pipeline import publishing, writing
from ldaspark.pipeline.backend import Backend
from ldaspark.pipeline.brief import Brief, read_brief
from ldaspark.pipeline.preparing import Corpus, prepare, text_rules
from ldaspark.pipeline.sampling import Sampling
from ldaspark.pipeline.sizing import lay_out
from ldaspark.settings import TrainSettings
from ldaspark.storage.checkpoints import Checkpoints
from ldaspark.storage.output import Output
from ldaspark.storage.place import Place


def train(backend: Backend, data: Any, folder: Place, settings: TrainSettings) -> TopicModel:
    def run(output: Output, root: Place | None) -> TopicModel:
        brief = read_brief(backend, settings, root)
        checkpoints = Checkpoints(
            output.checkpoints, settings.checkpoint_interval, output.lock.confirm
        )
        # An earlier release's checkpoint goes on under that release's text rules and shards.
        for version in checkpoints.versions():
            corpus = prepare(backend, data, settings, text_rules(backend, settings, version))
            if checkpoints.adopt(brief.identity(corpus), version, discard=settings.overwrite):
                break
        return train_on(backend, corpus, brief, output, checkpoints)

    return publishing.once(folder, backend.reader().addresses(data, settings), settings, run)


def train_on(
    backend: Backend, corpus: Corpus, brief: Brief, output: Output, checkpoints: Checkpoints
) -> TopicModel:
    settings, (words, counts, _, _) = brief.settings, corpus.lexicon
    layout = lay_out(backend, counts, settings.topics, corpus.sharded.deal.loads, settings.engine)
    sampler, steered_as = brief.sampler(corpus)
    sampling = Sampling(backend, corpus.sharded, sampler, layout, checkpoints)

    def finish(state: State, shards: Parts[Shard]) -> TopicModel:
        draft = TopicModel(
            words,
            counts,
            corpus.rules,
            sampler.estimate(state),
            list(range(settings.topics)),
            [],
            steered_as,
        )
        trained = writing.Trained(corpus, sampler, state, shards, layout, brief.identify(draft))
        with output.staging() as staged:
            return writing.write_model(backend, trained, settings, brief.previous, staged)

    model = sampling.run(finish)
    model.manifest["timings"] |= {
        "prepare": corpus.seconds + sampling.start_seconds,
        "checkpoints": checkpoints.seconds,
    }
    return publishing.through_the_gate(model, settings, brief.previous, output)

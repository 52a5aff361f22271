"""The training job."""

import time
from collections.abc import Callable
from typing import Any

from ldaspark.execution.backend import Backend
from ldaspark.execution.dataset import Dataset
from ldaspark.execution.layout import lay_out
from ldaspark.gibbs.loop import State
from ldaspark.gibbs.shard import Shard
from ldaspark.model.topic_model import TopicModel
from ldaspark.pipeline import publishing, writing
from ldaspark.pipeline.brief import Planner, read_brief
from ldaspark.pipeline.preparing import Corpus, prepare, text_rules
from ldaspark.pipeline.sampling import Sampling
from ldaspark.settings import TrainSettings
from ldaspark.storage.checkpoints import Checkpoints
from ldaspark.storage.location import Location
from ldaspark.storage.output import Output
from ldaspark.tables import names as table_names


def train(
    backend: Backend,
    data: Any,
    folder: Location,
    settings: TrainSettings,
    write_report: Callable[[Location], None] | None = None,
) -> TopicModel:
    def run(output: Output, root: Location | None) -> TopicModel:
        brief = read_brief(backend, settings, root)
        output.check_room_for(table_names.of_model(settings, bool(brief.previous)))
        checkpoints = Checkpoints(
            output.checkpoints, settings.checkpoint_interval, output.lock.confirm
        )
        # An earlier release's checkpoint goes on under that release's text rules and shards.
        for version in checkpoints.versions():
            corpus = prepare(backend, data, settings, text_rules(backend, settings, version))
            if checkpoints.adopt(brief.identity(corpus), version, discard=settings.overwrite):
                break
        return train_on(backend, corpus, brief, output, checkpoints)

    return publishing.once(
        folder, backend.reader().addresses(data, settings), settings, run, write_report
    )


def train_on(
    backend: Backend,
    corpus: Corpus,
    brief: Planner,
    output: Output,
    checkpoints: Checkpoints | None,
) -> TopicModel:
    began, settings, tokens_per_shard = (
        time.perf_counter(),
        brief.settings,
        corpus.sharded.plan.tokens_per_shard,
    )
    layout = lay_out(
        backend, corpus.lexicon.counts, settings.topics, tokens_per_shard, settings.engine
    )
    sampler, identify, notes = brief.plan(corpus)
    sampling, planning = (
        Sampling(backend, corpus.sharded, sampler, layout, checkpoints),
        time.perf_counter() - began,
    )

    def finish(state: State, shards: Dataset[Shard]) -> TopicModel:
        trained = writing.Trained(
            corpus, sampler, state, shards, layout, identify(sampler.estimate(state))
        )
        with output.staging() as staged:
            return writing.write_model(backend, trained, settings, brief.previous, staged)

    model = sampling.run(finish)
    model.manifest.update(notes)
    model.manifest["timings"]["prepare"] = corpus.seconds + planning + sampling.start_seconds
    model.manifest["timings"]["checkpoints"] = checkpoints.seconds if checkpoints else 0.0
    return publishing.through_the_gate(model, settings, brief.previous, output)

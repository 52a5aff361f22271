"""A new model from an old one, its corpus and some edits."""

import os
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ldaspark.errors import InputError
from ldaspark.gibbs.loop import State, sampler_for
from ldaspark.gibbs.shard import Shard
from ldaspark.inputs.decoding import read_text
from ldaspark.metrics import lineage
from ldaspark.model import edits
from ldaspark.model.topic_model import TopicModel
from ldaspark.parts import Parts
from ldaspark.pipeline import publishing, writing
from ldaspark.pipeline.backend import Backend
from ldaspark.pipeline.brief import next_topic_id
from ldaspark.pipeline.preparing import prepare
from ldaspark.pipeline.sampling import Sampling
from ldaspark.pipeline.sizing import lay_out
from ldaspark.settings import RefineSettings, TableSettings, TextSettings, TrainSettings
from ldaspark.storage.output import Output
from ldaspark.storage.place import Place, plain_uri

# The old model's settings that hold again, unless they are given. A filter or a format may not.
_INHERITED = {
    *TextSettings.model_fields,
    *TableSettings.model_fields,
    *(
        "text_column",
        "tokens_column",
        "id_column",
        "keep_columns",
        "holdout",
        "priors",
        "alpha",
        "beta",
    ),
    *("encoding", "delimiter", "quotes", "header", "sheet", "max_bad_rows", "vocabulary_file"),
}


def read_edits(backend: Backend, given: Any) -> edits.Edits:
    if isinstance(given, Mapping):
        return edits.edits_of(given, "the edits")
    return edits.parse_edits(read_text(backend.place(given), "--edits"), os.fspath(given))


def refine(
    backend: Backend,
    data: Any,
    old: TopicModel,
    wanted: edits.Edits,
    folder: Place,
    chosen: RefineSettings,
) -> TopicModel:
    edits.check(wanted, old)
    target = plain_uri((folder / chosen.run if chosen.run else folder).uri)
    if old.folder and f"{target}/".startswith(f"{plain_uri(old.folder.uri)}/"):
        raise InputError("The old model is never changed. Choose another --output or --run.")
    settings = _settings(old, wanted, chosen)

    def run(output: Output, root: Place | None) -> TopicModel:
        corpus = prepare(backend, data, settings, old.rules, old.vocabulary)
        began, counts = time.perf_counter(), corpus.lexicon.counts
        if np.abs(counts - old.word_counts).sum() > old.word_counts.sum() / 2:
            raise InputError(
                "The input is not the corpus that the model was trained on. Give that one, with the"
                " same --where; for new text, refine first and then train with --previous."
            )
        next_id = next_topic_id(old, old.folder and old.folder.parent, root)
        edited = edits.apply(wanted, old, corpus.sharded.sample, next_id)
        estimate = edited.model.estimate
        unit = estimate.priors.with_totals(np.ones(settings.topics))._replace(
            alpha=edited.proportions, by_length=True
        )
        sampler = sampler_for(settings, unit, counts, corpus.sharded.sample, estimate, go_on=True)
        layout = lay_out(backend, counts, settings.topics, corpus.sharded.deal.loads, None)
        sampling, seconds = (
            Sampling(backend, corpus.sharded, sampler, layout, None),
            time.perf_counter() - began,
        )

        def finish(state: State, shards: Parts[Shard]) -> TopicModel:
            draft = replace(edited.model, estimate=sampler.estimate(state), word_counts=counts)
            trained = writing.Trained(
                corpus, sampler, state, shards, layout, lineage.refined(draft, old, edited, next_id)
            )
            with output.staging() as staged:
                return writing.write_model(backend, trained, settings, old, staged)

        model = sampling.run(finish)
        model.manifest["timings"] |= {
            "prepare": corpus.seconds + seconds + sampling.start_seconds,
            "checkpoints": 0.0,
        }
        model.manifest["edits"] = wanted.model_dump(mode="json")
        model.manifest["topics_before_edits"] = old.manifest.get(
            "topics_before_edits", old.n_topics
        )
        return publishing.through_the_gate(model, settings, old, output)

    return publishing.once(folder, backend.reader().addresses(data, settings), settings, run)


def _settings(old: TopicModel, wanted: edits.Edits, chosen: RefineSettings) -> TrainSettings:
    defaults, before = (
        TrainSettings.of({"topics": 2}).model_dump(mode="json"),
        old.manifest.get("settings", {}),
    )
    values = {
        name: before[name] for name in _INHERITED & before.keys() if before[name] != defaults[name]
    }
    given = chosen.model_dump(exclude_unset=True)
    for name in (
        ("text_column", "tokens_column") if given.keys() & {"text_column", "tokens_column"} else ()
    ):
        values.pop(name, None)
    n_topics = old.n_topics + len(wanted.split) - sum(len(group) - 1 for group in wanted.merge)
    plan = {
        "topics": n_topics,
        "iterations": chosen.iterations,
        "samples": chosen.iterations // 2,
        "cooling_share": 0.5,
    }
    return TrainSettings.of(values | given | plan)

"""A new model from an old one, its corpus and some edits."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ldaspark.errors import InputError
from ldaspark.execution.backend import Backend
from ldaspark.gibbs.estimate import Estimate
from ldaspark.gibbs.loop import sampler_for
from ldaspark.inputs.decoding import read_text
from ldaspark.metrics import lineage
from ldaspark.model import edits
from ldaspark.model.topic_model import TopicModel
from ldaspark.pipeline import publishing
from ldaspark.pipeline.brief import BEFORE_EDITS, Plan, next_topic_id
from ldaspark.pipeline.preparing import Corpus, prepare
from ldaspark.pipeline.train import train_on
from ldaspark.settings import RefineSettings, TableSettings, TextSettings, TrainSettings
from ldaspark.storage.location import Location, plain_uri
from ldaspark.storage.output import Output
from ldaspark.tables import names as table_names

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


class _Refining(NamedTuple):
    settings: TrainSettings
    previous: TopicModel
    wanted: edits.Edits
    next_id: int

    def plan(self, corpus: Corpus) -> Plan:
        old, counts, sample = self.previous, corpus.lexicon.counts, corpus.sharded.sample
        if np.abs(counts - old.word_counts).sum() > old.word_counts.sum() / 2:
            raise InputError(
                "The input is not the corpus that the model was trained on. Give that one, with the"
                " same --where; for new text, refine first and then train with --previous."
            )
        edited = edits.apply(self.wanted, old, sample, self.next_id)
        start = edited.model.estimate
        prior_shape = start.priors.with_totals(np.ones(self.settings.topics))._replace(
            alpha=edited.proportions, by_length=True
        )

        def identify(estimate: Estimate) -> lineage.Lineage:
            draft = replace(edited.model, estimate=estimate, word_counts=counts)
            return lineage.refined(draft, old, edited, self.next_id)

        notes = {
            "edits": self.wanted.model_dump(mode="json"),
            "refined_from": old.digest,
            BEFORE_EDITS: old.manifest.get(BEFORE_EDITS, old.n_topics),
        }
        return Plan(
            sampler_for(self.settings, prior_shape, counts, sample, start, go_on=True),
            identify,
            notes,
        )


def read_edits(backend: Backend, given: Any) -> edits.Edits:
    if isinstance(given, Mapping):
        return edits.edits_of(given, "the edits")
    return edits.parse_edits(read_text(backend.locate(given), "--edits"), os.fspath(given))


def refine(
    backend: Backend,
    data: Any,
    old: TopicModel,
    wanted: edits.Edits,
    folder: Location,
    chosen: RefineSettings,
    write_report: Callable[[Location], None] | None = None,
) -> TopicModel:
    edits.check(wanted, old)
    target = plain_uri((folder / chosen.run if chosen.run else folder).uri)
    if old.folder and f"{target}/".startswith(f"{plain_uri(old.folder.uri)}/"):
        raise InputError("The old model is never changed. Choose another --output or --run.")
    settings = _settings(old, wanted, chosen)

    def run(output: Output, root: Location | None) -> TopicModel:
        output.check_room_for(table_names.of_model(settings, has_previous=True))
        corpus = prepare(backend, data, settings, old.rules, old.vocabulary)
        next_id = next_topic_id(old, old.folder and old.folder.parent, root)
        return train_on(backend, corpus, _Refining(settings, old, wanted, next_id), output, None)

    model = publishing.once(
        folder, backend.reader().addresses(data, settings), settings, run, write_report
    )
    same_edits = edits.edits_of(model.manifest.get("edits", {}), "the manifest") == wanted
    if not same_edits or model.manifest.get("refined_from", old.digest) != old.digest:
        raise InputError(
            f"{model.folder} is already finished, from other edits or another model. Add"
            " --overwrite to replace it, or choose another --run."
        )
    return model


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

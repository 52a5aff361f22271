"""The job that makes a new model from an old one, its corpus and some edits."""

import os
from collections.abc import Mapping

from ldaspark.commands.extras import extras
from ldaspark.errors import InputError
from ldaspark.execution.backend import Backend, Path
from ldaspark.execution.source import Source
from ldaspark.inputs.embeddings import IN_MEMORY
from ldaspark.model import edits
from ldaspark.model.trained_model import TrainedModel
from ldaspark.naming.namer import namer_for, without_namer_function
from ldaspark.settings import RefineSettings, TableSettings, TextSettings, TrainSettings
from ldaspark.steps.count import count_known_words, encode
from ldaspark.steps.describe import sample_and_describe
from ldaspark.steps.embed import embed, embedder_of
from ldaspark.steps.guidance import next_topic_id
from ldaspark.steps.publish import ModelOutput, model_output
from ldaspark.steps.read import read
from ldaspark.steps.shard import make_shards
from ldaspark.steps.start import start_from_edits
from ldaspark.steps.tokenise import tokenise_for_training
from ldaspark.storage.location import Location, plain_uri

_SETTLING_SWEEPS = 2  # for `assignments/` alone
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


def refine(
    backend: Backend,
    source: Source,
    old: TrainedModel,
    wanted: edits.Edits,
    folder: Location,
    chosen: RefineSettings,
    report: Location | None = None,
) -> TrainedModel:
    """Read the corpus as the old model did, make the edits, and write all the tables anew."""
    wanted = edits.spelled_out(wanted, old)
    edits.check(wanted, old)
    _check_apart_from(old, folder / chosen.run if chosen.run else folder)
    namer = namer_for(chosen)
    settings = _settings(old, wanted, without_namer_function(chosen))
    with (
        model_output(folder, source, settings) as output,
        extras(backend, output, settings, report, namer) as published,
    ):
        if finished := output.finished_model():
            _check_same_edits(finished, old, wanted)
            published.model = finished
        else:
            published.model = _refine(
                backend, source, old, wanted, output, settings, chosen, bool(report)
            )
    return published.model


def _refine(
    backend: Backend,
    source: Source,
    old: TrainedModel,
    wanted: edits.Edits,
    output: ModelOutput,
    settings: TrainSettings,
    chosen: RefineSettings,
    has_report: bool,
) -> TrainedModel:
    output.check_room_for_model(has_previous=True)

    embedder = embedder_of(backend, old, settings)
    given = read(source, settings, bool(embedder or settings.namer), has_report)
    documents = tokenise_for_training(backend, given, old.rules, settings, old.rules)
    pruning = {"min_doc_count": settings.min_doc_count}
    vocabulary = count_known_words(
        encode(backend, documents, old.encoder), old.vocabulary, old.rules, pruning
    )
    if old.space:
        documents = embed(backend, documents, embedder, old.space)
    corpus = make_shards(backend, documents, vocabulary, settings)

    next_id = next_topic_id(old, old.folder and old.folder.parent, output.root)
    starting = start_from_edits(backend, corpus.shards, settings, old, wanted, next_id, chosen)
    model = sample_and_describe(backend, corpus, starting, output)
    return output.publish_model(model, old)


def read_edits(backend: Backend, given: Path | Mapping[str, object]) -> edits.Edits:
    if isinstance(given, Mapping):
        return edits.edits_of(given, "the edits")
    return edits.parse_edits(backend.read_text(given, "--edits"), os.fspath(given))


def _check_apart_from(old: TrainedModel, target: Location) -> None:
    if old.folder and f"{plain_uri(target.uri)}/".startswith(f"{plain_uri(old.folder.uri)}/"):
        raise InputError("The old model is never changed. Choose another --output or --run.")


def _check_same_edits(finished: TrainedModel, old: TrainedModel, wanted: edits.Edits) -> None:
    made = edits.edits_of(finished.manifest.get("edits", {}), "the manifest")
    if made != wanted or finished.manifest.get("refined_from", old.digest) != old.digest:
        raise InputError(
            f"{finished.folder} is already finished, from other edits or another model. Add"
            " --overwrite to replace it, or choose another --run."
        )


def _settings(old: TrainedModel, wanted: edits.Edits, chosen: RefineSettings) -> TrainSettings:
    defaults = TrainSettings.of({"topics": 2}).model_dump(mode="json")
    before = old.manifest.get("settings", {})
    values = {
        name: before[name] for name in _INHERITED & before.keys() if before[name] != defaults[name]
    }
    given = chosen.model_dump(exclude_unset=True, exclude={"namer"})
    for name in (
        ("text_column", "tokens_column") if given.keys() & {"text_column", "tokens_column"} else ()
    ):
        values.pop(name, None)
    column = before.get("embedding_column")
    if column and column != IN_MEMORY and not chosen.embedder:
        values["embedding_column"] = column
    n_topics = old.n_topics + len(wanted.split) - sum(len(group) - 1 for group in wanted.merge)
    plan = {
        "topics": n_topics,
        "iterations": _SETTLING_SWEEPS,
    }
    return TrainSettings.of(values | given | plan).model_copy(update={"namer": chosen.namer})

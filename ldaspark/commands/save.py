"""Writing a model to another folder: whole, or with only what scoring needs."""

from dataclasses import replace

from ldaspark.model import folder as files
from ldaspark.model import store
from ldaspark.model.trained_model import TrainedModel
from ldaspark.storage.location import Location
from ldaspark.storage.manifest import Manifest
from ldaspark.storage.output import check_apart, claimed
from ldaspark.text.stripping import hashed_lines


def save(model: TrainedModel, target: Location, overwrite: bool, documents: bool) -> None:
    source = model.checked_folder()
    check_apart(target, [source.uri])
    with claimed(target, "model", overwrite) as output:
        manifest = model.manifest
        with output.staging() as staged:
            if documents:
                for name in manifest["tables"]:
                    files.copy(source / name, staged / name)
            else:
                manifest = _write_without_documents(model, source, staged)
        output.publish(manifest)


def _write_without_documents(model: TrainedModel, source: Location, folder: Location) -> Manifest:
    """Write the model with no id and no text, and return its manifest. Single words remain."""
    topics = files.read_topics(source, model.manifest)
    measures = {name: topics[name] for name in topics.column_names if name != "flag_evidence"}
    rules = model.rules._replace(boilerplate=hashed_lines(model.rules.boilerplate))
    written = store.save(replace(model, rules=rules), folder, measures, {})
    # A condition may name people, and a word that was pruned as rare may be one person's.
    settings = model.manifest.get("settings", {}) | {"where": None, "output_tables": None}
    corpus = {name: value for name, value in model.manifest["corpus"].items() if name != "pruning"}
    return (
        model.manifest
        | written
        | {"model_id": model.model_id, "settings": settings, "corpus": corpus}
    )

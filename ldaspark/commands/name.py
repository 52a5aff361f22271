"""Naming the topics of a finished model."""

import logging
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from ldaspark.commands.to_catalog import publish_model
from ldaspark.execution.backend import Backend, write_now
from ldaspark.execution.file_sources import stored_table
from ldaspark.model import folder as files
from ldaspark.model import origins, store
from ldaspark.model.names import with_names
from ldaspark.model.trained_model import TrainedModel
from ldaspark.naming.namer import Namer
from ldaspark.naming.questions import described, stored_excerpts
from ldaspark.storage.location import Location
from ldaspark.storage.manifest import resolve
from ldaspark.storage.output import Output, locked
from ldaspark.storage.part_files import Rows
from ldaspark.tables import topic_tree

log = logging.getLogger(__name__)


def name_topics(
    backend: Backend, root: Location, given: Mapping[int, str], namer: Namer | None = None
) -> TrainedModel:
    """Name the model that a path leads to, in its folder and in the catalog."""
    folder = resolve(root)
    if not folder.exists():
        files.open_model(folder)
    with locked(root) as lock:
        output = Output(folder, lock)
        output.recover()
        model = rename(backend, output, given, namer)
        if prefix := model.manifest.get("settings", {}).get("output_tables"):
            _rename_in_the_catalog(backend, prefix, folder, root)
        return model


def rename(
    backend: Backend,
    output: Output,
    given: Mapping[int, str],
    namer: Namer | None,
    excerpts: Mapping[int, Sequence[str]] | None = None,
) -> TrainedModel:
    """Rewrite the names in every table that has them, and publish those tables together."""
    folder = output.folder
    old = store.load(folder)
    model = with_names(old, given, pins_generated=True)
    manifest = model.manifest
    tree = model.table(topic_tree.NAME) if topic_tree.NAME in manifest["tables"] else None
    if namer:
        model, tree = described(model, tree, namer, excerpts or stored_excerpts(model))
    renamed = partial(_renamed, pa.array(model.topic_ids, pa.int32()), pa.array(model.names))
    with output.staging() as staged:
        topics = renamed(files.read_topics(folder, manifest))
        columns = {
            "named": [topic in model.named for topic in model.topic_ids],
            "review_name": [topic in model.to_review for topic in model.topic_ids],
            "description": pa.array(map(model.descriptions.get, model.topic_ids), pa.string()),
        }
        (staged / "topics").write_table(
            pa.table(dict(zip(topics.column_names, topics.columns, strict=True)) | columns)
        )
        if tree:
            (staged / topic_tree.NAME).write_table(renamed(tree))
        if origins.TABLE in manifest["tables"]:
            named = [topic for topic, name in given.items() if name]
            renewed = origins.renewed(origins.stored(model), model, named)
            (staged / origins.TABLE).write_table(origins.as_table(renewed))
        for name in (
            sorted(set(manifest["tables"]) - set(staged.names()))
            if model.names != old.names
            else ()
        ):
            if not name.endswith(".json"):
                _rename_in(backend, folder / name, staged, renamed)
        others = {
            path: found
            for path, found in manifest.get("checksums", {}).items()
            if not path.startswith("topics/")
        }
        manifest = manifest | {"checksums": others | files.checksums(staged)}
    output.publish(manifest, partial=True)
    return store.load(folder)


def _rename_in_the_catalog(backend: Backend, prefix: str, folder: Location, root: Location) -> None:
    if backend.spark_version:
        publish_model(backend, backend.catalog(prefix), folder, root)
    else:
        log.warning("%s_* still have the old names. Run this again with --master.", prefix)


def _rename_in(
    backend: Backend, table: Location, staged: Location, rename: Callable[[pa.Table], pa.Table]
) -> None:
    stored = stored_table(backend, table)
    names = stored.schema.names
    if "top_topic_name" in names or {"topic", "name"} <= set(names):
        tables = stored.read(stored.schema).map(lambda rows: rename(rows.select(names)))
        write_now(
            backend, tables.map(partial(Rows, table.name)), staged, {table.name: stored.schema}
        )


def _renamed(ids: pa.Array, names: pa.Array, table: pa.Table) -> pa.Table:
    key, name = (
        ("top_topic", "top_topic_name") if "top_topic" in table.column_names else ("topic", "name")
    )
    new = pc.coalesce(names.take(pc.index_in(table[key], ids)), table[name])
    return table.set_column(table.column_names.index(name), name, new)

"""Naming the topics of a finished model."""

import logging
from collections.abc import Callable, Mapping
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from ldaspark.execution.backend import Backend, write_now
from ldaspark.model import folder as files
from ldaspark.model import origins, store
from ldaspark.model.names import with_names
from ldaspark.model.trained_model import TrainedModel
from ldaspark.steps.file_sources import stored_table
from ldaspark.steps.to_catalog import publish_model
from ldaspark.storage.location import Location
from ldaspark.storage.manifest import resolve
from ldaspark.storage.output import Output, locked
from ldaspark.storage.parts import Rows

log = logging.getLogger(__name__)


def name_topics(backend: Backend, root: Location, given: Mapping[int, str]) -> TrainedModel:
    """Rewrite the names in every table that has them, and publish those tables together."""
    folder = resolve(root)
    if not folder.exists():
        files.open_model(folder)
    with locked(root) as lock:
        output = Output(folder, lock)
        output.recover()
        model = with_names(store.load(folder), given, pins_generated=True)
        manifest = model.manifest
        rename = partial(_renamed, pa.array(model.topic_ids, pa.int32()), pa.array(model.names))
        with output.staging() as staged:
            topics = rename(files.read_topics(folder, manifest))
            for column, marked in {"named": model.named, "review_name": model.to_review}.items():
                topics = topics.drop_columns(list({column} & set(topics.column_names)))
                topics = topics.append_column(
                    column, [[each in marked for each in model.topic_ids]]
                )
            (staged / "topics").write_table(topics)
            if origins.TABLE in manifest["tables"]:
                named = [topic for topic, name in given.items() if name]
                renewed = origins.renewed(origins.stored(model), model, named)
                (staged / origins.TABLE).write_table(origins.as_table(renewed))
            for name in manifest["tables"]:
                if name != "topics" and not name.endswith(".json"):
                    _rename_in(backend, folder / name, staged, rename)
            others = {
                path: found
                for path, found in manifest.get("checksums", {}).items()
                if not path.startswith("topics/")
            }
            manifest = manifest | {"checksums": others | files.checksums(staged)}
        output.publish(manifest, partial=True)
        if prefix := manifest.get("settings", {}).get("output_tables"):
            _rename_in_the_catalog(backend, prefix, folder, root)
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

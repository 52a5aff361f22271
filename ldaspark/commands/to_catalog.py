"""Publish a finished output's tables to the catalog as well."""

import pyarrow as pa

from ldaspark.errors import InputError
from ldaspark.execution.backend import Backend, Path
from ldaspark.execution.catalog import Catalog, Run
from ldaspark.execution.file_sources import stored_rows
from ldaspark.parts import store
from ldaspark.parts.inventory import CATALOG_TABLES
from ldaspark.storage.location import Location, plain_uri
from ldaspark.storage.manifest import Manifest


def checked_catalog(backend: Backend, prefix: str | None, kind: str) -> Catalog | None:
    if not prefix:
        return None
    catalog = backend.catalog(prefix)
    catalog.check(kind)
    return catalog


def output_folder(backend: Backend, path: Path | None) -> Location:
    """Locate an output, and refuse one that was surely meant as a table."""
    if path is not None and backend.is_a_table_name(path):
        raise InputError(
            f"The output {path} is a folder, but reads as a table. For tables use --output-tables"
            f" {path}, or in Python output_tables={path!r}; for the folder write ./{path}."
        )
    return backend.locate(path)


def publish_tables(
    backend: Backend,
    catalog: Catalog,
    folder: Location,
    manifest: Manifest,
    model_id: str,
    partition: str | None = None,
) -> None:
    run = Run(
        _run_name(folder, manifest),
        model_id,
        manifest.ldaspark,
        manifest.finished,
        folder.uri,
    )
    tables = {
        name: stored_rows(backend, folder / name / partition if partition else folder / name)
        for name in manifest.tables
        if name in CATALOG_TABLES
    }
    catalog.publish(run, tables)


def publish_model(backend: Backend, catalog: Catalog, folder: Location, given: Location) -> None:
    """Publish a model's tables. `given` is the same folder, or the root of runs that it lies in."""
    model = store.load(folder)
    publish_tables(backend, catalog, folder, model.metadata, model.model_id)
    publish_names(backend, catalog, given)


def publish_names(backend: Backend, catalog: Catalog, given: Location) -> None:
    """Publish the names of the model that a path now leads to, which a backfill does not change."""
    model = store.load(given)
    count = model.n_topics
    names = pa.table(
        {
            "topic": pa.array(model.topic_ids, pa.int32()),
            "name": model.names,
            "model_id": [model.model_id] * count,
            "run": [_run_name(model.checked_folder(), model.metadata)] * count,
        }
    )
    catalog.set_names(backend.result(backend.parallelize([[names]]), names.schema))


def _run_name(folder: Location, manifest: Manifest) -> str:
    """Return what a rerun has in common with its run: --run, the partition's value, or the folder."""
    settings = manifest.settings
    partition = (settings.partition or "").partition("=")[2]
    return settings.run or partition or plain_uri(folder.uri)

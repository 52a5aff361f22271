"""What `train` and `refine` write once their model is published: names, catalog tables and the report."""

from collections.abc import Iterator
from contextlib import contextmanager

from ldaspark.commands.name import rename
from ldaspark.commands.to_catalog import checked_catalog, publish_model
from ldaspark.execution.backend import Backend
from ldaspark.model.trained_model import TrainedModel
from ldaspark.naming.namer import Namer
from ldaspark.report.writer import page_writer
from ldaspark.settings import TrainSettings
from ldaspark.steps.publish import ModelOutput
from ldaspark.storage.location import Location


class Published:
    """Where the block puts its model, and where it is found afterwards with any new names."""

    model: TrainedModel


@contextmanager
def extras(
    backend: Backend,
    output: ModelOutput,
    settings: TrainSettings,
    report: Location | None,
    namer: Namer | None,
) -> Iterator[Published]:
    """Check now that they can be written, and write them when the block has published a model."""
    write_page = page_writer(report, settings.report_documents) if report else None
    catalog = checked_catalog(backend, settings.output_tables, "model")
    output.has_more_to_write = bool(write_page or catalog or namer)
    published = Published()
    yield published
    if namer:
        published.model = rename(backend, output, {}, namer, output.excerpts)
    if catalog:
        publish_model(backend, catalog, output.folder, output.root or output.folder)
    if write_page:
        write_page(output.folder)
    output.finish()

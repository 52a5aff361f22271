"""What `train` and `refine` write once their model is published: catalog tables and the report."""

from collections.abc import Iterator
from contextlib import contextmanager

from ldaspark.execution.backend import Backend
from ldaspark.report.writer import page_writer
from ldaspark.settings import TrainSettings
from ldaspark.steps.publish import ModelOutput
from ldaspark.steps.to_catalog import checked_catalog, publish_model
from ldaspark.storage.location import Location


@contextmanager
def extras(
    backend: Backend, output: ModelOutput, settings: TrainSettings, report: Location | None
) -> Iterator[None]:
    """Check now that they can be written, and write them when the block has published a model."""
    write_page = page_writer(report, settings.report_documents) if report else None
    catalog = checked_catalog(backend, settings.output_tables, "model")
    output.has_more_to_write = bool(write_page or catalog)
    yield
    if catalog:
        publish_model(backend, catalog, output.folder, output.root or output.folder)
    if write_page:
        write_page(output.folder)
    output.finish()

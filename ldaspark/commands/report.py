"""The report that `train` and `refine` write once their model is published."""

from collections.abc import Iterator
from contextlib import contextmanager

from ldaspark.report.writer import page_writer
from ldaspark.storage.location import Location
from ldaspark.storage.output import Output


@contextmanager
def reported(output: Output, file: Location | None, n_documents: int) -> Iterator[None]:
    """Check now that the report can be written, and write it when the block has published a model."""
    write_page = page_writer(file, n_documents) if file else None
    output.has_report = bool(file)
    yield
    if write_page:
        write_page(output.folder)
    output.report_written()

"""The way to a report, checked before there is a model to write one about."""

import html
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ldaspark.errors import InputError, StorageError
from ldaspark.storage.location import Location


class Inline(NamedTuple):
    """The page, for a notebook to show. It runs in a frame of its own, apart from the notebook."""

    page: str

    def __repr__(self) -> str:
        return "<A report. Show it in a notebook, or write it with model.report(path).>"

    def _repr_html_(self) -> str:
        # Without a base, the page's links would lead to the notebook's own address.
        page = self.page.replace("<head>", '<head><base href="about:srcdoc">', 1)
        return (
            f'<iframe title="Topic model report" srcdoc="{html.escape(page)}"'
            ' sandbox="allow-scripts allow-downloads allow-modals"'
            ' style="width: 100%; height: 800px; border: 0"></iframe>'
        )


@contextmanager
def requiring_report_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError:
        raise InputError(
            "Reports and plots need more libraries. Install ldaspark with its `report` extra."
        ) from None


def inline(folder: Location, n_documents: int, scores: Location | None) -> Inline:
    with requiring_report_extra():
        from ldaspark.report.page import render
    return Inline(render(folder, n_documents, scores))


def page_writer(
    file: Location, n_documents: int, scores: Location | None = None
) -> Callable[[Location], None]:
    """Check that the page can be written, and return the function that writes it for a model's folder."""
    with requiring_report_extra():
        from ldaspark.report.page import render
    if file.is_folder() or not file.uri.lower().endswith((".html", ".htm")):
        raise InputError(f"The report's path {file} should name an .html file.")
    _check_writable(file)
    return lambda folder: file.replace(render(folder, n_documents, scores).encode())


def _check_writable(file: Location) -> None:
    """Write an empty file in the nearest folder that exists, so that no folder is left behind."""
    folder = file.parent
    while not folder.exists() and folder.uri.rstrip("/").count("/") > 2:
        folder = folder.parent
    probe = folder / f".{uuid.uuid4().hex}"
    try:
        probe.write(b"")
        probe.delete()
    except StorageError:
        raise
    except OSError as error:
        reason = error.strerror or error
        raise InputError(
            f"Cannot write the report {file} ({reason}). Choose another path."
        ) from None

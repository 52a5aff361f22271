"""The way to a report, checked before there is a model to write one about."""

import uuid
from collections.abc import Callable

from ldaspark.errors import InputError, StorageError
from ldaspark.storage.location import Location


def page_writer(file: Location) -> Callable[[Location], None]:
    try:
        from ldaspark.report.page import write_report
    except ModuleNotFoundError:
        raise InputError(
            "The report needs more libraries. Install ldaspark with its `report` extra."
        ) from None
    if file.is_folder() or not file.uri.lower().endswith((".html", ".htm")):
        raise InputError(f"The report's path {file} should name an .html file.")
    _check_writable(file)
    return lambda folder: write_report(folder, file)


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

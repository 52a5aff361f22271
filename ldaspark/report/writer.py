"""The way to a report, checked before there is a model to write one about."""

from collections.abc import Callable

from ldaspark.errors import InputError
from ldaspark.storage.place import Place


def page_writer(file: Place) -> Callable[[Place], None]:
    try:
        from ldaspark.report.page import write_report
    except ModuleNotFoundError:
        raise InputError(
            "The report needs more libraries. Install ldaspark with its `report` extra."
        ) from None
    if file.is_folder() or not file.uri.lower().endswith((".html", ".htm")):
        raise InputError(f"The report's path {file} should name an .html file.")
    return lambda folder: write_report(folder, file)

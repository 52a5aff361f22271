"""Mistakes in local paths and columns, found before a JVM has taken its seconds to start."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ldaspark.backends.choice import PATH_OPTIONS
from ldaspark.errors import InputError, NoRowsError
from ldaspark.execution.backend import Backend
from ldaspark.execution.file_sources import FileSource
from ldaspark.inputs.delta import DELTA_LOG
from ldaspark.model.folder import open_model
from ldaspark.settings import InputSettings, Settings, flag
from ldaspark.steps.publish import check_output
from ldaspark.steps.read import read
from ldaspark.storage.location import local_path
from ldaspark.storage.output import check_free
from ldaspark.storage.root_of_runs import resolve
from ldaspark.storage.transaction import WORK

_SMALL_FILES = {"edits", "names", "stop_words", "topics_file", "vocabulary_file"}
_SURVEYED_BYTES = 8_000_000  # of JSON, whose columns are known only once all of it is read


def check_local_paths(
    local: Backend, command: str, values: Mapping[str, Any], settings: Settings
) -> None:
    here = {
        name: local.locate(path)
        for name in PATH_OPTIONS
        if isinstance(path := values.get(name), str) and local_path(path)
    }
    for name in here.keys() & {"model", "first", "second"}:
        if command != "rollback":  # which is the cure for a latest run that does not open
            open_model(resolve(here[name]))
    for name in here.keys() & _SMALL_FILES:
        if not here[name].exists():
            raise InputError(f"{flag(name)}: there is no file {here[name]}. Check the path.")
    if "output" in here and not values.get("dry_run"):
        check_output(here["output"], [], values.get("run"))
        may_resume = values.get("run") or (here["output"] / WORK).exists()
        if command in ("train", "refine") and not may_resume:
            check_free(here["output"], "model", bool(values.get("overwrite")))
    # Spark may read a Delta table that we cannot.
    is_delta = "input" in here and (here["input"] / DELTA_LOG).exists()
    if "input" in here and isinstance(settings, InputSettings) and not is_delta:
        with suppress(NoRowsError):  # The job decides whether that is a failure.
            _check_columns(FileSource(local, values["input"]), command, settings)


def _check_columns(source: FileSource, command: str, settings: InputSettings) -> None:
    if settings.format == "table" or settings.vocabulary_file:
        return
    listing = source.listing()
    is_json = "json" in (settings.format or next(iter(listing.sizes)).lower())
    is_slow = is_json and sum(listing.sizes.values()) > _SURVEYED_BYTES
    # A condition may rule out a file that cannot be read, and `refine` inherits its columns.
    if not is_slow and not (listing.partitions and settings.where) and command != "refine":
        read(
            source,
            settings,
            optional=["label_column"] if getattr(settings, "previous", None) else [],
        )

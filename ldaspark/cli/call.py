"""One command's flags and settings, and the backend that they ask for."""

import logging
import shlex
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ldaspark.errors import InputError, file_errors
from ldaspark.settings import InputSettings, flag

if TYPE_CHECKING:
    from ldaspark.execution.backend import Backend
    from ldaspark.storage.location import Location

log = logging.getLogger(__name__)

_PATHS = (
    *("input", "output", "model", "first", "second", "report", "edits"),
    *("previous", "names", "stop_words", "topics_file", "vocabulary_file"),
)
_SURVEYED_BYTES = 8_000_000  # of JSON, whose columns are known only once all of it is read


class Call:
    """`values` are all that was typed or in the settings file. `started` hears of a new JVM."""

    def __init__(
        self,
        arguments: list[str],
        values: dict[str, Any],
        stack: ExitStack,
        started: Callable[[], None],
    ) -> None:
        self.values = values
        self.settings: Any = None  # once they are checked
        self._arguments, self._stack, self._started = arguments, stack, started

    def __getitem__(self, name: str) -> Any:
        return self.values.get(name)

    def locate(self, path: str) -> "Location":
        """For a command that only reads a model. A bare path is local, and starts no JVM."""
        from ldaspark.backends.choice import needs_hadoop
        from ldaspark.storage.cloud import direct_location
        from ldaspark.storage.location import scheme_of

        by_spark = needs_hadoop(path) or (scheme_of(path) not in (None, "file") and self["conf"])
        return self._spark.locate(path) if by_spark else direct_location(path)

    def output_location(self, path: str) -> "Location":
        """As the job's other outputs: a bare path may be on the cluster's file system."""
        from ldaspark.backends.choice import sign_of_spark

        return (
            self._spark.locate(path)
            if sign_of_spark() and self["master"] != "none"
            else self.locate(path)
        )

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Failures in our own words, while Spark is still there to describe its own."""
        try:
            with file_errors():
                yield
        except Exception:
            if "_spark" not in vars(self):
                raise
            from ldaspark.backends.spark.failures import explained

            with explained():
                raise

    @cached_property
    def backend(self) -> "Backend":
        from ldaspark.backends.choice import sign_of_spark

        sign = sign_of_spark()
        reason = sign or self._asked_for_spark()
        if not reason or (self["master"] == "none" and "spark-submit" not in reason):
            backend = self._local
            log.info(
                "Running on this machine's %d cores, as nothing asks for Spark.",
                backend.cores,
                extra={"held": True},
            )
            return backend
        if not sign and not any("defaultFS" in str(pair) for pair in self["conf"] or ()):
            self._check_here()
        log.info("Running on Spark, as %s.", reason, extra={"held": True})
        return self._spark

    def _asked_for_spark(self) -> str | None:
        from ldaspark.storage.location import scheme_of

        for name in ("master", "conf", "where"):
            if self[name]:
                return f"{flag(name)} is given"
        for name, value in [("engine", "spark"), ("format", "table")]:
            if self[name] == value:
                return f"{flag(name)} is {value}"
        remote = (
            name
            for name in _PATHS
            if isinstance(self[name], str) and scheme_of(self[name]) not in (None, "file")
        )
        return next((f"{flag(name)} is a URL" for name in remote), None)

    def _check_here(self) -> None:
        """What is wrong with local paths and columns, before a JVM has taken its seconds to start."""
        from ldaspark.corpus.columns import choose, named_in
        from ldaspark.model.folder import open_model
        from ldaspark.pipeline.publishing import check_output
        from ldaspark.storage.location import local_path
        from ldaspark.storage.manifest import resolve
        from ldaspark.storage.output import check_free

        backend, settings = self._local, self.settings
        here = {
            name: backend.locate(self[name])
            for name in _PATHS
            if isinstance(self[name], str) and local_path(self[name])
        }
        for name in here.keys() & {"model", "first", "second"}:
            open_model(resolve(here[name]))
        for name in here.keys() & {
            "edits",
            "names",
            "stop_words",
            "topics_file",
            "vocabulary_file",
        }:
            if not here[name].exists():
                raise InputError(f"{flag(name)}: there is no file {here[name]}. Check the path.")
        if "output" in here and not self["dry_run"]:
            check_output(here["output"], [], self["run"])
            if (
                self._arguments[0] in ("train", "refine")
                and not self["run"]
                and not (here["output"] / "_ldaspark").exists()
            ):
                check_free(here["output"], "model", bool(self["overwrite"]))
        if (
            "input" in here
            and isinstance(settings, InputSettings)
            and settings.format != "table"
            and not self["vocabulary_file"]
        ):
            reader = backend.reader()
            listing = reader.listing(self["input"])
            is_json = "json" in (settings.format or next(iter(listing.sizes)).lower())
            slow = is_json and sum(listing.sizes.values()) > _SURVEYED_BYTES
            if (
                not slow
                and not (listing.partitions and settings.where)
                and self._arguments[0] != "refine"
            ):
                choose(reader.of_files(listing, settings, named_in(settings)).schema, settings)

    @cached_property
    def _local(self) -> "Backend":
        from ldaspark.backends.local.backend import local_backend

        command, *rest = self._arguments
        return self._stack.enter_context(
            local_backend(f"spark-submit jobs/{command}.py {shlex.join(rest)}")
        )

    @cached_property
    def _spark(self) -> "Backend":
        from ldaspark.backends.spark import backend, failures, session

        properties = {}
        for pair in self["conf"] or ():
            key, equals, properties[key] = str(pair).partition("=")
            if not equals:
                raise InputError(f"--conf {pair!r} should be KEY=VALUE.")
        self._stack.enter_context(failures.explained())
        spark = self._stack.enter_context(
            session.session(self._arguments[0], self["master"], properties, bool(self["verbose"]))
        )
        self._started()
        return self._stack.enter_context(backend.spark_backend(spark))

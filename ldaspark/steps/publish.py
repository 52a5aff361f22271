"""Publish: claim a model's output before any work, and put the model there if the gate lets it through."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from ldaspark.errors import GateError
from ldaspark.execution.source import Source
from ldaspark.metrics import gate
from ldaspark.model import origins, store
from ldaspark.model.trained_model import TrainedModel
from ldaspark.settings import AUTO, TrainSettings, flag
from ldaspark.storage import root_of_runs
from ldaspark.storage.location import Location
from ldaspark.storage.lock import Lock
from ldaspark.storage.manifest import manifest_of, now
from ldaspark.storage.output import REFUSED, Output, check_apart, check_free, check_ours, locked
from ldaspark.tables.registry import names_for

log = logging.getLogger(__name__)


class ModelOutput(Output):
    """The folder of one model. With `--run` it lies in a root of runs, whose pointer follows it."""

    def __init__(self, given: Location, lock: Lock, settings: TrainSettings) -> None:
        super().__init__(given / settings.run if settings.run else given, lock)
        self.root = given if settings.run else None
        self._settings = settings
        self.excerpts: dict[
            int, list[str]
        ] = {}  # of each topic's documents, for a namer; never stored

    def finished_model(self) -> TrainedModel | None:
        """Return the model if this very run has finished before, and otherwise make room for one."""
        if self._is_finished():
            self._move_the_pointer()
            return store.load(self.folder)
        check_free(self.folder, "model", self._settings.overwrite)
        if self.root:
            root_of_runs.mark_root(self.root)
        return None

    def check_room_for_model(self, has_previous: bool) -> None:
        has_vectors = bool(self._settings.embedder or self._settings.embedding_column)
        self.check_room_for(
            [
                *names_for(self._settings),
                *["changes", origins.TABLE] * has_previous,
                *["embedding"] * has_vectors,
                *["classifier"] * bool(self._settings.label_column),
            ]
        )

    def publish_model(self, model: TrainedModel, previous: TrainedModel | None) -> TrainedModel:
        """Move the staged tables into place, or aside if the quality gate refuses them."""
        reasons = gate.objections(
            self._settings, model.manifest, previous.manifest if previous else None
        )
        model = replace(model, manifest={"finished": now()} | model.manifest)
        entries = {"model_id": model.model_id, "refused": reasons}
        manifest = self.publish(model.manifest | entries, refused=bool(reasons))
        if reasons:
            raise GateError(
                f"The quality gate refused the model: {'; '.join(reasons)}. It is kept in"
                f" {self.folder / REFUSED}, and what was published is untouched.",
                manifest,
            )
        self._move_the_pointer()
        return replace(model, manifest=manifest, folder=self.folder)

    def _move_the_pointer(self) -> None:
        if self.root:
            self.lock.confirm()
            root_of_runs.advance(self.root, self.folder.name, self._settings.keep_runs)

    def _is_finished(self) -> bool:
        """Tell whether this run is finished: in a root of runs, or because only its last steps
        were interrupted.
        """
        settings = self._settings
        recovered = self.recover()
        manifest = manifest_of(self.folder) if settings.run else recovered
        if not manifest or manifest["ldaspark"] != "model" or settings.overwrite:
            return False
        given = settings.model_dump(
            mode="json", exclude_unset=True, exclude={"output_tables", "namer", "namer_model"}
        )
        if settings.topics == AUTO:
            del given["topics"]
        changed = [
            flag(name) for name, value in given.items() if manifest["settings"].get(name) != value
        ]
        if changed and not settings.run:
            return False
        log.info("%s is already finished.", self.folder)
        if changed:
            log.warning(
                "It was trained with another %s. Add --overwrite to train it again.",
                ", ".join(changed),
            )
        return True


@contextmanager
def model_output(given: Location, source: Source, settings: TrainSettings) -> Iterator[ModelOutput]:
    """Check the output, and hold its lock for the length of the block."""
    check_output(given, source.addresses(), settings.run)
    with locked(given) as lock:
        yield ModelOutput(given, lock, settings)


def check_output(given: Location, inputs: Sequence[str], run: str | None) -> None:
    check_apart(given, inputs)
    if run:
        root_of_runs.check_root(given, given / run)
    check_ours(given / run if run else given)

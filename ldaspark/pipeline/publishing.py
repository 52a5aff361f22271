"""Around the making of a model: its output claimed, a finished run left alone, the gate, the pointer."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

from ldaspark.errors import GateError
from ldaspark.metrics import gate
from ldaspark.model import store
from ldaspark.model.topic_model import TopicModel
from ldaspark.settings import TrainSettings, flag
from ldaspark.storage import runs
from ldaspark.storage.location import Location
from ldaspark.storage.manifest import manifest_of
from ldaspark.storage.output import REFUSED, Output, check_apart, check_free, check_ours, locked

log = logging.getLogger(__name__)


def check_output(given: Location, inputs: Sequence[str], run: str | None) -> None:
    check_apart(given, inputs)
    if run:
        runs.check_root(given, given / run)
    check_ours(given / run if run else given)


def once(
    given: Location,
    inputs: Sequence[str],
    settings: TrainSettings,
    make: Callable[[Output, Location | None], TopicModel],
    write_report: Callable[[Location], None] | None,
) -> TopicModel:
    """`make` gets the output, and the root of runs if there is one."""
    check_output(given, inputs, settings.run)
    with locked(given) as lock:
        output = Output(given / settings.run if settings.run else given, lock)
        output.has_report = bool(write_report)
        if _is_done(output, settings):
            model = store.load(output.folder)
        else:
            check_free(output.folder, "model", settings.overwrite)
            if settings.run:
                runs.mark_root(given)
            model = make(output, given if settings.run else None)
        if settings.run:
            lock.confirm()
            runs.advance(given, settings.run, settings.keep_runs)
        if write_report:
            write_report(output.folder)
        output.report_written()
        return model


def _is_done(output: Output, settings: TrainSettings) -> bool:
    """Whether this very run finished before: in a root, or all but for its publication."""
    recovered = output.recover()
    manifest = manifest_of(output.folder) if settings.run else recovered
    if not manifest or manifest["ldaspark"] != "model" or settings.overwrite:
        return False
    given = settings.model_dump(mode="json", exclude_unset=True)
    changed = [
        flag(name) for name, value in given.items() if manifest["settings"].get(name) != value
    ]
    if changed and not settings.run:
        return False
    log.info("%s is already finished.", output.folder)
    if changed:
        log.warning(
            "It was trained with another %s. Add --overwrite to train it again.", ", ".join(changed)
        )
    return True


def through_the_gate(
    model: TopicModel, settings: TrainSettings, previous: TopicModel | None, output: Output
) -> TopicModel:
    reasons = gate.objections(settings, model.manifest, previous.manifest if previous else None)
    manifest = output.publish(model.manifest | {"refused": reasons}, refused=bool(reasons))
    if reasons:
        raise GateError(
            f"The quality gate refused the model: {'; '.join(reasons)}. It is kept in"
            f" {output.folder / REFUSED}, and what was published is untouched.",
            manifest,
        )
    return replace(model, manifest=manifest, folder=output.folder)

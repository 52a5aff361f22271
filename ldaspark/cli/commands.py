"""What each command does. Imports wait until they are needed, so that --help is quick."""

import logging
from collections.abc import Callable
from typing import Any

from ldaspark.cli.call import Call
from ldaspark.cli.console import print_json, print_topics
from ldaspark.errors import GateError

log = logging.getLogger(__name__)


def train(call: Call) -> None:
    from ldaspark.pipeline.dry_run import dry_run
    from ldaspark.pipeline.train import train

    if call["dry_run"]:
        print_json(dry_run(call.backend, call["input"], call.settings))
    else:
        _make_model(
            call,
            lambda folder, report: train(
                call.backend, call["input"], folder, call.settings, report
            ),
        )


def refine(call: Call) -> None:
    from ldaspark.pipeline.refine import read_edits, refine

    edits, old = read_edits(call.backend, call["edits"]), _model(call, "model")
    _make_model(
        call,
        lambda folder, report: refine(
            call.backend, call["input"], old, edits, folder, call.settings, report
        ),
    )


def _make_model(call: Call, make: Callable[[Any, Any], Any]) -> None:
    from ldaspark.report.writer import page_writer

    write_page = call["report"] and page_writer(call.backend.locate(call["report"]))
    given = call.backend.locate(call["output"])
    folder = given / call.settings.run if call.settings.run else given
    try:
        model = make(given, write_page)
    except GateError as error:
        if call["json"]:
            print_json({"status": "refused", "output": str(folder / "_refused")} | error.manifest)
        raise
    log.info("The model is in %s.", folder)
    if call["json"]:
        print_json({"status": "published", "output": str(folder)} | model.manifest)
    else:
        _show(folder, as_json=False)


def _model(call: Call, name: str) -> Any:
    from ldaspark.model import store

    return store.load(call.backend.locate(call[name]))


def _show(given: Any, as_json: bool) -> None:
    from ldaspark.model.folder import open_model, read_topics
    from ldaspark.storage.manifest import resolve

    folder = resolve(given)
    manifest = open_model(folder)
    rows = read_topics(folder, manifest).to_pylist()
    if as_json:
        print_json(rows)
    else:
        print_topics(rows, manifest.get("suggestions", {}))


def infer(call: Call) -> None:
    from ldaspark.pipeline.scoring import infer

    table = infer(
        call.backend,
        call["input"],
        _model(call, "model"),
        call.backend.locate(call["output"]),
        call.settings,
    )
    log.info("The scores are in %s.", table)


def evaluate(call: Call) -> None:
    from ldaspark.pipeline.scoring import evaluate

    print_json(evaluate(call.backend, call["input"], _model(call, "model"), call.settings))


def compare(call: Call) -> None:
    from ldaspark.pipeline.compare import compare

    print_json(compare(call.backend, _model(call, "first"), _model(call, "second")))


def select(call: Call) -> None:
    from ldaspark.pipeline.select import select

    result = select(call.backend, call["input"], call.backend.locate(call["output"]), call.settings)
    if call["json"]:
        print_json(result)
        return
    print("topics  perplexity    NPMI  VI between seeds  topics that recur")
    for row in result["candidates"]:
        distance = row["variation_of_information"]
        stability = (
            "-" if distance is None else f"{f'{distance:.2f} bits':<18}{row['recurrence']:.0%}"
        )
        print(f"{row['topics']:>6}  {row['perplexity']:>10.1f}  {row['npmi']:>6.3f}  {stability}")
    print(f"Recommended: --topics {result['recommended']}")
    if result["try_next"]:
        print(
            f"That is at the edge of the values tried. Try {', '.join(map(str, result['try_next']))} next."
        )


def topics(call: Call) -> None:
    _show(call.locate(call["model"]), bool(call["json"]))


def name(call: Call) -> None:
    from ldaspark.pipeline.brief import read_names
    from ldaspark.pipeline.naming import name_topics

    root = call.backend.locate(call["model"])
    name_topics(call.backend, root, read_names(call.backend, call["names"]))
    _show(root, as_json=False)


def report(call: Call) -> None:
    from ldaspark.report.writer import page_writer

    page_writer(call.locate(call["output"]))(call.locate(call["model"]))
    log.info("The report is in %s.", call["output"])


def export_mallet(call: Call) -> None:
    from ldaspark.pipeline.export import export_mallet

    export_mallet(
        call.backend,
        _model(call, "model"),
        call.backend.locate(call["output"]),
        call.settings.overwrite,
    )

"""What each command does. Imports wait until they are needed, so that --help is quick."""

import logging
from collections.abc import Callable
from typing import Any, NamedTuple

import ldaspark
from ldaspark.cli.console import print_json, print_topics
from ldaspark.errors import GateError, InputError

log = logging.getLogger(__name__)


class Call(NamedTuple):
    spark: Callable[[], Any]  # starts the session on first use
    flags: dict[str, Any]  # the command's own
    settings: dict[str, Any]

    def place(self, path: str) -> Any:
        """A local path starts no JVM."""
        from ldaspark.model.folder import LocalPlace, local_path

        if (local := local_path(path)) is not None:
            return LocalPlace(local)
        from ldaspark.spark.hadoop import place

        return place(self.spark(), path)


def _topics_of(model: "ldaspark.TopicModel") -> list[dict[str, Any]]:
    columns = model.topic_ids, model.names, model.shares.tolist(), model.top_words()
    keys = "topic", "name", "share", "top_words"
    return [dict(zip(keys, values, strict=True)) for values in zip(*columns, strict=True)]


def _page_writer(file: Any) -> Callable[[Any], None]:
    try:
        from ldaspark.report.page import write_report
    except ModuleNotFoundError:
        raise InputError(
            "The report needs more libraries. Install ldaspark with its `report` extra."
        ) from None
    if file.is_folder() or not file.uri.lower().endswith((".html", ".htm")):
        raise InputError(f"The report's path {file} should name an .html file.")
    return lambda folder: write_report(folder, file)


def train(call: Call) -> None:
    from ldaspark.spark.hadoop import place
    from ldaspark.spark.train import dry_run

    spark, flags = call.spark(), call.flags
    if flags.get("dry_run"):
        print_json(dry_run(spark, flags["input"], **call.settings))
        return
    write_page = flags.get("report") and _page_writer(place(spark, flags["report"]))
    folder = place(spark, flags["output"])
    folder = folder / call.settings["run"] if call.settings.get("run") else folder
    try:
        model = ldaspark.train(spark, flags["input"], flags["output"], **call.settings)
    except GateError as error:
        if flags.get("json"):
            print_json({"status": "refused", "output": str(folder / "_refused")} | error.manifest)
        raise
    if write_page:
        write_page(folder)
    log.info("The model is in %s.", folder)
    if flags.get("json"):
        print_json({"status": "published", "output": str(folder)} | model.manifest)
    else:
        print_topics(_topics_of(model))


def infer(call: Call) -> None:
    ldaspark.infer(
        call.spark(), *map(call.flags.__getitem__, ["input", "model", "output"]), **call.settings
    )
    log.info("The scores are in %s/doc_topics.", call.flags["output"].rstrip("/"))


def evaluate(call: Call) -> None:
    print_json(
        ldaspark.evaluate(call.spark(), call.flags["input"], call.flags["model"], **call.settings)
    )


def compare(call: Call) -> None:
    print_json(ldaspark.compare(call.spark(), call.flags["first"], call.flags["second"]))


def select(call: Call) -> None:
    result = ldaspark.select(
        call.spark(), call.flags["input"], call.flags["output"], **call.settings
    )
    if call.flags.get("json"):
        print_json(result)
        return
    print("topics  perplexity    NPMI  VI between seeds")
    for row in result["candidates"]:
        distance = row["variation_of_information"]
        bits = "-" if distance is None else f"{distance:.2f} bits"
        print(f"{row['topics']:>6}  {row['perplexity']:>10.1f}  {row['npmi']:>6.3f}  {bits}")
    print(f"Recommended: --topics {result['recommended']}")


def topics(call: Call) -> None:
    from ldaspark.model import store

    folder = store.resolve(call.place(call.flags["model"]))
    store.open_model(folder)
    with store.reading(folder):
        rows = (folder / "topics").read_table().sort_by("topic").to_pylist()
    (print_json if call.flags.get("json") else print_topics)(rows)


def name(call: Call) -> None:
    from ldaspark.spark.naming import name_topics

    print_topics(_topics_of(name_topics(call.spark(), call.flags["model"], call.flags["names"])))


def report(call: Call) -> None:
    _page_writer(call.place(call.flags["output"]))(call.place(call.flags["model"]))
    log.info("The report is in %s.", call.flags["output"])


def export_mallet(call: Call) -> None:
    from ldaspark.spark.mallet import export_mallet

    export_mallet(
        call.spark(),
        call.flags["model"],
        call.flags["output"],
        bool(call.settings.get("overwrite")),
    )

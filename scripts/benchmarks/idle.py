"""The time in which no task runs, which no cluster can shorten, from Spark's event log.

python scripts/benchmarks/idle.py INPUT [--topics 100 1000] [--release CHECKOUT] [--gaps 0.2]
"""

import argparse
import json
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import command


@contextmanager
def logged(longest_hidden: float | None = None) -> Iterator[list[Any]]:
    """Yield a spark-submit line that keeps an event log, and then print what that log says."""
    with tempfile.TemporaryDirectory() as folder:
        properties = ["enabled=true", f"dir={folder}", "compress=false", "rolling.enabled=false"]
        began = time.time()
        yield [*command.SPARK_SUBMIT, *(f"--conf=spark.eventLog.{each}" for each in properties)]
        (log,) = (file for file in Path(folder).iterdir() if not file.name.startswith("."))
        events = [json.loads(line) for line in log.read_text().splitlines()]

    def of_kind(kind: str) -> list[dict[str, Any]]:
        return [event for event in events if event["Event"] == f"SparkListener{kind}"]

    tasks = [event["Task Info"] for event in of_kind("TaskEnd")]
    spans = sorted((task["Launch Time"] / 1000, task["Finish Time"] / 1000) for task in tasks)
    ended = of_kind("ApplicationEnd")[0]["Timestamp"] / 1000
    busy_until = started = spans[0][0]
    gaps = []
    for first, end in [*spans, (ended, ended)]:
        if first > busy_until:
            gaps.append((busy_until - began, first - busy_until))
        busy_until = max(busy_until, end)
    print(
        f"  The first task starts after {started - began:.1f} s. After that no task runs for"
        f" {sum(seconds for _, seconds in gaps):.1f} s, over {len(of_kind('JobStart'))} jobs;"
        f" the tasks take {sum(end - first for first, end in spans):.0f} s together",
        flush=True,
    )
    for at, seconds in gaps:
        if longest_hidden is not None and seconds > longest_hidden:
            print(f"    {seconds:.2f} s from {at:.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", type=Path)
    parser.add_argument("--topics", nargs="+", type=int, default=[100, 1000])
    parser.add_argument("--release", type=Path)
    parser.add_argument("--gaps", type=float, help="list those longer than so many seconds")
    options = parser.parse_args()
    checkouts = {"today": {}}
    if options.release:
        checkouts["the release"] = command.of_release(options.release)
    for n_topics in options.topics:
        for name, where in checkouts.items():
            with logged(options.gaps) as submit:
                flags = "--topics", n_topics
                run = command.train([*submit, command.JOB], options.input, *flags, **where)
                print(f"K = {n_topics}, {name}: {run}")

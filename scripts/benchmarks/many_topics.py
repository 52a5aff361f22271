"""The default job with a thousand topics or more on large real corpora, beside an earlier release.

python scripts/benchmarks/many_topics.py FOLDER [--release CHECKOUT] [--topics 1000] [--corpora linux prose]

One row in a hundred is held out. The release is given --no-distributions, which is now the default here.
"""

import argparse
from contextlib import nullcontext
from itertools import product
from pathlib import Path
from typing import Any

import categories
import command
import idle
import large_corpora
import pandas as pd


def seconds_of(name: str, data: Path, on_spark: bool, *flags: object, **options: Any) -> float:
    folder_of = pd.read_parquet(data, columns=["id", "folder"]).set_index("id").folder
    with idle.logged() if on_spark else nullcontext() as submit:
        start = [*submit, command.JOB] if on_spark else command.PLAIN
        with command.trained(start, data, *flags, **options) as (run, model):
            measures = run.manifest["measures"]
            tops = categories.tops(model).top_topic
            found = len(categories.found(folder_of, [tops], categories.MIN_FOLDER_ROWS)) or "no"
            print(
                f"  {name}: {run}; perplexity {measures['perplexity']:.1f},"
                f" NPMI {measures['npmi']:.3f}, {found} folders",
                flush=True,
            )
    return run.process.seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the corpora are kept")
    parser.add_argument("--release", type=Path)
    parser.add_argument("--topics", nargs="+", type=int, default=[1000])
    parser.add_argument("--corpora", nargs="+", default=["linux", "prose"])
    options = parser.parse_args()
    for corpus, n_topics, on_spark in product(options.corpora, options.topics, (False, True)):
        print(f"{corpus}, K = {n_topics}, {'spark-submit' if on_spark else 'no Spark'}")
        data = large_corpora.file_of(corpus, options.folder)
        job = data, on_spark, "--topics", n_topics, "--holdout", 0.01, "--id-column", "id"
        ours = seconds_of("today", *job)
        if options.release:
            where = command.of_release(options.release)
            theirs = seconds_of("the release", *job, "--no-distributions", **where)
            print(f"  {theirs / ours:.2f} times as fast", flush=True)

"""What each trick in ldaspark/backends/spark/internals.py saves, on IMDB through spark-submit.

python scripts/benchmarks/tricks.py
"""

import sys
import tempfile
from pathlib import Path

import command
import corpora
import pandas as pd

JOB = """
import sys
from ldaspark.backends.spark import engine, internals
from ldaspark.cli.main import main
{}
sys.exit(main(["train", *sys.argv[1:]]))
"""
WITHOUT = {
    "nothing": "",
    "counting in the JVM": "internals.compute = lambda rdd: rdd.count()",
    "the shorter turnaround": (
        "import types; from pyspark import cloudpickle; cloudpickle.register_pickle_by_value(engine)\n"
        "engine.internals = types.SimpleNamespace(shorten_turnaround=id)"
    ),
    "turning off the optimising compiler": "internals.turn_off_optimising_compiler = lambda: None",
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, "imdb.parquet")
        pd.DataFrame({"text": corpora.texts("imdb")}).to_parquet(data)
        for name, change in WITHOUT.items():
            job = Path(scratch, "job.py")
            job.write_text(JOB.format(change))
            run = command.train(
                [*command.SUBMITTED[:-1], job], data, "--topics", 100, *sys.argv[1:]
            )
            print(f"Without {name}: {run}", flush=True)

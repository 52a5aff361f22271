"""A night of 1% of the Linux source with `--incremental`, beside the whole run on the other 99%.

python scripts/benchmarks/night.py FOLDER [TOPICS ...]
"""

import sys
import tempfile
from itertools import product
from pathlib import Path

import command
import large_corpora
import pandas as pd

if __name__ == "__main__":
    rows = pd.read_parquet(large_corpora.file_of("linux", Path(sys.argv[1])))
    is_new = rows.id % 100 == 0
    with tempfile.TemporaryDirectory() as scratch:
        rows[~is_new].to_parquet(f"{scratch}/history.parquet")
        rows[is_new].to_parquet(f"{scratch}/night.parquet")
        for n_topics, (name, start) in product(sys.argv[2:] or [100], command.BACKENDS.items()):
            root = Path(scratch, f"{name}, K = {n_topics}")
            line = [
                *start,
                "--topics",
                n_topics,
                "--output",
                root,
                "--previous",
                root,
                "--incremental",
            ]
            whole, night = (
                command.timed(*line, "--input", f"{scratch}/{run}.parquet", "--run", run).seconds
                for run in ("history", "night")
            )
            print(f"{root.name}: {night:.1f} s of {whole:.0f}, or {night / whole:.0%}", flush=True)

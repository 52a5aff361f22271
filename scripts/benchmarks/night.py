"""A night of 1% of the Linux source with `--incremental`, beside the whole run on the other 99%.

python scripts/benchmarks/night.py FOLDER [TOPICS ...]

The night is the median of three runs, since the first may have to compile its kernels.
"""

import shutil
import sys
import tempfile
from itertools import product
from pathlib import Path
from statistics import median

import command
import large_corpora
import pandas as pd


def seconds_of(line: list[object], data: Path, root: Path) -> float:
    flags = "--input", data, "--run", data.stem, "--output", root, "--previous", root
    return command.timed(*line, *flags, "--incremental").seconds


if __name__ == "__main__":
    rows = pd.read_parquet(large_corpora.file_of("linux", Path(sys.argv[1])))
    is_new = rows.id % 100 == 0
    with tempfile.TemporaryDirectory() as scratch:
        history, tonight = Path(scratch, "history.parquet"), Path(scratch, "night.parquet")
        rows[~is_new].to_parquet(history)
        rows[is_new].to_parquet(tonight)
        for n_topics, (name, start) in product(sys.argv[2:] or [100], command.BACKENDS.items()):
            root = Path(scratch, f"{name}, K = {n_topics}")
            line = [*start, "--topics", n_topics]
            whole = seconds_of(line, history, root)
            copies = [shutil.copytree(root, Path(f"{root}, {number}")) for number in range(3)]
            night = median(seconds_of(line, tonight, copy) for copy in copies)
            print(f"{root.name}: {night:.1f} s of {whole:.0f}, or {night / whole:.1%}", flush=True)

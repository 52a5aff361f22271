"""Whole processes from raw text to tables, beside a script for tomotopy; and small jobs.

python scripts/benchmarks/job.py [--repeats 3] [--release FOLDER]    FOLDER is an earlier checkout
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median

import command
import corpora
import pandas as pd

import ldaspark
from ldaspark.text.english import STOP_WORDS


def large(folder: Path, repeats: int) -> None:
    """They take turns, so that a slow spell of the machine falls on all of them."""
    data, script = folder / "imdb.parquet", Path(__file__).with_name("tomotopy_script.py")
    (folder / "stop.txt").write_text(" ".join(STOP_WORDS))
    starts = command.BACKENDS
    theirs, ours = [], {name: [] for name in starts}
    for repeat in range(repeats):
        theirs.append(
            command.timed(
                sys.executable, script, data, folder / f"out{repeat}", folder / "stop.txt"
            ).seconds
        )
        for name, start in starts.items():
            ours[name].append(command.train(start, data, "--topics", 100))
    print(f"IMDB, K = 100, 200 sweeps. The tomotopy script: {median(theirs):.1f} s")
    for name, runs in ours.items():
        middle = sorted(runs, key=lambda run: run.process.seconds)[repeats // 2]
        print(f"  {name}: {median(theirs) / middle.process.seconds:.2f}x; {middle}", flush=True)


def small(folder: Path, repeats: int, **options: object) -> list[float]:
    shared = ["--input", folder / "small.parquet", "--overwrite"]
    model = Path(tempfile.mkdtemp(dir=folder), "model")
    lines = (
        ["train", "--output", model, "--topics", 10],
        ["infer", "--model", model, "--output", f"{model}-scores"],
    )
    return [
        median(
            command.timed(*command.COMMAND, *line, *shared, **options).seconds
            for _ in range(repeats)
        )
        for line in lines
    ]


def uncompiled_copy(folder: Path) -> Path:
    """Copy the package without the kernels that numba has cached beside its source."""
    kernels = shutil.ignore_patterns("*.nbi", "*.nbc")
    shutil.copytree(Path(ldaspark.__file__).parent, folder / "ldaspark", ignore=kernels)
    return folder


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--release", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, frame = (
            Path(scratch),
            pd.DataFrame({"text": corpora.texts("imdb")}).reset_index(names="id"),
        )
        frame.to_parquet(folder / "imdb.parquet")
        frame[:200].to_parquet(folder / "small.parquet")
        first = small(folder, 1, **command.of_release(uncompiled_copy(folder / "fresh")))[0]
        command.train(command.PLAIN, folder / "small.parquet", "--topics", 100)  # compiles
        print(
            "200 rows: train {:.1f} s, infer {:.1f} s;".format(*small(folder, 5)),
            f"the first run {first:.1f} s",
        )
        if release := options.release:
            theirs = small(folder, 1, **command.of_release(release))
            print("  the release: train {:.1f} s, infer {:.1f} s".format(*theirs), flush=True)
        large(folder, options.repeats)

"""The whole job on the Linux source, beside a script for tomotopy and an earlier release.

python scripts/benchmarks/headline.py FOLDER [--release CHECKOUT] [--sweeps 10]

The default jobs are run whole. The peers run `--sweeps` sweeps, and their 200 are projected from those.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import command
import large_corpora
import numpy as np

from ldaspark.text.english import STOP_WORDS


def at_200_sweeps(run: command.Run) -> float:
    missing = 200 - run.manifest["sweeps"]
    return run.process.seconds + missing * float(np.median(run.rounds))


def tomotopy_seconds(data: Path, sweeps: int) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        stop_words = Path(scratch, "stop.txt")
        stop_words.write_text(" ".join(STOP_WORDS))
        script = Path(__file__).with_name("tomotopy_script.py")
        output = Path(scratch, "output")
        process = command.timed(sys.executable, script, data, output, stop_words, sweeps)
        each = float((output / "seconds.txt").read_text()) / sweeps
    seconds = process.seconds + (200 - sweeps) * each
    print(
        f"tomotopy: {seconds:.0f} s; a sweep {each:.2f} s; peak {process.peak_bytes / 1e9:.1f} GB",
        flush=True,
    )
    return seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the corpus is kept")
    parser.add_argument("--release", type=Path)
    parser.add_argument("--sweeps", type=int, default=10)
    options = parser.parse_args()
    data = large_corpora.file_of("linux", options.folder)
    theirs = tomotopy_seconds(data, options.sweeps)
    for name, start in {"no Spark": command.PLAIN, "spark-submit": command.SUBMITTED}.items():
        ours = command.train(start, data, "--topics", 100)
        print(f"{name}: {ours}")
        peers = {"tomotopy": theirs}
        if release := options.release:
            old_start = (
                start if start is command.PLAIN else [*start[:-1], release / "jobs/train.py"]
            )
            where = {"cwd": release, "env": os.environ | {"PYTHONPATH": str(release)}}
            flags = "--topics", 100, "--iterations", options.sweeps
            old = command.train(old_start, data, *flags, **where)
            peers["the release"] = at_200_sweeps(old)
            print(f"  the release: {old}; {peers['the release']:.0f} s at 200 sweeps")
        for peer, seconds in peers.items():
            print(
                f"  {seconds / ours.process.seconds:.1f} times as fast as {peer},"
                f" and {seconds / at_200_sweeps(ours):.1f} times at equal sweeps",
                flush=True,
            )

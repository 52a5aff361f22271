"""The whole job on the Linux source, beside a script for tomotopy and an earlier release.

python scripts/benchmarks/headline.py FOLDER [--release CHECKOUT] [--sweeps 10]

The default jobs are run whole. tomotopy runs `--sweeps` sweeps, and its 200 are projected from those.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import command
import large_corpora
import numpy as np

from ldaspark.text.english import STOP_WORDS


def at_200_sweeps(run: command.Run) -> float:
    """Project the job to 200 sweeps of all the documents, with none of a sample."""
    of_all = run.rounds[run.manifest["sweeps_of_a_sample"] :]
    return run.process.seconds - run.rounds.sum() + 200 * float(np.median(of_all))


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
    for name, start in command.BACKENDS.items():
        ours = command.train(start, data, "--topics", 100)
        print(
            f"{name}: {ours}\n  {theirs / ours.process.seconds:.1f} times as fast as tomotopy,"
            f" and {theirs / at_200_sweeps(ours):.1f} times at equal sweeps",
            flush=True,
        )
        if options.release:
            old = command.train(start, data, "--topics", 100, **command.of_release(options.release))
            ratio = old.process.seconds / ours.process.seconds
            print(f"  {ratio:.1f} times as fast as the release: {old}", flush=True)

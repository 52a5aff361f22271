"""Whole processes, timed and weighed from outside."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import psutil

import ldaspark

COMMAND = [sys.executable, "-m", "ldaspark"]
PLAIN = [*COMMAND, "train"]
LOCAL_SPARK = [*PLAIN, "--master", "local[2]"]
SPARK_SUBMIT = [Path(sys.executable).with_name("spark-submit"), "--master", "local[2]"]
JOB = Path(__file__).parents[2] / "jobs/train.py"
SUBMITTED = [*SPARK_SUBMIT, JOB]
BACKENDS = {"no Spark": PLAIN, "spark-submit": SUBMITTED}


class Process(NamedTuple):
    seconds: float
    peak_bytes: int  # of all its processes together, with shared pages counted in each


class Run(NamedTuple):
    process: Process
    manifest: dict[str, Any]
    rounds: np.ndarray  # seconds of each
    shares: np.ndarray  # of the tokens, by topic

    @property
    def tokens_per_second(self) -> float:
        """Over all rounds, the first one's loading of kernels included."""
        return self.manifest["corpus"]["tokens"] * self.manifest["sweeps"] / self.rounds.sum()

    def __str__(self) -> str:
        corpus, timings = self.manifest["corpus"], self.manifest["timings"]
        phases = ", ".join(f"{name} {time:.1f}" for name, time in timings.items())
        return (
            f"{corpus['tokens']:,} tokens, {corpus['shards']} shards, {self.manifest['sweeps']} sweeps:"
            f" {self.process.seconds:.1f} s; {phases};"
            f" median round {np.median(self.rounds):.3f} s; peak {self.process.peak_bytes / 1e9:.1f} GB"
        )


def timed(*line: object, **options: Any) -> Process:
    began, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(list(map(str, line)), stdout=log, stderr=log, **options)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess, subprocess.TimeoutExpired):
                parent = psutil.Process(process.pid)
                peak = max(
                    peak,
                    sum(
                        each.memory_info().rss
                        for each in [parent, *parent.children(recursive=True)]
                    ),
                )
                process.wait(1)
        if process.returncode:
            log.seek(0)
            raise RuntimeError(log.read()[-3000:])
    return Process(time.perf_counter() - began, peak)


def of_release(checkout: Path) -> dict[str, Any]:
    """Return the options that make `train` run another checkout."""
    return {"cwd": checkout, "env": os.environ | {"PYTHONPATH": str(checkout)}}


@contextmanager
def trained(
    start: list[Any], data: Path, *flags: object, **options: Any
) -> Iterator[tuple[Run, ldaspark.TopicModel]]:
    """Train in a process of its own, and keep the model's tables until the block ends."""
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "model")
        process = timed(*start, "--input", data, "--output", output, *flags, **options)
        model = ldaspark.load(output)
        rounds = model.table("trace")["seconds"].to_numpy()
        yield Run(process, model.manifest, rounds, model.table("topics")["share"].to_numpy()), model


def train(start: list[Any], data: Path, *flags: object, **options: Any) -> Run:
    with trained(start, data, *flags, **options) as (run, _):
        return run

"""The driver's work in a round on a standalone cluster, for each non-zero count.

python scripts/benchmarks/driver.py

Work that holds Python's lock is serial, and py-spy samples it. The rest of the driver's processor
time, in Python and in its JVM, is spread over its cores.
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

import generated
import numpy as np
import psutil

import ldaspark
from ldaspark.backends.spark import engine
from ldaspark.backends.spark.session import session
from ldaspark.gibbs import loop

# Enough for the work on the counts to outweigh the fixed cost of a round, which is charged to them.
TOKENS = 50_000_000
SWEEPS = 8
SAMPLES_A_SECOND = 400


def processor_seconds() -> np.ndarray:
    """Return the time that the driver's Python and its JVM have used."""
    python = psutil.Process()
    jvm = next(child for child in python.children() if child.name() == "java")
    return np.array([sum(each.cpu_times()[:2]) for each in (python, jvm)])


def measured(sampler: Any, *arguments: Any, real: Any = loop.Sampler.rounds) -> Iterator[Any]:
    rounds = real(sampler, *arguments)
    yield next(rounds)  # The first rounds load the kernels.
    yield next(rounds)
    with tempfile.NamedTemporaryFile("r") as stacks:
        options = f"--gil --nonblocking --format raw --rate {SAMPLES_A_SECOND} --pid {os.getpid()}"
        line = [Path(sys.executable).with_name("py-spy"), "record", "-o", stacks.name]
        spy = subprocess.Popen([*line, *options.split()], stdout=subprocess.DEVNULL)
        time.sleep(1)
        before = processor_seconds()
        cells = []
        for state in rounds:
            cells.append(len(state.counts.values))
            yield state
        python, jvm = (processor_seconds() - before) / sum(cells)
        spy.send_signal(signal.SIGINT)
        spy.wait()
        serial = sum(int(row.split()[-1]) for row in stacks) / SAMPLES_A_SECOND / sum(cells)
    print(
        f"C = {np.mean(cells) / 1e6:.1f}M; a round {np.median([r.seconds for r in state.trace]):.2f} s;"
        f" ns a count: serial {1e9 * serial:.2f}, Python {1e9 * python:.1f}, JVM {1e9 * jvm:.1f}",
        flush=True,
    )


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as scratch,
        session("driver", "local-cluster[2,1,2048]", {}) as spark,
        patch.object(loop.Sampler, "rounds", measured),
        # Merge as a large cluster does, on the executors.
        patch.object(engine, "_DIRECT_PARTITIONS", 0),
    ):
        data = generated.write(Path(scratch, "text"), TOKENS)
        for shards in (8, 32):
            print(f"{shards} shards:", end=" ")
            settings = {"iterations": SWEEPS, "init": "random", "distributions": False}
            output = Path(scratch, f"model-{shards}")
            ldaspark.train(spark, data, output, topics=1000, shards=shards, **settings)

"""The terms of the sizing guide's formula, each measured apart, and rounds on Spark `local[2]`.

python scripts/benchmarks/rounds.py
"""

import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import command
import corpora
import generated
import numpy as np
import pandas as pd

import ldaspark
from ldaspark.gibbs.threads import ThreadEngine


def on_spark(data: Path, n_topics: int, sweeps: int) -> float:
    run = command.train(command.LOCAL_SPARK, data, "--topics", n_topics, "--iterations", sweeps)
    return float(np.median(run.rounds))


def on_threads(data: Path, n_topics: int, sweeps: int) -> tuple[int, float, float]:
    """M, C, and the seconds that two cores take for the sweeps of a round."""
    seen, run = [], ThreadEngine.run

    def timed(engine: ThreadEngine, task: object) -> object:
        began, outcomes = time.perf_counter(), run(engine, task)
        if counts := getattr(task, "counts", None):
            seen.append((len(counts.values), time.perf_counter() - began))
        return outcomes

    with (
        patch.object(ThreadEngine, "run", timed),
        patch("ldaspark.arrays.pool.cores", lambda: 2),
    ):
        model = ldaspark.fit(data, n_topics, iterations=sweeps, distributions=False)
    return model.manifest["corpus"]["tokens"], *np.median(seen, axis=0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        imdb, tiny = Path(scratch, "imdb.parquet"), Path(scratch, "tiny.parquet")
        frame, made = pd.DataFrame({"text": corpora.texts("imdb")}), Path(scratch, "generated")
        frame.to_parquet(imdb)
        frame[:50].to_parquet(tiny)
        generated.write(made, 10_000_000)
        # On so little text only Spark's part is left, and with two topics only the shards' travel.
        flags = "--topics", 2, "--shards", 2, "--iterations", 100
        fixed = np.median(command.train(command.LOCAL_SPARK, tiny, *flags).rounds)
        tokens, _, seconds = on_threads(made, 2, 30)
        moving = (on_spark(made, 2, 30) - seconds - fixed) * 2 / tokens
        print(f"f = {1000 * fixed:.0f} ms, m = {1e9 * moving:.0f} ns", flush=True)
        for data, sweeps in ((imdb, 40), (made, 10)):
            for n_topics in (100, 1000):
                tokens, cells, seconds = on_threads(data, n_topics, sweeps)
                print(
                    f"{data.stem}, K = {n_topics}: M = {tokens / 1e6:.1f}M, C = {cells / 1e6:.2f}M,"
                    f" t = {2e9 * seconds / tokens:.0f} ns;"
                    f" on Spark {on_spark(data, n_topics, sweeps):.3f} s a round",
                    flush=True,
                )

"""What a round costs, term by term, and the sizing guide's formula against Spark `local[2]`.

python scripts/benchmarks/rounds.py
"""

import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import command
import corpora
import numpy as np
import ours
import pandas as pd

from ldaspark.gibbs.threads import ThreadEngine

SWEEPS = 40


def on_spark(corpus: corpora.Corpus, n_topics: int, *flags: object) -> float:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "tokens.parquet")
        pd.DataFrame({"tokens": corpus.train_words()}).to_parquet(file)
        run = command.train(
            command.LOCAL_SPARK,
            file,
            "--min-doc-count",
            1,
            "--topics",
            n_topics,
            "--iterations",
            SWEEPS,
            *flags,
        )
    return float(np.median(run.rounds))


def check(corpus: corpora.Corpus, n_topics: int, fixed: float) -> None:
    """Both rates come from a run with no Spark, so nothing is fitted to the measured round."""
    sweeps, run = [], ThreadEngine.run

    def timed(engine: ThreadEngine, task: object) -> object:
        began, outcomes = time.perf_counter(), run(engine, task)
        sweeps.append(time.perf_counter() - began)
        return outcomes

    with patch.object(ThreadEngine, "run", timed):
        model = ours.train(corpus, 2, topics=n_topics, iterations=SWEEPS).model
    rounds, sweep = model.table("trace")["seconds"].to_numpy(), np.median(sweeps)
    merge, cells = np.median(rounds - sweeps[1:-1]), len(model.estimate.count_sums.values)
    print(
        f"K = {n_topics}, M = {corpus.n_tokens / 1e6:.1f}M, C = {cells / 1e6:.2f}M:"
        f" r = {corpus.n_tokens / sweep / 2e6:.1f}M tokens/s, d = {1e9 * merge / cells:.0f} ns;"
        f" formula {fixed + sweep + merge:.3f} s, measured {on_spark(corpus, n_topics):.3f} s",
        flush=True,
    )


if __name__ == "__main__":
    texts = corpora.texts("imdb")
    # On so little text, only Spark's part of a round is left.
    imdb, fixed = corpora.prepare(texts), on_spark(corpora.prepare(texts[:50]), 2, "--shards", 2)
    print(f"f = {1000 * fixed:.0f} ms")
    for n_topics in (100, 1000):
        check(imdb, n_topics, fixed)

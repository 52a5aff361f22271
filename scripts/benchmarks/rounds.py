"""What a round costs, term by term, and the sizing guide's formula against Spark `local[2]`.

python scripts/benchmarks/rounds.py [OTHER_PYTHON ...]    others time their own Spark's overhead
"""

import sys

import command
import corpora
import numpy as np
import ours

SWEEPS = 30


def overhead(python: str, corpus: corpora.Corpus) -> float:
    """The median round on so little text that only Spark's part is left."""
    run = command.on_tokens(corpus, "--topics", 2, "--shards", 2, python=python)
    seconds = float(np.median(run.rounds))
    print(f"Spark {run.manifest['versions']['spark']}: f = {1000 * seconds:.0f} ms", flush=True)
    return seconds


def check(corpus: corpora.Corpus, n_topics: int, fixed: float) -> None:
    """Both rates come from one thread with no Spark, so nothing is fitted to the measured round."""
    alone = ours.train(corpus, 1, topics=n_topics, iterations=SWEEPS)
    sweep = np.median(alone.sweep_seconds)
    merge = np.median(np.array([row.seconds for row in alone.state.trace]) - alone.sweep_seconds)
    cells = len(alone.state.counts.values)
    run = command.on_tokens(corpus, "--topics", n_topics, "--iterations", SWEEPS)
    print(
        f"K = {n_topics}, M = {corpus.n_tokens / 1e6:.1f}M, C = {cells / 1e6:.2f}M:"
        f" r = {corpus.n_tokens / sweep / 1e6:.1f}M tokens/s, d = {1e9 * merge / cells:.0f} ns;"
        f" formula {fixed + sweep / 2 + merge:.2f} s, measured {np.median(run.rounds):.2f} s",
        flush=True,
    )


if __name__ == "__main__":
    texts = corpora.texts("imdb")
    imdb, tiny = corpora.prepare(texts), corpora.prepare(texts[:50])
    fixed, *_ = [overhead(python, tiny) for python in [sys.executable, *sys.argv[1:]]]
    check(imdb, 100, fixed)
    check(imdb._replace(train=imdb.train * 4), 100, fixed)
    check(imdb, 1000, fixed)

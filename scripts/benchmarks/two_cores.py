"""Rounds through Spark `local[2]` beside tomotopy's two workers, at K = 100: IMDB, and ten times over.

python scripts/benchmarks/two_cores.py [--repeats 3]
"""

import argparse
import tempfile
from statistics import median

import command
import corpora
import peers


def race(corpus: corpora.Corpus, sweeps: int, repeats: int) -> None:
    ours, theirs = [], []
    with tempfile.TemporaryDirectory() as folder:
        file = corpus.write_tokens(folder)
        flags = "--min-doc-count", 1, "--topics", 100, "--iterations", sweeps
        for _ in range(repeats):
            ours.append(command.train(command.LOCAL_SPARK, file, *flags).rounds.sum())
            theirs.append(peers.tomotopy(corpus, 100, sweeps, 2).seconds)
    print(
        f"{corpus.n_tokens:,} tokens, {sweeps} sweeps: {median(ours):.1f} s against"
        f" {median(theirs):.1f} s, {median(theirs) / median(ours):.2f}x",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    options, imdb = parser.parse_args(), corpora.prepare(corpora.texts("imdb"))
    race(imdb, 200, options.repeats)
    race(imdb._replace(train=imdb.train * 10), 30, 1)

"""Tokens a second on IMDB, beside tomotopy and MALLET: on one core, on threads, and through Spark.

python scripts/benchmarks/speed.py [--repeats 3]
"""

import argparse
from collections.abc import Callable
from statistics import median

import command
import corpora
import numpy as np
import ours
import peers

from ldaspark.gibbs.priors import Steer

ONE_CORE_SWEEPS = {20: 30, 100: 30, 1000: 12}


def race(title: str, repeats: int, entrants: dict[str, Callable[[], float]]) -> None:
    """Entrants take turns, so that a slow spell of the machine falls on all of them."""
    rates: dict[str, list[float]] = {name: [] for name in entrants}
    for repeat in range(repeats):
        for name, run in entrants.items():
            # MALLET is so far behind that one run settles it.
            if name.startswith("ldaspark") or (
                peers.installed(name) and not (repeat and name == "mallet")
            ):
                rates[name].append(run() / 1e6)
    best = max(
        (median(rates[name]) for name in ("tomotopy", "mallet") if rates.get(name)), default=np.nan
    )
    print(title)
    for name, found in rates.items():
        result = (
            f"{median(found):6.1f}M tokens/s  {median(found) / best:5.2f}x  {np.round(found, 1)}"
            if found
            else "skipped"
        )
        print(f"  {name:<26}{result}", flush=True)


def one_core(corpus: corpora.Corpus, n_topics: int, sweeps: int, repeats: int) -> None:
    work = corpus.n_tokens * sweeps
    seeded = [
        Steer(1, range(3 * topic, 3 * topic + 3), 0.3, [5000 + topic]) for topic in range(n_topics)
    ]
    ours.train(corpus, 1, topics=n_topics, iterations=2)  # loads the kernels
    entrants = {
        "ldaspark": lambda: (
            work / ours.train(corpus, 1, topics=n_topics, iterations=sweeps).seconds
        ),
        "ldaspark, all topics seeded": lambda: (
            work / ours.train(corpus, 1, seeded, topics=n_topics, iterations=sweeps).seconds
        ),
        "tomotopy": lambda: work / peers.tomotopy(corpus, n_topics, sweeps, 1).seconds,
        "mallet": lambda: work / peers.mallet(corpus, n_topics, sweeps, 1).seconds,
    }
    race(f"One core, K = {n_topics}, {sweeps} whole rounds", repeats, entrants)


def two_cores(corpus: corpora.Corpus, repeats: int) -> None:
    work = corpus.n_tokens * 200
    entrants = {
        "ldaspark, threads": lambda: work / ours.train(corpus, 2, topics=100).seconds,
        "tomotopy": lambda: work / peers.tomotopy(corpus, 100, 200, 2).seconds,
        "ldaspark, local[2]": lambda: command.on_tokens(corpus, "--topics", 100).tokens_per_second,
    }
    race("Two cores, K = 100, 200 whole rounds", repeats, entrants)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    options, imdb = parser.parse_args(), corpora.prepare(corpora.texts("imdb"))
    for n_topics, sweeps in ONE_CORE_SWEEPS.items():
        one_core(imdb, n_topics, sweeps, options.repeats)
    two_cores(imdb, options.repeats)

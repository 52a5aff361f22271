"""Tokens a second in rounds on one core, on IMDB, beside tomotopy, MALLET and topica.

python scripts/benchmarks/speed.py [--repeats 3]
"""

import argparse
from collections.abc import Callable
from functools import partial
from statistics import median

import corpora
import numpy as np
import ours
import peers

RACES = [(20, 30), (100, 30), (1000, 12)]  # topics and sweeps


def race(
    corpus: corpora.Corpus, n_topics: int, sweeps: int, repeats: int, others: list[str]
) -> None:
    """Entrants take turns, so that a slow spell of the machine falls on all of them."""
    entrants: dict[str, Callable[[], ours.Run | peers.Run]] = {
        "ldaspark": partial(ours.train, corpus, 1, topics=n_topics, iterations=sweeps),
        **{
            name: partial(getattr(peers, name), corpus, n_topics, sweeps, 1)
            for name in others
            if peers.installed(name)
        },
    }
    ours.train(corpus._replace(train=corpus.train[:100]), 1, topics=n_topics)  # loads the kernels
    rates: dict[str, list[float]] = {name: [] for name in entrants}
    for _ in range(repeats):
        for name, run in entrants.items():
            rates[name].append(corpus.n_tokens * sweeps / run().seconds / 1e6)
        # One run settles it for a peer that is far behind another.
        best = max((median(rates[name]) for name in entrants if name != "ldaspark"), default=np.nan)
        entrants = {name: run for name, run in entrants.items() if median(rates[name]) > 0.8 * best}
    print(f"K = {n_topics}, {sweeps} sweeps")
    for name in ["ldaspark", *others]:
        found = rates.get(name)
        result = (
            f"{median(found):6.1f}M tokens/s  {median(found) / best:5.2f}x  {np.round(found, 1)}"
            if found
            else "skipped"
        )
        print(f"  {name:<12}{result}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    options, imdb = parser.parse_args(), corpora.prepare(corpora.texts("imdb"))
    for n_topics, sweeps in RACES:
        race(imdb, n_topics, sweeps, options.repeats, ["tomotopy", "mallet", "topica"])
    race(imdb, 100, 200, 1, ["tomotopy"])

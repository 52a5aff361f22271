"""Tokens a second in rounds on one core, on IMDB, beside tomotopy, MALLET and topica.

python scripts/benchmarks/speed.py [--repeats 3] [--avx2 | --topics K]
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from statistics import median

import corpora
import numpy as np
import ours
import peers

RACES = [(20, 30), (100, 30), (1000, 12)]  # topics and sweeps
AVX2 = {
    "TOMOTOPY_ISA": "avx2",
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx2,+fma,+bmi,+bmi2,+popcnt,+lzcnt",
}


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
    parser.add_argument("--avx2", action="store_true", help="hold ldaspark and tomotopy to AVX2")
    parser.add_argument("--topics", type=int, help="race MALLET alone, at this K")
    options = parser.parse_args()
    if options.avx2 and not AVX2.items() <= os.environ.items():  # both read it as they load
        sys.exit(subprocess.call([sys.executable, *sys.argv], env=os.environ | AVX2))
    imdb = corpora.prepare(corpora.texts("imdb"))
    if options.avx2:
        race(imdb, 100, 30, options.repeats, ["tomotopy"])
    elif options.topics:
        race(imdb, options.topics, 12, options.repeats, ["mallet"])
    else:
        for n_topics, sweeps in RACES:
            race(imdb, n_topics, sweeps, options.repeats, ["tomotopy", "mallet", "topica"])
        race(imdb, 100, 200, 1, ["tomotopy"])

"""Perplexity, coherence and recurrence with default settings, beside the peers, under one evaluator.

python scripts/benchmarks/quality.py [--variational]    which adds scikit-learn and gensim
"""

import sys
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import corpora
import numpy as np
import ours
import peers
from judge import Judge, recurrence

SWEEPS = {"mallet": 1000, "tomotopy": 200, "topica": 200}


def show(name: str, judge: Judge, runs: Sequence[Any]) -> None:
    perplexity, npmi = np.mean([judge(run.topic_word) for run in runs], axis=0)
    pairs = [recurrence(one.topic_word, other.topic_word) for one, other in combinations(runs, 2)]
    same = f"  {np.mean(pairs):.0%} recur" if pairs else ""
    print(
        f"  {name:<34}{len(runs)} runs  perplexity {perplexity:5.0f}  NPMI {npmi:6.3f}{same}",
        flush=True,
    )


def beside_peers(name: str, n_topics: int) -> tuple[corpora.Corpus, Judge]:
    corpus = corpora.prepare(corpora.texts(name))
    judge = Judge(corpus)
    print(f"{name}, K = {n_topics}")
    for init, seeds in [("anchors", 3), ("random", 2)]:
        show(
            f"ldaspark, {init}",
            judge,
            [ours.train(corpus, 2, topics=n_topics, seed=seed, init=init) for seed in range(seeds)],
        )
    show(
        "ldaspark, 90% samples",
        judge,
        [ours.train(corpus.sample(seed), 2, topics=n_topics, seed=seed) for seed in range(3)],
    )
    for peer, sweeps in SWEEPS.items():
        if peers.installed(peer):
            show(
                f"{peer}, {sweeps} sweeps",
                judge,
                [getattr(peers, peer)(corpus, n_topics, sweeps, 2, seed) for seed in (1, 2)],
            )
        else:
            print(f"  {peer} skipped")
    return corpus, judge


if __name__ == "__main__":
    sotu, judge = beside_peers("sotu", 50)
    for setting in ({"shards": 1}, {"shards": 64}, {"sweeps_per_merge": 5}):
        show(f"ldaspark, {setting}", judge, [ours.train(sotu, 2, topics=50, **setting)])
    imdb, judge = beside_peers("imdb", 100)
    if "--variational" in sys.argv:
        show("scikit-learn, 3 passes", judge, [peers.scikit_learn(imdb, 100, 3, 2)])
        show("gensim, 1 pass", judge, [peers.gensim(imdb, 100, 1)])

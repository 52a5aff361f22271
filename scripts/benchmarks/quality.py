"""Perplexity and coherence with default settings, beside every peer, under one evaluator.

python scripts/benchmarks/quality.py
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import command
import corpora
import numpy as np
import ours
import peers
from judge import Judge

from ldaspark.spark.session import session


def show(name: str, seconds: float, qualities: list[Any]) -> None:
    perplexity, npmi = np.mean(qualities, axis=0)
    print(
        f"  {name:<46}{seconds:6.1f} s  perplexity {perplexity:5.0f}  NPMI {npmi:6.3f}", flush=True
    )


def peer(name: str, note: str, judge: Judge, *trainers: Callable[[], peers.Run]) -> None:
    if not peers.installed(name):
        print(f"  {name} skipped")
        return
    runs = [train() for train in trainers]
    seconds = np.median([np.nanmax([run.seconds, run.process_seconds]) for run in runs])
    show(f"{name}, {note}", seconds, [judge(run.topic_word) for run in runs])


def beside_mallet(name: str, n_topics: int, mallet_seeds: int) -> tuple[corpora.Corpus, Judge]:
    corpus = corpora.prepare(corpora.texts(name))
    judge = Judge(corpus)
    print(f"{name}, K = {n_topics}")
    runs = [ours.train(corpus, 2, topics=n_topics, seed=seed) for seed in range(3)]
    show(
        "ldaspark, rounds on threads, mean of 3 seeds",
        runs[-1].seconds,
        [judge(run.topic_word) for run in runs],
    )
    peer(
        "mallet",
        f"1,000 sweeps, whole process, {mallet_seeds} seeds",
        judge,
        *(partial(peers.mallet, corpus, n_topics, 1000, 2, 1 + n) for n in range(mallet_seeds)),
    )
    return corpus, judge


def mllib(corpus: corpora.Corpus) -> peers.Run:
    with session("benchmark", "local[2]", {}) as spark:
        return peers.mllib(spark, corpus, 100, 100)


if __name__ == "__main__":
    beside_mallet("sotu", 50, mallet_seeds=3)
    imdb, judge = beside_mallet("imdb", 100, mallet_seeds=1)
    for flags in ("", "--engine threads", "--iterations 20"):
        whole = command.on_tokens(imdb, "--topics", 100, *flags.split())
        show(f"ldaspark, whole process {flags}", whole.seconds, [judge(whole.topic_word(imdb))])
    for setting in (
        {"shards": 1},
        {"shards": 64},
        {"sweeps_per_merge": 2},
        {"sweeps_per_merge": 5},
    ):
        run = ours.train(imdb, 2, topics=100, **setting)
        show(f"ldaspark, {setting}", run.seconds, [judge(run.topic_word)])
    peer("tomotopy", "200 sweeps", judge, lambda: peers.tomotopy(imdb, 100, 200, 2))
    peer("mllib", "100 iterations, training alone", judge, lambda: mllib(imdb))
    peer("scikit-learn", "3 passes", judge, lambda: peers.scikit_learn(imdb, 100, 3, 2))
    peer("gensim", "1 pass", judge, lambda: peers.gensim(imdb, 100, 1))

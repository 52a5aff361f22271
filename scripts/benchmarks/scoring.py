"""Scoring on one core beside tomotopy's `infer`, each with its own model of IMDB at K = 100.

python scripts/benchmarks/scoring.py

Both get the even tokens of the held-out documents, as words. The odd ones give the perplexity.
"""

import time
import warnings
from collections.abc import Callable
from functools import partial
from statistics import median

import corpora
import numpy as np
import ours
import tomotopy


def report(
    name: str, infer: Callable[[], np.ndarray], phi: np.ndarray, docs: list, repeats: int = 3
) -> None:
    seconds = []
    for _ in range(repeats):
        began, theta = time.perf_counter(), infer()
        seconds.append(time.perf_counter() - began)
    logs = [np.log(row @ phi[:, doc[1::2]]) for row, doc in zip(theta, docs, strict=True)]
    rate = sum(len(doc[0::2]) for doc in docs) / median(seconds) / 1e6
    perplexity = np.exp(-np.concatenate(logs).mean())
    print(f"{name:<28}{rate:6.3f}M tokens/s, perplexity {perplexity:.0f}", flush=True)


if __name__ == "__main__":
    imdb = corpora.prepare(corpora.texts("imdb"))
    docs = [doc for doc in imdb.held_out if len(doc) > 1]
    seen = [[imdb.vocabulary[word] for word in doc[0::2]] for doc in docs]
    run, theirs = ours.train(imdb, 2, topics=100), tomotopy.LDAModel(k=100, seed=1)
    for doc in imdb.train_words():
        theirs.add_doc(doc)
    with warnings.catch_warnings(action="ignore"):  # that several workers are not repeatable
        theirs.train(200, workers=2)
    phi = np.array([theirs.get_topic_word_dist(topic) for topic in range(100)])
    phi = phi[:, np.argsort(list(theirs.used_vocabs))]

    def infer(**options: object) -> np.ndarray:
        made = [theirs.make_doc(doc) for doc in seen]
        return np.array(theirs.infer(made, workers=1, **options)[0])

    report("ldaspark", partial(run.model.infer, seen), run.topic_word, docs)
    # By default it copies the model for each document. Together, documents affect one another.
    report("tomotopy", infer, phi, docs, repeats=1)
    for iterations in (5, 20, 100):
        together = partial(infer, iterations=iterations, together=True)
        report(f"together, {iterations} iterations", together, phi, docs)

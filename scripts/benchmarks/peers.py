"""The other systems, each trained on the same prepared corpus."""

import importlib.util
import itertools
import re
import shutil
import tempfile
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from corpora import Corpus
from mallet_tool import run_mallet
from scipy import sparse

_SECONDS = {"hour": 3600, "minute": 60, "second": 1}


class Run(NamedTuple):
    seconds: float  # of training alone
    topic_word: np.ndarray  # K x W, in the corpus's word order; rows need not sum to 1


def installed(peer: str) -> bool:
    if peer == "mallet":
        return shutil.which("mallet") is not None
    modules = {"scikit-learn": "sklearn"}
    return importlib.util.find_spec(modules.get(peer, peer)) is not None


def tomotopy(corpus: Corpus, n_topics: int, sweeps: int, threads: int, seed: int = 1) -> Run:
    return next(tomotopy_in_steps(corpus, n_topics, sweeps, threads, seed))


def tomotopy_in_steps(
    corpus: Corpus, n_topics: int, step: int, threads: int, seed: int = 1
) -> Iterator[Run]:
    """Yield the run so far after every so many sweeps."""
    import tomotopy

    model = tomotopy.LDAModel(k=n_topics, seed=seed)
    for doc in corpus.train_words():
        model.add_doc(doc)
    seconds = 0.0
    while True:
        with warnings.catch_warnings(action="ignore"):  # that several workers are not repeatable
            model.train(0, workers=threads)
            began = time.perf_counter()
            model.train(step, workers=threads)
        seconds += time.perf_counter() - began
        phi = np.array([model.get_topic_word_dist(topic) for topic in range(n_topics)], np.float64)
        yield Run(seconds, phi[:, np.argsort(list(model.used_vocabs))])


def topica(corpus: Corpus, n_topics: int, sweeps: int, threads: int, seed: int = 1) -> Run:
    """Its default sampler, with no sweeps beyond those asked for."""
    import topica

    model, docs = topica.LDA(n_topics, seed=seed, num_threads=threads), corpus.train_words()
    began = time.perf_counter()
    model.fit(docs, iters=sweeps, num_samples=1, sample_interval=1, keep_theta_draws=False)
    return Run(time.perf_counter() - began, model.topic_word[:, np.argsort(model.vocabulary)])


def mallet(corpus: Corpus, n_topics: int, sweeps: int, threads: int, seed: int = 1) -> Run:
    return next(mallet_in_steps(corpus, n_topics, sweeps, threads, seed))


def mallet_in_steps(
    corpus: Corpus, n_topics: int, step: int, threads: int, seed: int = 1
) -> Iterator[Run]:
    """Yield the run so far after every so many sweeps. Priors are optimised from sweep 200 on, its default.

    Each step goes on from the stored model. Its own clock leaves out reading and writing that.
    """
    with tempfile.TemporaryDirectory() as folder:
        text, data, counts, model = (Path(folder, name) for name in ("t", "d", "counts", "model"))
        text.write_text("".join(f"d x {' '.join(doc)}\n" for doc in corpus.train_words()))
        importer = "cc.mallet.classify.tui.Csv2Vectors"
        run_mallet(importer, "--input", text, "--output", data, "--keep-sequence")
        # MALLET can optimise a stored model's priors only once it has been given a further document.
        extra = Path(folder, "extra")
        text.write_text(f"d x {corpus.vocabulary[0]}\n")
        run_mallet(importer, "--input", text, "--output", extra, "--use-pipe-from", data)
        seconds = 0
        for done in itertools.count(0, step):
            log = run_mallet(
                "cc.mallet.topics.tui.TopicTrainer",
                *(("--input-model", model, "--input", extra) if done else ("--input", data)),
                *("--num-topics", n_topics, "--num-iterations", step, "--num-threads", threads),
                *("--random-seed", seed + done, "--show-topics-interval", 0),
                *("--optimize-interval", 10, "--optimize-burn-in", max(200 - done, 0)),
                *("--word-topic-counts-file", counts, "--output-model", model),
            )
            clock = re.findall(r"(\d+) (hour|minute|second)", log[log.rindex("Total time") :])
            seconds += sum(int(number) * _SECONDS[unit] for number, unit in clock)
            betas = re.findall(r"\[beta: ([\d.]+)", log)
            beta = float(betas[-1]) if betas else 0.01
            yield Run(seconds, _mallet_counts(counts, corpus, n_topics) + beta)


def _mallet_counts(file: Path, corpus: Corpus, n_topics: int) -> np.ndarray:
    counts = np.zeros((n_topics, len(corpus.vocabulary)))
    ids = {word: i for i, word in enumerate(corpus.vocabulary)}
    for line in file.read_text().splitlines():
        _, word, *cells = line.split()
        for topic, count in (cell.split(":") for cell in cells):
            counts[int(topic), ids[word]] = int(count)
    return counts


def bags(corpus: Corpus) -> Any:
    docs = np.repeat(np.arange(len(corpus.train)), [len(doc) for doc in corpus.train])
    return sparse.csr_matrix((np.ones(len(docs)), (docs, np.concatenate(corpus.train))))


def scikit_learn(corpus: Corpus, n_topics: int, passes: int, threads: int) -> Run:
    from sklearn.decomposition import LatentDirichletAllocation

    model = LatentDirichletAllocation(n_topics, max_iter=passes, n_jobs=threads, random_state=1)
    matrix, began = bags(corpus), time.perf_counter()
    model.fit(matrix)
    return Run(time.perf_counter() - began, model.components_)


def gensim(corpus: Corpus, n_topics: int, passes: int) -> Run:
    from gensim.matutils import Sparse2Corpus
    from gensim.models import LdaModel

    matrix, began = list(Sparse2Corpus(bags(corpus).T)), time.perf_counter()
    words = dict(enumerate(corpus.vocabulary))
    model = LdaModel(matrix, n_topics, words, passes=passes, eval_every=None, random_state=1)
    return Run(time.perf_counter() - began, model.get_topics().astype(np.float64))

"""The drop-in classes beside our own job and MLlib, on the count vectors of a real corpus.

python scripts/benchmarks/mllib.py FOLDER [--corpus prose] [--every 1] [--topics 20] [--optimizers online em]

Each has its defaults. The job reads a file of the same tokens, and also writes its tables.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import corpora
import large_corpora
import numpy as np
import ours
import pandas as pd
import peers
from judge import Judge
from pyspark.ml import clustering
from pyspark.ml.linalg import SparseVector
from pyspark.sql import DataFrame, SparkSession

import ldaspark
import ldaspark.ml
import ldaspark.sklearn
from ldaspark.backends.spark.session import session


def of_the_job(spark: SparkSession | None, data: Path, n_topics: int) -> np.ndarray:
    settings = {"topics": n_topics, "tokens_column": "tokens", "min_doc_count": 1}
    model = ldaspark.train(spark, data, data.with_name("model"), overwrite=True, **settings)
    return ours.in_order(model, corpus)


def of_an_estimator(estimator: Any, frame: DataFrame) -> np.ndarray:
    return estimator.fit(frame).topicsMatrix().toArray().T + 1e-12


def report(name: str, train: Callable[[], np.ndarray]) -> None:
    began = time.perf_counter()
    topic_word = train()
    seconds = time.perf_counter() - began
    perplexity, npmi = judge(topic_word)
    print(f"{name}: {seconds:.1f} s, perplexity {perplexity:,.0f}, NPMI {npmi:.3f}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the corpora are kept")
    parser.add_argument("--corpus", default="prose", choices=["imdb", *large_corpora.CORPORA])
    parser.add_argument("--every", type=int, default=1, help="use one row in so many")
    parser.add_argument("--topics", type=int, default=20)
    parser.add_argument("--optimizers", nargs="*", default=["online", "em"])
    options = parser.parse_args()
    if options.corpus == "imdb":
        texts = corpora.texts("imdb")
    else:
        texts = pd.read_parquet(large_corpora.file_of(options.corpus, options.folder)).text
    corpus = corpora.prepare(list(texts[:: options.every]))
    judge, bags, k = Judge(corpus), peers.bags(corpus), options.topics
    print(f"{corpus.n_tokens:,} tokens, K = {k}")
    with tempfile.TemporaryDirectory() as scratch:
        data = corpus.write_tokens(scratch)
        report("the job with no Spark", partial(of_the_job, None, data, k))
        report("ldaspark.sklearn.LDA", lambda: ldaspark.sklearn.LDA(k).fit(bags).components_)
        with session("benchmark", "local[2]", {"spark.driver.memory": "8g"}) as spark:
            rows = [(SparseVector(bag.shape[1], bag.indices, bag.data),) for bag in bags]
            frame = spark.createDataFrame(rows, ["features"]).cache()
            frame.count()
            report("the job on Spark", partial(of_the_job, spark, data, k))
            report("ldaspark.ml.LDA", partial(of_an_estimator, ldaspark.ml.LDA(k=k, seed=1), frame))
            for optimizer in options.optimizers:
                estimator = clustering.LDA(k=k, optimizer=optimizer, seed=1)
                report(f"MLlib, {optimizer}", partial(of_an_estimator, estimator, frame))

"""`ldaspark.ml.LDA` beside both of MLlib's optimisers, on IMDB's count vectors at K = 100, in one session.

python scripts/benchmarks/mllib.py [ITERATIONS]     of MLlib, whose default is 20
"""

import sys
import time

import corpora
import peers
from judge import Judge
from pyspark.ml import clustering
from pyspark.ml.linalg import SparseVector

from ldaspark.backends.spark.session import session
from ldaspark.ml import LDA

if __name__ == "__main__":
    iterations = int(sys.argv[1]) if sys.argv[1:] else 20
    corpus = corpora.prepare(corpora.texts("imdb"))
    judge = Judge(corpus)
    with session("benchmark", "local[2]", {"spark.driver.memory": "8g"}) as spark:
        rows = [(SparseVector(bag.shape[1], bag.indices, bag.data),) for bag in peers.bags(corpus)]
        frame = spark.createDataFrame(rows, ["features"]).cache()
        frame.count()
        entrants = {"ldaspark": LDA(k=100, seed=1)} | {
            f"MLlib, {optimizer}": clustering.LDA(
                k=100, maxIter=iterations, optimizer=optimizer, seed=1
            )
            for optimizer in ("online", "em")
        }
        for name, estimator in entrants.items():
            began = time.perf_counter()
            topics = estimator.fit(frame).topicsMatrix()
            seconds = time.perf_counter() - began
            perplexity, npmi = judge(topics.toArray().T + 1e-12)
            print(
                f"{name}: {seconds:.0f} s, perplexity {perplexity:,.0f}, NPMI {npmi:.3f}",
                flush=True,
            )

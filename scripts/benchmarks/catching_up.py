"""The time that tomotopy takes to reach the perplexity of our default run, on two cores.

python scripts/benchmarks/catching_up.py FOLDER [--corpus linux] [--every 1] [--most 1000]

Both get the same tokens and the same judge, and only their training is timed. With `--every 5`, one row in
five is used. tomotopy is given up after `--most` sweeps.
"""

import argparse
import time
import warnings
from pathlib import Path

import corpora
import large_corpora
import numpy as np
import ours
import pandas as pd
import tomotopy
from judge import Judge

TOPICS = 100
STEP = 50  # sweeps between two looks at tomotopy's perplexity

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the corpora are kept")
    parser.add_argument("--corpus", default="linux", choices=large_corpora.CORPORA)
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--most", type=int, default=1000)
    options = parser.parse_args()
    texts = pd.read_parquet(large_corpora.file_of(options.corpus, options.folder)).text
    corpus = corpora.prepare(list(texts[:: options.every]))
    judge = Judge(corpus)

    run = ours.train(corpus, 2, topics=TOPICS)
    goal = judge(run.topic_word).perplexity
    print(
        f"{corpus.n_tokens:,} tokens. ldaspark: {goal:.1f} after {run.model.manifest['sweeps']} sweeps"
        f" and {run.seconds:.0f} s",
        flush=True,
    )

    warnings.simplefilter("ignore")  # that several workers are not repeatable
    model = tomotopy.LDAModel(k=TOPICS, seed=1)
    for doc in corpus.train_words():
        model.add_doc(doc)
    model.train(0, workers=2)
    seconds = 0.0
    for sweeps in range(STEP, options.most + 1, STEP):
        began = time.perf_counter()
        model.train(STEP, workers=2)
        seconds += time.perf_counter() - began
        phi = np.array([model.get_topic_word_dist(topic) for topic in range(TOPICS)], np.float64)
        perplexity = judge(phi[:, np.argsort(list(model.used_vocabs))]).perplexity
        print(f"tomotopy: {perplexity:.1f} after {sweeps} sweeps and {seconds:.0f} s", flush=True)
        if perplexity <= goal:
            break

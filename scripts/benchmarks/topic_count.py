"""What `--topics auto` chooses beside people's number of labels, and what it costs.

python scripts/benchmarks/topic_count.py CORPUS.parquet ...
"""

import sys
import time
from pathlib import Path

import pandas as pd

import ldaspark

if __name__ == "__main__":
    for file in map(Path, sys.argv[1:]):
        corpus = pd.read_parquet(file)
        texts = list(corpus.text)
        ldaspark.fit(texts[:1000], 5, iterations=4)  # to load the kernels
        began = time.perf_counter()
        chosen = ldaspark.fit(texts, "auto").n_topics
        between = time.perf_counter()
        ldaspark.fit(texts, chosen)
        cost = (between - began) / (time.perf_counter() - between)
        labels = corpus.label.nunique()
        print(f"{file.stem}: {labels} labels, {chosen} topics, {cost:.1f} plain runs", flush=True)

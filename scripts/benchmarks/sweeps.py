"""The default number of sweeps against 200, on large real corpora.

python scripts/benchmarks/sweeps.py FOLDER [--corpora linux english] [--topics 100 500]
"""

import argparse
from pathlib import Path

import large_corpora

import ldaspark
from ldaspark.metrics.matching import recurrence

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the corpora are kept")
    parser.add_argument("--corpora", nargs="+", default=list(large_corpora.CORPORA))
    parser.add_argument("--topics", nargs="+", type=int, default=[100, 500])
    options = parser.parse_args()
    for name in options.corpora:
        data = large_corpora.file_of(name, options.folder)
        for n_topics in options.topics:
            settings = {"holdout": 0.02, "distributions": False}
            default = ldaspark.fit(data, n_topics, **settings)
            full = default
            if default.manifest["sweeps"] != 200:
                full = ldaspark.fit(data, n_topics, iterations=200, **settings)
            ours = default.manifest["measures"]
            theirs = full.manifest["measures"]
            print(
                f"{name}, {default.manifest['corpus']['tokens']:,} tokens, K = {n_topics}:"
                f" {default.manifest['sweeps']} sweeps;"
                f" perplexity {ours['perplexity'] / theirs['perplexity'] - 1:+.1%},"
                f" NPMI {ours['npmi'] - theirs['npmi']:+.3f},"
                f" {recurrence(default.top_words(), full.top_words()):.0%} recur",
                flush=True,
            )

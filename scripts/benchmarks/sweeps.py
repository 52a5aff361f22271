"""What a sample costs: the default job on large real corpora, beside 90 sweeps of all the documents.

python scripts/benchmarks/sweeps.py FOLDER [--corpora linux everything] [--topics 20 100]
"""

import argparse
from itertools import product
from pathlib import Path

import command
import large_corpora

NO_SAMPLE = "--iterations", 90, "--samples", 10, "--kernel", "grouped"

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the corpora are kept")
    parser.add_argument("--corpora", nargs="+", default=list(large_corpora.CORPORA))
    parser.add_argument("--topics", nargs="+", type=int, default=[20, 100])
    options = parser.parse_args()
    for name, n_topics in product(options.corpora, options.topics):
        data = large_corpora.file_of(name, options.folder)
        flags = "--topics", n_topics, "--holdout", 0.01
        sampled = command.train(command.PLAIN, data, *flags)
        whole = command.train(command.PLAIN, data, *flags, *NO_SAMPLE)
        first, second = (run.manifest["measures"] for run in (sampled, whole))
        print(
            f"{name}, K = {n_topics}: {whole.process.seconds / sampled.process.seconds:.1f} times as fast;"
            f" perplexity {first['perplexity'] / second['perplexity'] - 1:+.1%},"
            f" NPMI {first['npmi'] - second['npmi']:+.3f}; {sampled}\n  with no sample: {whole}",
            flush=True,
        )

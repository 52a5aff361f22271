"""The default job on large real corpora, beside an earlier release that sweeps everything throughout.

python scripts/benchmarks/sweeps.py FOLDER CHECKOUT [--corpora linux prose] [--topics 20 100]
"""

import argparse
from pathlib import Path

import command
import large_corpora

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the corpora are kept")
    parser.add_argument("release", type=Path)
    parser.add_argument("--corpora", nargs="+", default=list(large_corpora.CORPORA))
    parser.add_argument("--topics", nargs="+", type=int, default=[20, 100])
    options = parser.parse_args()
    for name in options.corpora:
        data = large_corpora.file_of(name, options.folder)
        for n_topics in options.topics:
            flags = "--topics", n_topics, "--holdout", 0.01
            new = command.train(command.PLAIN, data, *flags)
            old = command.train(command.PLAIN, data, *flags, **command.of_release(options.release))
            ours = new.manifest["measures"]
            theirs = old.manifest["measures"]
            print(
                f"{name}, K = {n_topics}: {old.process.seconds / new.process.seconds:.1f} times as fast;"
                f" perplexity {ours['perplexity'] / theirs['perplexity'] - 1:+.1%},"
                f" NPMI {ours['npmi'] - theirs['npmi']:+.3f}; {new}\n  the release: {old}",
                flush=True,
            )

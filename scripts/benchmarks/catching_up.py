"""The time that tomotopy and MALLET take to reach the perplexity of our default job, on two cores.

python scripts/benchmarks/catching_up.py FOLDER [--corpus prose] [--every 1] [--topics 100] [--minutes 10]

All get the same tokens and the same judge. Our time is the whole job's, from a file of those tokens to
finished tables, and a peer's is that of its sweeps alone. With `--every 5`, one row in five is used.
"""

import argparse
import math
import tempfile
from pathlib import Path

import command
import corpora
import large_corpora
import ours
import pandas as pd
import peers
from judge import Judge

PEERS = {"tomotopy": peers.tomotopy_in_steps, "mallet": peers.mallet_in_steps}


def our_perplexity(corpus: corpora.Corpus, judge: Judge, n_topics: int) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        data = corpus.write_tokens(scratch)
        flags = "--topics", n_topics, "--tokens-column", "tokens", "--min-doc-count", 1
        for name, start in command.BACKENDS.items():
            with command.trained(start, data, *flags) as (run, model):
                perplexity, npmi = judge(ours.in_order(model, corpus))
            print(f"{name}: perplexity {perplexity:.1f}, NPMI {npmi:.3f}; {run}", flush=True)
    return perplexity


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the corpora are kept")
    parser.add_argument("--corpus", default="prose", choices=large_corpora.CORPORA)
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--topics", type=int, default=100)
    parser.add_argument("--most", type=int, default=1000, help="sweeps of a peer")
    parser.add_argument("--minutes", type=float, default=math.inf, help="of a peer's sweeps")
    parser.add_argument("--step", type=int, default=50, help="sweeps between two looks at a peer")
    options = parser.parse_args()
    texts = pd.read_parquet(large_corpora.file_of(options.corpus, options.folder)).text
    corpus = corpora.prepare(list(texts[:: options.every]))
    judge = Judge(corpus)
    goal = our_perplexity(corpus, judge, options.topics)

    for peer, in_steps in PEERS.items():
        if not peers.installed(peer):
            print(f"{peer}: skipped, as it is not installed")
            continue
        step = options.step
        runs = in_steps(corpus, options.topics, step, 2)
        for sweeps, run in zip(range(step, options.most + 1, step), runs, strict=False):
            perplexity, npmi = judge(run.topic_word)
            print(
                f"{peer}: perplexity {perplexity:.1f}, NPMI {npmi:.3f}; {sweeps} sweeps, {run.seconds:.0f} s",
                flush=True,
            )
            if perplexity <= goal or run.seconds >= 60 * options.minutes:
                break

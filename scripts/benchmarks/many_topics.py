"""The default job on IMDB at a large K, beside MALLET's import and 200 sweeps, on two cores.

python scripts/benchmarks/many_topics.py [TOPICS]
"""

import sys
import tempfile
from pathlib import Path

import command
import corpora
import pandas as pd
import peers

if __name__ == "__main__":
    n_topics = int(sys.argv[1]) if sys.argv[1:] else 5000
    texts = corpora.texts("imdb")
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, "imdb.parquet")
        pd.DataFrame({"text": texts}).to_parquet(data)
        command.train(command.PLAIN, data, "--topics", 600, "--iterations", 2)  # compiles
        ours = command.train(command.PLAIN, data, "--topics", n_topics)
    print(f"ldaspark: {ours}", flush=True)
    # MALLET is given nine tenths of the documents, ready tokenised, and writes only its counts.
    theirs = peers.mallet(corpora.prepare(texts), n_topics, 200, 2).process_seconds
    print(f"MALLET: {theirs:.0f} s, which is {theirs / ours.process.seconds:.1f} times as long")

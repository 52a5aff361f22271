"""Larger work through Spark `local[2]`: IMDB ten times over, 64 shards, and 100M generated tokens.

python scripts/benchmarks/scale.py
"""

import itertools
import string
import tempfile
from pathlib import Path

import command
import corpora
import numpy as np
import pandas as pd
import peers
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ldaspark.gibbs.memory import needs
from ldaspark.gibbs.shard import Documents, pack, topic_type


def show(title: str, run: command.Run) -> None:
    corpus, timings = run.manifest["corpus"], run.manifest["timings"]
    estimate = needs(run.model.word_counts, run.model.n_topics, corpus["shards"], 2)
    print(
        f"{title}: {corpus['tokens']:,} tokens, W = {corpus['vocabulary']:,}, {corpus['shards']} shards\n"
        f"  {run.seconds:.0f} s in all; {', '.join(f'{name} {time:.1f}' for name, time in timings.items())}\n"
        f"  median round {np.median(run.rounds):.3f} s; {run.tokens_per_second / 1e6:.1f}M tokens/s\n"
        f"  peak {run.peak_bytes / 1e9:.2f} GB, of which the driver's Python {run.driver_bytes / 1e9:.2f};"
        f" estimated {estimate}",
        flush=True,
    )


def imdb(folder: Path) -> None:
    texts = corpora.texts("imdb")
    for times in (1, 10):
        pd.DataFrame({"text": texts * times}).reset_index(names="id").to_parquet(
            folder / f"{times}.parquet", row_group_size=25_000
        )
    once = command.train(folder / "1.parquet", "--topics", 100)
    show("IMDB from raw text", once)
    # Ten times the count too, so that the vocabulary, and so the model, stays the same size.
    tenfold = command.train(folder / "10.parquet", "--topics", 100, "--min-doc-count", 50)
    show("Ten times over", tenfold)
    print(f"  {tenfold.rounds.sum() / once.rounds.sum():.1f} times the rounds' time")
    print(
        f"  raw text to shards is {tenfold.manifest['timings']['prepare'] / tenfold.seconds:.0%} of the job"
    )
    if peers.installed("tomotopy"):
        corpus = corpora.prepare(texts)
        corpus = corpus._replace(train=corpus.train * 10)
        rate = corpus.n_tokens * 20 / peers.tomotopy(corpus, 100, 20, 2).seconds
        print(
            f"  tomotopy, 20 sweeps: {rate / 1e6:.1f}M tokens/s;"
            f" ldaspark is {tenfold.tokens_per_second / rate:.2f}x"
        )
    else:
        print("  tomotopy skipped")
    limit = "--conf", "spark.driver.maxResultSize=64m"
    show(
        "64 shards under 64m",
        command.train(
            folder / "1.parquet", "--topics", 100, "--shards", 64, "--iterations", 20, *limit
        ),
    )


def generated(
    folder: Path, n_docs: int = 500_000, length: int = 200, n_words: int = 100_000
) -> None:
    """Each document mixes five of 1,000 topics; half of its words follow one Zipf law for all."""
    random = np.random.default_rng(0)
    letters = itertools.product(string.ascii_lowercase, repeat=4)
    words = pa.array(["q" + "".join(each) for each in itertools.islice(letters, n_words)])
    for part in range(n_docs // 10_000):
        shape = 10_000, length
        topics = np.take_along_axis(
            random.integers(1000, size=(10_000, 5)), random.integers(5, size=shape), 1
        )
        ranks = (n_words ** random.random(shape)).astype(np.int64) - 1
        ids = ((ranks + topics * 100 * random.integers(2, size=shape)) % n_words).ravel()
        starts = np.arange(0, len(ids) + 1, length)
        texts = pc.binary_join(pa.ListArray.from_arrays(starts, words.take(ids)), " ")
        pq.write_table(pa.table({"text": texts}), folder / f"{part:03d}.parquet")
    show(
        "Generated, K = 1,000, 8 sweeps", command.train(folder, "--topics", 1000, "--iterations", 8)
    )
    shard = pack(0, Documents(starts, ids.astype(np.int32)))
    held = sum(array.nbytes for array in shard[1:]) / len(ids) + np.dtype(topic_type(1000)).itemsize
    print(f"  a shard of {len(ids):,} of these tokens holds {held:.1f} bytes a token")


if __name__ == "__main__":
    for benchmark in (imdb, generated):
        with tempfile.TemporaryDirectory() as scratch:
            benchmark(Path(scratch))

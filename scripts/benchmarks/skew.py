"""Skewed corpora of 38 million tokens through Spark `local[2]`, with a JVM of 1 GB.

python scripts/benchmarks/skew.py
"""

import tempfile
from pathlib import Path

import command
import generated
import pyarrow as pa
import pyarrow.parquet as pq

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        texts = pq.read_table(generated.write(Path(scratch, "plain"), 38_000_000))[
            "text"
        ].to_pylist()
        corpora = {
            "90% copies of one text": texts[:19_000] + [texts[0]] * 171_000,
            "three documents of 8M tokens": texts[120_000:]
            + [" ".join(texts[first : first + 40_000]) for first in range(0, 120_000, 40_000)],
        }
        for name, own in corpora.items():
            file = Path(scratch, "skewed.parquet")
            pq.write_table(pa.table({"text": own}), file, row_group_size=10_000)
            flags = "--topics", 100, "--iterations", 4, "--conf", "spark.driver.memory=1g"
            run = command.train(command.LOCAL_SPARK, file, *flags)
            sizes = run.manifest["corpus"]
            excess = sizes["largest_shard"] * sizes["shards"] / sizes["tokens"]
            print(f"{name}: the largest shard is {excess:.2f} of the mean; {run}", flush=True)

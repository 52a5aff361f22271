"""The whole job through `spark-submit` on 10,000 IMDB reviews, in one file and in 5,000.

python scripts/benchmarks/small_files.py
"""

import tempfile
from pathlib import Path

import command
import corpora
import pyarrow as pa
import pyarrow.parquet as pq

ROWS = 10_000

if __name__ == "__main__":
    table = pa.table({"id": range(ROWS), "text": corpora.texts("imdb")[:ROWS]})
    runs = []
    for n_files in (1, 5000):
        with tempfile.TemporaryDirectory() as folder:
            size = ROWS // n_files
            for number in range(n_files):
                pq.write_table(table.slice(number * size, size), f"{folder}/{number}.parquet")
            runs.append(command.train(command.SUBMITTED, Path(folder), "--topics", 20))
        print(f"{n_files} files: {runs[-1]}", flush=True)
    one, many = runs
    print(f"{many.process.seconds / one.process.seconds:.2f} times as long")
    print("the same model:", one.manifest["checksums"] == many.manifest["checksums"])

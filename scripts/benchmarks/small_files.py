"""The whole job with no Spark and through `spark-submit`, on 10,000 IMDB reviews, in one file and in 5,000.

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
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(n_files)) for n_files in (1, 5000)]
        for folder in folders:
            folder.mkdir()
            size = ROWS // int(folder.name)
            for first in range(0, ROWS, size):
                pq.write_table(table.slice(first, size), folder / f"{first // size}.parquet")
        for name, start in command.BACKENDS.items():
            one, many = (command.train(start, folder, "--topics", 20) for folder in folders)
            print(
                f"{name}: {many.process.seconds:.1f} s against {one.process.seconds:.1f} s, or"
                f" {many.process.seconds / one.process.seconds:.2f} times as long; the same model:"
                f" {one.manifest['checksums'] == many.manifest['checksums']}",
                flush=True,
            )

"""Generated documents, for sizes that no packaged corpus has."""

import itertools
import string
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

_WORDS, _LENGTH, _DOCS_A_FILE = 100_000, 200, 10_000


def write(folder: Path, n_tokens: int) -> Path:
    """Each document mixes five of 1,000 topics; half of its words follow one Zipf law for all."""
    folder.mkdir(parents=True, exist_ok=True)
    random, shape = np.random.default_rng(0), (_DOCS_A_FILE, _LENGTH)
    letters = itertools.product(string.ascii_lowercase, repeat=4)
    words = pa.array(["q" + "".join(each) for each in itertools.islice(letters, _WORDS)])
    for part in range(n_tokens // _LENGTH // _DOCS_A_FILE):
        own = random.integers(1000, size=(_DOCS_A_FILE, 5))
        topics = np.take_along_axis(own, random.integers(5, size=shape), 1)
        ranks = (_WORDS ** random.random(shape)).astype(np.int64) - 1
        ids = ((ranks + topics * 100 * random.integers(2, size=shape)) % _WORDS).ravel()
        starts = np.arange(0, len(ids) + 1, _LENGTH)
        texts = pc.binary_join(pa.ListArray.from_arrays(starts, words.take(ids)), " ")
        pq.write_table(pa.table({"text": texts}), folder / f"{part:03d}.parquet")
    return folder

"""BERTopic's and EVōC's clusters of a file's vectors, with their defaults. Outliers get −1.

python scripts/benchmarks/clusterers.py FILE.parquet ...

It writes FILE.clusters, a Parquet file with a column for each layer. It does not import ldaspark, so the
peers can have an environment of their own.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from bertopic import BERTopic
from evoc import EVoC
from sklearn.preprocessing import normalize

if __name__ == "__main__":
    for file in map(Path, sys.argv[1:]):
        rows = pd.read_parquet(file)
        vectors = normalize(np.stack(rows.vector)).astype(np.float32)
        np.random.seed(0)
        found = {"BERTopic 0": BERTopic(language=None).fit_transform(list(rows.text), vectors)[0]}
        layers = EVoC(random_state=0).fit(vectors).cluster_layers_
        found |= {f"EVōC {number}": layer for number, layer in enumerate(layers)}
        pd.DataFrame(found).to_parquet(file.with_suffix(".clusters"))

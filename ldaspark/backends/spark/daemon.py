"""PySpark's daemon with ldaspark loaded, so that each worker that it forks need not load it again."""

import gc
from importlib import import_module

from pyspark.daemon import manager

if __name__ == "__main__":
    for name in (
        "pandas",
        "ldaspark.commands.train",
        "ldaspark.backends.spark.engine",
    ):  # pyarrow asks for pandas
        import_module(name)
    gc.freeze()
    manager()

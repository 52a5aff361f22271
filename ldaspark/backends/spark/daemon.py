"""PySpark's daemon with ldaspark loaded, so that each worker that it forks need not load it again."""

from importlib import import_module

from pyspark.daemon import manager

from ldaspark.backends.spark.internals import freeze_loaded_objects
from ldaspark.execution import machine

if __name__ == "__main__":
    import_module("pandas")  # which pyarrow asks for
    import_module("ldaspark.commands.train")
    import_module("ldaspark.backends.spark.engine")
    freeze_loaded_objects()
    machine.collect_garbage_seldom()
    manager()

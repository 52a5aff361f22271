"""What a classic session's cluster has, and whether a run fits it."""

import math

from py4j.java_gateway import JVMView
from pyspark.sql import SparkSession

from ldaspark.arrays import pool
from ldaspark.backends.spark.session import is_local
from ldaspark.errors import InputError
from ldaspark.execution import machine
from ldaspark.execution.layout import Layout
from ldaspark.settings.limits import size

_SMALLER_MODEL_ADVICE = "lower --topics or --max-vocabulary"
_ELASTIC_EXECUTORS = 32  # to plan for, where dynamic allocation sets no lower limit
_STORAGE_SHARE = 0.4  # of the default heap of 1 GB, which Spark fills with blocks


def setting(spark: SparkSession, name: str, default: str) -> str:
    return str(spark.sparkContext._conf.get(name, default))


def is_elastic(spark: SparkSession) -> bool:
    return setting(
        spark, "spark.dynamicAllocation.enabled", "false"
    ).lower() == "true" and not is_local(spark)


def cores(spark: SparkSession) -> int:
    """Return the cores to plan for, which under dynamic allocation may not have been granted yet."""
    most = min(
        int(setting(spark, "spark.dynamicAllocation.maxExecutors", "1000")), _ELASTIC_EXECUTORS
    )
    elastic = most * int(setting(spark, "spark.executor.cores", "1")) * is_elastic(spark)
    return max(spark.sparkContext.defaultParallelism, elastic)


def may_share_an_executor(spark: SparkSession) -> bool:
    """Tell whether an executor may run several tasks at once. YARN's and Kubernetes's default is one."""
    master = str(spark.sparkContext.master)
    default = "1" if master.startswith(("yarn", "k8s")) else "all"
    return setting(spark, "spark.executor.cores", default) != "1"


def check(spark: SparkSession, layout: Layout) -> str:
    """Refuse a run that cannot fit the driver or the executors, and otherwise say what it needs."""
    needed = layout.needs
    threads = layout.on_threads
    here = needed.on_threads(pool.cores()) if threads else needed.driver
    if is_local(spark) and not threads:
        here += min(layout.partitions, cores(spark)) * needed.worker
    if here > (limit := machine.memory()):
        cure = (
            f"Use --engine spark, or {_SMALLER_MODEL_ADVICE}"
            if threads
            else f"Use a larger one, or {_SMALLER_MODEL_ADVICE}"
        )
        raise InputError(f"This run needs {size(here)} on a machine with {size(limit)}. {cure}.")
    # Spark sends a task's result and a broadcast through the driver's heap.
    limits = [
        (needed.snapshot, max_results(spark), "spark.driver.maxResultSize"),
        (4 * needed.snapshot, _driver_heap(spark), "spark.driver.memory"),
        (
            needed.worker * int(setting(spark, "spark.executor.cores", "1")),
            _bytes(spark, "spark.executor.pyspark.memory", "0", "m"),
            "spark.executor.pyspark.memory",
        ),
    ]
    for need, limit, name in [] if threads else limits:
        if need > limit:
            raise InputError(
                f"This run needs {size(need)} of {name}, which is {size(limit)}."
                f" Raise it, or {_SMALLER_MODEL_ADVICE}."
            )
    return (
        f"Memory: about {size(needed.driver)} in the driver's Python, {size(needed.worker)} in each"
        f" worker, and {size(needed.shards)} of shards."
    )


def shards_outgrow_the_heap(spark: SparkSession, layout: Layout) -> bool:
    """Tell whether the shards are more than the driver's JVM can store, as it must in local mode.

    Most of them would go to disk anyway. The rest would fill the heap with large arrays, which
    Java's default collector does not move, and leave too little room in one piece for a shuffle.
    """
    return layout.needs.shards > _STORAGE_SHARE * _driver_heap(spark)


def _driver_heap(spark: SparkSession) -> int:
    jvm: JVMView = spark._jvm
    return int(jvm.Runtime.getRuntime().maxMemory())


def max_results(spark: SparkSession) -> float:
    return _bytes(spark, "spark.driver.maxResultSize", "1g", "")


def _bytes(spark: SparkSession, name: str, default: str, unit: str) -> float:
    """Return a size property in bytes. 0 means no limit, and a bare number is in `unit`."""
    jvm: JVMView = spark._jvm
    text = setting(spark, name, default)
    parse = jvm.org.apache.spark.network.util.JavaUtils.byteStringAsBytes
    return float(parse(text + unit if text.isdigit() else text) or math.inf)

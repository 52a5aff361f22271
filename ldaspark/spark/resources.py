"""How a run is laid out on this cluster, and whether it fits. None of this affects the model."""

import logging
import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import psutil
from numpy.typing import NDArray
from pyspark.sql import SparkSession

from ldaspark.errors import InputError
from ldaspark.gibbs.memory import Needs, needs
from ldaspark.spark.engine import word_ranges
from ldaspark.spark.session import is_local

log = logging.getLogger(__name__)

_TASK_TOKENS = 64_000_000
_DIRECT_PARTITIONS = 8
_SMALLER = "lower --topics or --max-vocabulary"


class Layout(NamedTuple):
    partitions: int
    word_ranges: list[int] | None  # for a merge on the executors
    needs: Needs


def size(count: float) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"


def lay_out(
    spark: SparkSession, word_counts: NDArray[np.int64], n_topics: int, n_shards: int
) -> Layout:
    """One task a core, each with several shards, so that fewer deltas travel."""
    cores = spark.sparkContext.defaultParallelism
    if spark.conf.get("spark.dynamicAllocation.enabled", "false") == "true":
        cores = n_shards
    partitions = min(n_shards, cores * math.ceil(word_counts.sum() / cores / _TASK_TOKENS))
    needed = needs(word_counts, n_topics, n_shards, partitions)
    results = partitions * needed.snapshot
    if partitions <= _DIRECT_PARTITIONS and results < min(_max_results(spark) / 2, 256e6):
        return Layout(partitions, None, needed)
    nodes = max(math.ceil(math.sqrt(partitions)), math.ceil(needed.snapshot / 64e6), 2)
    return Layout(partitions, word_ranges(word_counts, n_topics, nodes), needed)


def check(spark: SparkSession, layout: Layout, threads: bool) -> None:
    needed, context = layout.needs, spark.sparkContext
    here = needed.driver + (needed.worker + 3 * needed.shards if threads else 0)
    if is_local(spark) and not threads:
        here += min(layout.partitions, context.defaultParallelism) * needed.worker
    log.info(
        f"Memory: about {size(needed.driver)} in the driver's Python, {size(needed.worker)} in each"
        f" worker, and {size(needed.shards)} of shards."
    )
    if here > (limit := _machine_memory()):
        cure = (
            f"Use --engine spark, or {_SMALLER}" if threads else f"Use a larger one, or {_SMALLER}"
        )
        raise InputError(f"This run needs {size(here)} on a machine with {size(limit)}. {cure}.")
    # Spark sends a task's result and a broadcast through the driver's heap.
    jvm: Any = spark._jvm
    limits = [
        (needed.snapshot, _max_results(spark), "spark.driver.maxResultSize"),
        (4 * needed.snapshot, jvm.Runtime.getRuntime().maxMemory(), "spark.driver.memory"),
        (
            needed.worker * int(spark.conf.get("spark.executor.cores", None) or 1),
            _bytes(spark, "spark.executor.pyspark.memory", "0", "m"),
            "spark.executor.pyspark.memory",
        ),
    ]
    for need, limit, name in [] if threads else limits:
        if need > limit:
            raise InputError(
                f"This run needs {size(need)} of {name}, which is {size(limit)}. Raise it, or {_SMALLER}."
            )


def _max_results(spark: SparkSession) -> float:
    return _bytes(spark, "spark.driver.maxResultSize", "1g", "")


def _bytes(spark: SparkSession, name: str, default: str, unit: str) -> float:
    """A size property, where 0 means no limit and a bare number is in `unit`."""
    jvm: Any = spark._jvm
    text = spark.sparkContext.getConf().get(name, default)
    parse = jvm.org.apache.spark.network.util.JavaUtils.byteStringAsBytes
    return float(parse(text + unit if text.isdigit() else text) or math.inf)


def _machine_memory() -> float:
    """The container's limit, where there is one."""
    group = Path("/sys/fs/cgroup/memory.max")
    limit = group.read_text().strip() if group.exists() else ""
    return float(min(psutil.virtual_memory().total, int(limit) if limit.isdigit() else math.inf))

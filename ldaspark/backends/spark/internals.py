"""Every trick that reaches into Spark's or Python's insides.

Each says what it saves, and falls back to the plain way where the insides differ. The shares are of
the rounds' time on IMDB through `local[2]`, as `scripts/benchmarks/tricks.py` measures it.
"""

import gc
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any, TypeVar
from zipimport import zipimporter

from py4j.java_gateway import JavaClass, JavaGateway, JavaObject
from py4j.protocol import Py4JError
from pyspark import RDD, SparkContext
from pyspark.serializers import BatchedSerializer, CPickleSerializer

Item = TypeVar("Item")


def without_python_lineage(rdd: "RDD[Item]") -> "RDD[Item]":
    """Return a plain RDD over the same blocks, which holds no reference to earlier rounds.

    PySpark's own would keep every round's function and RDD alive until the job ends, so this saves
    memory that would grow with the number of rounds.
    """
    try:
        return RDD(rdd._jrdd, rdd.context, rdd._jrdd_deserializer)
    except (AttributeError, TypeError):
        return rdd


def pickled_singly(rdd: "RDD[Item]") -> "RDD[Item]":
    """Have each item of an RDD pickled on its own, so that the JVM can zip it with another.

    `RDD.zip` would first send both through Python, to put them in batches of one size.
    """
    try:
        return rdd._reserialize(BatchedSerializer(CPickleSerializer(), 1))
    except AttributeError:
        return rdd


def compute(rdd: "RDD[Item]") -> None:
    """Compute a cached RDD inside the JVM, which saves 8%.

    `RDD.count` would send every shard to Python again.
    """
    try:
        count = rdd._jrdd.count
    except AttributeError:
        count = rdd.count
    count()


def compute_in_the_background(rdd: "RDD[Item]") -> Callable[[], object]:
    """Start a job that computes a cached RDD, and return the function that cancels it.

    PySpark has no asynchronous actions. Without this, the first job that reads the RDD computes it.
    """
    try:
        return partial(rdd._jrdd.countAsync().cancel, True)
    except AttributeError:
        return lambda: None


def file_of(broadcast: Any) -> str | None:
    """Return the file in which an executor holds a broadcast for its workers.

    There is none if Spark encrypts its local files, and nothing must then be written in the clear.
    """
    return getattr(broadcast, "_path", None)


def estimated_bytes(frame: Any) -> int | None:
    """Return a DataFrame's size as the optimiser has it, or None where that is only its default."""
    with suppress(AttributeError, Py4JError):
        size = int(str(frame._jdf.queryExecution().optimizedPlan().stats().sizeInBytes()))
        return size if size < 2**55 else None
    return None


def shorten_turnaround(kind_of_task: type) -> None:
    """Spare a Python worker two chores that Spark gives it around every task, which saves 7%.

    Spark 4 runs a full garbage collection after each task. Spark 3.5 makes each cached importer
    read its zip's directory again, and Python recreates those that it still needs.
    """
    _freeze_once(kind_of_task)
    for path, importer in list(sys.path_importer_cache.items()):
        if isinstance(importer, zipimporter):
            del sys.path_importer_cache[path]


@cache
def _freeze_once(kind_of_task: type) -> None:
    freeze_loaded_objects()


def freeze_loaded_objects() -> None:
    """Keep the libraries and kernels that are loaded by now out of later garbage collections."""
    gc.collect()
    gc.freeze()


def turn_off_optimising_compiler() -> None:
    """Stop a running JVM from optimising its code, which saves 10% in local mode.

    There the compiler takes cores from Python, which does the heavy work.
    """
    gateway: JavaGateway = SparkContext._gateway
    jvm = gateway.jvm

    def array(kind: JavaClass, *items: object) -> JavaObject:
        made = gateway.new_array(kind, len(items))
        for at, item in enumerate(items):
            made[at] = item
        return made

    with suppress(Py4JError), tempfile.NamedTemporaryFile("w") as file:  # only HotSpot has it
        print('[{match: "*.*", c2: {Exclude: true}}]', file=file, flush=True)
        name = jvm.javax.management.ObjectName("com.sun.management:type=DiagnosticCommand")
        given = (
            array(jvm.Object, array(jvm.String, file.name)),
            array(jvm.String, "[Ljava.lang.String;"),
        )
        # Through the interface, since py4j may not look into the server's own class.
        methods = jvm.java.lang.Class.forName("javax.management.MBeanServer").getMethods()
        invoke = next(method for method in methods if method.getName() == "invoke")
        server = jvm.java.lang.management.ManagementFactory.getPlatformMBeanServer()
        invoke.invoke(server, array(jvm.Object, name, "compilerDirectivesAdd", *given))

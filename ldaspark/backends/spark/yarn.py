"""What only YARN does: it hides a driver's error, and it kills a container that passes its memory."""

import math
import re
from contextlib import suppress

from py4j.java_gateway import JVMView
from py4j.protocol import Py4JError
from pyspark import SparkConf, SparkContext

_KILLED = re.compile(
    r"killed by YARN for exceeding \w+ memory limits\. ([\d.]+) ([MG])B of (\S+ \w+)"
)


def memory_kill(text: str) -> str | None:
    """Return the cause and the cure, if Spark's text says that YARN killed an executor for memory."""
    if not (found := _KILLED.search(text)):
        return None
    gigabytes = float(found[1]) / (1024 if found[2] == "M" else 1)
    return (
        f"YARN killed an executor that used {found[1]} {found[2]}B of its {found[3]}, since Python"
        f" runs outside the heap. Add --conf spark.executor.memoryOverhead={math.ceil(2 * gigabytes)}g,"
        " or take the whole line from `train --dry-run --cluster`."
    )


def fail_application(exit_code: int, reason: str) -> None:
    """End a cluster-mode application with a reason, which YARN then gives to spark-submit.

    Spark has no public way to do so. Where its insides differ, the reason is only in the driver's
    log. The JVM begins to exit, so this must be the driver's last act.
    """
    with suppress(Py4JError, OSError):
        SparkContext._ensure_initialized()
        jvm: JVMView = SparkContext._jvm
        singleton = getattr(
            getattr(jvm.org.apache.spark.deploy.yarn, "ApplicationMaster$"), "MODULE$"
        )
        master = getattr(singleton, "org$apache$spark$deploy$yarn$ApplicationMaster$$master")()
        registered = master.getClass().getDeclaredField("registered")
        registered.setAccessible(True)
        if not registered.get(master):  # YARN listens only to a driver that has started Spark.
            waiting = "spark.scheduler.minRegisteredResourcesRatio"
            SparkContext(conf=SparkConf().set(waiting, "0").set("spark.log.level", "OFF")).stop()
        failed = jvm.org.apache.hadoop.yarn.api.records.FinalApplicationStatus.FAILED
        master.finish(failed, exit_code, f"Error: {reason}")

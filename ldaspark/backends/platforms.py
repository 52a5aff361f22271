"""What the environment says of how this process was started. Nothing here is slow to load."""

import os


def is_submitted() -> bool:
    """Tell whether spark-submit started this process, and so has started a JVM too."""
    return "PYSPARK_GATEWAY_PORT" in os.environ


def is_yarn_driver() -> bool:
    """Tell whether this is the driver of a job in YARN's cluster mode."""
    return is_submitted() and "SPARK_YARN_STAGING_DIR" in os.environ

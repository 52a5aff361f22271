"""What made an output."""

import platform
from importlib.metadata import version

import numpy as np
from pyspark.sql import SparkSession

from ldaspark.version import VERSION


def versions(spark: SparkSession) -> dict[str, str]:
    return {
        "ldaspark": VERSION,
        "spark": spark.version,
        "python": platform.python_version(),
        "numpy": np.__version__,
        "numba": version("numba"),
    }

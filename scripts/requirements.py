"""Print ldaspark's requirements, as pyproject.toml states them, in the form that pip reads.

python scripts/requirements.py            all but pyspark, for a platform that has its own Spark
python scripts/requirements.py --oldest   each one, and each extra's, pinned to its lowest version
"""

import sys
import tomllib
from pathlib import Path

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]


def without_spark() -> list[str]:
    return [line for line in PROJECT["dependencies"] if not line.startswith("pyspark")]


def oldest() -> list[str]:
    extras = [line for lines in PROJECT["optional-dependencies"].values() for line in lines]
    return [
        line.replace(">=", "==", 1)
        for line in [*PROJECT["dependencies"], *extras]
        if ">=" in line.partition(";")[0]
    ]


if __name__ == "__main__":
    print(*(oldest() if "--oldest" in sys.argv else without_spark()), sep="\n")

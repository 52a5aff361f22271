"""Print ldaspark's requirements, as pyproject.toml states them, in the form that pip reads.

python scripts/requirements.py [EXTRA]... all but pyspark, for conf/requirements-without-spark.txt
python scripts/requirements.py --oldest   each one, and each extra's, pinned to its lowest version
"""

import sys
import tomllib
from pathlib import Path

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]


def without_spark(*extras: str) -> list[str]:
    known = PROJECT["optional-dependencies"]
    for name in set(extras) - known.keys():
        sys.exit(f"There is no extra {name!r}. Choose from {', '.join(known)}.")
    wanted = [
        *PROJECT["dependencies"],
        *(line for name in ("report", *extras) for line in known[name]),
    ]
    return [line for line in wanted if not line.startswith("pyspark")]


def oldest() -> list[str]:
    extras = [line for lines in PROJECT["optional-dependencies"].values() for line in lines]
    return [
        line.replace(">=", "==", 1)
        for line in [*PROJECT["dependencies"], *extras]
        if ">=" in line.partition(";")[0]
    ]


HEADING = """\
# For a platform that has its own Spark or databricks-connect. Install these, and then ldaspark
# itself with --no-deps. Written by scripts/requirements.py."""

if __name__ == "__main__":
    print(
        *(oldest() if "--oldest" in sys.argv else [HEADING, *without_spark(*sys.argv[1:])]),
        sep="\n",
    )

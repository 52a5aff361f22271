"""The whole spark-submit line for a dry run's job on YARN."""

import shlex
from collections.abc import Mapping, Sequence

# conf/yarn.conf gives the reasons.
YARN_PROPERTIES = {
    "spark.pyspark.python": "./environment/bin/python",
    "spark.yarn.maxAppAttempts": "1",
    "spark.executorEnv.NUMBA_CACHE_DIR": "numba",
}
_ARCHIVE = "hdfs:///apps/environment.tar.gz#environment"
_ONLY_FOR_THE_DRY_RUN = "--cluster", "--master"  # each with its value


def submit_line(arguments: Sequence[str], sizes: Mapping[str, object], has_output: bool) -> str:
    """Return the line that runs `train` with these arguments, and with no dry run."""
    kept = []
    remaining = iter(arguments)
    for argument in remaining:
        if argument in _ONLY_FOR_THE_DRY_RUN:
            next(remaining)
        elif argument.partition("=")[0] not in (*_ONLY_FOR_THE_DRY_RUN, "--dry-run"):
            kept.append(argument)
    line = ["spark-submit", "--master", "yarn", "--deploy-mode", "cluster", "--archives", _ARCHIVE]
    for key, value in {**YARN_PROPERTIES, **sizes}.items():
        line += ["--conf", f"{key}={value}"]
    return shlex.join(
        [*line, "jobs/train.py", *kept, *([] if has_output else ["--output", "model"])]
    )

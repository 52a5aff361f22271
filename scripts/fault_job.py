"""The driver program of `application.py`: it runs `ldaspark train` for each request left in a folder.

One application serves trial after trial, so that only a killed driver pays for a fresh start.
"""

import json
import logging
import sys
import time
from functools import partial
from pathlib import Path

from ldaspark.backends.spark.session import session
from ldaspark.cli.main import main


def mark(file: Path, record: logging.LogRecord) -> bool:
    """A byte for each sweep."""
    with file.open("a") as marks:
        marks.write("." * hasattr(record, "progress"))
    return True


with session("faults", None, {}) as spark:
    spark.getActiveSession()  # which makes it the one that each command finds
    while True:
        for request in sorted(Path(sys.argv[1]).glob("*.request")):
            if not request.with_suffix(".done").exists():
                flags = json.loads(request.read_text())
                print(f"Starting {request.stem}", flush=True)
                watch = partial(mark, request.with_suffix(".sweeps"))
                logging.getLogger("ldaspark.steps.sample").filters = [watch]
                request.with_suffix(".status").write_text(str(main(flags)))
                request.with_suffix(".status").rename(request.with_suffix(".done"))
        time.sleep(0.1)

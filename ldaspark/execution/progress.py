"""How far training has come, in words; and those words in a notebook."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import NamedTuple

_EVERY = 0.25  # seconds


class Progress(NamedTuple):
    """It is attached, as `progress`, to the log record of each round."""

    sweeps: int
    total: int
    temperature: float | None
    tokens_per_second: float
    seconds_left: float


def pace(progress: Progress) -> str:
    _, _, temperature, rate, left = progress
    heat = f"temperature {temperature:.3g}" if temperature else "priors settled"
    return f"{heat}, {rate / 1e6:.3g}M tokens/s, {timedelta(seconds=round(left))} left"


class _Cell(logging.Handler):
    """One line that keeps being replaced. Warnings stay."""

    def __init__(self) -> None:
        from IPython.display import display

        super().__init__()
        self._line = display({"text/plain": "Reading."}, raw=True, display_id=True)
        self._shown = 0.0

    def emit(self, record: logging.LogRecord) -> None:
        progress = getattr(record, "progress", None)
        if record.levelno > logging.INFO:
            print(f"Warning: {record.getMessage()}", file=sys.stderr)
        elif record.levelno == logging.INFO:
            self.show(record.getMessage())
        elif progress and time.monotonic() - self._shown > _EVERY:
            self.show(f"Sweep {progress.sweeps}/{progress.total}: {pace(progress)}.")

    def show(self, text: str) -> None:
        self._line.update({"text/plain": text}, raw=True)
        self._shown = time.monotonic()


@contextmanager
def in_a_notebook() -> Iterator[None]:
    """Nothing happens anywhere else, nor if the user has given our logger a handler."""
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    logger = logging.getLogger("ldaspark")
    if not hasattr(shell, "kernel") or logger.handlers:
        yield
        return
    cell = _Cell()
    before = (logger.level, logger.propagate)
    logger.addHandler(cell)
    logger.setLevel(logging.DEBUG)
    logger.propagate = False
    try:
        yield
        cell.show("Done.")
    finally:
        logger.removeHandler(cell)
        logger.setLevel(before[0])
        logger.propagate = before[1]

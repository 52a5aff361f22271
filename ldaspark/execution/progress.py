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
    """How far sampling has come. It is attached, as `progress`, to the log record of each round."""

    sweeps: int
    total: int
    temperature: float | None
    tokens_per_second: float
    seconds_left: float
    name: str = "Sweep"

    @property
    def done(self) -> int:
        return self.sweeps

    @property
    def pace(self) -> str:
        heat = f"temperature {self.temperature:.3g}" if self.temperature else "priors settled"
        left = timedelta(seconds=round(self.seconds_left))
        return f"{heat}, {self.tokens_per_second / 1e6:.3g}M tokens/s, {left} left"


class Counted(NamedTuple):
    """The progress of a step that works through texts. It is attached to a log record in the same way."""

    name: str
    done: int
    total: int
    seconds: float  # so far

    @property
    def pace(self) -> str:
        rate = max(self.done, 1) / max(self.seconds, 1e-3)
        return f"{rate:,.0f} a second, {timedelta(seconds=round((self.total - self.done) / rate))} left"


class _Cell(logging.Handler):
    """A handler that shows progress in one line of a notebook, and prints warnings below it."""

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
            self.show(f"{progress.name} {progress.done}/{progress.total}: {progress.pace}.")

    def show(self, text: str) -> None:
        self._line.update({"text/plain": text}, raw=True)
        self._shown = time.monotonic()


@contextmanager
def in_a_notebook() -> Iterator[None]:
    """Show the job's progress in the cell, if this is a notebook and our logger has no handler yet."""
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

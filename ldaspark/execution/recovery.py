"""Which failures are healed by going back to the last checkpoint, and how often that is tried."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from ldaspark.errors import DriftError
from ldaspark.execution.backend import Backend
from ldaspark.storage.checkpoints import Checkpoints

log = logging.getLogger(__name__)

_ATTEMPTS = 8  # in a row, without getting further


class Recovery:
    def __init__(self, backend: Backend, checkpoints: Checkpoints | None = None) -> None:
        self.checkpoints = checkpoints
        self.failures = 0
        self._backend = backend
        self._furthest_sweep = 0
        self._failures_since_progress = 0
        if checkpoints and backend.may_lose_executors:
            checkpoints.start_early()

    def note_progress(self, sweeps: int) -> None:
        if sweeps > self._furthest_sweep:
            self._furthest_sweep = sweeps
            self._failures_since_progress = 0

    def may_be_transient(self, error: Exception) -> bool:
        """Tell whether a checkpoint that could not be loaded should be tried again, and not given up."""
        is_passing = isinstance(error, self._backend.errors) and self._backend.recoverable(error)
        return bool(is_passing) and self._failures_since_progress < _ATTEMPTS // 2

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Swallow a failure of the block, if another attempt may heal it."""
        expected: tuple[type[Exception], ...] = *self._backend.errors, DriftError
        try:
            yield
        except expected as error:
            self.failures += 1
            self._failures_since_progress += 1
            cause = (
                str(error) if isinstance(error, DriftError) else self._backend.recoverable(error)
            )
            if not cause or self._failures_since_progress == _ATTEMPTS:
                raise
            log.warning("Recovering from a failure: %s", cause)
            # After one failure the shards are replicated, which is often enough.
            if self.checkpoints and self.failures > 1:
                self.checkpoints.shorten_interval()

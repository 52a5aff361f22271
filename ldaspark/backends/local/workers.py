"""Worker processes, which start only once a job has shown itself long enough to need them."""

import multiprocessing
import os
import threading
import time
import warnings
from concurrent.futures import Executor, Future
from contextlib import suppress
from importlib import import_module

import loky
import psutil

from ldaspark.execution import machine

TIMEOUT_SECONDS = 0.5  # a worker takes about twice as long to start
# BLAS's threads would spin for a while as each library loads.
_NO_BLAS_THREADS = {"OPENBLAS_NUM_THREADS": "1"}


class Workers:
    def __init__(self, count: int) -> None:
        # A worker of multiprocessing, Celery or Airflow is a daemon, which may start no process.
        self.count = 0 if multiprocessing.current_process().daemon else count
        self._began = time.monotonic()
        self._pool: loky.ProcessPoolExecutor | None = None
        self._started: Future[int] | None = None

    def ready_pool(self) -> Executor | None:
        """Return the pool once a worker has started, so that no item ever waits for one."""
        if not self._pool and self.count and time.monotonic() - self._began >= TIMEOUT_SECONDS:
            # loky replaces a worker whose memory has grown, which loses nothing.
            warnings.filterwarnings("ignore", "A worker (stopped|was restarted)", module="loky")
            self._pool = loky.ProcessPoolExecutor(
                self.count, initializer=_start, initargs=(os.getpid(),), env=_NO_BLAS_THREADS
            )
            self._started = self._pool.submit(os.getpid)
        return self._pool if self._started and self._started.done() else None

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(wait=False, kill_workers=True)


def _start(parent: int) -> None:
    _end_with(parent)
    machine.collect_garbage_seldom()
    import_module("ldaspark.corpus.tokenising")


def _end_with(parent: int) -> None:
    """Make a worker exit when its parent has gone, even if that was killed outright."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()

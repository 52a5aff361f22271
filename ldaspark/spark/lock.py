"""One run at a time for each output, on file systems that have no locks and no atomic rename.

A run writes a claim and only then looks for others, so of two runs at least one sees the other.
"""

import logging
import os
import random
import socket
import threading
import time
import uuid
from contextlib import suppress
from typing import Any

import psutil

from ldaspark.errors import InputError, LdasparkError
from ldaspark.model.folder import Place
from ldaspark.spark.failures import SPARK_ERRORS

log = logging.getLogger(__name__)

BEAT_SECONDS = 1.0
LEASE_SECONDS = 30.0


class Lock:
    """A claim is rewritten every second. It is watched rather than dated, since clocks disagree."""

    def __init__(self, folder: Place, output: Place) -> None:
        self._folder, self._output = folder, output
        self._name = f"{uuid.uuid4().hex}.json"
        self._beats = 0
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._keep_beating, daemon=True)

    def __enter__(self) -> "Lock":
        for _ in range(3):  # two runs that start together both step back, and one then wins
            self._beat()
            if not self._others():
                self._thread.start()
                return self
            (self._folder / self._name).delete()
            time.sleep(random.random() * BEAT_SECONDS)
            for name in self._others():
                self._wait_out(self._folder / name)
        raise InputError(f"Other runs keep claiming {self._output}. Wait for them to finish.")

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join()
        with suppress(*SPARK_ERRORS, OSError):  # a claim that stays behind expires
            (self._folder / self._name).delete()

    def confirm(self) -> None:
        """Fail if this run was stalled for so long that another took over."""
        for name in self._others():
            try:
                self._wait_out(self._folder / name)
            except InputError:
                raise LdasparkError(
                    f"Another run has taken over {self._output}. Let it finish."
                ) from None

    def _others(self) -> list[str]:
        return [name for name in self._folder.names() if name != self._name and name[0] != "."]

    def _beat(self) -> None:
        self._beats += 1
        owner = {"host": socket.gethostname(), "pid": os.getpid(), "beat": self._beats}
        (self._folder / self._name).write_json(owner)

    def _keep_beating(self) -> None:
        while not self._stop.wait(BEAT_SECONDS):
            with suppress(*SPARK_ERRORS, OSError):  # the job will meet the same fault and report it
                self._beat()

    def _wait_out(self, claim: Place) -> None:
        """Remove a claim whose owner is dead, or refuse if it lives."""
        first, deadline, misses = None, time.monotonic() + LEASE_SECONDS, 0
        while time.monotonic() < deadline and misses < 3:  # it may be missing while it is replaced
            owner = claim.read_json()
            misses = 0 if owner else misses + 1
            if owner and _is_dead(owner):
                break
            if owner and first and owner != first:
                raise InputError(
                    f"Another run (process {owner['pid']} on {owner['host']}) is writing"
                    f" {self._output}. Wait for it, or choose another --output."
                )
            if owner and not first:
                log.info("Checking whether an earlier run on %s is still alive.", owner["host"])
                first = owner
            time.sleep(BEAT_SECONDS / 4)
        claim.delete()


def _is_dead(owner: dict[str, Any]) -> bool:
    if owner["host"] != socket.gethostname():
        return False
    try:
        return bool(psutil.Process(owner["pid"]).status() == psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return True

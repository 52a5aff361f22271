"""One run at a time for each output, on file systems with no locks and no atomic create or rename.

A run writes a claim under a name of its own, and only then looks for others, so of two runs at
least one sees the other. A claim is written once: it is never briefly missing, and a run whose
claim has been removed knows that it has lost the output.
"""

import logging
import os
import random
import socket
import threading
import time
import uuid
from contextlib import suppress
from pathlib import Path

import psutil

from ldaspark.errors import InputError, LdasparkError
from ldaspark.storage.location import Location, json_bytes

log = logging.getLogger(__name__)

BEAT_SECONDS = 2.0
LEASE_SECONDS = 30.0
_LOOK_SECONDS = 0.25
_TRIES = 20


class Lock:
    """A claim on an output. Its holder keeps rewriting a counter, which other runs watch.

    The counter is watched rather than dated, since the clocks of two machines may disagree.
    """

    def __init__(self, folder: Location, output: Location) -> None:
        self._folder = folder
        self._output = output
        self.token = uuid.uuid4().hex[:16]
        self._name = f"{self.token}.json"
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._keep_beating, daemon=True)

    def acquire(self) -> None:
        owner = json_bytes(
            {"host": socket.gethostname(), "pid": os.getpid(), "pid_space": _pid_space()}
        )
        for _ in range(_TRIES):  # two runs that start together both step back, and one then wins
            # A run that is leaving may prune a folder while this one is making it.
            with suppress(FileNotFoundError, FileExistsError):
                (self._folder / self._name).write(owner)
                if self._claims() == [self._name]:
                    self._thread.start()
                    return
            (self._folder / self._name).delete()
            time.sleep(random.random() * 4 * _LOOK_SECONDS)
            for name in self._claims():
                self._wait_out(name)
        raise InputError(f"Other runs keep claiming {self._output}. Wait for them to finish.")

    def release(self) -> None:
        self._stop.set()
        self._thread.join()
        with suppress(OSError):  # a claim that stays behind expires
            self._remove(self._name)

    def confirm(self) -> None:
        """Fail if this run was stalled for so long that another took over."""
        if not (self._folder / self._name).exists():
            raise LdasparkError(
                f"Another run has taken over {self._output}, as this one was stalled for over"
                f" {LEASE_SECONDS:g} seconds. This one stops; use that run's result."
            )

    def _claims(self) -> list[str]:
        return [name for name in self._folder.names() if name.endswith(".json") and name[0] != "."]

    def _pulse(self, name: str) -> Location:
        return self._folder / f"{name}.pulse"

    def _remove(self, name: str) -> None:
        self._pulse(name).delete()
        (self._folder / name).delete()

    def _keep_beating(self) -> None:
        beats = 0
        while not self._stop.wait(BEAT_SECONDS):
            beats += 1
            with suppress(OSError):  # the job will meet the same fault and report it
                self._pulse(self._name).write(json_bytes(beats))

    def _wait_out(self, name: str) -> None:
        """Remove a claim whose owner is dead, or refuse if it lives."""
        claim = self._folder / name
        first = None
        deadline = time.monotonic() + LEASE_SECONDS
        while time.monotonic() < deadline:
            if not claim.exists():
                return
            if owner := claim.read_json():
                if _is_dead(owner):
                    break
                pulse = self._pulse(name).read_json() or 0
                if first is None:
                    log.info("Checking whether an earlier run on %s is still alive.", owner["host"])
                    first = pulse
                if pulse > first:
                    raise InputError(
                        f"Another run (process {owner['pid']} on {owner['host']}) is writing"
                        f" {self._output}. Wait for it, or choose another --output."
                    )
            time.sleep(_LOOK_SECONDS)
        self._remove(name)


def _pid_space() -> str:
    """Name the set of processes that this one can see. Two containers may share a host name."""
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{boot} {os.readlink('/proc/self/ns/pid')}"
    except OSError:  # not Linux
        return f"{socket.gethostname()} {psutil.boot_time():.0f}"


def _is_dead(owner: dict[str, object]) -> bool:
    """Tell whether a claim's process is known to have ended. If not, its pulse decides."""
    if owner.get("pid_space") != _pid_space():
        return False
    try:
        return bool(psutil.Process(owner["pid"]).status() == psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return True

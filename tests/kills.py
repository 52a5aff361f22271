"""A process that dies at one of its writes, on a disk that changes a file at a time, as a store does."""

import threading
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

from ldaspark.storage import lock
from ldaspark.storage.location import LocalLocation


class Killed(BaseException):
    pass


class Disk:
    """It counts the changes below a folder. From the `last` one on, every change fails."""

    def __init__(self, folder, last):
        self.folder = folder
        self.last = last
        self.changes = 0
        self._counting = threading.Lock()

    def spend(self, location):
        if location.path.is_relative_to(self.folder) and location.path.suffix != ".pulse":
            with self._counting:
                self.changes += 1
                if self.changes > self.last:
                    raise Killed


@contextmanager
def mortal(folder, last=float("inf")):
    """Run the block on such a disk. Every claim on a lock that it finds is of a process that has died."""
    disk = Disk(folder, last)
    real = {
        name: getattr(LocalLocation, name) for name in ("writing", "delete", "move_to", "prune")
    }

    def writing(self):
        disk.spend(self)
        return real["writing"](self)

    def delete(self):
        for name in [] if self.is_link() else self.names():
            delete(self / name)
        if self.exists():
            disk.spend(self)
        real["delete"](self)

    def move_to(self, target):
        if self.is_folder():
            for name in self.names():
                move_to(self / name, target / name)
        else:
            target.write(self.read())
        delete(self)

    def prune(self):
        disk.spend(self)
        real["prune"](self)

    with ExitStack() as stack:
        for change in (writing, delete, move_to, prune):
            stack.enter_context(patch.object(LocalLocation, change.__name__, change))
        stack.enter_context(patch.object(lock, "_is_dead", lambda _: True))
        stack.enter_context(patch.object(lock, "_LOOK_SECONDS", 0))
        yield disk

"""One unpacked snapshot for all the Python workers of an executor, in a file that each of them maps."""

import mmap
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import BinaryIO

import numpy as np

from ldaspark.gibbs.kernels.counts import Counts, unpacked
from ldaspark.gibbs.kernels.packing import Packed

CAN_SHARE = hasattr(os, "lockf")  # which Windows lacks


@contextmanager
def shared(
    path: str, n_rows: int, n_cells: int, blocks: Callable[[], Sequence[Packed]]
) -> Iterator[Counts]:
    """Map the counts that are in a file, after writing it if no other worker has.

    The first worker to finish removes the file. That disturbs none that has it mapped.
    """
    values_at = 8 * (n_rows + 1)
    topics_at = values_at + 8 * n_cells
    size = topics_at + 2 * n_cells
    with open(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "r+b") as file:
        try:
            os.lockf(file.fileno(), os.F_LOCK, 0)
            # One byte past the end marks a whole file, since its writer may have been killed.
            if os.fstat(file.fileno()).st_size <= size:
                _write(file, blocks(), values_at, topics_at)
                file.seek(size)
                file.write(b"\1")
                file.flush()
            os.lseek(file.fileno(), 0, os.SEEK_SET)  # A lock reaches from here to the end.
            os.lockf(file.fileno(), os.F_ULOCK, 0)
            # Nothing writes to it, but numba would compile its kernels again for read-only arrays.
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
            yield Counts(
                np.frombuffer(data, np.int64, n_rows + 1),
                np.frombuffer(data, np.uint16, n_cells, topics_at),
                np.frombuffer(data, np.int64, n_cells, values_at),
            )
        finally:
            with suppress(FileNotFoundError):
                if os.path.samestat(os.stat(path), os.fstat(file.fileno())):
                    os.unlink(path)


def _write(file: BinaryIO, blocks: Sequence[Packed], values_at: int, topics_at: int) -> None:
    row = cell = 0
    for block in blocks:
        starts, topics, values = unpacked([block])
        file.seek(8 * row)
        file.write((starts + cell).data)
        file.seek(values_at + 8 * cell)
        file.write(values.data)
        file.seek(topics_at + 2 * cell)
        file.write(topics.data)
        row += block.n_rows
        cell += block.n_cells

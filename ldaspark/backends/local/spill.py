"""A temporary file of pickled items. It has no name, so even a killed run leaves nothing behind."""

import pickle
import tempfile
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import IO, Any, NamedTuple

import numpy as np

_LARGE = 1 << 16  # bytes of an array that is worth keeping out of its pickle, which saves a copy


class Span(NamedTuple):
    """Where an item lies in the file."""

    first: int
    sizes: tuple[int, ...]  # of its pickle, and then of each of its large arrays


class Spill:
    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._lock = threading.Lock()
        self.size = 0
        self.close = weakref.finalize(self, _close, self._file)

    def put(self, item: object) -> Span:
        large = []

        def stays_inside(buffer: pickle.PickleBuffer) -> bool:
            if len(raw := buffer.raw()) >= _LARGE:
                large.append(raw)
            return len(raw) < _LARGE

        data = pickle.dumps(item, pickle.HIGHEST_PROTOCOL, buffer_callback=stays_inside)
        return self.put_pickled(data, *large)

    def put_pickled(self, *parts: bytes | memoryview) -> Span:
        with self._lock:
            span = Span(self._file.seek(self.size), tuple(map(len, parts)))
            self._file.writelines(parts)
            self._file.flush()
            self.size += sum(span.sizes)
            return span

    def items(self, spans: Sequence[Span]) -> Iterator[Any]:
        return map(self._item, spans)

    def _item(self, span: Span) -> Any:
        parts = [np.empty(size, np.uint8).data for size in span.sizes]
        with self._lock:
            self._file.seek(span.first)
            for part in parts:
                self._file.readinto(part)
        return pickle.loads(parts[0], buffers=parts[1:])


def _close(file: IO[bytes]) -> None:
    with suppress(OSError):  # on a full disk, closing tries the failed write again
        file.close()

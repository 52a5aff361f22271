"""How kernels are compiled, and where their machine code is kept."""

import hashlib
import logging
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.cpython.unsafe.numbers import trailing_zeros as trailing_zeros
from numpy.typing import NDArray

from ldaspark.arrays.machine_code import KernelCache

log = logging.getLogger(__name__)

Function = TypeVar("Function", bound=Callable[..., object])
Value = TypeVar("Value", bound=np.generic)

# Inside a kernel `int` leaves an unsigned number unsigned, which would make a float of any sum.
signed = cast(Callable[[int | np.number], int], np.int64)

_COMPILED = re.compile(rb"^@(kernel|inline|intrinsic)", re.MULTILINE)
# Inside a zip, numba could only cache under a home that may not be writable.
_IS_IN_A_ZIP = not Path(__file__).exists()


class _Notice(event.Listener):  # type: ignore[misc]
    """A listener that says, once, that kernels are being compiled. Code from the cache is silent."""

    said = False

    def on_start(self, compiling: event.Event) -> None:
        if not self.said and compiling.data["dispatcher"].__module__.startswith("ldaspark."):
            self.said = True
            again = "From a zip, every run does so" if _IS_IN_A_ZIP else "Later runs reuse them"
            log.info("Compiling kernels for this CPU, which takes up to half a minute. %s.", again)

    def on_end(self, compiling: event.Event) -> None:
        pass


event.register("numba:compile", _Notice())


@cache
def _revision(folder: Path) -> str:
    """Return a hash of the source files in a folder that have compiled code."""
    sources = (path.read_bytes() for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(b"".join(each for each in sources if _COMPILED.search(each))).hexdigest()[
        :8
    ]


def kernel(function: Function) -> Function:
    """Compile on first call, once a process; the result is kept on disk where that is possible.

    It must not allocate, and its arrays cost no reference counting.
    There is no `fastmath`: float sums keep their written order, so every CPU gives the same bits.
    """
    # numba's cache misses edits to a callee in another file, but it is keyed by this name.
    function.__qualname__ += f"_{_revision(Path(function.__code__.co_filename).parent)}"
    compiled = numba.njit(nogil=True, error_model="numpy", _nrt=False)(function)
    if not _IS_IN_A_ZIP:
        compiled._cache = KernelCache(function)
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """Compile a function into each kernel that calls it."""
    options = {"forceinline": True, "error_model": "numpy", "_nrt": False}
    return cast(Function, numba.njit(**options)(function))


def plain(array: NDArray[Value]) -> NDArray[Value]:
    """Copy an array if it is read-only or strided, since numba would compile a kernel again for it."""
    return np.require(array, requirements=["C", "W", "A"])

"""How kernels are compiled, and where their machine code is kept."""

import hashlib
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

from ldaspark.gibbs.kernels.machine_code import KernelCache

log = logging.getLogger(__name__)

Function = TypeVar("Function", bound=Callable[..., Any])

# Inside a kernel `int` leaves an unsigned number unsigned, which would make a float of any sum.
signed = cast(Callable[[Any], int], np.int64)

# Empty inside a zip, where numba could only cache under a home that may not be writable.
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_REVISION = hashlib.sha256(_SOURCES).hexdigest()[:8]


class _Notice(event.Listener):  # type: ignore[misc]
    """A listener that says, once, that kernels are being compiled. Code from the cache is silent."""

    said = False

    def on_start(self, compiling: Any) -> None:
        if not self.said and compiling.data["dispatcher"].__module__.startswith(__package__):
            self.said = True
            again = "Later runs reuse them" if _SOURCES else "From a zip, every run does so"
            log.info("Compiling kernels for this CPU, which takes up to half a minute. %s.", again)

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _Notice())


def kernel(function: Function) -> Function:
    """Compile on first call, once a process; the result is kept on disk where that is possible.

    It must not allocate, and its arrays cost no reference counting.
    There is no `fastmath`: float sums keep their written order, so every CPU gives the same bits.
    """
    # numba's cache misses edits to a callee in another file, but it is keyed by this name.
    function.__qualname__ += f"_{_REVISION}"
    compiled = numba.njit(nogil=True, error_model="numpy", _nrt=False)(function)
    if _SOURCES:
        compiled._cache = KernelCache(function)
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """Compile a function into each kernel that calls it."""
    options: dict[str, Any] = {"forceinline": True, "error_model": "numpy", "_nrt": False}
    return cast(Function, numba.njit(**options)(function))

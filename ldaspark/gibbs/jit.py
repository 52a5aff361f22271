"""How kernels are compiled, and where their machine code is kept."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Empty inside a zip, where numba could only cache under a home that may not be writable.
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_REVISION = hashlib.sha256(_SOURCES).hexdigest()[:8]


def kernel(function: Function) -> Function:
    """Compile on first call, once a process; the result is kept on disk where that is possible.

    There is no `fastmath`: float sums keep their written order, so every CPU gives the same bits.
    """
    # numba's cache misses edits to a callee in another file, but it is keyed by this name.
    function.__qualname__ += f"_{_REVISION}"
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    if _SOURCES:
        with suppress(RuntimeError):  # no cache folder is writable
            compiled.enable_caching()
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """A piece of a kernel, which must not allocate. Its arrays cost no reference counting."""
    options: dict[str, Any] = {"forceinline": True, "error_model": "numpy", "_nrt": False}
    return cast(Function, numba.njit(**options)(function))

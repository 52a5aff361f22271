"""Where a compiled kernel is looked for, and where a new one is kept.

numba reads only a cache that it can also write. A packed environment holds its kernels beside the
source, where a cluster's containers may only read, so that place is always read first.
"""

from collections.abc import Callable
from typing import ClassVar

from numba.core import caching

# numba gave this class its public name in 0.62.
_InTreeLocator = getattr(caching, "InTreeCacheLocator", None) or caching._InTreeCacheLocator


class _ReadOnlyLocator(_InTreeLocator):  # type: ignore[misc, valid-type]
    def ensure_cache_path(self) -> None:
        """Do nothing, where numba would refuse a folder that it cannot write to."""


class _ReadOnlyImpl(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes: ClassVar = [_ReadOnlyLocator]


class _ReadOnlyCache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _ReadOnlyImpl


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """One kernel's machine code. numba keys it by the CPU, so another CPU compiles its own."""

    def __init__(self, function: Callable[..., object]) -> None:
        self._beside_the_source = _ReadOnlyCache(function)
        try:
            self._writable = caching.FunctionCache(function)
        except RuntimeError:  # no cache folder is writable
            self._writable = caching.NullCache()

    def load_overload(self, signature: object, context: object) -> object:
        packed = self._beside_the_source.load_overload(signature, context)
        return packed or self._writable.load_overload(signature, context)

    def save_overload(self, signature: object, compiled: object) -> None:
        self._writable.save_overload(signature, compiled)

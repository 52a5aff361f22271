"""The types of a numba intrinsic, which is a function from its arguments' types to a generator of code."""

from collections.abc import Callable, Sequence

from llvmlite import ir
from numba.core.base import BaseContext
from numba.core.typing import Signature

CodeGenerator = Callable[[BaseContext, ir.IRBuilder, Signature, Sequence[ir.Value]], ir.Value]
Overload = tuple[Signature, CodeGenerator]

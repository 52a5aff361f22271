"""Topic models for Spark, by collapsed Gibbs sampling with annealed Dirichlet priors."""

from importlib import import_module
from typing import TYPE_CHECKING

from ldaspark.errors import GateError, InputError, LdasparkError
from ldaspark.version import VERSION as __version__  # noqa: N811

if TYPE_CHECKING:
    from ldaspark.api import (
        compare,
        evaluate,
        fit,
        forget,
        infer,
        load,
        pyldavis_arguments,
        refine,
        rollback,
        select,
        train,
    )
    from ldaspark.topic_model import TopicModel

__all__ = [
    "GateError",
    "InputError",
    "LdasparkError",
    "TopicModel",
    "__version__",
    "compare",
    "evaluate",
    "fit",
    "forget",
    "infer",
    "load",
    "pyldavis_arguments",
    "refine",
    "rollback",
    "select",
    "train",
]


def __getattr__(name: str) -> object:
    """Import a public name on first use, so that executors load only what they need."""
    if name in ("ml", "mlflow", "sklearn"):
        return import_module(f"ldaspark.{name}")
    if name not in __all__:
        raise AttributeError(f"module 'ldaspark' has no attribute {name!r}")
    return getattr(import_module("ldaspark.api"), name)

"""Topic models for Spark, by collapsed Gibbs sampling with annealed Dirichlet priors."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ldaspark.errors import GateError, InputError, LdasparkError
from ldaspark.version import VERSION as __version__  # noqa: N811

if TYPE_CHECKING:
    from ldaspark.loading import load, pyldavis_arguments
    from ldaspark.model.topic_model import TopicModel
    from ldaspark.spark.compare import compare
    from ldaspark.spark.scoring import evaluate, infer
    from ldaspark.spark.selection import select
    from ldaspark.spark.train import train

__all__ = [
    "GateError",
    "InputError",
    "LdasparkError",
    "TopicModel",
    "__version__",
    "compare",
    "evaluate",
    "infer",
    "load",
    "pyldavis_arguments",
    "select",
    "train",
]

# Imported on first use, so that executors and `load` bring in only what they need.
_HOMES = {
    "TopicModel": "model.topic_model",
    "compare": "spark.compare",
    "evaluate": "spark.scoring",
    "infer": "spark.scoring",
    "load": "loading",
    "pyldavis_arguments": "loading",
    "select": "spark.selection",
    "train": "spark.train",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ldaspark' has no attribute {name!r}")
    return getattr(import_module(f"ldaspark.{_HOMES[name]}"), name)

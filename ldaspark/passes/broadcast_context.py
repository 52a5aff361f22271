"""Sending the context of the tables to the executors."""

from collections.abc import Callable

from ldaspark.execution.backend import Backend
from ldaspark.tables.table import Context


def shared_context(backend: Backend, context: Context) -> Callable[[], Context]:
    """Broadcast a context in two parts, since other steps of the job may have sent its model."""
    model = backend.broadcast(context.model)
    rest = backend.broadcast(context[1:])
    return lambda: Context(model(), *rest())

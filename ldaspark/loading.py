"""Opening a model from wherever it is."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ldaspark.model import store
from ldaspark.model.folder import LocalPlace, Place, local_path
from ldaspark.model.pyldavis import arguments
from ldaspark.model.topic_model import TopicModel


def load(path: str | os.PathLike[str]) -> TopicModel:
    """The model in a folder, or the latest good one in a root of runs.

    A local path needs no Spark. An address such as `s3a://...` is read through the active session.
    """
    with _located(path) as folder:
        return store.load(folder)


def pyldavis_arguments(
    path: str | os.PathLike[str], max_documents: int = 100_000
) -> dict[str, Any]:
    """The keyword arguments of `pyLDAvis.prepare`, with up to this many documents that have topics."""
    with _located(path) as folder:
        return arguments(store.resolve(folder), max_documents)


@contextmanager
def _located(path: str | os.PathLike[str]) -> Iterator[Place]:
    if (local := local_path(path)) is not None:
        yield LocalPlace(local)
        return
    from ldaspark.spark import failures, hadoop, session

    with failures.explained():
        yield hadoop.place(session.active(), path)

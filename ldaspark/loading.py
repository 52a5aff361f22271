"""Opening a model from wherever it is."""

import os

from ldaspark.model import store
from ldaspark.model.folder import LocalPlace, local_path
from ldaspark.model.topic_model import TopicModel


def load(path: str | os.PathLike[str]) -> TopicModel:
    """The model in a folder, or the latest good one in a root of runs.

    A local path needs no Spark. An address such as `s3a://...` is read through the active session.
    """
    if (local := local_path(path)) is not None:
        return store.load(LocalPlace(local))
    from ldaspark.spark import failures, hadoop, session

    with failures.explained():
        return store.load(hadoop.place(session.active(), path))

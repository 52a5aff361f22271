"""Nights of planted rows, for the tests of a root of runs."""

import pandas as pd
import planted

import ldaspark
from ldaspark.backends.choice import backend_for
from ldaspark.commands.name import name_topics


def rows(day, themes=planted.FOUR, count=200):
    texts = planted.texts(count, themes, seed=day)
    ids = [f"{day}-{number}" for number in range(count)]
    return pd.DataFrame({"id": ids, "text": texts, "day": f"2026-03-{day:02d}", "desk": "a"})


def night(root, day, data=None, spark=None, **settings):
    usual = {"topics": 4, "previous": root, "incremental": True, "run": f"2026-03-{day:02d}"}
    return ldaspark.train(spark, rows(day) if data is None else data, root, **usual | settings)


def ids(model):
    return dict(zip(planted.themes_of(model), model.topic_ids, strict=True))


def name(path, names):
    with backend_for(None) as backend:
        return name_topics(backend, backend.locate(path), names)

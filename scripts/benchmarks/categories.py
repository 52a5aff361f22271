"""Which of people's categories are found: those that one group of documents matches with an F1 of 0.5."""

from collections.abc import Iterable

import pandas as pd

import ldaspark

MIN_ROWS = 10  # of a category that counts
MIN_FOLDER_ROWS = 100  # of a folder of the Linux source
MIN_F1 = 0.5


def tops(model: ldaspark.TopicModel) -> pd.DataFrame:
    """Return each document's top topic and, unless the model is of an earlier release, its top family."""
    columns = ["doc_id", "top_topic", *["top_family"] * ("families" in model.manifest["tables"])]
    return pd.read_parquet(str(model.table_location("doc_topics")), columns=columns).set_index(
        "doc_id"
    )


def found(labels: pd.Series, layers: Iterable[pd.Series], min_rows: int = MIN_ROWS) -> set[str]:
    """All are indexed by id. A layer has each document's group, or null for one that it leaves out."""
    sizes = labels.value_counts()
    matched = set()
    for groups in layers:
        both = pd.DataFrame({"label": labels, "group": groups}).value_counts().reset_index()
        f1 = 2 * both["count"] / (both.label.map(sizes) + both.group.map(groups.value_counts()))
        matched |= set(both.label[f1 >= MIN_F1])
    return matched & set(sizes.index[sizes >= min_rows])

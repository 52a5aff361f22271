"""How many folders of the Linux source get a topic of their own."""

import pandas as pd

import ldaspark

MIN_ROWS = 100  # of a folder that counts
MIN_F1 = 0.5


def found(model: ldaspark.TopicModel, folder_of: pd.Series) -> int:
    """Count the folders that match the rows which one topic leads. `folder_of` is indexed by id."""
    columns = ["doc_id", "top_topic"]
    rows = pd.read_parquet(str(model.table_location("doc_topics")), columns=columns).dropna()
    rows["folder"] = folder_of[rows.doc_id].to_numpy()
    sizes = folder_of.value_counts()
    both = rows.groupby(["folder", "top_topic"]).size().reset_index(name="rows")
    f1 = (
        2 * both.rows / (both.folder.map(sizes) + both.top_topic.map(rows.top_topic.value_counts()))
    )
    return both.folder[(f1 >= MIN_F1) & (both.folder.map(sizes) >= MIN_ROWS)].nunique()

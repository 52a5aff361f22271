"""Which tables each job writes, so that a clash with a user's folder is found before any work."""

from ldaspark.settings import TableSettings

_MODEL = (
    *(
        "topics",
        "topic_words",
        "vocabulary",
        "word_topic_counts",
        "assignments",
        "trace",
        "topic_tree",
        "document_sample",
    ),
    *("priors.json", "text_rules.json"),
)


def of_scores(settings: TableSettings) -> list[str]:
    names = ["doc_topics", "doc_topic_weights", "typical_documents"]
    if settings.date_column:
        names.append("topics_over_time")
    if settings.group_column:
        names.append("topics_by_group")
    if settings.date_column and settings.group_column:
        names.append("topics_by_group_over_time")
    if settings.date_column or settings.group_column:
        names.append("findings")
    return names


def of_model(settings: TableSettings, has_previous: bool, has_vectors: bool) -> list[str]:
    return [
        *_MODEL,
        *of_scores(settings),
        *["changes"] * has_previous,
        *["embedding"] * has_vectors,
    ]


# Every table that any job may write.
ALL = (
    *(name for name in _MODEL if not name.endswith(".json")),
    *of_scores(TableSettings(date_column="any", group_column="any")),
    *("changes", "embedding", "emerging"),
)

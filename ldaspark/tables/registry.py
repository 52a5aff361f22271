"""Every table that a job may write. Whatever writes, publishes or looks for tables asks here."""

from collections.abc import Sequence

from ldaspark.settings import InferSettings, TableSettings
from ldaspark.tables.doc_topics import DocTopics, DocTopicWeights
from ldaspark.tables.document_sample import DocumentSample
from ldaspark.tables.emerging import Emerging
from ldaspark.tables.findings import Findings
from ldaspark.tables.passages import Passages
from ldaspark.tables.scored import Scored
from ldaspark.tables.share_sums import ShareSums
from ldaspark.tables.shares import TopicsByGroup, TopicsByGroupOverTime, TopicsOverTime
from ldaspark.tables.sums import Totals
from ldaspark.tables.table import Table
from ldaspark.tables.typical import TypicalDocuments
from ldaspark.tables.wording import WordsByGroup, WordsOverTime

OF_DOCUMENTS: Sequence[type[Table[Scored]]] = (
    DocTopics,
    DocTopicWeights,
    TypicalDocuments,
    Emerging,
    DocumentSample,
    Passages,
    WordsByGroup,
    WordsOverTime,
)
OF_TOTALS: Sequence[type[Table[Totals]]] = (
    TopicsOverTime,
    TopicsByGroup,
    TopicsByGroupOverTime,
    Findings,
    ShareSums,
)
_OF_SCORES: Sequence[type[Table[Scored] | Table[Totals]]] = *OF_DOCUMENTS, *OF_TOTALS
# These come from the model and its training, and not from scores.
_OF_A_MODEL = (
    *(
        "topics",
        "topic_words",
        "topic_tree",
        "vocabulary",
        "word_topic_counts",
        "assignments",
        "trace",
    ),
    *("priors.json", "text_rules.json"),
)
_OF_SOME_MODELS = "changes", "topic_origins", "embedding", "classifier"

ALL = (
    *(kind.name for kind in _OF_SCORES),
    *(name for name in [*_OF_A_MODEL, *_OF_SOME_MODELS] if not name.endswith(".json")),
)


def names_for(settings: TableSettings) -> list[str]:
    """Return what a job may write, so that a clash with a user's folder is found before any work."""
    names = [kind.name for kind in _OF_SCORES if kind.is_wanted(settings)]
    return names if isinstance(settings, InferSettings) else [*names, *_OF_A_MODEL]

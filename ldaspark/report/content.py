"""What the page shows, as plain values. Each part is capped, so that the page stays small."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.manifold import TSNE

from ldaspark.metrics.matching import similarities
from ldaspark.model import store
from ldaspark.model.topic_model import TopicModel
from ldaspark.storage.place import Place

MAX_TOPICS = 1500
_WORDS = 15
_RELEVANCES = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)
_CELLS = 120_000  # topics times periods
_GROUPS = 15
_TINY, _DUPLICATE = 0.1, 0.8


def content(folder: Place) -> dict[str, Any]:
    model = store.load(folder)

    def rows(table: str) -> list[dict[str, Any]]:
        return (folder / table).read_table().to_pylist() if (folder / table).exists() else []

    shown = np.sort(np.argsort(-model.shares, kind="stable")[:MAX_TOPICS])
    alike = similarities(model, model)[np.ix_(shown, shown)]
    stored, words = (
        {row["position"]: row for row in rows("topics")},
        _words(model, set(shown.tolist())),
    )
    documents = _documents(
        rows("typical_documents"), *((10, 400) if len(shown) <= 250 else (3, 200))
    )
    topics = []
    for index, (position, point) in enumerate(zip(shown.tolist(), _map(alike), strict=True)):
        row = stored[position]
        nearest = max(set(range(len(shown))) - {index}, key=alike[index].__getitem__)
        twin = model.topic_ids[shown[nearest]] if alike[index, nearest] >= _DUPLICATE else None
        topics.append(
            {
                "id": row["topic"],
                **{key: row[key] for key in ("name", "share", "npmi", "top_words")},
                "point": point,
                "words": words[position],
                "documents": documents[row["topic"]],
                "warnings": _warnings(row, model.n_topics, twin),
            }
        )
    periods = _shares(rows("topics_over_time"), "period")
    groups = _shares(rows("topics_by_group"), "group")
    dated = sorted(periods.keys() - {"(none)"})[-_CELLS // len(shown) :]
    largest = sorted(groups, key=lambda group: (-groups[group][0], group))[:_GROUPS]
    ids = {topic["id"] for topic in topics}
    trace = rows("trace")
    return {
        "manifest": model.manifest,
        "n_topics": model.n_topics,
        "topics": topics,
        "flagged": Counter(kind for topic in topics for kind, _ in topic["warnings"]),
        "periods": _series(periods, dated, topics),
        "groups": _series(groups, largest, topics),
        "changes": [
            row for row in rows("changes") if row["topic"] in ids or row["status"] == "retired"
        ],
        "trace": {
            key: [row[key] for row in trace]
            for key in ("iteration", "temperature", "log_likelihood")
        },
    }


def _rounded(value: float) -> float:
    return float(f"{value:.4g}")


def _words(model: TopicModel, shown: set[int]) -> dict[int, list[tuple[str, float, float]]]:
    """(word, φ, share of the corpus) for the words that any setting of the slider can bring up.

    Relevance is λ·log φ + (1 − λ)·log(φ / p), after Sievert and Shirley (2014).
    """
    overall = model.word_counts / model.word_counts.sum()
    log_overall, count = np.log(overall), min(_WORDS, len(overall))
    found = {}
    for position, phi in enumerate(model.topic_rows()):
        if position in shown:
            log_phi = np.log(phi)
            best = [
                np.argpartition((1 - weight) * log_overall - log_phi, count - 1)[:count]
                for weight in _RELEVANCES
            ]
            ids = np.union1d(np.concatenate(best), model.ranking[0][position, :count])
            found[position] = [
                (model.vocabulary[i], _rounded(phi[i]), _rounded(overall[i])) for i in ids
            ]
    return found


def _map(alike: NDArray[np.float64]) -> list[list[float]]:
    layout = TSNE(
        perplexity=min(15, len(alike) / 3),
        metric="precomputed",
        init="random",
        learning_rate=10,
        random_state=0,
    )
    return layout.fit_transform(np.sqrt(1 - alike)).astype(float).round(2).tolist()


def _documents(
    rows: list[dict[str, Any]], count: int, length: int
) -> dict[int, list[tuple[Any, ...]]]:
    """Ids become text here: JavaScript would round a long number."""
    found = defaultdict(list)
    for row in sorted(rows, key=lambda row: row["rank"]):
        if row["rank"] <= count:
            text = row["excerpt"] or ""
            excerpt = text[: length - 1] + "…" if len(text) >= length else text
            found[row["topic"]].append((str(row["doc_id"])[:200], _rounded(row["weight"]), excerpt))
    return found


def _warnings(row: dict[str, Any], n_topics: int, twin: int | None) -> list[tuple[str, str]]:
    checks = [
        (
            row["share"] < _TINY / n_topics,
            "tiny",
            "It holds under a tenth of an average topic's text.",
        ),
        (twin is not None, "duplicate", f"Its words are nearly those of topic {twin}."),
        (row["npmi"] < 0, "incoherent", "Its top words meet less often than chance would have it."),
    ]
    return [(kind, reason) for found, kind, reason in checks if found]


def _shares(rows: list[dict[str, Any]], key: str) -> dict[str, tuple[int, dict[int, float]]]:
    """For each period or group: its documents, and each topic's share."""
    found: dict[str, tuple[int, dict[int, float]]] = {}
    for row in rows:
        label = "(none)" if row[key] is None else str(row[key])
        found.setdefault(label, (row["documents"], {}))[1][row["topic"]] = _rounded(row["share"])
    return found


def _series(
    shares: dict[str, tuple[int, dict[int, float]]], labels: list[str], topics: list[dict[str, Any]]
) -> dict[str, Any]:
    values = {topic["id"]: [shares[label][1][topic["id"]] for label in labels] for topic in topics}
    return {"labels": labels, "shares": values, "left_out": len(shares) - len(labels)}

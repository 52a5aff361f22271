"""What the page shows, as plain values. Each part is capped, so that the page stays small."""

import html
import re
from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.manifold import TSNE

from ldaspark.metrics import flags, matching
from ldaspark.metrics.flag_advice import FLAGS
from ldaspark.model import store
from ldaspark.model.folder import reading
from ldaspark.model.trained_model import TrainedModel
from ldaspark.report import series
from ldaspark.storage.location import Location

MAX_TOPICS = 1500
_WORDS = 15
_RELEVANCES = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)
_TEXT_BYTES = 900_000  # of all documents
_FINDINGS = 300
_BREAKS = re.compile(r"</?(?:br|p|div|li)\s*/?>", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w{1,32};")


def content(folder: Location) -> dict[str, Any]:
    model = store.load(folder)

    def rows(table: str) -> list[dict[str, Any]]:
        """None of a table that this model's release did not write."""
        with reading(folder / table):
            return (folder / table).read_table().to_pylist() if (folder / table).exists() else []

    shown = np.sort(np.argsort(-model.shares, kind="stable")[:MAX_TOPICS])
    roots = model.roots()[shown]
    alike = (roots @ roots.T).toarray().clip(max=1)
    np.fill_diagonal(alike, 0)
    stored = sorted(rows("topics"), key=lambda row: row["position"])
    by_words = flags.as_columns(flags.by_words(model, matching.nearest(model)), model.n_topics)[
        "flags"
    ]
    words = _words(model, set(shown.tolist()))
    documents = _documents(rows("typical_documents"), len(shown))
    topics = [
        {
            "id": row["topic"],
            "name": row["name"],
            "share": _rounded(row["share"]),
            "npmi": round(row["npmi"], 3),
            "hidden": row.get("hidden", False),
            "flags": row.get("flags", by_words[position]),
            "nearest": [
                model.topic_ids[shown[at]] for at in np.argsort(-likeness)[:3] if likeness[at]
            ],
            "point": point,
            "words": words[position],
            "documents": documents[row["topic"]],
        }
        for position, likeness, point in zip(shown.tolist(), alike, _map(alike), strict=True)
        for row in [stored[position]]
    ]
    ids = [topic["id"] for topic in topics]
    trace = rows("trace")
    findings = [row for row in rows("findings") if row["topic"] in ids][:_FINDINGS]
    manifest = {
        key: value for key, value in model.manifest.items() if key not in ("checksums", "settings")
    }
    return {
        "manifest": manifest,
        "period": model.manifest["settings"]["period"],
        "groupColumn": model.manifest["settings"]["group_column"],
        "nTopics": model.n_topics,
        "topics": topics,
        "flags": FLAGS,
        "periods": series.over_time(rows("topics_over_time"), ids),
        "groups": series.by_group(rows("topics_by_group"), ids),
        "findings": [row | {"period": row["period"] and str(row["period"])} for row in findings],
        "changes": [row for row in rows("changes") if row["status"] != "continued"],
        "trace": [
            (row["iteration"], _rounded(row["log_likelihood"]))
            for row in trace
            if row["log_likelihood"]
        ],
    }


def _rounded(value: float) -> float:
    return float(f"{value:.4g}")


def _words(model: TrainedModel, shown: set[int]) -> dict[int, list[tuple[str, float, float]]]:
    """(word, φ, share of the corpus), the likeliest first, for the words that the slider can bring up.

    Relevance is λ·log φ + (1 − λ)·log(φ / p), after Sievert and Shirley (2014).
    """
    overall = np.maximum(model.word_counts, 1) / model.word_counts.sum()
    log_overall = np.log(overall)
    count = min(_WORDS, len(overall))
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
                (model.vocabulary[i], _rounded(phi[i]), _rounded(overall[i]))
                for i in ids[np.argsort(-phi[ids], kind="stable")]
            ]
    return found


def _map(alike: NDArray[np.float64]) -> list[list[float]]:
    """Points in the unit square."""
    distances = np.sqrt(1 - np.maximum(alike, np.eye(len(alike))))
    layout = TSNE(
        perplexity=min(15, len(alike) / 3),
        metric="precomputed",
        init="random",
        learning_rate=10,
        random_state=0,
    )
    points = np.nan_to_num(layout.fit_transform(distances).astype(float))
    points -= (points.max(axis=0) + points.min(axis=0)) / 2
    return list((points / np.maximum(np.ptp(points, axis=0), 1e-9) + 0.5).round(3).tolist())


def _documents(
    rows: list[dict[str, Any]], n_topics: int
) -> dict[int, list[tuple[str, float, str]]]:
    """Ids become text here: JavaScript would round a long number."""
    count = 10 if n_topics <= 250 else 3
    found = defaultdict[int, list[tuple[str, float, str]]](list)
    for row in sorted(rows, key=lambda row: row["rank"]):
        whole, stored = ("passage", 2000) if "passage" in row else ("excerpt", 400)
        text = _readable(row[whole] or "", stored, _TEXT_BYTES // count // n_topics)
        own = found[row["topic"]]
        if len(own) < count and not (text and any(text == other for _, _, other in own)):
            own.append((str(row["doc_id"])[:200], round(row["weight"], 2), text))
    return found


def _readable(text: str, stored: int, room: int) -> str:
    """Cut at a word, if it was cut when it was stored or has to be now."""
    plain = " ".join(
        _ENTITY.sub(lambda entity: html.unescape(entity[0]), _BREAKS.sub(" ", text)).split()
    )
    fitting = plain.encode()[:room].decode(errors="ignore")
    if len(text) < stored and fitting == plain:
        return plain
    return re.sub(r" \S{0,40}$", "", fitting) + "…"

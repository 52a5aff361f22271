"""What the page shows, as plain values. Each part is capped, so that the page stays small."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.manifold import TSNE

from ldaspark.corpus.batches import HIDDEN
from ldaspark.errors import InputError
from ldaspark.inputs.records import plain
from ldaspark.metrics import flags, matching
from ldaspark.metrics.flag_advice import FLAGS
from ldaspark.model import store
from ldaspark.model.folder import reading
from ldaspark.model.trained_model import TrainedModel
from ldaspark.report import series
from ldaspark.report.excerpts import CUT_MARK, Library, library_of
from ldaspark.storage.location import Location

MAX_TOPICS = 1500
_WORDS = 15
_RELEVANCES = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)
_FINDINGS = 1000  # besides the trends


def content(
    folder: Location, n_documents: int, scores: Location | None
) -> tuple[dict[str, Any], Library]:
    model = store.load(folder)

    def rows(table: str) -> list[dict[str, Any]]:
        """Return a table's rows, or none if this model does not have it."""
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
    library = library_of(rows("document_sample"), rows("typical_documents"), n_documents)
    topics = [
        {
            "id": row["topic"],
            "name": row["name"],
            "share": _rounded(row["share"]),
            "npmi": round(row["npmi"], 3),
            "hidden": row.get("hidden", False),
            "flags": row.get("flags", by_words[position]),
            "evidence": row.get("flag_evidence", []) if n_documents else [],
            "reviewName": row.get("review_name", False),
            "nearest": [
                model.topic_ids[shown[at]] for at in np.argsort(-likeness)[:3] if likeness[at]
            ],
            "point": point,
            "words": words[position],
            "documents": library.typical.get(row["topic"], []),
        }
        for position, likeness, point in zip(shown.tolist(), alike, _map(alike), strict=True)
        for row in [stored[position]]
    ]
    ids = [topic["id"] for topic in topics]
    trace = rows("trace")
    findings = rows("findings")
    column = model.manifest["settings"]["group_column"]
    groups = []
    if (table := folder / "topics_by_group").exists():
        with reading(table):
            groups = series.by_group(table, ids, column)
    # A document's groups are in the order in which the columns were named.
    groups.sort(
        key=lambda each: [*map(plain, column.split(",")), plain(each["column"])].index(
            plain(each["column"])
        )
    )
    statuses = model.manifest["statuses"]
    manifest = {
        key: value for key, value in model.manifest.items() if key not in ("checksums", "settings")
    }
    shown_values = {
        "manifest": manifest,
        "period": model.manifest["settings"]["period"],
        "documents": {
            "held": len(library.rows),
            "total": statuses.get("ok", 0) + statuses.get(HIDDEN, 0),
            "cutMark": CUT_MARK,
        },
        "tree": rows("topic_tree") if len(shown) == model.n_topics else [],
        "emerging": _emerging(scores, with_text=bool(n_documents)) if scores else None,
        "nFindings": len(findings),
        "nTopics": model.n_topics,
        "topics": topics,
        "flags": FLAGS,
        "periods": series.over_time(rows("topics_over_time"), ids),
        "groups": groups,
        "findings": _findings(findings, set(ids), column),
        "changes": [row for row in rows("changes") if row["status"] != "continued"],
        "trace": [
            (row["iteration"], _rounded(row["log_likelihood"]))
            for row in trace
            if row["log_likelihood"]
        ],
    }

    return shown_values, library


def _findings(
    rows: list[dict[str, Any]], ids: set[int], column: str | None
) -> list[dict[str, Any]]:
    """Return the first findings and all trends. Those of earlier formats lack some columns."""
    return [
        {name: row[name] for name in ("kind", "topic", "group", "documents")}
        | {name: _rounded(row[name]) for name in ("document_share", "baseline")}
        | {name: str(row[name]) if row.get(name) else None for name in ("period", "period_end")}
        | {"group_column": row.get("group_column", column if row["kind"] == "group" else None)}
        for number, row in enumerate(rows)
        if row["topic"] in ids and (number < _FINDINGS or row["kind"] == "trend")
    ]


def _emerging(scores: Location, with_text: bool) -> list[dict[str, Any]]:
    """Return the themes of an output of `infer`, or of the last of its partitions."""
    table = scores / "emerging"
    if not table.exists():
        raise InputError(f"{scores} has no table `emerging`. Give --scores an output of `infer`.")
    partitions = [name for name in table.names() if "=" in name]
    with reading(table):
        rows = (table / max(partitions) if partitions else table).read_table().to_pylist()
    return [
        {
            "top_words": row["top_words"],
            "documents": row["documents"],
            "examples": row["examples"] * with_text,
        }
        for row in rows
    ]


def _rounded(value: float) -> float:
    return float(f"{value:.4g}")


def _words(model: TrainedModel, shown: set[int]) -> dict[int, list[tuple[str, float, float]]]:
    """Return (word, φ, share of the corpus), likeliest first, for the words that the slider can bring up.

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
    """Return a point in the unit square for each topic."""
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

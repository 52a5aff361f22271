"""The documents that show each topic best: distinct, and long enough to read."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ldaspark.arrays.offsets import starts_of
from ldaspark.corpus.carried_texts import passages
from ldaspark.model.inheritance import REBUILT, Inheritance
from ldaspark.model.trained_model import TrainedModel
from ldaspark.tables import forgetting
from ldaspark.tables.forgetting import Redaction
from ldaspark.tables.scored import Scored
from ldaspark.tables.table import SummaryTable

_SHOWN = 10
_CANDIDATES = 25
# characters
_EXCERPT = 400
_PASSAGE = 2000
_ENDS = 100  # tokens kept from each end of a candidate, where headers and footers are
_MIN_READABLE_TOKENS = 8  # tokens
_MIN_SECONDARY_WEIGHT = 0.15
_NEAR_COPY_OVERLAP = 0.8  # share of words in common


class TypicalDocuments(SummaryTable[Scored, pa.Table]):
    name = "typical_documents"

    @classmethod
    def inheritance(cls) -> Inheritance:
        return Inheritance.always(REBUILT)

    @classmethod
    def redactions(cls) -> Sequence[Redaction]:
        return [forgetting.DOCUMENTS, forgetting.NAMES]

    def schema(self) -> pa.Schema:
        fields = {
            "topic": pa.int32(),
            "rank": pa.int32(),
            "doc_id": self.columns.id_type,
            "weight": pa.float64(),
        }
        return pa.schema(fields | dict.fromkeys(["excerpt", "name", "passage"], pa.string()))

    def summarise(self, part: Scored) -> pa.Table:
        """Keep the documents that a topic leads and, scored below zero, those that it has a part of.

        A few words can all fall in one topic, so length counts.
        """
        metadata = part.metadata
        cells = part.cells
        is_top = cells.positions == part.top[cells.rows]
        is_top &= ~part.mostly_hidden[cells.rows]
        kept = is_top | (cells.weights >= _MIN_SECONDARY_WEIGHT)
        positions = cells.positions[kept]
        weights = cells.weights[kept]
        rows = part.rows[cells.rows[kept]]
        lengths = part.lengths[cells.rows[kept]]
        scores = weights * lengths / (lengths + 20) + np.where(
            is_top[kept], lengths >= _MIN_READABLE_TOKENS, -1
        )
        chosen = _best(positions, scores, metadata.keys[rows], metadata.digests[rows])
        rows = rows[chosen]
        documents = part.documents.take(rows)
        places = documents.positions()
        ends = documents.keeping(
            (places < _ENDS) | (places >= documents.lengths[documents.owners()] - _ENDS)
        )
        texts = (
            passages(metadata, rows, self.columns, self.model.rules, _PASSAGE)
            if self.columns.carries_text or self.columns.shows_text
            else None
        )
        return pa.table(
            {
                "position": positions[chosen],
                "score": scores[chosen],
                "key": metadata.keys[rows],
                "digest": metadata.digests[rows],
                "doc_id": metadata.ids.take(rows),
                "weight": weights[chosen],
                "words": pa.ListArray.from_arrays(*ends),
                "passage": pa.array(texts, pa.string())
                if texts
                else pa.nulls(len(rows), pa.string()),
            }
        )

    def merge(self, summaries: Sequence[pa.Table]) -> pa.Table:
        table = pa.concat_tables(summaries)
        return table.take(
            _best(*(table[name].to_numpy() for name in ("position", "score", "key", "digest")))
        )

    def rows(self, summary: pa.Table) -> pa.Table:
        """Return the table. Near copies, such as a retweet with a few words added, come last."""
        rows = list[int]()
        ranks = list[int]()
        first = 0
        found = summary.filter(summary["score"].to_numpy() > 0)
        for documents in words_by_topic(found).values():
            distinct: dict[int, set[int]] = {}
            for at, words in enumerate(documents):
                bag = set(words.tolist())
                if all(
                    len(bag & other) < _NEAR_COPY_OVERLAP * max(len(bag), len(other))
                    for other in distinct.values()
                ):
                    distinct[at] = bag
                if len(distinct) == _SHOWN:
                    break
            shown = [*distinct, *(at for at in range(len(documents)) if at not in distinct)][
                :_SHOWN
            ]
            rows += [first + at for at in shown]
            ranks += range(1, len(shown) + 1)
            first += len(documents)
        best = found.take(pa.array(rows, pa.int64()))
        texts = best["passage"] if self.columns.shows_text else pa.nulls(len(best), pa.string())
        return pa.table(
            {
                "topic": pa.array(self.model.topic_ids, pa.int32()).take(best["position"]),
                "rank": pa.array(ranks, pa.int32()),
                "doc_id": best["doc_id"],
                "weight": best["weight"],
                "excerpt": pc.utf8_slice_codeunits(texts, 0, _EXCERPT),
                "name": pa.array(self.model.names, pa.string()).take(best["position"]),
                "passage": texts,
            }
        )


def _best(
    positions: NDArray[np.int64],
    scores: NDArray[np.number],
    keys: NDArray[np.number],
    digests: NDArray[np.number],
) -> NDArray[np.int64]:
    """Return the rows to keep: topic by topic from the best, with one of each text."""
    order = np.lexsort((digests, keys, -scores, positions))
    order = order[np.sort(np.unique(keys[order] + positions[order], return_index=True)[1])]
    ranks = np.arange(len(order)) - starts_of(np.bincount(positions[order]))[positions[order]]
    return np.asarray(order[ranks < _CANDIDATES])


def excerpts_in(found: pa.Table, model: TrainedModel) -> dict[int, list[str]]:
    """Return the start of each topic's best texts, by its id, whether or not the table may show them."""
    excerpts: dict[int, list[str]] = {}
    texts = pc.utf8_slice_codeunits(found["passage"], 0, _EXCERPT).to_pylist()
    for position, text in zip(found["position"].to_pylist(), texts, strict=True):
        excerpts.setdefault(model.topic_ids[position], []).extend(filter(None, [text]))
    return excerpts


def words_by_topic(found: pa.Table) -> dict[int, list[NDArray[np.int32]]]:
    by_topic: dict[int, list[NDArray[np.int32]]] = {}
    for position, words in zip(
        found["position"].to_pylist(), found["words"].to_numpy(), strict=True
    ):
        by_topic.setdefault(position, []).append(words)
    return by_topic

"""A model's assignments as a MALLET state file, and the corpus that MALLET reads it beside."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from ldaspark.model.trained_model import TrainedModel
from ldaspark.storage.part_files import LINES, Rows

STATE = "state.gz"
CORPUS = "corpus.txt"
_AT_ONCE = 1000  # documents


def lines(model: TrainedModel, assignments: Iterable[pa.Table]) -> Iterator[Rows]:
    if not (tables := list(assignments)):
        return
    beta = model.estimate.priors.beta_totals.mean() / len(model.vocabulary)
    alphas = "".join(f"{value} " for value in model.mean_alpha)
    yield _rows(
        STATE, ["#doc source pos typeindex type topic", f"#alpha : {alphas}", f"#beta : {beta}"]
    )
    words = [re.sub(r"\s", "_", word) for word in model.vocabulary]
    types: dict[str, int] = {}  # MALLET numbers words as it first meets them
    table = pa.concat_tables(tables)
    keys = ["doc_hash"] if pa.types.is_nested(table["doc_id"].type) else ["doc_id", "doc_hash"]
    table = table.sort_by([(key, "ascending") for key in keys])
    for first in range(0, len(table), _AT_ONCE):
        state = []
        corpus = []
        for number, row in enumerate(table.slice(first, _AT_ONCE).to_pylist(), first):
            name = re.sub(r"[\s,]", "_", str(row["doc_id"])) or "_"
            tokens = [words[word] for word in row["word_ids"]]
            pairs = zip(
                tokens, np.searchsorted(model.topic_ids, row["topics"]).tolist(), strict=True
            )
            state += [
                f"{number} {name} {position} {types.setdefault(word, len(types))} {word} {topic}"
                for position, (word, topic) in enumerate(pairs)
            ]
            corpus.append(f"{name} x {' '.join(tokens)}")
        yield from (_rows(STATE, state), _rows(CORPUS, corpus))


def _rows(name: str, texts: list[str]) -> Rows:
    return Rows(name, pa.table([texts], schema=LINES))

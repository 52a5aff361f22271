"""A model's assignments as a MALLET state file."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
from pyspark.sql import SparkSession

from ldaspark.errors import InputError
from ldaspark.model import store
from ldaspark.spark.batches import share
from ldaspark.spark.failures import explained
from ldaspark.spark.hadoop import place, read_parquet
from ldaspark.spark.output import claimed

MAX_TOKENS = (
    500_000_000  # MALLET holds a corpus in one JVM, and these files are written by one task
)


def export_mallet(spark: SparkSession, model: str, output: str, overwrite: bool) -> None:
    """Write `state.gz`, and `corpus.txt`: MALLET reads a state only beside the same tokens."""
    with explained():
        source, folder = store.resolve(place(spark, model)), place(spark, output)
        loaded = store.load(source)
        if loaded.word_counts.sum() > MAX_TOKENS:
            raise InputError(
                f"The model has over {MAX_TOKENS:,} tokens, the limit of this export. Train on a sample."
            )
        priors = loaded.estimate.priors
        header = [
            "#doc source pos typeindex type topic",
            "#alpha : " + "".join(f"{value} " for value in loaded.mean_alpha),
            f"#beta : {priors.beta_totals.mean() / len(loaded.vocabulary)}",
        ]
        shared = share(
            spark, ([re.sub(r"\s", "_", word) for word in loaded.vocabulary], loaded.topic_ids)
        )

        def documents(
            batches: Iterable[pa.RecordBatch],
        ) -> Iterator[tuple[int, str, list[str], list[int]]]:
            words, topic_ids = shared()
            rows = (
                row for batch in batches for row in zip(*batch.to_pydict().values(), strict=True)
            )
            for number, (doc_id, word_ids, topics) in enumerate(rows):
                name = re.sub(r"[\s,]", "_", str(doc_id)) or "_"
                yield (
                    number,
                    name,
                    [words[word] for word in word_ids],
                    np.searchsorted(topic_ids, topics).tolist(),
                )

        def state(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            yield pa.record_batch([header], ["line"])
            types: dict[str, int] = {}  # MALLET numbers words as it first meets them
            for number, name, tokens, topics in documents(batches):
                lines = [
                    f"{number} {name} {position} {types.setdefault(word, len(types))} {word} {topic}"
                    for position, (word, topic) in enumerate(zip(tokens, topics, strict=True))
                ]
                yield pa.record_batch([["\n".join(lines)]], ["line"])

        def corpus(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for _, name, tokens, _ in documents(batches):
                yield pa.record_batch([[f"{name} x {' '.join(tokens)}"]], ["line"])

        table = read_parquet(spark, source / "assignments").select("doc_id", "word_ids", "topics")
        ordered = table.repartition(1).sortWithinPartitions(*table.columns)
        with claimed(folder, "mallet", overwrite) as target:
            with target.staging() as staged:
                for name, lines, codec in [
                    ("state.gz", state, "gzip"),
                    ("corpus.txt", corpus, "none"),
                ]:
                    parts = staged / "parts"
                    ordered.mapInArrow(lines, "line string").write.text(
                        parts.uri, compression=codec
                    )
                    (part,) = (name for name in parts.names() if name.startswith("part-"))
                    (parts / part).move_to(staged / name)
                    parts.delete()
            target.publish({"ldaspark": "mallet", "format_version": store.FORMAT_VERSION})

"""Labels: find them, fit a classifier to the rows that have one, and put them in those rows' evidence."""

import logging
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from ldaspark.arrays.documents import Documents
from ldaspark.corpus import hashes, start_sample
from ldaspark.corpus.batches import Encoded
from ldaspark.errors import InputError
from ldaspark.execution.dataset import Dataset, summed
from ldaspark.gibbs import classifier as classifiers
from ldaspark.gibbs.classifier import Classifier
from ldaspark.gibbs.evidence import LABEL_WEIGHT_SCALE, MAX_PRIOR_TOPICS, Evidence
from ldaspark.gibbs.loop import INIT_SAMPLE_TOKENS
from ldaspark.inputs.records import MISSING
from ldaspark.settings.limits import MAX_LABELS

log = logging.getLogger(__name__)

_FITTED_CELLS = 10_000_000  # documents times labels
_UNLABELLED = 10  # rows for each labelled one
_TOKENS = ""  # which is no label, and counts the labelled tokens


def learn_labels(
    batches: Dataset[Encoded], column: str, n_topics: int, n_tokens: int
) -> tuple[Dataset[Encoded], Classifier]:
    """Return the batches with their labels, and a classifier whose labels' topics are the first ones."""
    counts = batches.map(partial(_count, column)).reduce(_merge)
    labelled_tokens = counts.pop(_TOKENS)
    if not counts:
        raise InputError(f"No row to train on has a label in {column!r}. Check --label-column.")
    if len(counts) > MAX_LABELS:
        raise InputError(
            f"{column!r} has over {MAX_LABELS:,} labels, which is the limit. Check --label-column."
        )
    labels = sorted(counts)
    log.info("%d labels, given %s times in all.", len(labels), f"{sum(counts.values()):,}")
    numbers = {label: number for number, label in enumerate(labels)}
    labelled = batches.map(partial(_with_labels, column, numbers)).cache()
    share = 1.5 * INIT_SAMPLE_TOKENS / max(labelled_tokens, 1)
    sample = labelled.map(partial(_sample, True, share)).reduce(start_sample.merge)
    batches.unpersist()
    rows = np.arange(min(len(sample.keys), _FITTED_CELLS // len(labels)))
    documents = sample.pieces.take(rows)
    evidence = sample.evidence.take(rows)
    if n_topics > len(labels):
        # A classifier that knew only the labels would claim the free topics' documents for them.
        share = 1.5 * INIT_SAMPLE_TOKENS / max(n_tokens - labelled_tokens, 1)
        others = labelled.map(partial(_sample, False, share)).reduce(start_sample.merge)
        rows = np.arange(
            min(len(others.keys), _UNLABELLED * len(rows), _FITTED_CELLS // len(labels))
        )
        documents = Documents.joined([documents, others.pieces.take(rows)])
        evidence = Evidence.joined([evidence, others.evidence.take(rows)])
    return labelled, classifiers.fit(labels, documents, evidence)


def with_topic_priors(classifier: Classifier, batch: Encoded) -> Encoded:
    evidence = classifier.topic_priors(batch.documents, batch.metadata.evidence)
    return batch._replace(metadata=batch.metadata._replace(evidence=evidence))


def _labels_of(column: str, batch: Encoded) -> list[list[str]]:
    """Return each row's labels. A row that is not trained on has none, and a blank is none."""
    values = batch.metadata.kept.field(column)
    lengths = np.ones(len(values), np.int64)
    if pa.types.is_list(values.type):
        lengths = values.value_lengths().fill_null(0).to_numpy()
        values = values.flatten()
    texts = [(text or "").strip() for text in hashes.as_texts(values)]
    ends = np.cumsum(lengths).tolist()
    rows = zip([0, *ends], ends, batch.metadata.trains, strict=False)
    return [
        sorted({*texts[first:end]} - {"", "nan", *MISSING}) if trains else []
        for first, end, trains in rows
    ]


def _count(column: str, batch: Encoded) -> dict[str, int]:
    counts = {_TOKENS: 0}
    for labels, length in zip(
        _labels_of(column, batch), batch.documents.lengths.tolist(), strict=True
    ):
        counts[_TOKENS] += length if labels else 0
        for label in labels:
            counts[label] = counts.get(label, 0) + 1
    return counts


def _merge(parts: Sequence[dict[str, int]]) -> dict[str, int]:
    return dict(sorted(summed(parts).items())[: MAX_LABELS + 2])


def _with_labels(column: str, numbers: Mapping[str, int], batch: Encoded) -> Encoded:
    rows = _labels_of(column, batch)
    found = np.zeros((len(rows), 2, MAX_PRIOR_TOPICS), np.int16)
    for row, labels in enumerate(rows):
        if labels:
            # Of more labels than fit, each row keeps other ones.
            first = (
                int(batch.metadata.keys[row]) % len(labels) if len(labels) > MAX_PRIOR_TOPICS else 0
            )
            kept = [*labels[first:], *labels[:first]][:MAX_PRIOR_TOPICS]
            found[row, 0, : len(kept)] = [numbers[label] for label in kept]
            found[row, 1, : len(kept)] = LABEL_WEIGHT_SCALE // len(kept)
    evidence = batch.metadata.evidence._replace(
        labels=found.reshape(len(rows), 2 * MAX_PRIOR_TOPICS)
    )
    return batch._replace(metadata=batch.metadata._replace(evidence=evidence))


def _sample(with_labels: bool, share: float, batch: Encoded) -> start_sample.Sample:
    metadata = batch.metadata
    is_other = (metadata.evidence.labels[:, MAX_PRIOR_TOPICS] > 0) != with_labels
    # By their ids too, so that each of a text's copies has its say.
    own = metadata._replace(left_out=metadata.left_out | is_other, keys=metadata.digests)
    return start_sample.of(batch._replace(metadata=own), share)

"""Counts of a batch's rows and tokens, which are summed over all batches."""

from collections.abc import Mapping

import numpy as np

from ldaspark.arrays.documents import mixed
from ldaspark.corpus import hashes
from ldaspark.corpus.batches import HIDDEN, STATUSES, Encoded


def account(batch: Encoded) -> dict[str, int]:
    """Count the rows by status, and the tokens by whether the vocabulary has them."""
    metadata = batch.metadata
    by_status = np.bincount(batch.statuses, minlength=len(STATUSES)).tolist()
    return dict(zip(STATUSES, by_status, strict=True)) | {
        "held_out": int((metadata.held_out & (batch.documents.lengths > 0)).sum()),
        "known_tokens": len(batch.documents.words),
        "unknown_tokens": int(batch.n_unknown.sum()),
        "fingerprint": hashes.total(metadata.digests) + _hash_of_evidence(batch),
    }


def _hash_of_evidence(batch: Encoded) -> int:
    numbers = batch.metadata.evidence.numbers
    if not numbers.size:
        return 0
    return hashes.total(mixed(hashes.of_rows(numbers) + batch.metadata.digests).view(np.int64))


def statuses_in(counts: Mapping[str, int]) -> dict[str, int]:
    """Return the numbers of rows by status. Those in hidden topics were first counted as `ok`."""
    hidden = int(counts.get(HIDDEN, 0))
    found = {status: counts[status] for status in STATUSES} | {HIDDEN: hidden}
    found["ok"] -= hidden
    return {status: count for status, count in sorted(found.items()) if count}


def fingerprint_in(counts: Mapping[str, int]) -> str:
    """Return a hash of all rows' ids, tokens and vectors, which their order does not change."""
    return f"{counts['fingerprint'] % 2**64:016x}"

"""Account for every input row in one pass: its status, its id, and whether it is a copy."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ldaspark.corpus import hashes
from ldaspark.corpus.accounting import fingerprint_in
from ldaspark.corpus.batches import BROKEN, OK, Run, Tokenised
from ldaspark.errors import InputChangedError, InputError
from ldaspark.execution.dataset import Dataset, summed
from ldaspark.execution.ordering import zip_partitions

log = logging.getLogger(__name__)

_REPORTED = "rows", "broken_rows", "skipped_lines", "null_ids", "duplicate_ids"
_MAX_COPIED = 100_000  # texts that are remembered
_NODES = 256
_MIN_COPY_TOKENS = 10  # Shorter texts may share all their kept words by chance.
_DAMAGED_SHARE = 0.01
_DAMAGE = {
    "misread": (
        "hold UTF-8 that was read as Latin-1, such as Ã© for é, which makes false words. Drop --encoding"
        " if you gave it. Otherwise mend the column, as ftfy.fix_text does."
    ),
    "printed_bytes": (
        "are bytes as Python prints them, b'...', whose escapes make false words such as xe2. Mend the"
        " column with ast.literal_eval(text).decode()."
    ),
}
_UNSTABLE_FRAME = (
    "The DataFrame gave other rows when it was evaluated again, as with rand(), limit() or sample(),"
    " and it has no ids to know them by. Add an `id` column, call localCheckpoint() on it first, or"
    " use model.attach."
)


class InputSummary(NamedTuple):
    counts: dict[str, int]
    broken: str | None = None  # the fault of one broken row, as an example
    runs: Sequence[Run] = ()
    # The commonest repeated texts: the hash of each one's tokens or of the text, and its rows. By hash.
    copied: NDArray[np.int64] = np.empty((0, 2), np.int64)

    @property
    def report(self) -> dict[str, int]:
        names = [*_REPORTED, *sorted(self.counts.keys() & {"null_vectors", "snapshot"})]
        return {name: self.of(name) for name in names}

    @property
    def duplicate_share(self) -> float:
        """The share of the rows with words that repeat another row's text, or all the many words of it."""
        return self.of("repeated_texts") / max(self.of("with_tokens"), 1)

    @property
    def fingerprint(self) -> str:
        """A hash of the rows' ids and raw texts, which their order does not change."""
        return fingerprint_in({"fingerprint": self.of("fingerprint")})

    def of(self, name: str) -> int:
        return self.counts.get(name, 0)


def summarise(batches: Dataset[Tokenised], has_ids: bool, max_bad_rows: int) -> InputSummary:
    nodes = min(batches.n_partitions, _NODES)
    summary = (
        batches.map_partitions(partial(_count, has_ids, nodes))
        .shuffle(nodes)
        .map_partitions(_compare)
        .reduce(_merge)
    )
    if summary.of("broken_rows") > max_bad_rows:
        raise InputError(
            f"{summary.broken} Mend the file, or raise --max-bad-rows (now {max_bad_rows}) to skip"
            " and count such rows."
        )
    return summary


def warn_of_rows(summary: InputSummary) -> None:
    for name, message in [
        ("broken_rows", f"rows are broken and get no topics, such as {summary.broken}"),
        ("skipped_lines", "blank or title lines were skipped."),
        ("null_ids", "rows have a null id. Each keeps its own row."),
        ("duplicate_ids", "rows have a duplicate id. Each keeps its own row."),
    ]:
        if summary.of(name):
            log.warning("%s %s", f"{summary.of(name):,}", message)
    for name, message in _DAMAGE.items():
        if (share := summary.of(name) / max(summary.of("rows"), 1)) >= _DAMAGED_SHARE:
            log.warning("About %.0f%% of the texts %s", 100 * min(share, 1), message)


def _count(
    has_ids: bool, nodes: int, batches: Iterable[Tokenised]
) -> Iterator[tuple[int, InputSummary | list[NDArray[np.int64]]]]:
    """Count a partition's rows, and key the hashes of its ids and texts so that equal ones meet."""
    found = []
    ids = [np.empty(0, np.int64)]
    keys = [np.empty((0, 2), np.int64)]
    texts = [np.empty(0, np.int64)]
    for metadata, tokens, runs, counts, broken in batches:
        sound = metadata.statuses != BROKEN
        usable = metadata.statuses == OK
        named = sound & metadata.ids.is_valid().to_numpy(zero_copy_only=False)
        own = {
            "rows": len(sound),
            "broken_rows": (~sound).sum(),
            "null_ids": (sound & ~named).sum() if has_ids else 0,
            "with_tokens": usable.sum(),
            "held_out": metadata.held_out.sum(),
            "tokens": len(tokens.documents.words),
        }
        id_hashes = hashes.of_values(metadata.ids)
        own["fingerprint"] = hashes.total(hashes.paired(metadata.doc_hashes, id_hashes))
        found.append(
            InputSummary(counts | {name: int(count) for name, count in own.items()}, broken, runs)
        )
        ids.append(id_hashes[named])
        keys.append(np.column_stack([metadata.keys, metadata.held_out])[usable])
        is_long = tokens.documents.lengths >= _MIN_COPY_TOKENS
        texts.append(np.where(is_long, metadata.keys, metadata.doc_hashes)[usable])
    yield 0, _merge(found)
    all_ids = np.concatenate(ids)
    all_keys = np.concatenate(keys)
    all_texts = np.concatenate(texts)
    id_nodes = all_ids % nodes
    key_nodes = all_keys[:, 0] % nodes
    text_nodes = all_texts % nodes
    for node in range(nodes):
        own_texts = all_texts[text_nodes == node]
        yield node, [all_ids[id_nodes == node], all_keys[key_nodes == node], own_texts]


def _compare(items: Iterable[InputSummary | list[NDArray[np.int64]]]) -> Iterator[InputSummary]:
    pieces = []
    for item in items:
        if isinstance(item, InputSummary):
            yield item
        else:
            pieces.append(item)
    if pieces:
        ids, keys, texts = map(np.concatenate, zip(*pieces, strict=True))
        _, firsts = np.unique(keys[:, 0], return_index=True)
        distinct, rows = np.unique(texts, return_counts=True)
        counts = {
            "duplicate_ids": int((np.diff(np.sort(ids)) == 0).sum()),
            "repeated_texts": len(texts) - len(distinct),
            "copies": len(keys) - len(firsts),  # of the tokens, which `--duplicates once` goes by
            "held_out_copies": int(keys[:, 1].sum() - keys[firsts, 1].sum()),
        }
        yield _merge([InputSummary(counts, copied=np.column_stack([distinct, rows])[rows > 1])])


def _merge(parts: Sequence[InputSummary]) -> InputSummary:
    copied = np.concatenate([part.copied for part in [InputSummary({}), *parts]])
    most = copied[np.lexsort((copied[:, 0], -copied[:, 1]))[:_MAX_COPIED]]
    return InputSummary(
        summed([part.counts for part in parts]),
        min(filter(None, (part.broken for part in parts)), default=None),
        [run for part in parts for run in part.runs],
        most[np.argsort(most[:, 0])],
    )


def first_numbers(summary: InputSummary) -> dict[Run, int]:
    """Return the number of each run's first row. Rows are numbered from 0, by file name and position."""
    runs = sorted(summary.runs)
    return dict(zip(runs, accumulate((run.rows for run in runs), initial=0), strict=False))


def with_row_numbers(firsts: dict[Run, int], batch: Tokenised) -> Tokenised:
    if not batch.runs:
        return batch
    if not firsts.keys() >= set(batch.runs):
        raise InputChangedError("" if batch.runs[0].file else _UNSTABLE_FRAME)
    ids = pa.array(np.concatenate([firsts[run] + np.arange(run.rows) for run in batch.runs]))
    metadata = batch.metadata._replace(ids=ids, digests=hashes.digests(batch.metadata.keys, ids))
    return batch._replace(metadata=metadata, runs=())


def without_later_copies(batches: Dataset[Tokenised]) -> Dataset[Tokenised]:
    """Leave all but one of the rows with the same tokens out of training. Their ids decide which."""
    nodes = batches.n_partitions
    rows = batches.map_partitions_with_index(partial(_rows_by_key, nodes)).shuffle(nodes)
    return zip_partitions(batches, rows.map_partitions(_later_copies), _mark_copies).cache()


def _rows_by_key(
    nodes: int, partition: int, batches: Iterable[Tokenised]
) -> Iterator[tuple[int, NDArray[np.int64]]]:
    """Describe each row by its key, its digest, its partition and its number in that."""
    first = 0
    for batch in batches:
        keys = batch.metadata.keys
        numbers = first + np.arange(len(keys))
        rows = np.column_stack(
            [keys, batch.metadata.digests, np.full(len(keys), partition), numbers]
        )
        first += len(keys)
        for node in np.unique(keys % nodes).tolist():
            yield node, rows[keys % nodes == node]


def _later_copies(parts: Iterable[NDArray[np.int64]]) -> Iterator[tuple[int, NDArray[np.int64]]]:
    rows = np.concatenate([np.empty((0, 4), np.int64), *parts])
    keys, _, partitions, numbers = rows[np.lexsort(rows.T[::-1])].T
    later = np.flatnonzero(keys[1:] == keys[:-1]) + 1
    for partition in np.unique(partitions[later]).tolist():
        yield partition, numbers[later[partitions[later] == partition]]


def _mark_copies(batches: list[Tokenised], numbers: list[NDArray[np.int64]]) -> Iterator[Tokenised]:
    ends = np.cumsum([len(batch.metadata.keys) for batch in batches], dtype=np.int64)
    is_later = np.zeros(ends.max(initial=0), bool)
    for some in numbers:
        is_later[some] = True
    for batch, own in zip(batches, np.split(is_later, ends), strict=False):
        yield batch._replace(metadata=batch.metadata._replace(left_out=own))

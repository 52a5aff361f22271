"""Runs of an array, such as the documents in an array of word ids: gathered, filtered and grouped.

numpy needs several passes and 64-bit indices for each of these, and is three to ten times slower.
"""

import numpy as np
from numpy.typing import NDArray

from ldaspark.arrays.jit import Value, kernel, plain

Starts = NDArray[np.int64]  # [runs + 1] where each run begins


def gathered(
    starts: Starts, values: NDArray[Value], chosen: NDArray[np.int64]
) -> tuple[Starts, NDArray[Value]]:
    """Return the chosen runs, one after another."""
    starts, values, chosen = plain(starts), plain(values), plain(chosen)
    new_starts = np.zeros(len(chosen) + 1, np.int64)
    _measure(starts, chosen, new_starts)
    new_values = np.empty(new_starts[-1], values.dtype)
    _gather(starts, values, chosen, new_values)
    return new_starts, new_values


def translated(
    starts: Starts, codes: NDArray[np.int32], table: NDArray[np.int32]
) -> tuple[Starts, NDArray[np.int32]]:
    """Replace each code by its entry in the table, and drop those whose entry is negative."""
    new_starts = np.zeros(len(starts), np.int64)
    new_codes = np.empty(len(codes) + 1, np.int32)
    _translate(plain(starts), plain(codes), plain(table), new_starts, new_codes)
    return new_starts, new_codes[: new_starts[-1]]


def runs_holding(starts: Starts, codes: NDArray[np.int32], n_codes: int) -> NDArray[np.int64]:
    """Count, for each code, the runs that hold it."""
    counts = np.zeros(n_codes, np.int64)
    _count_runs(plain(starts), plain(codes), np.full(n_codes, -1, np.int64), counts)
    return counts


def transposed(
    starts: Starts, codes: NDArray[np.int32], n_codes: int
) -> tuple[Starts, NDArray[np.int32]]:
    """Return a run for each code, which lists in ascending order the runs that it was in.

    Documents of words become words' lists of documents. Doing it twice sorts each run.
    """
    new_starts = np.zeros(n_codes + 2, np.int64)
    owners = np.empty(len(codes), np.int32)
    _transpose(plain(starts), plain(codes), new_starts, owners)
    return new_starts[:-1], owners


def distinct(
    starts: Starts, codes: NDArray[np.int32]
) -> tuple[Starts, NDArray[np.int64], NDArray[np.float32]]:
    """Collapse the equal neighbours of each sorted run. Return the runs, and how often each code came."""
    new_starts = np.zeros(len(starts), np.int64)
    new_codes = np.empty(len(codes), np.int64)
    repeats = np.zeros(len(codes), np.float32)
    _collapse(plain(starts), plain(codes), new_starts, new_codes, repeats)
    return new_starts, new_codes[: new_starts[-1]], repeats[: new_starts[-1]]


@kernel
def _measure(starts: Starts, chosen: NDArray[np.int64], new_starts: Starts) -> None:
    for at, run in enumerate(chosen):
        new_starts[at + 1] = new_starts[at] + starts[run + 1] - starts[run]


@kernel
def _gather(
    starts: Starts, values: NDArray[Value], chosen: NDArray[np.int64], out: NDArray[Value]
) -> None:
    filled = np.uint64(0)
    for run in chosen:
        for at in range(np.uint64(starts[run]), np.uint64(starts[run + 1])):
            out[filled] = values[at]
            filled += np.uint64(1)


@kernel
def _translate(
    starts: Starts,
    codes: NDArray[np.int32],
    table: NDArray[np.int32],
    new_starts: Starts,
    out: NDArray[np.int32],
) -> None:
    filled = np.uint64(0)
    for run in range(len(starts) - 1):
        for at in range(np.uint64(starts[run]), np.uint64(starts[run + 1])):
            entry = table[np.uint32(codes[at])]
            out[filled] = entry
            filled += np.uint64(entry >= 0)
        new_starts[run + 1] = filled


@kernel
def _count_runs(
    starts: Starts, codes: NDArray[np.int32], last_run: NDArray[np.int64], counts: NDArray[np.int64]
) -> None:
    for run in range(len(starts) - 1):
        for at in range(np.uint64(starts[run]), np.uint64(starts[run + 1])):
            code = np.uint32(codes[at])
            counts[code] += last_run[code] != run
            last_run[code] = run


@kernel
def _transpose(
    starts: Starts, codes: NDArray[np.int32], cursors: Starts, owners: NDArray[np.int32]
) -> None:
    """Sort by counting. Each code's cursor ends where the next code begins, which makes them starts."""
    for code in codes:
        cursors[np.uint64(code + 2)] += 1
    for at in range(2, len(cursors)):
        cursors[at] += cursors[at - 1]
    for run in range(len(starts) - 1):
        for at in range(np.uint64(starts[run]), np.uint64(starts[run + 1])):
            cursor = np.uint64(codes[at] + 1)
            owners[np.uint64(cursors[cursor])] = run
            cursors[cursor] += 1


@kernel
def _collapse(
    starts: Starts,
    codes: NDArray[np.int32],
    new_starts: Starts,
    out: NDArray[np.int64],
    repeats: NDArray[np.float32],
) -> None:
    filled = 0
    for run in range(len(starts) - 1):
        previous = -1
        for at in range(np.uint64(starts[run]), np.uint64(starts[run + 1])):
            filled += int(codes[at] != previous)
            previous = codes[at]
            out[np.uint64(filled - 1)] = previous
            repeats[np.uint64(filled - 1)] += np.float32(1)
        new_starts[run + 1] = filled

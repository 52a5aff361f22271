"""The tokeniser's inner loop, which cuts UTF-8 text into units and numbers the distinct ones.

Text is cut at ASCII spaces into pieces. A piece of plain ASCII gives one unit for each run of letters
and digits, in lower case. Any other piece is one unit as it stands. What a unit means is left to
`text/tokenizer.py`, which then sees each one once a batch.
"""

import secrets
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ldaspark.arrays.jit import inline, kernel

# What each byte is. SPECIAL keeps its piece whole, and so does ADDRESS where it may be part of one.
SPACE, SEPARATOR, LETTER, ADDRESS, SPECIAL = range(5)
_FIRST_SLOTS = 1 << 17
_MIX = np.uint64(0x9E3779B97F4A7C15)


class Units(NamedTuple):
    starts: NDArray[np.int64]  # [texts + 1] where each text's codes begin
    codes: NDArray[np.int64]  # [units] each one's position among the distinct ones
    spellings: NDArray[np.uint8]  # the distinct ones, each followed by a space
    ends: NDArray[np.int64]  # [distinct + 1] where each begins in `spellings`
    slots: NDArray[np.uint64]  # a hash table, whose entries hold half of a hash and a code plus one


def units_of(
    data: NDArray[np.uint8], offsets: NDArray[np.int64], classes: NDArray[np.uint8]
) -> tuple[NDArray[np.int64], NDArray[np.int64], list[str]]:
    """Return where each text's units begin, the code of each unit, and the distinct units."""
    most = len(data) // 2 + len(offsets)
    n_slots = _FIRST_SLOTS
    seed = np.uint64(
        secrets.randbits(64)
    )  # so that no text can be made to collide; codes ignore it
    while True:
        units = Units(
            np.zeros(len(offsets), np.int64),
            np.empty(most, np.int64),
            np.empty(len(data) + most + 1, np.uint8),
            np.zeros(n_slots // 2 + 2, np.int64),
            np.zeros(n_slots, np.uint64),
        )
        if (count := _scan(data, offsets, classes, seed, units)) >= 0:
            spellings = units.spellings[: units.ends[count]].tobytes().decode().split(" ")[:-1]
            return units.starts, units.codes[: units.starts[-1]], spellings
        n_slots *= 4


@inline
def _may_be_an_address(data: NDArray[np.uint8], first: int, at: int, end: int) -> bool:
    """Tell whether the dot or colon at `at` could be that of `www.`, `mailto:` or `://`."""
    before = data[at - 1] | 32 if at > first else 0
    if data[at] == ord("."):
        return bool(before == ord("w") and at > first + 2 and data[at - 2] | 32 == ord("w"))
    return bool(before == ord("o") or (at + 1 < end and data[at + 1] == ord("/")))


@inline
def _code_of(units: Units, count: int, length: int, key: np.uint64) -> int:
    """Look up the unit that lies just past the `count` known ones, and enter it if it is new."""
    own = np.uint64(units.ends[count])
    key = (key ^ key >> np.uint64(29)) * _MIX
    tag = key >> np.uint64(32) << np.uint64(32)
    mask = np.uint64(len(units.slots) - 1)
    slot = key >> np.uint64(33) & mask
    while units.slots[slot]:
        if units.slots[slot] >> np.uint64(32) << np.uint64(32) == tag:
            code = np.int64(units.slots[slot] - tag) - 1
            other = np.uint64(units.ends[code])
            differs = np.uint8(0)
            for at in range(np.uint64(length + 1)):
                differs |= units.spellings[own + at] ^ units.spellings[other + at]
            if not differs:
                return int(code)
        slot = (slot + np.uint64(1)) & mask
    units.slots[slot] = tag + np.uint64(count + 1)
    units.ends[count + 1] = units.ends[count] + length + 1
    return count


@kernel
def _scan(
    data: NDArray[np.uint8],
    offsets: NDArray[np.int64],
    classes: NDArray[np.uint8],
    seed: np.uint64,
    units: Units,
) -> int:
    """Fill the units. Return the number of distinct ones, or −1 if the hash table is too small."""
    count = filled = 0
    for text in range(len(offsets) - 1):
        at = offsets[text]
        end = offsets[text + 1]
        while at < end:
            first = at
            is_whole = False
            while at < end:
                kind = classes[data[np.uint64(at)]]
                if kind == SPACE:
                    break
                if kind >= ADDRESS:
                    is_whole |= kind == SPECIAL or _may_be_an_address(data, first, at, end)
                at += 1
            while first < at:
                own = units.ends[count]
                key = seed
                length = 0
                while first < at and (is_whole or classes[data[np.uint64(first)]] == LETTER):
                    byte = data[np.uint64(first)] | (0 if is_whole else 32)
                    units.spellings[np.uint64(own + length)] = byte
                    key = (key ^ np.uint64(byte)) * _MIX
                    length += 1
                    first += 1
                first += 1
                if length:
                    units.spellings[np.uint64(own + length)] = ord(" ")
                    code = _code_of(units, count, length, key)
                    units.codes[np.uint64(filled)] = code
                    filled += 1
                    count += code == count
                    if 2 * count > len(units.slots):
                        return -1
            at += 1
        units.starts[text + 1] = filled
    return count

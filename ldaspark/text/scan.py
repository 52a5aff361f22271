"""The tokeniser's inner loop, which cuts UTF-8 text into units and numbers the distinct ones.

Text is cut at ASCII spaces into pieces. A piece of plain ASCII gives one unit for each run of letters
and digits, in lower case. Any other piece is one unit as it stands. What a unit means is left to
`text/tokenizer.py`, which then sees each one once a batch.
"""

import secrets
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ldaspark.arrays.documents import Documents
from ldaspark.arrays.jit import inline, kernel, trailing_zeros
from ldaspark.arrays.offsets import starts_of
from ldaspark.text.links import APART, NEXT

# What each byte is. SPECIAL keeps its piece whole, and so does ADDRESS where it may be part of an
# address, or of a name with a sign in it.
SPACE, SEPARATOR, LETTER, ADDRESS, SPECIAL = range(5)
_FIRST_SLOTS = 1 << 17
_MIX = np.uint64(0x9E3779B97F4A7C15)


class Units(NamedTuple):
    starts: NDArray[np.int64]  # [texts + 1] where each text's codes begin
    codes: NDArray[
        np.int64
    ]  # [units] twice each one's position among the distinct ones; plus one after punctuation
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
    """Tell whether this sign could be that of `www.`, `mailto:`, `://`, `.net`, `c#`, `c++` or `r&d`."""
    before = data[at - 1] | 32 if at > first else 0
    after = data[at + 1] | 32 if at + 1 < end else 0
    if data[at] == ord("."):
        is_net = (
            after == ord("n")
            and at + 3 < end
            and data[at + 3] | 32 == ord("t")
            and data[at + 2] | 32 == ord("e")
        )
        return bool(
            is_net or (before == ord("w") and at > first + 2 and data[at - 2] | 32 == ord("w"))
        )
    if data[at] == ord(":"):
        return bool(before == ord("o") or (at + 1 < end and data[at + 1] == ord("/")))
    if data[at] == ord("+"):
        return bool(after == ord("+") and before in (ord("c"), ord("d"), ord("g"), ord("j")))
    return bool(ord("a") <= before <= ord("z"))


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
        is_apart = True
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
                if length:
                    units.spellings[np.uint64(own + length)] = ord(" ")
                    code = _code_of(units, count, length, key)
                    units.codes[np.uint64(filled)] = 2 * code + is_apart
                    filled += 1
                    count += code == count
                    if 2 * count > len(units.slots):
                        return -1
                    is_apart = False
                if first < at:  # A hyphen between two runs does not part them.
                    joins = length > 0 and data[np.uint64(first)] == ord("-") and first + 1 < at
                    is_apart |= not joins
                first += 1
            at += 1
        units.starts[text + 1] = filled
    return count


def tokens_of(
    starts: NDArray[np.int64],
    codes: NDArray[np.int64],
    by_unit: Documents,
    entries: NDArray[np.int32],
) -> tuple[Documents, NDArray[np.uint8]]:
    """Replace each unit by its tokens, and return those with their links.

    `entries` has each token's number or, for a mark, −1 less its link.
    """
    values = entries[by_unit.words]
    sizes = np.diff(starts_of(values >= 0)[by_unit.starts])
    n_tokens = _count_tokens(codes, sizes)
    found = Documents(np.zeros(len(starts), np.int64), np.empty(n_tokens, np.int32))
    links = np.empty(n_tokens, np.uint8)
    _expand(starts, codes, Documents(by_unit.starts, values), found, links)
    return found, links


@kernel
def _count_tokens(codes: NDArray[np.int64], sizes: NDArray[np.int64]) -> int:
    total = 0
    for code in codes:
        total += sizes[np.uint64(code >> 1)]
    return total


@kernel
def _expand(
    starts: NDArray[np.int64],
    codes: NDArray[np.int64],
    by_unit: Documents,
    found: Documents,
    links: NDArray[np.uint8],
) -> None:
    filled = np.uint64(0)
    for text in range(len(starts) - 1):
        link = APART
        for at in range(np.uint64(starts[text]), np.uint64(starts[text + 1])):
            unit = np.uint64(codes[at] >> 1)
            link *= 1 - (codes[at] & 1)
            for place in range(
                np.uint64(by_unit.starts[unit]), np.uint64(by_unit.starts[unit + np.uint64(1)])
            ):
                value = by_unit.words[place]
                if value >= 0:
                    found.words[filled] = value
                    links[filled] = link
                    filled += np.uint64(1)
                    link = NEXT
                else:
                    link = (-1 - value) * (link == NEXT)
        found.starts[text + 1] = filled


class Voters(NamedTuple):
    """The words that tell a language. The first is none, and stands for every other unit."""

    languages: NDArray[
        np.int64
    ]  # a bit for each language that it speaks for; the main one's is the lowest
    weights: NDArray[np.int64]  # negative for one that counts each time, and not once in a text


@kernel
def count_votes(
    starts: NDArray[np.int64],
    codes: NDArray[np.int64],
    voter_of_unit: NDArray[np.int32],
    voters: Voters,
    last_text: NDArray[np.int64],
    votes: NDArray[np.int32],
) -> None:
    """Fill each text's row: its votes by language, and at the end its units that speak only for others."""
    for text in range(len(starts) - 1):
        foreign = 0
        for at in range(np.uint64(starts[text]), np.uint64(starts[text + 1])):
            voter = np.uint32(voter_of_unit[np.uint64(codes[at] >> 1)])
            bits = voters.languages[voter]
            foreign += (bits != 0) & (bits & 1 == 0)
            if bits and (last_text[voter] != text or voters.weights[voter] < 0):
                last_text[voter] = text
                while bits:
                    votes[text, trailing_zeros(bits)] += abs(voters.weights[voter])
                    bits &= bits - 1
        votes[text, votes.shape[1] - 1] = foreign

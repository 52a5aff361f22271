"""Many texts tokenised at once, to the same tokens that `Tokenizer` gives each of them.

A kernel cuts the texts into units, and the plain tokeniser is asked only about the distinct ones.
"""

import string
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from threading import get_ident
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex
from numpy.typing import NDArray

from ldaspark.arrays import runs
from ldaspark.text import detection, links, scan
from ldaspark.text.rules import TextRules
from ldaspark.text.tokenizer import UNSPACED, Tokenizer
from ldaspark.text.tokens import Tokens
from ldaspark.text.versions import tokenizer_for

# Every text that `Tokenizer.stripped` changes matches this, unless whole lines are being stripped:
# an entity, a tag, a terminal's colour, or a hyphen at the end of a line.
_MAY_NEED_STRIPPING = r"&[^\s&;(),]+;|<[^\s<=0-9]|\x1b|[-\x{ad}\x{2010}][ \t]*\r?\n"
# A run that is longer than words are: five characters of Chinese or Japanese, or eleven of the others.
_LONG_RUN = regex.compile(r"[\p{Han}\p{Hiragana}]{5}|[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{11}")

Scanned = tuple[NDArray[np.int64], NDArray[np.int64], list[str]]


class ManyTokens(NamedTuple):
    tokens: Tokens
    languages: pa.Array  # of each document
    counts: dict[str, int]  # from which `languages.settled` tells what the corpus is written in


class _Polyglot(dict[int, Tokenizer]):
    """A detector, and a tokeniser for each language that it has found, by that one's number."""

    def __init__(self, rules: TextRules) -> None:
        self._rules = rules
        self.detector = detection.Detector(rules)

    def __missing__(self, number: int) -> Tokenizer:
        self[number] = Tokenizer(detection.rules_of(self.detector.codes[number], self._rules))
        return self[number]


@lru_cache(maxsize=8)
def _polyglot(rules: TextRules, thread: int) -> _Polyglot:
    return _Polyglot(rules)


def tokenise_all(rules: TextRules, texts: pa.LargeStringArray, each: int = 1) -> ManyTokens:
    """Return the tokens of texts that are valid UTF-8 and not null. A document is `each` of them in a row."""
    n_docs = len(texts) // each
    only = rules.languages[0] if len(rules.languages) == 1 else None
    languages = pa.repeat(pa.scalar(only, pa.string()), n_docs)
    if rules.as_given:
        tokens = Tokens.of([*map(tokenizer_for(rules), texts.to_pylist())])
        return ManyTokens(tokens.joining(each), languages, {})

    polyglot = _polyglot(rules, get_ident()) if rules.stop_lists else None
    tokenizers = polyglot if polyglot is not None else {0: tokenizer_for(rules)}
    stripped = _stripped(tokenizers[0], texts)
    is_plain = polyglot is not None or tokenizers[0].cuts_ascii_plainly
    scanned = _scanned(stripped, is_plain)
    counts = _unspaced_pieces(scanned)
    numbers = np.zeros(n_docs, np.int64)
    if polyglot is not None:
        starts, codes, units = scanned
        found = polyglot.detector.detect(starts[::each].copy(), codes, units)
        names = polyglot.detector.codes
        counts |= {
            f"in {names[n]}": count for n, count in Counter(found.tolist()).items() if n >= 0
        }
        numbers = np.maximum(found, 0)
        languages = pa.array(names).take(numbers)
    of_text = np.repeat(numbers, each)

    present = {number: tokenizers[number] for number in np.unique(numbers).tolist()}
    if rules.token_pattern:
        marked = [
            present[n].marked(text)
            for n, text in zip(of_text.tolist(), texts.to_pylist(), strict=True)
        ]
        tokens = _expanded(np.arange(len(texts) + 1), 2 * np.arange(len(texts)), marked)
    else:
        intricate = [number for number, own in present.items() if not own.cuts_ascii_plainly]
        if is_plain and intricate:
            scanned = _with_whole_pieces(scanned, stripped, np.isin(of_text, intricate))
        tokens = _tokens(scanned, of_text, present)
    return ManyTokens(tokens.joining(each), languages, counts)


def tokenise_strings(rules: TextRules, texts: Sequence[str]) -> Tokens:
    encoded = pa.array([text.encode(errors="replace") for text in texts], pa.large_binary())
    return tokenise_all(rules, encoded.view(pa.large_string())).tokens


def _scanned(texts: pa.LargeStringArray, is_plain: bool) -> Scanned:
    _, offsets, data = texts.buffers()
    return scan.units_of(
        np.frombuffer(data or b"", np.uint8).copy(),
        np.frombuffer(offsets, np.int64, len(texts) + 1).copy(),
        _byte_classes(is_plain),
    )


def _with_whole_pieces(
    scanned: Scanned, texts: pa.LargeStringArray, chosen: NDArray[np.bool_]
) -> Scanned:
    """Scan some texts again, and cut them only at spaces."""
    starts, codes, units = scanned
    new_starts, new_codes, new_units = _scanned(texts.filter(pa.array(chosen)), False)
    order = np.where(chosen, len(texts) + np.cumsum(chosen) - 1, np.arange(len(texts)))
    both = (
        np.append(starts, starts[-1] + new_starts[1:]),
        np.append(codes, new_codes + 2 * len(units)),
    )
    return *runs.gathered(*both, order), units + new_units


def _tokens(
    scanned: Scanned, of_text: NDArray[np.int64], tokenizers: dict[int, Tokenizer]
) -> Tokens:
    """Have each language's tokeniser read the units of its own texts."""
    starts, codes, units = scanned
    if len(tokenizers) == 1:
        (tokenizer,) = tokenizers.values()
        return _expanded(starts, codes, _marked(tokenizer, units))
    marked: list[bytes] = []
    of_unit = np.repeat(of_text.astype(np.int8), np.diff(starts))
    for number, tokenizer in tokenizers.items():
        places = np.flatnonzero(of_unit == number)
        own = codes[places]
        is_used = np.bincount(own >> 1, minlength=len(units)) > 0
        codes[places] = 2 * (len(marked) + np.cumsum(is_used) - 1)[own >> 1] + (own & 1)
        marked += _marked(tokenizer, [units[unit] for unit in np.flatnonzero(is_used).tolist()])
    return _expanded(starts, codes, marked)


def _marked(tokenizer: Tokenizer, units: Sequence[str]) -> list[bytes]:
    known = tokenizer.get
    return [
        packed if (packed := known(unit)) is not None else tokenizer.of_pieces(unit)
        for unit in units
    ]


def _expanded(
    starts: NDArray[np.int64], codes: NDArray[np.int64], marked: Sequence[bytes]
) -> Tokens:
    spellings, by_unit, _ = Tokens.of(marked)
    marks = {
        place: links.LINKS[word] for place, word in enumerate(spellings) if word[0] == links.MARK
    }
    is_word = np.ones(len(spellings), bool)
    is_word[list(marks)] = False
    entries = np.cumsum(is_word, dtype=np.int32) - 1
    for place in sorted(marks, reverse=True):
        entries[place] = -1 - marks[place]
        del spellings[place]
    return Tokens(spellings, *scan.tokens_of(starts, codes, by_unit, entries))


def _unspaced_pieces(scanned: Scanned) -> dict[str, int]:
    """Count the pieces in scripts that need no spaces, and those of them that are too long for one word."""
    _, codes, units = scanned
    found = [
        number for number, unit in enumerate(units) if not unit.isascii() and UNSPACED.search(unit)
    ]
    if not found:
        return {}
    counts = np.bincount(codes >> 1, minlength=len(units))[found]
    is_long = np.array([bool(_LONG_RUN.search(units[number])) for number in found])
    return {
        "unspaced_pieces": int(counts.sum()),
        "long_unspaced_pieces": int(counts[is_long].sum()),
    }


def _stripped(tokenizer: Tokenizer, texts: pa.LargeStringArray) -> pa.LargeStringArray:
    """Return the texts without markup and the like, as an array that starts its own buffers."""
    rules = tokenizer.rules
    if rules.boilerplate or rules.strip_quotes or rules.strip_handles or rules.stop_phrases:
        chosen = pa.repeat(True, len(texts))
    else:
        chosen = pc.match_substring_regex(texts, _MAY_NEED_STRIPPING)
    changed = [
        tokenizer.stripped(text).encode(errors="replace")
        for text in texts.filter(chosen).to_pylist()
    ]
    return pc.replace_with_mask(
        texts, chosen, pa.array(changed, pa.large_binary()).view(texts.type)
    )


def _byte_classes(is_plain: bool) -> NDArray[np.uint8]:
    classes = np.full(256, scan.SPECIAL, np.uint8)
    if is_plain:
        classes[:128] = scan.SEPARATOR
        classes[list((string.ascii_letters + string.digits).encode())] = scan.LETTER
        classes[list(b".:#+&")] = scan.ADDRESS
        classes[ord("@")] = scan.SPECIAL
    classes[[byte for byte in range(128) if chr(byte).isspace()]] = scan.SPACE
    return classes

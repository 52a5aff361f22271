"""One document a line, and the field's own formats: MALLET's text, LDA-C and UCI bag-of-words."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ldaspark.errors import InputError
from ldaspark.inputs.records import SKIPPED, Record, UnreadLine, broken
from ldaspark.settings.limits import MAX_DOC_TOKENS


def parse_lines(lines: Iterator[str]) -> Iterator[Record]:
    return ({"text": line.rstrip("\r\n")} for line in lines)


def parse_mallet(lines: Iterator[str]) -> Iterator[Record]:
    """Parse lines of `name label text`, parted by tabs if there are two, or else by spaces or commas."""
    for number, line in enumerate(lines, start=1):
        tabbed = line.count("\t") >= 2
        fields = line.split("\t", 2) if tabbed else re.split(r"[\s,]+", line.strip(), maxsplit=2)
        if not line.strip():
            yield UnreadLine(SKIPPED)
        elif len(fields) < 2:
            yield broken(number, "not `name label text`", line)
        else:
            yield {"id": fields[0], "label": fields[1], "text": "".join(fields[2:]).strip()}


def parse_ldac(lines: Iterator[str], words: Sequence[str]) -> Iterator[Record]:
    """Parse lines of `N word:count ...`, which have N distinct words numbered from 0."""
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            yield UnreadLine(SKIPPED)
            continue
        try:
            size, *cells = line.split()
            pairs = [(int(word), int(count)) for word, count in (cell.split(":") for cell in cells)]
            if int(size) != len(pairs):
                raise ValueError
            yield {"tokens": _tokens(pairs, words, 0)}
        except ValueError:
            yield broken(number, "not `N word:count ...` within the vocabulary", line)


def parse_uci(lines: Iterator[str], words: Sequence[str]) -> Iterator[Record]:
    """Parse three lines of totals, and then lines of `document word count`, numbered from 1."""
    numbered = ((number, line) for number, line in enumerate(lines, start=1) if line.strip())
    try:
        n_docs, _, n_cells = (int(next(numbered, (0, ""))[1]) for _ in range(3))
    except InputError:
        raise
    except ValueError:
        raise InputError(
            "a UCI file starts with three numbers, one a line. See --format."
        ) from None
    current = 1
    seen = 0
    tokens: list[str] = []
    for number, line in numbered:
        seen += 1
        try:
            doc, word, count = map(int, line.split())
            more = _tokens([(word, count)], words, 1)
            if not current <= doc <= n_docs:
                raise ValueError
        except ValueError:
            yield broken(number, "not `document word count`, in order and within the totals", line)
            continue
        for finished in range(current, doc):
            yield {"id": finished, "tokens": tokens}
            tokens = []
        current = doc
        tokens += more
    if seen != n_cells:
        raise InputError(
            f"it has {seen:,} cells where its header says {n_cells:,}. Is it cut short?"
        )
    for finished in range(current, n_docs + 1):
        yield {"id": finished, "tokens": tokens}
        tokens = []


def _tokens(pairs: Iterable[tuple[int, int]], words: Sequence[str], first: int) -> list[str]:
    """Spell out pairs of word and count. Without a vocabulary, a word's number stands for it."""
    tokens: list[str] = []
    for word, count in pairs:
        outside = word < first or (words and word - first >= len(words))
        if outside or not 0 <= count <= MAX_DOC_TOKENS - len(tokens):
            raise ValueError
        tokens += [words[word - first] if words else str(word)] * count
    return tokens

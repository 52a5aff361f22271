"""Text to tokens.

A document's tokens travel packed in one string of bytes: UTF-8, each followed by END. That is
what a document's key is hashed from, and it costs Python one object a document, not one a token.
"""

import re
import string
from collections.abc import Iterable, Iterator
from itertools import pairwise

import regex

from ldaspark.text import folding, markup, stripping
from ldaspark.text.rules import TextRules

END = b"\xff"  # never part of UTF-8
MAX_WORD_LENGTH = 100
_REMEMBERED = 500_000

# Scripts written without spaces, which are cut into overlapping pairs of characters.
_PAIRED = r"\p{Han}", r"\p{Hiragana}", r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_KATAKANA = r"\p{Katakana}\u30fc"
_UNSPACED = "".join(_PAIRED) + _KATAKANA
UNSPACED = regex.compile(f"[{_UNSPACED}]")
LETTER = rf"[\p{{L}}--[{_UNSPACED}]]"
OTHER_RUNS = (
    rf"|[[{_KATAKANA}]&&\p{{L}}]++|("
    + "|".join(rf"[[{script}]&&\p{{L}}][[[{script}]&&\p{{L}}]\p{{M}}]*+" for script in _PAIRED)
    + ")"
)
# Marks that belong inside a word: in Ukrainian and Belarusian, Catalan, Hebrew, and French.
_INNER_MARKS = (
    r"(?<=\p{Cyrillic})'(?=[яюєїеёі])|(?<=l)·(?=l)|(?<=\p{Hebrew})['\"](?=\p{Hebrew})"
    r"|(?<=\baujourd)'(?=hui)"
)
_APOSTROPHE_IS_A_LETTER = frozenset({"sw", "so", "ha", "br"})
_NUMBER = re.compile(r"\d+(?:st|nd|rd|th|s|e|er|re|ème|o|a)?|\d+(?:[xt]\d+z?)+")
_COLOUR = re.compile(r"\x1b\[[\d;]{0,40}m")  # of a terminal, as in a saved log
_SUFFIX = regex.compile(r"(?<=[\p{L}\d])'\p{L}+")  # Turkish adds one to a name, as in İzmir'de
# Starting with the hyphen itself lets the search skip ahead.
_BROKEN_WORD = re.compile(
    r"[-\u00ad\u2010](?<=[^\W\d]{2}.)(?:(?<!\b[Ww]ell.)(?<!\b[Ss]elf.)|(?=\s*+(?:ness|less|ish)))"
    r"[ \t]*+\r?\n\s*+(?!(?:and|or|und|oder|en|of|och|og)\s)(?=([^\W\d]))"
)
_CHARACTER = regex.compile(r"\p{L}\p{M}*+")

_MAILBOX = rf"[[\w.+\-]--[{_UNSPACED}]]"
_ADDRESS = regex.compile(
    rf"(?:(?:https?|ftp)://|\bwww\.|\bmailto:)[^\s{_UNSPACED}]*+"
    rf"|(?<!{_MAILBOX}){_MAILBOX}++@[a-z0-9\-]++\.{_MAILBOX}++",
    regex.V1,
)


def pack(tokens: Iterable[str | None]) -> bytes:
    return b"".join([token.encode(errors="replace") + END for token in tokens if token])


def unpack(packed: bytes) -> list[str]:
    return [token.decode() for token in packed.split(END)[:-1]]


def _joined(broken: re.Match[str]) -> str:
    """Join a word that was broken at a line's end, unless a capital starts another, as in Anglo-Saxon."""
    before = broken.string[broken.start() - 1]
    return " " if broken[1].isupper() and before.islower() else ""


class Tokenizer(dict[str, bytes]):
    """A tokeniser that splits text at spaces, and remembers the tokens of each piece.

    Nearly every piece has been seen before, so a document costs one lookup a piece and no regex.
    These are today's rules. `versions.tokenizer_for` gives the ones that a stored model has.
    """

    knows_spreadsheets = True  # their marks for no value, and their printed lists of tokens
    _has_digits_in_words = True

    def __init__(self, rules: TextRules) -> None:
        self.rules = rules
        self._custom = rules.token_pattern and regex.compile(rules.token_pattern, regex.IGNORECASE)
        self._lengths = range(rules.min_word_length, MAX_WORD_LENGTH + 1)
        self._run = regex.compile(self._run_pattern(), regex.V1)
        self._turkish = not folding.DOTLESS.isdisjoint(rules.languages[:1])
        self._compounds = rules.compound_stop_words and regex.compile(
            rf"(?<![{LETTER}\d])\L<words>(?![{LETTER}\d])|\L<unspaced>",
            regex.V1,
            words=rules.compound_stop_words,
            unspaced=["\0", *filter(UNSPACED.match, rules.compound_stop_words)],
        )

    def __call__(self, text: str) -> bytes:
        """Return a text's packed tokens, before phrases and stems."""
        if self.rules.as_given:
            return pack(text.split())
        text = self.stripped(text)
        if self._custom:
            found = (match[0] for match in self._custom.finditer(self._cleaned(text)))
            return pack(word for word in found if self._is_kept(word))
        return self.of_pieces(text)

    def of_pieces(self, text: str) -> bytes:
        """Return the packed tokens of text that is already `stripped`."""
        return b"".join(map(self.__getitem__, text.split()))

    @property
    def cuts_ascii_plainly(self) -> bool:
        """Whether ASCII that holds no address is simply cut at all that is no letter or digit."""
        has_apostrophes = {"fr", *_APOSTROPHE_IS_A_LETTER} & {*self.rules.languages}
        return not self._turkish and not self._compounds and not has_apostrophes

    def spelling(self, text: str) -> str:
        """Return text as these rules spell it."""
        return folding.spelling(text, self.rules.languages)

    def term(self, spelled: str) -> str:
        """Return what a spelling is counted as, before any stemming."""
        return spelled if spelled.isascii() else folding.term(spelled, self.rules.languages)

    def without_extras(self, text: str) -> str:
        """Remove what `--strip` names."""
        rules = self.rules
        if rules.boilerplate:
            text = stripping.without_lines(text, rules.boilerplate)
        if rules.strip_quotes:
            text = self._without_quotes(text)
        return stripping.without_handles(text) if rules.strip_handles else text

    def stripped(self, text: str) -> str:
        """Apply the rules that look past a single piece: those for markup, quotes and broken words."""
        text = self.without_extras(text)
        if not self.rules.keep_markup:
            text = self._without_markup(text)
        if "\x1b" in text:
            text = _COLOUR.sub("", text)
        return _BROKEN_WORD.sub(_joined, text) if "\n" in text else text

    def _without_quotes(self, text: str) -> str:
        return stripping.without_quotes(text)

    def _without_markup(self, text: str) -> str:
        return markup.text_of(text)

    def _run_pattern(self) -> str:
        marks = _INNER_MARKS
        if not _APOSTROPHE_IS_A_LETTER.isdisjoint(self.rules.languages):
            marks += "|'"
        rest = rf"[{LETTER}\p{{M}}\d]*+"
        return rf"[{LETTER}\d]{rest}(?:(?:{marks})(?={LETTER}){rest})*+{OTHER_RUNS}"

    def _with_plain_marks(self, text: str) -> str:
        return text if text.isascii() else folding.with_one_spelling_of_marks(text)

    def __missing__(self, piece: str) -> bytes:
        word = piece.strip(string.punctuation)
        # Most pieces, and several times quicker.
        if word.isascii() and word.isalpha() and not self._turkish:
            word = word.lower()
            is_kept = len(word) in self._lengths and word not in self.rules.stop_words
            packed = word.encode() + END if is_kept else b""
        elif (
            piece.isascii()
            and piece.isalnum()
            and self._has_digits_in_words
            and self.cuts_ascii_plainly
        ):
            word = piece.lower()
            packed = (
                word.encode() + END if self._is_kept(word) and not _NUMBER.fullmatch(word) else b""
            )
        else:
            packed = pack(self._words(self._cleaned(piece)))
        if len(self) >= _REMEMBERED:
            self.clear()
        if len(piece) <= MAX_WORD_LENGTH:
            self[piece] = packed
        return packed

    def _cleaned(self, text: str) -> str:
        text = self.spelling(self._with_plain_marks(text))
        may_hold_address = "@" in text or ":" in text or "www." in text
        return _ADDRESS.sub(" ", text) if may_hold_address and not self.rules.keep_markup else text

    def _words(self, piece: str) -> Iterator[str]:
        stop_words = self.rules.stop_words
        if self._compounds:
            piece = self._compounds.sub(" ", piece)
        if self._turkish:
            piece = _SUFFIX.sub("", piece)
        for run in self._run.finditer(piece):
            if not run[1]:
                if self._is_kept(run[0]) and not _NUMBER.fullmatch(run[0]):
                    yield run[0]
                continue
            characters = _CHARACTER.findall(run[0])
            if len(characters) == 1 and run[0] not in stop_words:
                yield run[0][:MAX_WORD_LENGTH]
            for first, second in pairwise(characters):
                grammar = first in stop_words and second in stop_words
                if not grammar and first + second not in stop_words:
                    yield (first + second)[:MAX_WORD_LENGTH]

    def _is_kept(self, word: str) -> bool:
        return len(word) in self._lengths and self.term(word) not in self.rules.stop_words

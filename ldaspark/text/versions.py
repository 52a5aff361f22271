"""The text rules of earlier releases, by which their models still score.

Each version is told by how it differs from the next. None may change, and nothing else knows them.
"""

import re
import unicodedata
from functools import lru_cache
from threading import get_ident

from ldaspark.text import folding, markup, stripping
from ldaspark.text.rules import TextRules
from ldaspark.text.tokenizer import LETTER, OTHER_RUNS, Tokenizer

# Every quantifier is possessive or stops at the next `<`, so that matching is linear in the text.
_TAG = re.compile(
    r"<(?:(script|style)\b[^<]*+(?:<(?!/?\1)[^<]*+)*+</\1\s*+|![^<>]*+"
    r"|/?[a-z][a-z0-9:-]*+(?:\s[^<>=]*+=[^<>]*+|\s*+/?))>",
    re.IGNORECASE,
)


class _Version2(Tokenizer):
    """Tags are matched and not parsed, any mark ends a word, and only known headers open a mail."""

    def _without_quotes(self, text: str) -> str:
        lines = stripping.lines_of_message(text)
        return stripping.own_lines(lines[stripping.header_length(lines[:200]) :])

    def _without_markup(self, text: str) -> str:
        return _TAG.sub(" ", markup.unescaped(text))

    def _run_pattern(self) -> str:
        return rf"[{LETTER}\d][{LETTER}\p{{M}}\d]*+{OTHER_RUNS}"

    def _with_plain_marks(self, text: str) -> str:
        return text


class _Version1(_Version2):
    """A word is a run of letters on one line, and is both spelled and counted in its folded case."""

    knows_spreadsheets = False
    _has_digits_in_words = False

    def spelling(self, text: str) -> str:
        folded = unicodedata.normalize("NFKC", text).casefold()
        return unicodedata.normalize("NFKC", folding.INVISIBLE.sub("", folded))

    def term(self, spelled: str) -> str:
        return spelled

    def stripped(self, text: str) -> str:
        return text if self.rules.keep_markup else self._without_markup(text)

    def _run_pattern(self) -> str:
        return rf"{LETTER}[{LETTER}\p{{M}}]*+{OTHER_RUNS}"


_EARLIER = {1: _Version1, 2: _Version2}


def tokenizer_for(rules: TextRules) -> Tokenizer:
    """Return this thread's tokeniser for some rules, so that what it remembers outlives a batch."""
    return _tokenizer(rules, get_ident())


@lru_cache(maxsize=8)
def _tokenizer(rules: TextRules, thread: int) -> Tokenizer:
    return _EARLIER.get(rules.version, Tokenizer)(rules)

"""The text rules that a model is saved with."""

import unicodedata
from typing import Any, NamedTuple

import regex

# Joiners, soft hyphens, direction marks and the like; Arabic's stretching stroke; and the dot that
# folding leaves behind the i of a Turkish İ. A zero-width space parts words, so it stays.
_INVISIBLE = regex.compile(
    r"[\p{Default_Ignorable_Code_Point}\u0640--\u200b]|(?<=i)\u0307", regex.V1
)


class TextRules(NamedTuple):
    """Everything is resolved, so that a newer stop list cannot change how an old model scores."""

    stop_words: frozenset[str] = frozenset()
    stemmer: str | None = None
    token_pattern: str | None = None
    min_word_length: int = 2
    keep_markup: bool = False
    phrases: frozenset[tuple[str, str]] = frozenset()
    as_given: bool = False  # trained on tokens: text is only split at spaces

    def as_json(self) -> dict[str, Any]:
        sets = {"stop_words": sorted(self.stop_words), "phrases": sorted(map(list, self.phrases))}
        return self._asdict() | sets

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "TextRules":
        phrases = frozenset((first, second) for first, second in stored["phrases"])
        return cls(**stored)._replace(stop_words=frozenset(stored["stop_words"]), phrases=phrases)


def fold(text: str) -> str:
    """One spelling for text that differs only in case, in Unicode form, or invisibly."""
    if text.isascii():
        return text.lower()
    folded = unicodedata.normalize("NFKC", text).casefold()
    return unicodedata.normalize("NFKC", _INVISIBLE.sub("", folded))

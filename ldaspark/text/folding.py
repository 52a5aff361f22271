"""Which differences of case and spelling do not make another word."""

import unicodedata
from collections.abc import Sequence

import regex

# Joiners, soft hyphens, direction marks and the like; Arabic's stretching stroke; and the dot that
# folding leaves behind the i of a Turkish İ. A zero-width space parts words, so it stays.
INVISIBLE = regex.compile(
    r"[\p{Default_Ignorable_Code_Point}\u0640--\u200b]|(?<=i)\u0307", regex.V1
)
# The vowel marks of Hebrew and Arabic, and the stress marks of Cyrillic, which are mostly left out.
_OPTIONAL_MARKS = regex.compile(
    r"[[\u0591-\u05c7\u0610-\u061a\u064b-\u065f\u0670\u06d6-\u06ed]&&\p{M}]|(?<=\p{Cyrillic})[\u0300\u0301]",
    regex.V1,
)
_PUNCTUATION = str.maketrans("’ʼ‘‐", "'''-")
# Arabic's forms of alef, yeh, kaf and teh marbuta; and Greek's accents, which capitals lack.
_VARIANTS = str.maketrans("أإآٱىیکةάέήίόύώϊϋΐΰ", "ااااييكهαεηιουωιυιυ")
_LANGUAGES_VARIANTS = {
    "ru": str.maketrans("ё", "е"),
    "ro": str.maketrans("şţ", "șț"),
    "tr": str.maketrans("âîû", "aiu"),
}
_TYPED_APOSTROPHE = regex.compile(r"(?<=\p{Cyrillic})[`´′ʹ\"”](?=[яюєїЯЮЄЇ])")
_CATALAN_DOT = regex.compile(r"(?<=[lL])[•∙‧](?=[lL])")
_HEBREW_MARKS = str.maketrans("׳״", "'\"")
DOTLESS = frozenset({"tr", "az"})  # where I is the capital of ı


def spelling(text: str, languages: Sequence[str]) -> str:
    """Return text as it would be written in the middle of a sentence."""
    dotless = bool(languages) and languages[0] in DOTLESS
    if text.isascii() and not dotless:
        return text.lower()
    text = unicodedata.normalize("NFKC", text).translate(_PUNCTUATION)
    lower = (text.replace("I", "ı") if dotless else text).lower()
    return unicodedata.normalize("NFKC", _OPTIONAL_MARKS.sub("", INVISIBLE.sub("", lower)))


def with_one_spelling_of_marks(text: str) -> str:
    """Replace the marks that people type inside words for lack of the right key."""
    text = _TYPED_APOSTROPHE.sub("'", text)
    return _CATALAN_DOT.sub("·", text).translate(_HEBREW_MARKS)


def term(spelled: str, languages: Sequence[str]) -> str:
    """Return what a spelling is counted as: `strasse` for `straße`."""
    if spelled.isascii():
        return spelled
    folded = unicodedata.normalize("NFKC", spelled.casefold()).translate(_VARIANTS)
    for code in languages:
        folded = folded.translate(_LANGUAGES_VARIANTS.get(code, {}))
    return folded

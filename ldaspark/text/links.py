"""How a token stands to the one before it, which decides whether the two can be a phrase."""

APART = 0  # by punctuation, or by a word that was dropped
NEXT = 1
# A link of 2 or more is by one of these words alone, as in "bank of england".
CONNECTIVES = "of", "de", "du", "des", "del", "do", "da", "di", "della", "van", "av", "af"
_BY_LANGUAGE = {
    "en": "of",
    "fr": "de du des",
    "es": "de del",
    "pt": "de do da",
    "it": "di del della",
    "nl": "van",
    "sv": "av",
    "no": "av",
    "da": "af",
}
# Among packed tokens, a mark stands where something was left out. No word starts with MARK.
MARK = "\x00"
GAP = MARK
LINKS = {GAP: APART} | {MARK + word: link for link, word in enumerate(CONNECTIVES, 2)}


def marks_for(languages: tuple[str, ...]) -> dict[str, str]:
    """Return the mark of each connective of these languages."""
    return {word: MARK + word for code in languages for word in _BY_LANGUAGE.get(code, "").split()}


def connective(link: int) -> list[str]:
    return [CONNECTIVES[link - 2]] if link > NEXT else []

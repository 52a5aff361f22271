"""Dates whose months are named in other languages than English, by the Unicode CLDR's names."""

import re
import unicodedata
from functools import cache

_ENGLISH = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
_WORD = re.compile(r"(?:[^\W\d_]|[\u0900-\u0e7f])+\.?")
_YEAR_FIRST = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월](?: ?(\d\d?) ?[日일])?")
_KEPT = "am", "pm"


def in_english(text: str, languages: tuple[str, ...]) -> str:
    """Put the month in English, and drop the other words, such as a weekday or the `de` of Spanish."""
    if found := _YEAR_FIRST.match(text):
        return f"{found[1]}-{found[2]}-{found[3] or 1} {text[found.end() :]}".strip()
    words = [word.rstrip(".").casefold() for word in _WORD.findall(text)]
    months = _months(languages)
    # The last one, since a short weekday can look like a month, as `mar` does in French and Spanish.
    named = [number for number, word in enumerate(words) if word in months][-1:]
    if not named:
        return text
    replacements = iter(
        f" {months[word]} " if [number] == named else word if word in _KEPT and number else " "
        for number, word in enumerate(words)
    )
    return re.sub(
        r"(?<=\d)\.(?!\d)|[,']", " ", _WORD.sub(lambda _: next(replacements), text)
    ).strip()


@cache
def _months(languages: tuple[str, ...]) -> dict[str, str]:
    months: dict[str, str] = {}
    for code in languages:
        if code == "en":
            continue
        from babel import Locale, localedata  # which is slow to load

        contexts = Locale.parse(code).months.values() if localedata.exists(code) else ()
        for names in (context[width] for context in contexts for width in ("wide", "abbreviated")):
            for number, name in names.items():
                for word in _WORD.findall(unicodedata.normalize("NFKC", name).casefold())[-1:]:
                    for spelling in (word, _without_accents(word)):
                        months.setdefault(spelling.rstrip("."), _ENGLISH[number - 1])
    return months


def _without_accents(word: str) -> str:
    return "".join(
        each for each in unicodedata.normalize("NFD", word) if not unicodedata.combining(each)
    )

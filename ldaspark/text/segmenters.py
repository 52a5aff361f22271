"""Words in the scripts that have no spaces, and Korean nouns, by libraries whose versions a model records."""

import unicodedata
from collections.abc import Callable, Iterable
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from threading import Lock
from typing import TYPE_CHECKING

import regex

from ldaspark.errors import InputError

if TYPE_CHECKING:
    from kiwipiepy import Kiwi

CHINESE = "rjieba"
OTHERS = "icu4py"  # for Japanese, Thai, Lao, Khmer and Burmese
KOREAN = "kiwipiepy"

SCRIPTS = {
    CHINESE: regex.compile(r"\p{Han}"),
    OTHERS: regex.compile(r"[\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"),
    KOREAN: regex.compile(r"\p{Hangul}"),
}
_HIRAGANA = regex.compile("[ぁ-ゟー]+")
_NOUNS = "NNG", "NNP"
# Unicode's normal form takes these vowels of Thai and Lao apart, and ICU's dictionaries have them whole.
_WHOLE_VOWELS = {unicodedata.normalize("NFKC", vowel): vowel for vowel in "\u0e33\u0eb3"}
_kiwis_lock = Lock()

Versions = tuple[tuple[str, str], ...]


def installed(names: Iterable[str]) -> Versions:
    try:
        return tuple((name, version(name)) for name in sorted(names))
    except PackageNotFoundError as error:
        extra = "[korean]" if error.name == KOREAN else ""
        raise InputError(
            f"This text needs {error.name} to find its words. Install it, on the executors too:"
            f" pip install 'ldaspark{extra}'."
        ) from None


@cache
def check(recorded: Versions) -> None:
    """Refuse to go on with another version of a segmenter, which might give other words."""
    for (name, wanted), (_, found) in zip(recorded, installed(dict(recorded)), strict=True):
        if found != wanted:
            raise InputError(
                f"The model's words come from {name} {wanted}, and this Python has {found}. Run"
                f" `pip install {name}=={wanted}`, on the executors too."
            )


def words_of(name: str, run: str) -> Iterable[str]:
    """Cut a run of letters into words. A Korean one that is no noun comes out empty."""
    if name == CHINESE:
        import rjieba

        return list(rjieba.cut(run))
    if name == KOREAN:
        with _kiwis_lock:
            return [part.form * (part.tag in _NOUNS) for part in _kiwi().tokenize(run)]
    for apart, whole in _WHOLE_VOWELS.items():
        run = run.replace(apart, whole)
    return _word_breaker()(run)


def is_an_ending(word: str) -> bool:
    """Tell whether a word is all hiragana, in which Japanese writes its endings and particles."""
    return bool(_HIRAGANA.fullmatch(word))


@cache
def _word_breaker() -> Callable[[str], Iterable[str]]:
    from icu4py.breakers import WordBreaker
    from icu4py.locale import Locale

    locale = Locale("und")
    return lambda run: WordBreaker(run, locale)


@cache
def _kiwi() -> "Kiwi":
    from kiwipiepy import Kiwi

    return Kiwi(num_workers=1)

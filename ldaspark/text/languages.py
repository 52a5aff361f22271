"""From settings to text rules: stop lists and stemmers by language."""

from collections.abc import Sequence

import pycountry
import regex
import Stemmer
import stopwordsiso

from ldaspark.errors import InputError, suggestion
from ldaspark.settings import TextSettings
from ldaspark.text import english
from ldaspark.text.rules import TextRules, fold
from ldaspark.text.tokenizer import Tokenizer, unpack


def rules_for(settings: TextSettings, own_stop_words: str = "") -> TextRules:
    codes = [_code(name) for name in settings.language if name.lower() != "none"]
    if settings.token_pattern:
        try:
            regex.compile(settings.token_pattern)
        except regex.error as error:
            raise InputError(f"--token-pattern is no regular expression: {error}.") from None
    rules = TextRules(
        stemmer=_stemmer(codes) if settings.stem else None,
        token_pattern=settings.token_pattern,
        min_word_length=settings.min_word_length,
        keep_markup=settings.keep_markup,
    )
    lines = (line for line in own_stop_words.splitlines() if not line.startswith("# "))
    own = unpack(Tokenizer(rules)("\n".join(lines)))
    return rules._replace(stop_words=frozenset(own).union(*map(stop_words, codes)))


def stop_words(code: str) -> frozenset[str]:
    return (
        english.STOP_WORDS if code == "en" else frozenset(map(fold, stopwordsiso.stopwords(code)))
    )


def likely_language(commonest: Sequence[str]) -> str | None:
    """The language whose stop words make up much of a corpus's commonest words, if there is one."""
    hits = {code: len(stop_words(code) & set(commonest)) for code in sorted(stopwordsiso.langs())}
    best = max(hits, key=hits.__getitem__)
    return best if hits[best] >= max(4, 0.3 * len(commonest)) else None


def _code(name: str) -> str:
    """The two-letter code for `de`, `de-AT`, `German` and the like."""
    typed = regex.split("[-_]", name.lower())[0]
    codes = stopwordsiso.langs()
    if typed in codes:
        return typed
    known = {
        regex.sub(r"^modern | \(.*", "", language.name.lower()): language.alpha_2
        for language in pycountry.languages
        if hasattr(language, "alpha_2")
    }
    code = known.get(typed, typed)
    if code in codes or (code in known.values() and _has_stemmer(code)):
        return str(code)
    raise InputError(
        f"There are no stop words for --language {name!r}.{suggestion(typed, known.keys() - {typed})}"
        f" Use one of {', '.join(sorted(codes))}; or `none`, with your own --stop-words."
    )


def _has_stemmer(code: str) -> bool:
    try:
        Stemmer.Stemmer(code)
    except KeyError:
        return False
    return True


def _stemmer(codes: Sequence[str]) -> str:
    if not codes or not _has_stemmer(codes[0]):
        raise InputError(
            "--stem uses the first --language, and Snowball has no stemmer for it."
            f" Drop --stem, or put first one of: {', '.join(Stemmer.algorithms())}."
        )
    return codes[0]

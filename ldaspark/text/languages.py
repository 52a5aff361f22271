"""From settings to text rules: stop lists and stemmers by language."""

from collections.abc import Sequence

import regex
import Stemmer
import stopwordsiso

from ldaspark.errors import InputError, suggestion
from ldaspark.settings import TextSettings
from ldaspark.text import english, folding
from ldaspark.text.rules import TextRules
from ldaspark.text.stop_lists import stop_words
from ldaspark.text.tokenizer import Tokenizer, unpack

_OTHER_NAMES = {"bengali": "bn", "tagalog": "tl", "slovene": "sl", "farsi": "fa"}


def rules_for(settings: TextSettings, own_stop_words: str = "") -> TextRules:
    codes = tuple(_code(name) for name in settings.language if name.lower() != "none")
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
    own = "\n".join(line for line in own_stop_words.splitlines() if not line.startswith("# "))
    listed = [word for code in codes for word in stop_words(code)]
    rules = rules._replace(
        languages=codes,
        strip_quotes="quotes" in settings.strip,
        strip_handles="handles" in settings.strip,
    )
    words, compounds = _words_and_compounds(own, rules)
    words += [folding.spelling(word, codes) for word in listed]
    return rules._replace(
        stop_words=frozenset(folding.term(word, codes) for word in words),
        compound_stop_words=frozenset(compounds),
    )


def own_stop_words(rules: TextRules) -> list[str]:
    """Return a list of the user's that gives these rules' stop words again."""
    codes = rules.languages
    listed = {
        folding.term(folding.spelling(word, codes), codes)
        for code in codes
        for word in stop_words(code)
    }
    return sorted(rules.stop_words - listed | rules.compound_stop_words)


def _words_and_compounds(text: str, rules: TextRules) -> tuple[list[str], list[str]]:
    """Split the user's list into plain words and compounds. `e-mail` must not take `mail` with it."""
    tokenizer = Tokenizer(rules._replace(min_word_length=1))
    words = []
    compounds = []
    for entry in regex.findall(r"[^\s,;、，]+", folding.spelling(text, rules.languages)):
        tokens = unpack(tokenizer(entry))
        bare = regex.sub(r"^\W+|\W+$", "", entry)
        if rules.token_pattern or tokens == [bare]:
            words += tokens
        elif tokens:
            words.append(bare)  # a phrase, such as new_york
            compounds.append(bare)
    return words, compounds


def likely_language(commonest: Sequence[str]) -> str | None:
    """Return the language whose stop words are many of a corpus's commonest words, if there is one."""
    hits = {
        code: len(
            set(stopwordsiso.stopwords(code) if code != "en" else english.STOP_WORDS)
            & set(commonest)
        )
        for code in sorted(stopwordsiso.langs())
    }
    best = max(hits, key=hits.__getitem__)
    return best if hits[best] >= max(4, 0.3 * len(commonest)) else None


def _code(name: str) -> str:
    """Return the two-letter code for `de`, `de-AT`, `German` and the like."""
    typed = regex.split("[-_]", name.lower())[0]
    codes = stopwordsiso.langs()
    if typed in codes:
        return typed
    from babel import Locale  # which takes longer to load than a small job does to run

    names = Locale("en").languages.items()
    known = {name.lower(): code for code, name in names if len(code) == 2} | _OTHER_NAMES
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

import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ldaspark import InputError
from ldaspark.settings import TextSettings
from ldaspark.text import vocabulary
from ldaspark.text.languages import likely_language, rules_for
from ldaspark.text.rules import TextRules
from ldaspark.text.tokenizer import MAX_WORD_LENGTH, Tokenizer, pack, unpack


def tokens(text, own="", **settings):
    return " ".join(unpack(Tokenizer(rules_for(TextSettings.of(settings), own))(text)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The CAT didn't sit; 42 e-books on the 15th!", "cat sit books"),
        (
            "Straße STRASSE ﬁsh Ｆｕｌｌ cafe\u0301 İstanbul co\u00adoperate",
            "strasse strasse fish full café istanbul cooperate",
        ),
        ("हिन्दी भाषा தமிழ் مُحَمَّد", "हिन्दी भाषा தமிழ் مُحَمَّد"),
        ("学校 机器学习", "学校 机器 器学 学习"),
        ("東京タワーiPhone", "東京 タワー iphone"),
        ("กินข้าว", "กิน นข้ ข้า าว"),
        ("학교 사람", "학교 사람"),
        ("see https://a.example/x?y=z, www.b.example or jo.ann@c.example now", "see"),
        ('good<br /><a href="x y">link</a> caf&eacute; &amp; &lt;b&gt;bold', "good link café bold"),
        ("<style>body {color: red}</style>plain<!-- hidden -->", "plain"),
        ("price<cost and tax>rent", "price cost tax rent"),
    ],
)
def test_default_rules(text, expected):
    assert tokens(text) == expected


def test_options():
    assert tokens("der Hund and the dog", language="German") == "hund and the dog"
    assert tokens("der Hund and the dog", language="de-AT,en") == "hund dog"
    assert tokens("the dog Barks", own="# mine\r\nBARKS, dog\r\n", language="none") == "the"
    assert tokens("#Tag covid19 x", token_pattern=r"#?([A-Z0-9])+") == "#tag covid19"
    assert tokens("<b>bold</b> www.site.example", keep_markup=True) == "bold www site example"
    assert tokens("ox cat", min_word_length=3) == "cat"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"language": "germna"}, "Did you mean 'german'"),
        ({"language": "zh", "stem": True}, "no stemmer"),
        ({"token_pattern": "(["}, "--token-pattern"),
    ],
)
def test_bad_rules(settings, message):
    with pytest.raises(InputError, match=message):
        tokens("", **settings)


@pytest.mark.parametrize("unit", ["a", "<a ", "<script>", "a.", "a@", "&", "é.", "<a b=", "a@b"])
def test_huge_runs_take_linear_time(unit):
    """A quadratic pattern would never return."""
    size = 10_000_000 if unit == "a" else 600_000
    assert tokens(unit * (size // len(unit)) + " > tail").endswith("tail")


@given(st.text())
def test_tokens_are_bounded_and_the_same_in_any_unicode_form(text):
    found = unpack(Tokenizer(TextRules())(text))
    assert all(0 < len(token) <= MAX_WORD_LENGTH and token.split() == [token] for token in found)
    assert unpack(
        Tokenizer(TextRules())(unicodedata.normalize("NFD", text.replace("<", " ")))
    ) == unpack(Tokenizer(TextRules())(text.replace("<", " ")))


@given(st.text("abcXYZ'.,-_1 \n"))
def test_ascii_agrees_with_the_obvious_tokeniser(text):
    spaced = "".join(character if character.isalpha() else " " for character in text.lower())
    assert unpack(Tokenizer(TextRules(min_word_length=1))(text)) == spaced.split()


@given(st.lists(st.lists(st.text(min_size=1, max_size=3), max_size=6), max_size=6))
def test_counting_and_encoding_agree_with_plain_python(docs):
    packed = [pack(doc) for doc in docs]
    counted = vocabulary.word_counts(
        vocabulary.unpack_batch(packed, TextRules()), TextRules()
    ).to_pylist()
    words = sorted({word for doc in docs for word in doc})
    assert {row["word"]: (row["count"], row["doc_count"]) for row in counted} == {
        word: (sum(doc.count(word) for doc in docs), sum(word in doc for doc in docs))
        for word in words
    }
    encoded, unknown = vocabulary.Encoder(TextRules(), words[1:])(packed)
    decoded = [[words[1:][i] for i in np.frombuffer(ids, "<i4")] for ids in encoded]
    assert decoded == [[word for word in doc if word != words[0]] for doc in docs]
    assert unknown.tolist() == [
        len(doc) - len(kept) for doc, kept in zip(docs, decoded, strict=True)
    ]


def test_phrases_join_from_the_left_and_never_across_documents():
    rules = TextRules(phrases=frozenset({("new", "york"), ("york", "times")}))
    batch = vocabulary.unpack_batch([pack(["new", "york", "times", "new"]), pack(["york"])], rules)
    assert [batch.spellings[code] for code in batch.codes] == ["new_york", "times", "new", "york"]


def test_another_languages_stop_words_are_recognised():
    german, english = "der und die das ist nicht regierung", "government states congress year law"
    assert [likely_language(words.split()) for words in (german, english)] == ["de", None]

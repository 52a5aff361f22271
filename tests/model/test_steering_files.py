import json

import pytest

from ldaspark import InputError
from ldaspark.model import names, steering
from ldaspark.settings import TrainSettings
from ldaspark.text.rules import TextRules

VOCABULARY = ["tax", "wars", "navy", "new_york"]
RULES = TextRules(frozenset({"the"}), "en", phrases=frozenset({("new", "york")}))


def steer(text, file="t.json", **settings):
    entries = steering.lay_out(
        steering.parse_topics(text, file), TrainSettings.of({"topics": 4} | settings)
    )
    return steering.steer(entries, RULES, VOCABULARY)


def test_kuzmenkos_json_equals_our_toml(caplog):
    words = ["War", "New York", "zebra", "the"]
    theirs = {
        "id": "war",
        "proportion": 2,
        "count": 2,
        "priorityWords": words,
        "priorityWordsProportion": 0.4,
        "excludedWords": ["taxes"],
    }
    ours = '[[topic]]\nname="war"\nproportion=2\ncount=2\n'
    ours += f'priority_words={words}\npriority_share=0.4\nexcluded_words=["tax"]'
    found = steer(json.dumps([theirs]))
    assert found == steer(ours, "t.toml")
    assert found.names == ["war 1", "war 2", None, None]
    assert found.steers[0] == (2, {1, 3}, 0.4, {0})
    assert "'zebra'" in caplog.text
    assert "'the'" in caplog.text


def test_the_background_takes_half():
    found = steer("[]", background=True)
    assert [each.proportion for each in found.steers] == [3, 1, 1, 1]
    assert found.names[0] == "background"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"count": 5}]', "Raise --topics"),
        ('[{"priority_word": []}]', "Did you mean 'priority_words'"),
        ('[{"proportion": -1}]', "proportion is wrong"),
        ('[{"priority_words": ["tax"], "excluded_words": ["Tax"]}]', "both favours and excludes"),
        ('[{"count": 4, "excluded_words": ["tax"]}]', "--stop-words"),
        ("[{", "cannot be parsed"),
    ],
)
def test_bad_topic_files(text, message):
    with pytest.raises(InputError, match=message):
        steer(text)


def test_names_file():
    assert names.parse_names("Topic;Name\r\n3; Wars, old \r\n\r\n4;\r\n", "n.csv") == {
        3: "Wars, old",
        4: "",
    }
    for text in ("3,war\n", "topic,name\n3,a\n3,b\n", "topic,name\nx,a\n", "topic,name\n3,a,b\n"):
        with pytest.raises(InputError, match=r"n\.csv"):
            names.parse_names(text, "n.csv")

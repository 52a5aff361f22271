"""Names from a language model, behind a server on loopback that behaves, or does not."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import planted
import pytest

import ldaspark
from ldaspark.naming import namer

KEY = "sk-never-to-be-stored"


def completion(content):
    return json.dumps({"choices": [{"message": {"content": content}}]}).encode()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        question = json.loads(body["messages"][-1]["content"])
        self.server.asked.append((self.path, self.headers["Authorization"], question))
        status, reply = self.server.answer(question)
        self.send_response(status)
        self.send_header("Location", f"{self.server.url}/elsewhere")
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("LDASPARK_NAMER_KEY", KEY)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as own:
        own.url = f"http://127.0.0.1:{own.server_port}/v1"
        own.asked = []
        own.answer = lambda question: (
            200,
            completion(json.dumps({"name": f"On {question['words'][0]}", "description": "So."})),
        )
        threading.Thread(target=own.serve_forever, args=(0.01,), daemon=True).start()
        yield own
        own.shutdown()


@pytest.mark.slow
def test_topics_and_families_are_named_once_and_a_person_wins(server, either, tmp_path):
    settings = {"topics": 4, "families": 1, "namer": server.url, "names": {2: "Mine"}}
    (tmp_path / "in.txt").write_text("\n".join(planted.texts()))
    model = ldaspark.train(either, tmp_path / "in.txt", tmp_path / "first", **settings)
    expected = [f"On {words[0]}" for words in model.top_words()]
    assert model.names == [*expected[:2], "Mine", expected[3]]
    assert set(model.table("doc_topics")["top_topic_name"].to_pylist()) == set(model.names)
    assert model.table("topics")["description"].to_pylist() == ["So."] * 4
    assert model.table("topic_tree")["description"].to_pylist().count("So.") == 1
    (family,) = model.table("families").to_pylist()
    assert (family["name"][:3], family["description"]) == ("On ", "So.")
    assert set(model.table("doc_topics")["top_family_name"].to_pylist()) == {family["name"]}
    assert {each[:2] for each in server.asked} == {("/v1/chat/completions", f"Bearer {KEY}")}
    assert len(server.asked[0][2]["excerpts"]) == 3
    assert model.table("typical_documents")["excerpt"].drop_null().to_pylist() == []
    assert not [file for file in tmp_path.rglob("*.json") if KEY in file.read_text()]

    server.asked.clear()
    settings = {"topics": 4, "namer": server.url, "previous": tmp_path / "first"}
    second = ldaspark.train(either, planted.texts(seed=1), tmp_path / "second", **settings)
    assert second.names == model.names
    assert (server.asked, second.table("families")["name"].to_pylist()) == ([], [family["name"]])


@pytest.mark.parametrize(
    "answer",
    [
        lambda _: (500, b"down"),
        lambda _: (302, b""),
        lambda _: (200, b"<html>"),
        lambda _: (200, completion('{"name": 7}')),
        lambda _: (200, completion(json.dumps({"name": KEY}))),
        lambda _: (200, completion("x" * 200_000)),
        lambda _: (time.sleep(2), (200, b""))[1],
    ],
)
def test_a_server_that_misbehaves_leaves_the_usual_names(server, answer, monkeypatch, caplog):
    monkeypatch.setattr(namer, "TIMEOUT_SECONDS", 0.5)
    server.answer = answer
    model = ldaspark.fit(planted.texts(), 4, namer=server.url)
    assert model.names == ldaspark.fit(planted.texts(), 4).names
    assert "The namer gave no name for 4 of 4" in caplog.text
    assert KEY not in caplog.text


def test_a_functions_reply_is_cut_to_one_short_inert_line():
    model = ldaspark.fit(planted.texts(), 2, namer=lambda _: "=cmd\x1b[2J\n" + "long " * 99)
    assert model.names[0] == ("cmd [2J " + "long " * 99)[:60].rstrip()
    assert len(set(model.names)) == 2

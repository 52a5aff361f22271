"""The page, in headless Chromium."""

import json
import os
import shutil

import pyarrow as pa
import pytest
from selenium import webdriver
from selenium.webdriver import Keys

import ldaspark
from ldaspark.report.page import write_report
from ldaspark.storage.place import LocalPlace

pytestmark = pytest.mark.skipif(
    not shutil.which("chromedriver"), reason="chromedriver is not installed"
)

MARKUP = "</script><img src=x onerror=\"document.title='run'\"><b>bold</b>"


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    for flag in (
        "headless",
        "disable-gpu",
        "disable-background-networking",
        "window-size=1400,1100",
    ):
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


def show(browser, folder, tmp_path):
    write_report(LocalPlace(folder), LocalPlace(tmp_path / "report.html"))
    browser.get((tmp_path / "report.html").as_uri())
    return lambda selector: [
        e for e in browser.find_elements("css selector", selector) if e.is_displayed()
    ]


def test_topics_can_be_found_and_read(browser, trained, tmp_path):
    find, model = show(browser, trained, tmp_path), ldaspark.load(trained)
    assert len(find(".topic")) == len(find("#map .point")) == 4
    find("#search")[0].send_keys(model.top_words()[2][0])
    find(".topic")[0].click()
    assert len(find(".topic")) == 1
    assert find("#name")[0].text == f"Topic 2 {model.names[2]}"
    frequent = [word.text for word in find(".word bdi")]
    assert frequent[:3] == model.top_words(3)[2]
    find("#relevance")[0].send_keys(Keys.HOME)
    assert [word.text for word in find(".word bdi")] != frequent
    assert len(find(".document")) == 10
    assert [len(find(f"#{chart} .point")) for chart in ("periods", "groups")] == [3, 4]
    assert len(find("#temperature .js-line") + find("#log_likelihood .js-line")) == 2
    assert "243 input rows" in find("#rows")[0].text
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0


def test_markup_stays_text_and_poor_topics_are_flagged(browser, trained, tmp_path):
    folder = shutil.copytree(trained, tmp_path / "model")
    for name, columns in [
        ("topics", ["name", "npmi"]),
        ("typical_documents", ["doc_id", "excerpt"]),
        ("topics_by_group", ["group"]),
    ]:
        place = LocalPlace(folder / name)
        rows = [
            row | {c: -0.2 if c == "npmi" else MARKUP for c in columns}
            for row in place.read_table().to_pylist()
        ]
        place.delete()
        place.write_table(pa.Table.from_pylist(rows))
    manifest = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps(manifest | {"checksums": {}}))
    find = show(browser, folder, tmp_path)
    assert find("#name")[0].text.endswith(MARKUP)
    assert find(".document")[0].text.count(MARKUP) == 2
    assert find("#groups .xtick")[0].text == MARKUP
    assert (find("img"), browser.title) == ([], "Topics of model")
    assert find("#warnings button")[0].text == "4 incoherent"

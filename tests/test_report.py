"""The page, in headless Chromium."""

import itertools
import os
import shutil
import time
from pathlib import Path

import planted
import pytest
from axe_core_python.selenium import Axe
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select

import ldaspark
from ldaspark.report.page import write_report
from ldaspark.storage.location import LocalLocation

pytestmark = pytest.mark.skipif(
    not shutil.which("chromedriver"), reason="chromedriver is not installed"
)

MARKUP = "</script><img src=x onerror=\"document.title='run'\"><b>bold</b>"
VIEWS = "overview", "topics", "topics&topic=1", "compare", "groups", "edits", "about"
DESKTOP, PHONE = (1400, 900), (390, 800)


def corpus(seed, extra):
    texts = planted.texts(400, seed=seed)
    added = ["rice", "price price", extra, f"1 &lt; 2 {MARKUP}"]
    return {
        "id": [f"{at} {MARKUP}" for at in range(400)],
        "text": [f"{added[at % 4]} {' '.join([text] * 4)}" for at, text in enumerate(texts)],
        "day": [f"2026-{at % 4 * 2 + at // 200 + 1:02d}-01" for at in range(400)],
        "shop": [MARKUP if at % 4 == 0 else "north" for at in range(400)],
    }


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """A second night, on which the music has drifted."""
    first = ldaspark.fit(corpus(0, ""), 4, names={3: MARKUP})
    data, tables = (
        corpus(1, "remix vinyl synth loop " * 12),
        {"date_column": "day", "group_column": "shop", "keep_columns": "text"},
    )
    return ldaspark.train(
        None,
        data,
        tmp_path_factory.mktemp("report") / "model",
        topics=5,
        previous=first.folder.path,
        **tables,
    )


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    for flag in ("headless", "disable-gpu", "disable-background-networking"):
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


class Page:
    def __init__(self, browser, folder, file):
        self.browser, self.file = browser, file
        write_report(LocalLocation(folder), LocalLocation(file))

    def open(self, view, size=DESKTOP):
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        self.browser.get("about:blank")
        self.browser.get(f"{self.file.as_uri()}#view={view}")

    def run(self, script):
        """Once what the last action set off has been drawn."""
        self.browser.execute_async_script(
            "setTimeout(() => requestAnimationFrame(arguments[0]), 20)"
        )
        return self.browser.execute_script(script)

    def __call__(self, selector):
        return self.run(
            f"return [...document.querySelectorAll({selector!r})].filter((each) => each.checkVisibility())"
        )

    def texts(self, selector):
        return [each.get_attribute("textContent") for each in self(selector)]

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()


@pytest.fixture
def page(browser, model, tmp_path):
    yield Page(browser, model.folder.path, tmp_path / "report.html")
    assert browser.get_log("browser") == []
    browser.execute_script("localStorage.clear()")


@pytest.mark.parametrize("size", [DESKTOP, PHONE])
def test_every_view_is_accessible_inert_and_fits(page, size):
    for view in VIEWS:
        page.open(view, size)
        assert page("h2, .topic")
        assert (page("img, b b"), page.browser.title) == ([], "Topics of model")
        assert page.run("return document.documentElement.scrollWidth <= innerWidth")
        assert page.run("return performance.getEntriesByType('resource')") == []
        serious = [
            each["id"]
            for each in Axe().run(page.browser)["violations"]
            if each["impact"] in ("serious", "critical")
        ]
        assert (view, serious) == (view, [])


def test_the_overview_says_what_was_read_what_stands_out_and_what_changed(page):
    page.open("overview")
    page("summary")[0].click()  # all the findings
    (text,) = page.texts("main")
    for part in (
        "400 documents were read, from 2026-01 to 2026-08",
        " is more common in 2026-",
        f"more common in {MARKUP}",
        "Since the last model",
    ):
        assert part in text
    boxes = page.run(
        "return [...document.querySelectorAll('.map text')].map((each) => each.getBoundingClientRect())"
    )
    assert len(boxes) > 3
    for a, b in itertools.combinations(boxes, 2):
        assert (
            a["right"] < b["left"]
            or b["right"] < a["left"]
            or a["bottom"] < b["top"]
            or b["bottom"] < a["top"]
        )
    page.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
    printed = page("nav, button"), len(page(".bars tr"))
    page.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": ""})
    assert printed == ([], 5)


def test_search_and_the_history(page, model):
    page.open("topics")
    changed = {row["status"] for row in model.table("changes").to_pylist()} - {"continued"}
    assert set(page.texts(".topic .change")) == changed != set()
    page("#search")[0].send_keys("rice")
    assert (page.texts(".topic mark")[0], "price" in page.texts(".topic mark")) == ("rice", False)
    page(".topic")[0].click()
    title, words = page.texts("h2"), page.texts(".word")
    page("#relevance")[0].send_keys(Keys.HOME)
    Select(page("#order")[0]).select_by_value("id")
    assert page.texts(".word") != words

    def shown():
        return [
            page(f"#{name}")[0].get_property("value") for name in ("search", "order", "relevance")
        ]

    page.browser.back()
    assert shown() == ["rice", "share", "0"]
    page.browser.back()
    assert shown() == ["rice", "share", "1"]
    page.browser.forward()
    assert (shown(), page.texts("h2")) == (["rice", "share", "0"], title)


@pytest.mark.parametrize("size", [DESKTOP, PHONE])
def test_a_chosen_topic_opens_at_its_top(page, size):
    page.open("topics", (size[0], 400))
    assert page.run("scrollTo(0, 9999); return scrollY") > 0
    page.run("document.querySelector('.topic:last-child').click()")
    assert 0 < page.run("return document.querySelector('h2').getBoundingClientRect().top") < 250
    assert page.run("return scrollY") == 0


def test_the_keyboard_reaches_a_topic_and_a_charts_numbers(page):
    page.open("topics")

    def tab_to(selector):
        for _ in range(30):
            page.press(Keys.TAB)
            if page.run(f"return document.activeElement.matches({selector!r})"):
                return
        pytest.fail(f"Tab never reaches {selector}")

    tab_to(".topic")
    page.press(Keys.DOWN, Keys.ENTER)
    assert page.texts("h2 bdi") == [page.texts(".topic b")[1]]
    tab_to("summary")
    page.press(Keys.ENTER)
    assert page.texts("details tbody th") == [f"2026-0{month}" for month in range(1, 9)]


def test_documents_can_be_read(page, model):
    sea = model.topic_ids[model.topic_word[:, model.vocabulary.index("whale")].argmax()]
    page.open(f"topics&topic={sea}")
    opening = page.texts(".document p[dir] span")[0]
    assert opening.startswith(f"1 < 2 {MARKUP}")
    assert opening.removesuffix("…").split()[-1] in model.vocabulary
    assert "whale" in page.texts(".document mark")
    page(".document button")[0].click()
    assert len(page.texts(".document p[dir] span")[0]) > len(opening)


def test_topics_and_groups_are_compared(page, model):
    page.open("compare&topics=0,1")
    Select(page("#compared-2")[0]).select_by_value("2")
    assert [len(page(part)) for part in ("polyline", "polygon", ".bars")] == [3, 3, 2]
    page.open("groups")
    Select(page("#group")[0]).select_by_index(1)
    fruit = model.names[model.topic_word[:, model.vocabulary.index("apple")].argmax()]
    assert (page.texts("h2 bdi"), page.texts(".bars th")[0]) == ([MARKUP], f"{fruit}beyond chance")


def test_edits_survive_a_reload_and_become_files_that_the_commands_read(
    page, model, tmp_path, command
):
    name, (kept, gone, parted, hidden) = '=cmd|"a", \\b', model.topic_ids[:4]
    page.open(f"topics&topic={kept}")
    page("#rename")[0].send_keys(Keys.CONTROL, "a", Keys.NULL, name, Keys.TAB)
    assert page.run("return document.activeElement.id") == "merge"
    page.open(f"topics&topic={gone}")
    Select(page("#merge")[0]).select_by_value(str(kept))
    for topic, control in [(parted, "#split"), (hidden, "#hide")]:
        page.open(f"topics&topic={topic}")
        page(control)[0].click()
    page.open("edits")
    page.browser.execute_cdp_cmd(
        "Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)}
    )
    for button, file in [("#save-edits", "edits.toml"), ("#save-names", "names.csv")]:
        page(button)[0].click()
        deadline = time.monotonic() + 20
        while not (tmp_path / file).exists() and time.monotonic() < deadline:
            time.sleep(0.05)
    assert f"{kept},\"'=cmd" in (tmp_path / "names.csv").read_text()
    copy = shutil.copytree(model.folder.path, tmp_path / "copy")
    assert command("name", "--model", copy, "--names", tmp_path / "names.csv").returncode == 0
    assert ldaspark.load(copy).names[0] == name
    refined = ldaspark.refine(
        None,
        corpus(1, "remix vinyl synth loop " * 12),
        model,
        tmp_path / "edits.toml",
        tmp_path / "new",
    )
    statuses = {row["topic"]: row["status"] for row in refined.table("changes").to_pylist()}
    assert ([statuses[each] for each in (gone, parted, hidden)], refined.names[0]) == (
        ["merged", "split", "hidden"],
        name,
    )


def test_a_released_model_opens(browser, tmp_path):
    page = Page(
        browser, Path(__file__).parent / "fixtures/format-1/model", tmp_path / "report.html"
    )
    for view in VIEWS:
        page.open(view)
        assert page("h2")
    assert browser.get_log("browser") == []

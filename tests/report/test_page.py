"""The pages, driven in headless Chromium."""

import functools
import os
import shutil

import pytest
from report import pages
from selenium import webdriver
from selenium.webdriver import Keys
from selenium.webdriver.support.wait import WebDriverWait

pytestmark = pytest.mark.needs("chromium", "chromedriver", "sh")

ANSWERS = {
    "one": "Wrong answer on case 2",
    "several": "1 of 3 solutions is accepted",
    "contest": "8 of 9 problems are solved. 0 of 2 packages are sound",
    "stress": "Wrong answer on an input of 2 tokens",
    "dialogue": "Wrong answer on case 1",
    "scores": "high.sh leads with 100.00% of the best so far",
    "grades": "1 of 3 students needs a look",
    "holes": "The tests have 1 hole",
}
# Of each element that has words of its own, the contrast with what lies behind it, as WCAG defines it.
FAINT = """
    const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
    const luminance = (colours) => {
        for (const colour of colours) { canvas.fillStyle = colour; canvas.fillRect(0, 0, 1, 1); }
        const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((x) => ((x / 255 + .055) / 1.055) ** 2.4);
        return .2126 * r + .7152 * g + .0722 * b + .05;
    };
    const behind = (x) => (x ? [...behind(x.parentElement), getComputedStyle(x).backgroundColor] : []);
    return [...document.querySelectorAll(".veris *:not(#from-pytest div *, :nth-child(n + 9))")].filter((x) => {
        if (!x.checkVisibility() || ![...x.childNodes].some((node) => node.data?.trim())) return false;
        const pair = [luminance(behind(x)), luminance([getComputedStyle(x).color])];
        return Math.max(...pair) / Math.min(...pair) < 4.5;
    }).map((x) => x.outerHTML);
"""
# A cell has to open a case of its own, with the verdict that its colour shows. Of those that passed, one is tried.
MISLED = """
    const dialog = document.querySelector("dialog"), tried = new Set(), pushState = history.pushState;
    history.pushState = history.replaceState;
    const misled = [...document.querySelectorAll("main a[href^='#']")].filter((link) => {
        if (!link.hash.startsWith("#case-")) return !document.querySelector(link.hash);
        if (link.closest(".cells")?.querySelector(`[href='${link.hash}']`).isSameNode(link) === false) return true;
        const kind = /AC|pass|skip/.exec(link.className || link.closest("tr")?.innerHTML)?.[0] ?? link.hash;
        if (tried.has(kind)) return false;
        tried.add(kind);
        link.click();
        const state = link.className ? dialog.querySelector(`.badge.${link.className}`) : true;
        return !dialog.open || !state || dialog.scrollWidth > dialog.clientWidth;
    });
    dialog.close();
    history.replaceState(null, "", location.pathname);
    history.pushState = pushState;
    return misled.map((link) => link.outerHTML);
"""


class Reader:
    def __init__(self, browser, tmp_path_factory):
        self.browser, self._folders = browser, tmp_path_factory
        self.folder = functools.cache(self._made)

    def _made(self, kind):
        getattr(pages, kind)(folder := self._folders.mktemp(kind))
        return folder

    def open(self, kind, name="page.html"):
        self.view(1300, "light")
        self.browser.get((self.folder(kind) / name).as_uri())
        return self

    def view(self, width, scheme):
        screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": width < 500}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def ask(self, expression, *arguments):
        return self.browser.execute_script(f"return {expression}", *arguments)

    def texts(self, selector):
        return self.ask("[...document.querySelectorAll(arguments[0])].map((x) => x.innerText.trim())", selector)

    def click(self, selector, place=0):
        self.browser.find_elements("css selector", selector)[place].click()

    def press(self, *keys):
        webdriver.ActionChains(self.browser, duration=0).send_keys(*keys).perform()

    def await_overview(self):
        WebDriverWait(self.browser, 30, 0.02).until(lambda _: not self.texts("dialog[open]"))

    def rerun(self, kind):
        return pages.run(self.folder(kind), self.texts("dialog .rerun code")[0] + " -v")


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    for flag in ["--headless", "--disable-gpu", "--no-first-run", *quiet, *(["--no-sandbox"] * (os.geteuid() == 0))]:
        options.add_argument(flag)
    options.add_argument(f"--user-data-dir={tmp_path_factory.mktemp('browser')}")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as browser:
        yield Reader(browser, tmp_path_factory)


def assert_fits_a_phone_and_can_be_read(reader):
    assert reader.browser.execute_script(FAINT) == []
    reader.view(390, "dark")
    assert reader.ask("[innerWidth, document.documentElement.scrollWidth]") == [390, 390]
    assert reader.ask("getComputedStyle(document.body).backgroundColor") == "rgb(13, 17, 23)"
    assert reader.browser.execute_script(FAINT) == []


def look_at(reader, kind):
    """What holds for every page. It leaves the page open, as it was."""
    assert reader.open(kind).texts("main h1")[0] == ANSWERS[kind]
    assert_fits_a_phone_and_can_be_read(reader)
    assert reader.ask("[...document.querySelectorAll('#all td a')].every((x) => x.offsetWidth > 0)")
    assert reader.browser.execute_script(MISLED) == []
    assert [entry for entry in reader.browser.get_log("browser") if entry["level"] == "SEVERE"] == []
    reader.view(1300, "light")


def test_one_solution(reader):
    look_at(reader, "one")
    assert (reader.folder("one") / "page.html").stat().st_size < 100_000
    assert reader.texts(".cells a") == ["✓ 1", "✗ 2", "✗ 3", "T 4", "✗ 5<img src=x>", "✗ 6"]
    heights = reader.ask("[...document.querySelectorAll('.chart a')].map((bar) => bar.offsetHeight)")
    assert heights[3] > 3 * heights[0]
    assert reader.texts("main ol li") == pages.TABLE.split()
    assert reader.texts("main :is(mark, .absent)") == ["20", "missing line"]

    reader.click(".cells a")
    assert reader.texts("dialog figcaption") == ["Input 4 B", "Output empty"]
    assert reader.texts("dialog .rerun code")[0].endswith("--veris-checker=epsilon --veris-case=1")
    reader.click("[data-go=failure]")
    reader.click("[data-go=next]")
    assert reader.texts("dialog mark") == ["17000", "oops"]
    assert "oops\n17001" in pages.run(reader.folder("one"), reader.texts("dialog footer code")[-1])
    reader.press(Keys.RIGHT, Keys.RIGHT)
    assert reader.texts("dialog pre") == [pages.MARKUP + r"\0\xff\x1b[1m"]
    assert (reader.browser.title, reader.texts("img[src='x']")) == ("Wrong answer on case 2 · veris", [])
    reader.press(Keys.RIGHT)
    assert reader.texts("dialog mark") == ["2", "2.5"]
    reader.press(Keys.ESCAPE)
    reader.await_overview()

    def sorted_by(column):
        reader.browser.find_elements("css selector", "#all th button")[column].send_keys(Keys.ENTER)
        return reader.texts(f"#all td:nth-child({column + 1})")

    for column, units in {4: {"KiB": 1, "MiB": 1024}, 3: {"ms": 0.001, "s": 1}}.items():
        values = [float(text.split()[0]) * units[text.split()[1].rstrip("+")] for text in sorted_by(column)]
        assert values == sorted(values)
    assert reader.texts("#all .badge")[-1] == "TLE"  # it was idle, and used hardly any CPU time
    assert sorted_by(0) == ["AC", "TLE", *["WA"] * 4]


def test_several_solutions_by_keyboard(reader):
    look_at(reader, "several")
    assert reader.texts(".solution .badge") == ["AC", "WA", "CE"]
    assert "print(<b>" in reader.texts(".solution pre")[0]
    assert reader.texts(".differing tbody :is(th, a)") == ["68", "AC", "WA"]
    assert reader.texts(".differing thead th") == ["Case", "right.sh", pages.LONG_PATH]
    assert "1 of the other tests failed" in reader.texts(".answer p")[0]
    assert "assert 'own' == 1" in reader.texts("#from-pytest")[0]

    reader.open("several").press(Keys.TAB, Keys.DOWN)
    assert int(reader.ask("document.activeElement.title").partition(":")[0]) > 20
    reader.press(Keys.TAB)
    assert reader.ask("document.activeElement.textContent") == "on case 68"
    reader.press(Keys.TAB, Keys.END, Keys.LEFT, Keys.LEFT, Keys.ENTER)
    assert reader.texts("dialog :is(h2, mark, .cells a)") == ["Case 68", "68", "x", "AC right.sh"]
    assert reader.ask("document.activeElement.matches('dialog *')")
    assert "-o veris_time_limit=7" in reader.texts("dialog .rerun")[0]
    assert " 1 failed, 69 deselected" in reader.rerun("several")
    reader.press(Keys.RIGHT)
    reader.browser.back()
    reader.await_overview()
    assert reader.ask("document.activeElement.title").startswith("68: WA")
    reader.press(*[Keys.TAB] * 4, "wa lazy")
    assert reader.texts("#all td a") == ["68"]


def test_a_contest_with_packages(reader):
    look_at(reader, "contest")
    assert reader.texts(".solution .badge") == ["AC"] * 8 + ["WA"]
    assert reader.texts(".package > header :is(.badge, h2)") == ["not sound", "echo", "not sound", "unreadable"]
    assert "not valid YAML" in reader.texts(".package")[1]
    reader.click(".submissions a.WA", -1)
    assert reader.texts("dialog :is(h2, mark)") == ["Case secret/3", "3", "1"]
    rerun = reader.rerun("contest")
    assert "echo::accepted/wrong.py FAILED" in rerun and " 1 failed, " in rerun and "PASSED" not in rerun


def test_a_stress_test_opens_both_inputs(reader):
    look_at(reader, "stress")
    assert len(reader.texts("main ol")[0].split()) == 2
    reader.click(".cells a", 1)
    assert reader.texts("dialog li") == ["3", "5 6 7"]


def test_a_dialogue_opens_at_its_end(reader):
    look_at(reader, "dialogue")
    top, last, bottom = reader.ask(
        "[(box = document.querySelector('.dialogue > div')).getBoundingClientRect().top,"
        " box.querySelector('li:last-child').getBoundingClientRect().top, box.getBoundingClientRect().bottom]"
    )
    assert top < last < bottom and reader.texts(".dialogue li")[-1] == "reply 60"


def test_scores_and_holes(reader):
    look_at(reader, "scores")
    assert reader.texts(".best") == ["2,138,490"] * 2
    look_at(reader, "holes")
    assert reader.texts(".proof :is(li, mark)") == ["-1", "1", "-1"]


def test_a_class_and_a_students_page(reader):
    look_at(reader, "grades")
    assert reader.texts("#students th button") == ["Student", "Points", "count up", "Remarks"]
    reader.click("#students th button", 1)
    assert reader.texts("#students tbody th") == ["studentc (43)", "studenta (411)", "studenta (41)"]
    reader.click("#students a.WA")
    assert reader.texts("dialog :is(li, mark)") == ["31", "end of line", "1 space"]
    reader.click("[data-go=previous]")
    table = (reader.folder("grades") / "grades.csv").read_text()
    assert "1 passed, 2 deselected" in reader.rerun("grades")
    assert (reader.folder("grades") / "grades.csv").read_text() == table

    reader.open("grades", "feedback/studenta_411.html")
    assert reader.texts("h1, mark") == ["studenta: 0 of 10 points", "end of line", "1 space"]
    assert reader.ask("[...document.links].map((link) => !!document.querySelector(link.hash))") == [True]
    assert_fits_a_phone_and_can_be_read(reader)

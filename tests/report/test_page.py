"""The HTML report, driven in headless Chromium."""

import os
import shlex
import shutil

import pytest
from selenium import webdriver

pytestmark = pytest.mark.needs("chromium", "chromedriver")

MARKUP = "</template><img src=x onerror=document.title='hacked'>"
SOLUTION = f"""
    import sys, time
    order = input()
    if order == "long": print("\\n".join("oops" if n == 700_000 else str(n) for n in range(1, 1_000_001)))
    if order == "slow":
        x = b"x" * (110 << 20)
        while time.process_time() < 1.1: pass
    if order == "markup":
        for stream in (sys.stdout, sys.stderr): stream.buffer.write({MARKUP.encode()!r} + b"\\0\\xff\\x1b[1m")
    if order == "floats": print("1.0000001 2.5")
"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    for flag in ["--headless", "--disable-gpu", "--no-first-run", *quiet, *(["--no-sandbox"] * (os.geteuid() == 0))]:
        options.add_argument(flag)
    options.add_argument(f"--user-data-dir={tmp_path_factory.mktemp('browser')}")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        driver.set_window_size(1300, 900)
        yield driver


def texts(within, selector):
    return [element.text for element in within.find_elements("css selector", selector)]


def open_case(browser, number):
    browser.find_elements("css selector", ".grid a")[number - 1].click()
    return browser.find_element("css selector", f"veris-details[data-item='item-{number}']")


def test_the_page(project, browser):
    answer = "".join(f"{n}\n" for n in range(1, 1_000_001))
    cases = {
        "1": ("fine", ""),
        "2": ("long", answer),
        "3": ("slow", ""),
        "4<img src=x>": ("markup", "a"),
        "5": ("floats", "1 2"),
    }
    project.write({"sol.py": SOLUTION}).cases(cases)
    project.judge("sol.py", "--veris-data=data", "--veris-checker=epsilon", "--html=r.html", "--self-contained-html")
    assert (project.path / "r.html").stat().st_size < 200_000
    browser.get((project.path / "r.html").as_uri())

    assert texts(browser, ".final") == ["✗ WA"]
    assert texts(browser, ".grid a") == ["✓ 1", "✗ 2", "✓ 3", "✗ 4", "✗ 5"]
    heights = [bar.size["height"] for bar in browser.find_elements("css selector", ".chart i")]
    assert heights[2] > 3 * heights[0]

    passed = open_case(browser, 1)
    assert texts(passed, "h4") == ["Input 4 B", "Expected output empty", "Output empty"]
    rerun = project.run(*shlex.split(texts(passed, "code")[0])[1:])
    rerun.assert_outcomes(passed=1, deselected=4)
    assert texts(open_case(browser, 2), "mark") == ["700000", "oops"]
    assert texts(open_case(browser, 5), "mark") == ["2", "2.5"]
    assert MARKUP + r"\0\xff\x1b[1m" in open_case(browser, 4).text
    assert (browser.title, browser.find_elements("css selector", "img[src='x']")) == ("veris", [])

    for column, units in {"time": {"ms": 0.001, "s": 1}, "memory": {"MiB": 1}}.items():
        browser.find_element("css selector", f"th[data-column-type='{column}']").click()
        values = [float(number) * units[unit] for number, unit in map(str.split, texts(browser, f".col-{column}"))]
        assert values == sorted(values)
    browser.find_element("css selector", "th[data-column-type='verdict']").click()
    assert texts(browser, ".col-verdict") == ["✓ AC"] * 2 + ["✗ WA"] * 3
    assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []


@pytest.mark.parametrize("workers", [(), ("-n2",)])
def test_several_solutions_and_a_compile_error(project, browser, workers):
    project.write({"a.py": "print(1)", "b.py": "print(2)", "c.py": "print(<b>"}).cases({1: ("", "1"), 2: ("", "2")})
    project.judge("a.py", "--veris-solution=b.py", "--veris-solution=c.py", "--html=r.html", *workers)
    browser.get((project.path / "r.html").as_uri())
    assert [texts(row, "td.cells a") for row in browser.find_elements("css selector", ".matrix tr")[1:]] == [
        ["✓", "✗"],
        ["✗", "✓"],
        ["·", "·"],
    ]
    assert "print(<b>" in texts(browser, ".card.CE pre")[0]

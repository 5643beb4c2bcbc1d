"""The review page in Chromium, driven by key presses."""

import os
import re
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from references.listening import scored_season
from references.reviewing import finish, open_desk
from werkzeug.serving import make_server

from barkwave.corpus.verdicts import read_verdicts, verdicts_file
from barkwave.review.server import application

pytestmark = [pytest.mark.servers, pytest.mark.xdist_group("browser")]
expect.set_options(timeout=30_000)

FILE = verdicts_file("spring")
ODD = '=1+1 <script>alert("x")</script> <img src=x> & 鳥 #%'


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, tmp_path, monkeypatch):
    """The best hit of either label is in 0.wav, the next in 1.wav, and so on."""
    monkeypatch.chdir(tmp_path)
    scores = [[[0.9 - number / 10] * 2] for number in range(5)]
    finish(scored_season(scores, labels=("owl", ODD)), facts={ODD: {"<b>": "<i>it</i>"}})
    page, errors = browser.new_page(viewport={"width": 375, "height": 700}), []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda said: "Content Security" in said.text and errors.append(said.text))
    yield page
    page.close()
    assert not errors


@pytest.fixture
def served(page):
    server = make_server("127.0.0.1", 0, application(open_desk(), "secret"), threaded=True)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    page.goto(f"http://127.0.0.1:{server.port}/secret/")
    expect(page.get_by_role("searchbox")).to_be_focused()
    yield
    server.shutdown()


def ready(page, name):
    expect(page.locator("#where")).to_contain_text(name)
    page.wait_for_selector("#yes[aria-disabled=false]")


def answers():
    return [(each.path, each.verdict) for each in read_verdicts(FILE)]


def test_keys_judge_and_undo_and_never_an_unseen_clip(page, served):
    page.keyboard.press("Enter")
    ready(page, "0.wav")
    # A second press that comes just as the next clip appears, however slow this machine is.
    page.evaluate("""new MutationObserver((_, own) => {
        own.disconnect();
        document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "u", bubbles: true}));
    }).observe(document.getElementById("sound"), {childList: true})""")
    page.keyboard.down("y")
    ready(page, "1.wav")
    page.keyboard.down("y")  # still held, so it repeats
    page.keyboard.up("y")
    page.keyboard.press("n")
    ready(page, "2.wav")
    assert answers() == [("0.wav", "yes"), ("1.wav", "no")]
    for name in ("1.wav", "0.wav"):
        page.keyboard.press("z")
        expect(page.locator("#where")).to_contain_text(name)
    assert answers() == []

    ready(page, "0.wav")
    FILE.unlink()
    FILE.mkdir()
    page.keyboard.press("u")
    expect(page.get_by_role("alert")).to_contain_text("Not saved. data/reviews/spring.csv cannot")
    FILE.rmdir()
    ready(page, "0.wav")
    page.keyboard.press("U")
    expect(page.locator("#where")).to_contain_text("1.wav")
    expect(page.get_by_role("alert")).to_be_hidden()
    assert answers() == [("0.wav", "unsure")]


def test_a_label_stays_text_and_measuring_hides_the_score(page, served):
    page.keyboard.type("鳥")
    page.keyboard.press("Enter")
    expect(page.locator("#where")).to_contain_text("score 0.90")
    page.get_by_role("button", name="Measure").click()
    page.reload()
    ready(page, ".wav")
    expect(page.locator("h1")).to_have_text(f"Is there {ODD} in the window?")
    expect(page.locator("#facts")).to_have_text("<b>: <i>it</i>")
    expect(page.locator("#where")).not_to_contain_text("score")
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    page.keyboard.press("y")
    expect(page.locator("#tally")).to_have_text("1 of 100 verdicts.")
    assert [(each.label, each.purpose) for each in read_verdicts(FILE)] == [(ODD, "measure")]


def test_the_command_opens_the_page_and_says_how_to_retrain(page):
    command = [Path(sys.executable).with_name("barkwave"), "review", "spring", "--label", "OWL"]
    # This browser only prints what it is asked to open.
    variables = os.environ | {"BROWSER": "echo %s"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=variables) as process:
        try:
            opened = next(line for line in process.stdout if line.startswith("file:")).strip()
            page.goto(opened)
            ready(page, "0.wav")
            assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\w{32}/#.*", page.url)
            assert page.url.split("/")[3] not in opened
            page.keyboard.press("y")
            ready(page, "1.wav")
            process.terminate()
            said = process.communicate(timeout=60)[0]
        finally:
            process.kill()
    assert "spring.csv: 1." in said and "dvc repro" in said
    page.keyboard.press("y")
    expect(page.get_by_role("alert")).to_contain_text("Not saved. barkwave review does not answer")
    assert answers() == [("0.wav", "yes")]

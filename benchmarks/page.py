"""How long the review page takes from a key press to the next clip."""

import io
import shutil
import subprocess
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
import soundfile
from references.reviewing import finish
from references.scored import header_of, season_with

RATE, WINDOW_S, MINUTES, VERDICTS = 48_000, 3, 60, 20
#: The times from each key press until a frame has been drawn with the next clip.
WATCH = """() => {
  window.waits = [];
  addEventListener("keydown", event => window.pressed = event.timeStamp, true);
  new MutationObserver(() => requestAnimationFrame(() => setTimeout(
    () => waits.push(performance.now() - pressed)
  ))).observe(document.getElementById("sound"), {childList: true});
}"""


def run(_options) -> None:
    """from a key press to the next clip, saving included, in an hour of WAV, FLAC and MP3."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for suffix in ("wav", "flac", "mp3"):
            with tempfile.TemporaryDirectory() as folder, chdir(folder):
                survey(Path(f"site/hour.{suffix}"))
                waits = judge(browser.new_page())
            print(f"{suffix}: median {np.median(waits):.0f} ms, longest {max(waits):.0f} ms")


def survey(path: Path) -> None:
    """An hour of noise, whose windows have random scores."""
    random = np.random.default_rng(0)
    minute = 0.05 * random.standard_normal(60 * RATE)
    path.parent.mkdir()
    if path.suffix == ".mp3":  # Encoding is slow, and MP3s may be joined.
        soundfile.write(encoded := io.BytesIO(), minute, RATE, format="MP3")
        path.write_bytes(encoded.getvalue() * MINUTES)
    else:
        with soundfile.SoundFile(path, "w", RATE, 1) as file:
            for _ in range(MINUTES):
                file.write(minute)
    header = header_of({"owl": 5000})
    clips = header.clips.model_copy(update={"sample_rate": RATE, "length": WINDOW_S * RATE})
    scores = enumerate(random.random(MINUTES * 60 // WINDOW_S - 1))
    finish(season_with(header.model_copy(update={"clips": clips}), {str(path): scores}))


def judge(page) -> list[float]:
    """As fast as the page takes answers."""
    command = ["barkwave", "review", "spring", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            page.goto(next(line for line in process.stdout if "http:" in line).strip())
            page.wait_for_selector("#yes[aria-disabled=false]")
            page.evaluate(WATCH)
            for _ in range(VERDICTS):
                page.keyboard.press("y")
                page.wait_for_selector("#yes[aria-disabled=false]")
            return page.evaluate("waits")
        finally:
            page.close()
            process.terminate()
            process.communicate()

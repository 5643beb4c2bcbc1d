import base64
import html
import io
import json
import os
import queue
import re
import shutil
import signal
import subprocess
import threading
import warnings
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd
import pytest
import soundfile
from built import Built
from matplotlib.image import imread
from projects import tiny_params, write_corpus, write_noise

from barkwave.report.sound import playable_wav, spectrogram_png
from barkwave.report.style import accuracy_ceiling, drawing, legible, panels, png

MARKUP = "<img src=x> $a_$"
RECIPES = {
    "mfcc-rf": {"feature": "mfcc", "classifier": {"name": "forest", "trees": 5}},
    "nearest": {"feature": "mfcc", "classifier": "knn"},
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    calls = write_corpus(folder / "data/calls")
    (calls / "crow").rename(calls / MARKUP)
    (calls / "owl").rename(calls / "フクロウ")
    (calls / "wren/broken.wav").write_text("not audio")
    write_noise(folder / "data/noise", scenes=("hiss", "雨"))
    return folder


@pytest.fixture(autouse=True)
def inside(root, monkeypatch):
    monkeypatch.chdir(root)


@pytest.fixture
def study():
    split = {"by": "clip", "evaluate": "all"}
    noise = {"test": "data/noise", "snr_db": [-30, 40]}
    return Built(tiny_params(recipes=RECIPES, split=split, noise=noise))


def text_of(markup):
    return " ".join(html.unescape(re.sub("<[^>]+>", "", markup)).split())


def embedded(markup, media_type):
    found = re.findall(f'"data:{re.escape(media_type)};base64,([^"]+)"', markup)
    return [base64.b64decode(html.unescape(each)) for each in found]


def test_the_page_starts_with_the_leaderboards_answer(study):
    page = study["animals/report.html"].decode()
    first = text_of(page[page.index("<body>") : page.index('id="ranking"')])
    table = study.table("animals/leaderboard.csv")
    best, second = table.iloc[0], table.iloc[1]
    worst = table[(table["recipe"] == best.recipe) & (table["snr_db"] == -30)].iloc[0]
    assert "Split by clip" in first
    commonest = study.table("animals/clips.csv")["label"].value_counts(normalize=True).max()
    assert f"commonest class would score {100 * commonest:.1f}%" in first
    assert re.search(f"{best.recipe} [a-z ]+: {best.accuracy:.1f}% correct", first)
    assert ("unlikely to be luck" if second.diff_ci_high < 0 else "cannot tell it apart") in first
    assert f"drops below half of that at −30 dB ({worst.accuracy:.1f}%)" in first
    in_band = re.search(r"in-band SNR there is (\S+) dB", first)[1].replace("−", "-")
    assert float(in_band) == pytest.approx(worst.in_band_snr_db, abs=0.06)


@pytest.mark.parametrize(
    ("accuracy", "high", "top"), [(18, 24, 30), (41, np.nan, 50), (0, 0, 10), (99, 100, 100)]
)
def test_an_accuracy_axis_ends_just_above_its_lines(accuracy, high, top):
    tables = (
        pd.DataFrame({"accuracy": [a], "ci_high": [b]}) for a, b in [(0, 0), (accuracy, high)]
    )
    assert accuracy_ceiling(*tables) == top


def test_the_page_keeps_labels_as_text_and_names_its_sources(study):
    page = study["animals/report.html"].decode()
    assert MARKUP not in page
    for words in (MARKUP, "フクロウ", "wren/broken.wav", "trees: 5", "scikit-learn", "table3.csv"):
        assert words in text_of(page)
    figures = [each.decode() for each in embedded(page, "image/svg+xml")]
    assert len(figures) == 3 and ">雨</text>" in figures[2]
    assert page.count("Split by clip") == 1 and not any("Split by" in each for each in figures)


def test_mistakes_are_real_and_play_the_clip_that_was_mistaken(study):
    cards = study["animals/report.html"].decode().split('class="card"')[1:]
    rows = study["animals/predictions.parquet"]
    rows = rows[rows["recipe"] == study.table("animals/leaderboard.csv")["recipe"][0]]
    assert len(cards) == 9
    for card in cards:
        words = text_of(card)
        clip = int(re.search(r"Clip (\d+)", words)[1])
        noise, snr = (re.findall(r"In (\S+) at (\S+) dB", words.replace("−", "-")) or [("", "")])[0]
        own = rows[(rows["clip"] == clip) & (rows["noise"] == (noise or "clean"))]
        (row,) = (own[own["snr_db"] == float(snr)] if snr else own).itertuples()
        assert row.label != row.predicted
        assert f"{row.label}, taken for {row.predicted}" in words
        exact = study[f"animals/audio/mixed/{f'{noise}_{snr}' if snr else 'clean'}/{clip}.wav"]
        pair = [
            soundfile.read(io.BytesIO(wav))[0] for wav in (exact, embedded(card, "audio/wav")[0])
        ]
        assert np.corrcoef(pair)[0, 1] > 0.9999


def test_a_study_without_noise_or_rivals_has_every_output():
    quiet = Built(tiny_params(noise={"test": None}))
    assert "is the only recipe" in text_of(quiet["animals/report.html"].decode())
    assert list(quiet.table("animals/leaderboard.csv")["noise"]) == ["clean"]
    assert imread(io.BytesIO(quiet["animals/accuracy.png"])).std() > 0


def test_pngs_draw_no_missing_glyph(study):
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Glyph")
        for name in ("accuracy.png", "overview.png"):
            assert imread(io.BytesIO(study[f"animals/{name}"])).std() > 0


def test_names_that_cannot_be_drawn_are_numbered_and_none_collide():
    assert legible(["Соловей", "大山雀", "عندليب"]) == ["Соловей", "class 2", "class 3"]
    assert len(set(legible(["a" * 40 + "1", "a" * 40 + "2"]))) == 2


def test_notes_lie_below_all_else_on_a_figure():
    def saved(notes):
        with drawing():
            figure, (ax,) = panels()
            ax.plot([0, 1], label="line")
            figure.legend(loc="outside lower center")
            return imread(io.BytesIO(png(figure, notes)))[..., :3]

    bare, noted = saved([]), saved(["Synthetic. 大"])
    is_brown = noted[..., 0] - noted[..., 2] > 0.2
    assert np.flatnonzero(is_brown.any(axis=1))[0] > len(bare) - 15


@pytest.mark.parametrize(
    ("rate", "played", "seconds"), [(1000, 8000, 1 / 8), (2000, 8000, 1), (384_000, 38_400, 10)]
)
def test_any_rate_can_be_seen_and_heard(rate, played, seconds):
    tone = 50 * np.sin(2 * np.pi * np.arange(rate) / 8).astype(np.float32)
    info = soundfile.info(io.BytesIO(playable_wav(tone, rate)))
    assert (info.samplerate, info.duration) == (played, seconds)
    brightness = imread(io.BytesIO(spectrogram_png(tone)))[..., :3].sum(axis=(1, 2))
    assert brightness.argmax() / len(brightness) == pytest.approx(0.75, abs=0.05)


PHONE = b"""<iframe src="report.html" width="375" height="700"></iframe><script>
onload = async () => {
  const page = frames[0].document, sounds = [...page.querySelectorAll("audio")];
  await Promise.all(sounds.map(sound => sound.readyState || sound.error ||
    new Promise(done => sound.onloadedmetadata = sound.onerror = done)));
  fetch("seen", {method: "POST", body: JSON.stringify({
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    answerTop: page.querySelector("#answer").getBoundingClientRect().top,
    widths: [...page.images].map(image => image.naturalWidth),
    seconds: sounds.map(sound => sound.duration),
    fetched: frames[0].performance.getEntriesByType("resource").map(entry => entry.name),
  })});
};</script>"""
QUIET = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync"""


@pytest.mark.servers
def test_the_page_works_in_a_browser_at_phone_width(study, tmp_path):
    browser = shutil.which("chromium") or pytest.skip("chromium is not on PATH")
    files, reports = {"/": PHONE, "/report.html": study["animals/report.html"]}, queue.Queue()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(files.get(self.path, b""))

        def do_POST(self):
            reports.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        command = [browser, *QUIET.split(), f"--user-data-dir={tmp_path}"]
        command += ["--no-sandbox"] * (os.geteuid() == 0)
        address = f"http://127.0.0.1:{server.server_port}/"
        with subprocess.Popen([*command, address], start_new_session=True) as process:
            try:
                seen = reports.get(timeout=120)
            finally:
                os.killpg(process.pid, signal.SIGKILL)
                server.shutdown()
    assert (seen["overflow"], seen["fetched"]) == (0, [])
    assert seen["answerTop"] < 350
    assert len(seen["widths"]) > 3 and all(seen["widths"])
    assert set(seen["seconds"]) == {0.5}

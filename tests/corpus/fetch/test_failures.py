import time
from email.utils import formatdate
from pathlib import Path

import pytest
from references.services import MP3, WAV, audio_files, reply, rows

from barkwave.corpus.fetch import client


@pytest.mark.parametrize(
    "fault",
    [
        reply(status=404),
        reply(status=500),
        reply(b"<html>Log in</html>"),
        reply(b""),
        reply(WAV[:5000], Content_Length=len(WAV)),
    ],
    ids=["missing", "broken", "web page", "empty", "cut short"],
)
def test_a_failed_file_stops_no_other_and_is_fetched_next_time(xc, api, cdn, tmp_path, fault):
    cdn.routes["/2/download"] = fault
    result = xc.command("--number", "1,2", "--number", "XC3")
    assert result.exit_code == 1
    assert "Failed: XC2" in result.stderr
    assert audio_files(tmp_path) == ["Strix aluco/XC1.mp3", "Strix aluco/XC3.mp3"]
    assert [row["group"] for row in rows(tmp_path)] == ["XC1", "XC3"]

    xc.add(2)
    api.log.clear()
    result = xc.command("--number", "1,2,3")
    assert result.exit_code == 0
    assert "1 fetched, 2 already there" in result.stdout
    assert [request.query["query"] for request in api.log] == ["nr:2"]


def test_what_the_service_lacks_is_named(xc):
    xc.add(4, file="")
    report = xc.fetch(4, 5, species=["Strix nemo", "Strix aluco"])
    reasons = dict(report.failures)
    assert "restricts" in reasons["XC4"]
    assert "no such recording" in reasons["XC5"]
    assert "spelling" in reasons["Strix nemo"]
    assert len(report.fetched) == 3


def test_a_retry_starts_the_file_afresh(xc, cdn, tmp_path):
    cdn.first["/1/download"] = [reply(WAV * 20, Content_Length=10**6)]
    assert not xc.fetch(1).failures
    assert (tmp_path / "Strix aluco/XC1.mp3").read_bytes() == MP3


@pytest.mark.parametrize("step", [1, 2], ids=["before the row", "before the name"])
def test_an_interrupted_fetch_resumes(xc, tmp_path, monkeypatch, step):
    xc.fetch(1)
    renames, replace = [], Path.replace

    def interrupted(self, target):
        renames.append(target)
        if len(renames) == step:
            raise KeyboardInterrupt
        return replace(self, target)

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        xc.fetch(1, 2)
    assert xc.fetch(1, 2).fetched == ["XC2"]
    assert [row["path"] for row in rows(tmp_path)] == audio_files(tmp_path)


@pytest.mark.parametrize(
    ("status", "header", "wait"),
    [(429, "30", 30), (503, "7", 7), (429, "date", 100), (429, "soon", 60)],
)
def test_retry_after_is_obeyed(xc, api, status, header, wait):
    header = formatdate(time.time() + wait, usegmt=True) if header == "date" else header
    api.first["/recordings"] = [reply(status=status, Retry_After=header)]
    assert xc.fetch(1).fetched == ["XC1"]
    assert api.log[1].at - api.log[0].at == pytest.approx(wait, rel=0.1)


@pytest.mark.parametrize(
    ("fault", "requests"),
    [
        (reply(status=429, Retry_After=3600), 1),
        (reply(status=429), 4),
        (reply(status=503, Retry_After=5), 4),
        (reply(status=503), 12),
        (reply(status=401), 1),
    ],
)
def test_a_service_that_refuses_or_is_down_is_left_alone(xc, api, fault, requests):
    api.routes["/recordings"] = fault
    assert len(xc.fetch(*range(1, 10)).failures) == 9
    assert len(api.log) == requests


def test_a_busy_service_is_given_longer_pauses_and_the_pace_holds_afterwards(xc, api, cdn):
    api.first["/recordings"] = [reply(status=503)] * 3
    assert xc.fetch(1).fetched == ["XC1"]
    assert [request.at for request in api.log + cdn.log] == [0, 1, 5, 21, 22]


def test_an_oversized_file_is_refused(xc, monkeypatch):
    monkeypatch.setattr(client, "LARGEST_FILE", 100)
    assert "over the limit" in xc.fetch(1).failures[0].reason


def test_progress_counts_up_to_the_total(xc):
    seen = []
    xc.fetch(1, 9, progress=lambda *step: seen.append(step))
    assert seen == [(0, 2), (1, 2), (2, 2)]


@pytest.mark.parametrize("cuts", [[], [3000], [None, 3000, 3000], [3000, 4000, 5000, 6000]])
def test_a_file_sent_with_no_length_is_kept_only_if_whole(xc, cdn, tmp_path, cuts):
    cdn.routes["/1/download"] = (200, {}, WAV)
    cdn.first["/1/download"] = [(200, {}, WAV[:cut]) for cut in cuts]
    assert bool(xc.fetch(1).failures) == (len(cuts) == 4)
    assert [(tmp_path / name).read_bytes() for name in audio_files(tmp_path)] == [WAV] * (
        len(cuts) < 4
    )

"""The file of verdicts, as a review writes it and as spreadsheets and git rewrite it."""

import csv
import multiprocessing
import resource
from datetime import UTC, datetime, timedelta
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
import soundfile
from projects import call

from barkwave.audio.read import open_audio, read
from barkwave.corpus import verdicts
from barkwave.corpus.check import Tally, check
from barkwave.corpus.open import open_corpus
from barkwave.corpus.verdicts import (
    Verdict,
    VerdictFile,
    add_verdict,
    read_verdicts,
    settled,
    verdicts_file,
)
from barkwave.errors import BarkwaveError

FILE = verdicts_file("spring")
NOON = datetime(2027, 3, 1, 12, tzinfo=UTC)
OWL = Verdict("data/a.wav", 3.125, 4, "mix", "owl", "yes", "improve", "m1", 0.5, None, "", "a" * 64)
OWL = OWL._replace(time=NOON)


def later(seconds, **changes):
    return OWL._replace(time=NOON + timedelta(seconds=seconds), **changes)


@pytest.fixture(autouse=True)
def audio(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data").mkdir()
    soundfile.write("data/a.wav", np.random.default_rng(0).uniform(-1, 1, (80_000, 2)), 8000)
    return open_audio(tmp_path / "data/a.wav")


@pytest.mark.parametrize("text", ["=1+1", "007", "12e45", "1-2", "MAR1", "'007", "'Io", 'a,"é"'])
def test_text_comes_back_as_given_and_is_no_formula_or_number(audio, text):
    verdict = OWL._replace(label=text, model=text, site=text, path=f"/{text}.wav", chance=1e-7)
    add_verdict(FILE, verdict, audio)
    assert read_verdicts(FILE) == [verdict]
    [row] = csv.DictReader(FILE.read_text("utf-8-sig").splitlines())
    assert row["label"][0] in "'a" and row["start_s"] == "3.1250"


def test_a_file_that_a_spreadsheet_saved_reads_and_takes_rows_in_its_own_form(audio):
    assert read_verdicts(FILE) == []
    FILE.parent.mkdir()
    FILE.write_bytes(
        "\ufeffSpring\r\nNotes;Verdict;Label;Path;Start_s;End_s\r\n"
        '"two\r\nlines";YES;owl;..\\a.wav;1,5;2,5\r\n;;;;;\r\n;n;fox;../a.wav;1,5;2,5\r\n'
        "to do;;fox;../a.wav;7;8".encode()
    )
    typed = [
        Verdict("data/a.wav", 1.5, 2.5, "mix", *each) for each in (("fox", "no"), ("owl", "yes"))
    ]
    assert read_verdicts(FILE) == typed
    add_verdict(FILE, OWL, audio)
    assert read_verdicts(FILE) == [*typed, OWL]
    assert b"7;8\r\n;yes;owl;../a.wav;3,1250;4;mix;" in FILE.read_bytes()
    VerdictFile(FILE).withdraw(typed[0])
    assert read_verdicts(FILE) == [typed[1], OWL] and b'"two\r\nlines"' in FILE.read_bytes()
    VerdictFile(FILE).withdraw(typed[1])
    assert read_verdicts(FILE) == [OWL] and b"to do" in FILE.read_bytes()


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ("a.wav,1,2,owl,perhaps not", "line 2: 'verdict' should be yes, no or unsure"),
        ("a.wav,2,1,owl,yes", "after the start"),
        ("a.wav,1,2,owl;fox,no", "one label"),
    ],
)
def test_a_bad_row_is_named(row, said):
    Path("v.csv").write_text(f"path,start_s,end_s,label,verdict\n{row}")
    with pytest.raises(BarkwaveError, match=said):
        read_verdicts(Path("v.csv"))


def test_a_label_that_would_spoil_the_file_is_not_saved(audio):
    with pytest.raises(BarkwaveError, match="one label"):
        add_verdict(FILE, OWL._replace(label="owl;fox"), audio)
    assert not FILE.exists()


def test_the_latest_verdict_stands_in_any_order_and_measuring_is_for_good():
    rows = [
        OWL._replace(purpose="measure", chance=0.1),
        later(2, verdict="no", label="Owl"),
        later(1),
    ]
    for order in permutations(rows):
        [one] = settled(list(order))
        assert (one.verdict, one.purpose, one.chance) == ("no", "measure", 0.1)
    for time in (NOON, None):
        for order in permutations([OWL, OWL._replace(verdict="no", time=time)]):
            assert [each.verdict for each in settled(list(order))] == ["unsure"]


def test_undo_restores_the_earlier_verdict_and_removes_an_unused_excerpt(audio):
    given = [OWL, later(1, verdict="no"), later(2, label="fox")]
    for each in given:
        add_verdict(FILE, each, audio)
    for each, left in zip(given[::-1], ([given[1]], [OWL], []), strict=True):
        assert len(list(FILE.with_suffix("").iterdir())) == 1
        VerdictFile(FILE).withdraw(each)
        assert read_verdicts(FILE) == left
    assert not list(FILE.with_suffix("").iterdir())


@pytest.mark.parametrize(
    ("rate", "subtype", "channel", "suffix", "context"),
    [
        (8000, "PCM_16", "mix", ".flac", 16_000),
        (96_000, "PCM_24", 2, ".flac", 192_000),
        (8000, "FLOAT", 1, ".wav", 16_000),
        (768_000, "PCM_16", 1, ".wav", 192_000),
    ],
)
def test_an_excerpt_holds_the_very_samples(rate, subtype, channel, suffix, context):
    soundfile.write("b.wav", np.random.default_rng(1).normal(0, 0.1, (rate, 2)), rate, subtype)
    add_verdict(FILE, OWL._replace(start_s=0.5, end_s=0.625, channel=channel), open_audio("b.wav"))
    [excerpt] = FILE.with_suffix("").iterdir()
    whole = read("b.wav", channel=channel if channel == "mix" else channel - 1)
    assert excerpt.suffix == suffix and open_audio(excerpt).sample_rate == rate
    assert np.array_equal(
        read(excerpt), whole[max(0, rate // 2 - context) : rate * 5 // 8 + context]
    )


def review(audio, label):
    for number in range(10):
        add_verdict(FILE, later(number, label=f"{label} {number}"), audio)
        add_verdict(FILE, slip := later(99, label=label), audio)
        VerdictFile(FILE).withdraw(slip)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_processes_that_add_and_undo_at_once_lose_nothing(audio):
    start = multiprocessing.get_context("fork").Process
    listeners = [start(target=review, args=(audio, label)) for label in ("owl", "fox", "wren")]
    for each in listeners:
        each.start()
    for each in listeners:
        each.join()
    assert len(read_verdicts(FILE)) == 30


def test_an_open_file_reads_again_only_what_another_has_changed(audio, monkeypatch):
    FILE.parent.mkdir()
    FILE.write_bytes(b'path;start_s;end_s;label;verdict;notes\r\n../a.wav;1,5;2;fox;n;"a\r\nb"')
    opened, random, reads, rows = VerdictFile(FILE), np.random.default_rng(0), [], verdicts._rows
    opened.add(OWL, audio)
    monkeypatch.setattr(verdicts, "_rows", lambda *given: reads.append(1) or rows(*given))
    for step in range(60):
        given, is_own = opened.verdicts(), step % 5
        assert given == VerdictFile(FILE).verdicts()
        hand, before = opened if is_own else VerdictFile(FILE), len(reads)
        if given and random.random() < 0.4:
            hand.withdraw(given.pop(random.integers(len(given))))
        else:
            given.append(later(step, start_s=step, end_s=step + 1, recording="", site="007"))
            hand.add(given[-1], audio)
        assert opened.verdicts() == given and (len(reads) == before) == bool(is_own)


def test_a_full_disk_leaves_no_half_of_a_row(audio):
    add_verdict(FILE, OWL, audio)
    before, limits = FILE.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) + 30, limits[1]))
    try:
        with pytest.raises(BarkwaveError, match="has room"):
            add_verdict(FILE, later(1, label="fox", purpose="measure"), audio)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert FILE.read_bytes() == before


def test_a_drawn_span_is_for_measuring_though_its_purpose_was_deleted(audio):
    add_verdict(FILE, OWL._replace(purpose="measure", chance=0.01), audio)
    FILE.write_text(FILE.read_text().replace("measure", ""))
    assert read_verdicts(FILE)[0].purpose == "measure"


@pytest.mark.parametrize("folder", ["data", "data/reviews", "data/reviews/spring"])
def test_excerpts_are_never_taken_for_a_class(audio, folder):
    add_verdict(FILE, OWL._replace(verdict="no"), audio)
    with pytest.raises(BarkwaveError, match="spring holds the sound of verdicts"):
        open_corpus(Path(folder))


def test_git_merges_clones_that_each_made_the_file_or_saved_it_from_a_spreadsheet(audio):
    def git(*words):
        return call(Path.cwd(), "git", "-c", "user.name=a", "-c", "user.email=a@b.c", *words).stdout

    def commit(*verdicts):
        for each in verdicts:
            add_verdict(FILE, each, audio)
        git("add", "-A")
        git("commit", "-m", "Review")

    given = [later(n, start_s=n / 2, label="owl" if n else "fox") for n in range(6)]
    git("init", "-b", "mine")
    commit()
    git("branch", "yours")
    commit(*given[:2])
    git("checkout", "yours")
    commit(given[0]._replace(label="crow"), given[2])
    git("merge", "mine")
    commit(given[3])
    git("checkout", "mine")
    rows = csv.reader(FILE.read_text("utf-8-sig").splitlines())
    FILE.write_text("".join(";".join(row[::-1]) + "\n" for row in rows))
    commit(given[4])
    git("merge", "yours")
    commit(given[5])
    assert read_verdicts(FILE) == [given[0]._replace(label="crow"), *given]
    assert "lock" not in git("ls-files")


def test_check_counts_verdicts_and_names_those_without_audio(audio):
    add_verdict(FILE, OWL, audio)
    add_verdict(FILE, later(1, start_s=1, purpose="measure"), audio)
    add_verdict(FILE, later(2, path="gone.wav", recording="", verdict="no"), audio)
    result = check(FILE)
    assert result.verdicts == (Tally("owl", yes=1, no=1, unsure=0, measuring=1),)
    [(path, reason)] = result.skipped
    assert "gone.wav, 3.125 to 4 s" in path and "spring/ beside spring.csv" in reason

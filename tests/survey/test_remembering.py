"""What a survey counts once recordings are archived, moved, copied or replaced."""

import random
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from projects import published
from references.deployed import record, soundscape
from references.surveyed import card, sites_and_days, table

from barkwave.deploy import scan
from barkwave.runner import surveys
from barkwave.runner.prune import prune
from barkwave.runner.share import share
from barkwave.runner.studies import Studies
from barkwave.runner.surveys import latest_season
from barkwave.study.places import files_in

pytestmark = pytest.mark.xdist_group("survey runs")


def with_guano(path, timestamp):
    text = f"GUANO|Version: 1.0\nTimestamp: {timestamp}\n ".encode()
    path.write_bytes(path.read_bytes() + b"guan" + len(text).to_bytes(4, "little") + text)


def test_recordings_that_are_gone_keep_their_results(run, decoded, capsys):
    card("north", 1), card("south", 2)
    run("head")
    by_head = table()
    run()
    whole, by_forest = published(Path()), table()
    Path("season").rename("unmounted")
    assert run() == []
    assert published(Path()) == whole
    assert "None of its recordings is on disk" in capsys.readouterr().err
    prune(Studies(run.params))
    run("head")
    assert table().equals(by_head)
    assert "not on disk: 2" in capsys.readouterr().err

    # This model needs audio, so the archived site stays as the last model left it.
    run(threshold=0.45), run(threshold=0.01), run(threshold=0.45)
    last = table().query("site == 'north'")
    shutil.copytree("unmounted/south", "season/south")
    run("other")
    prune(Studies({"surveys": {"autumn": run.params["surveys"]["spring"]}}))
    run("other")
    assert table().query("site == 'north'").equals(last)
    assert [each.split("-")[0] for each in table("recordings")["model"]] == ["forest", "other"]
    assert "earlier model forest" in capsys.readouterr().err
    run()
    assert table().equals(by_forest)


def test_moved_and_replaced_recordings_count_once(run, decoded):
    first, second, third, _ = card("north", 1), card("north", 2), card("south", 3), card("south", 4)
    run()
    before, _ = table(), decoded.clear()
    third.unlink()
    Path("season").rename("moved")
    run(recordings="moved")
    assert table().equals(before.assign(file=before["file"].str.replace("season", "moved")))
    Path("moved").rename("season")
    Path("season/east").mkdir()
    first.rename(Path("season/east", first.name))
    run()
    assert not decoded
    assert list(table("recordings")["site"]) == ["east", "north", "south", "south"]

    record(second.with_suffix(".flac"), soundfile.read(second)[0])
    shutil.copytree("season/east", "season/east/backup")
    run()
    assert table("recordings")["note"].str.contains("a copy of").sum() == 2
    second.unlink()
    card("south", 4, seed=9)
    run()
    assert table("recordings")["site"].count() == 4


def test_another_folder_is_another_season(run):
    card("north", 1), card("north", 2, root="next"), card("south", 2, root="next")
    run()
    before = table()
    Path("season").rename("archived")
    run(recordings="next", exclude="SOUTH")
    assert list(table("recordings")["file"]) == ["next/north/20270402_060000.wav"]
    run()
    assert table().equals(before)


def test_a_renamed_site_takes_its_archived_recordings_along(run):
    first, _, third, fourth = card("north", 1), card("north", 2), card("south", 3), card("south", 4)
    run()
    first.unlink(), third.unlink()
    Path("season/north").rename("season/wood")
    run()
    assert sites_and_days() == [("south", 3), ("south", 4), ("wood", 1), ("wood", 2)]
    fourth.rename(Path("season/wood", fourth.name))
    fourth.parent.rmdir()
    run()
    assert sites_and_days() == [("south", 3), ("wood", 1), ("wood", 2), ("wood", 4)]

    # A few files that were copied out for a trial are not the season.
    Path("trial/wood").mkdir(parents=True)
    shutil.copy(Path("season/wood", fourth.name), "trial/wood")
    run(recordings="trial")
    assert sites_and_days() == [("wood", 4)]


def test_equal_sounds_count_for_each_site_and_day(run):
    files = [card(site, day, seed=0) for site in ("north", "south") for day in (1, 2)]
    run()
    files[0].unlink(), files[2].unlink()
    new = card("north", 3, seed=0)
    run()
    assert sites_and_days() == [*(("north", day) for day in (1, 2, 3)), ("south", 1), ("south", 2)]
    new.rename(new.with_name("20270409_060000.wav"))  # Its clock was wrong.
    run()
    assert [day for _, day in sites_and_days()] == [1, 2, 9, 1, 2]


@pytest.mark.parametrize("name", ["20270401_060000.wav", "take.wav"])
def test_a_file_counts_once_with_and_without_its_metadata(run, name):
    audio = soundscape(3, [(1, 2, "owl")])
    path = record(Path("season/north", name), audio[:8000])
    run()
    with_guano(record(path, audio), "2027-04-01T06:00:01+02:00")
    record(packed := path.with_suffix(".flac"), audio)
    run()
    assert list(table("recordings").dropna(subset="site")["file"]) == [str(path)]
    path.unlink()
    run()
    assert list(table("recordings")["file"]) == [str(packed)]


def test_a_file_without_the_channel_keeps_no_results(run):
    audio = soundscape(3, [(1, 2, "owl")])
    card("north", 1), record(Path("season/south/20270402_060000.wav"), np.c_[audio, audio])
    run()
    run(channel=2)
    assert sites_and_days() == [("south", 2)]


def test_each_teammate_has_a_home(run, monkeypatch):
    for day, home in enumerate(["ann", "bob"], 1):
        monkeypatch.setenv("HOME", str(Path(home).absolute()))
        card("north", day, f"{home}/season")
        run(recordings="~/season/")
    assert sites_and_days() == [("north", 1), ("north", 2)]


def test_sharing_withdraws_outdated_results_and_keeps_archived_recordings(run):
    archived = card("north", 1)
    run()
    share(Studies(run.params | {"run": ["spring"]}))
    before, not_run = files_in(Path("results")), run.params | {"run": []}
    archived.unlink()
    share(Studies(not_run))
    assert files_in(Path("results")) == before
    card("north", 2)
    share(Studies(not_run)), share(Studies(not_run))
    assert not files_in(Path("results/spring"))
    shutil.rmtree(".barkwave")
    run()
    assert sites_and_days() == [("north", 1), ("north", 2)]


def test_a_wiped_card_may_reuse_a_name(run):
    def take(day):
        path = record(Path("season/north/take.wav"), soundscape(3, [(1, 2, "owl")], seed=day))
        with_guano(path, f"2027-04-0{day}T06:00:00")
        run()

    take(1), take(2)
    assert sorted(table("history")["date"].unique()) == ["2027-04-01", "2027-04-02"]
    assert table("recordings")["table"].nunique() == 2


@pytest.mark.parametrize("seed", range(3))
def test_any_history_gives_a_scan_of_all_that_was_ever_there(run, models, seed, monkeypatch):
    """`everything` holds each recording for good, and the season only while it is not archived."""
    monkeypatch.setattr(surveys, "PART_FILES", 2)
    chance, settings = random.Random(seed), {"model": "forest", "recordings": "season"}
    for day in range(1, 9):
        root, site = Path(settings["recordings"]), chance.choice(["north", "south"])
        card(site, day, root), card(site, day, "everything")
        run(**settings)
        files = sorted(root.rglob("*.wav"))
        match chance.choice(["archive", "touch", "move", "retrain", "prune", "damage"]):
            case "archive":
                chance.choice(files).unlink()
            case "touch":
                chance.choice(files).touch()
            case "move":
                settings["recordings"] = str(root.rename(f"disk{day}"))
            case "retrain":
                settings["model"] = chance.choice(["forest", "head"])
            case "prune":
                prune(Studies(run.params))
            case "damage":
                scores = Path(".barkwave/store/layers", latest_season("spring").key)
                for file in [*scores.glob("*.bin"), *Path(".barkwave/store/report").iterdir()]:
                    file.write_bytes(file.read_bytes()[::-1])
    run(**settings)
    assert run(**settings) == []
    scan(models[settings["model"]], "everything", "scanned", cores=1)
    expected = pd.read_csv("scanned/detections.csv")
    expected["file"] = expected["file"].str.replace("everything", settings["recordings"])
    assert table().drop(columns="site").equals(expected)

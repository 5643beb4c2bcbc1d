"""Whole runs of a survey: what they compute, and what they remember."""

import contextlib
import random
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from projects import published, write_corpus, write_noise
from references.deployed import SCANNER, fold_model, graph_of, record, soundscape
from references.seasons import run_survey

from barkwave.audio.read import Audio
from barkwave.corpus.verdicts import Verdict, add_verdict, verdicts_file
from barkwave.deploy import scan
from barkwave.deploy.model import load_model
from barkwave.deploy.sliding import Sliding
from barkwave.errors import BarkwaveError
from barkwave.runner import surveys
from barkwave.runner.prune import prune
from barkwave.runner.share import share
from barkwave.runner.studies import Studies
from barkwave.runner.surveys import latest_season
from barkwave.study.places import files_in
from barkwave.survey.measuring.sample import Sampler
from barkwave.survey.names import SCAN, SUM_UP
from barkwave.survey.sites import sites_of

pytestmark = pytest.mark.xdist_group("survey runs")

LABELS = ["crow", "owl", "wren"]
NETWORK = {"name": "robust-cnn", "steps": 40, "filters": [4, 4, 4, 8], "crop": 16}
RECIPES = {
    "forest": SCANNER,
    "head": {"feature": "mfcc", "classifier": "logistic"},
    "other": {"feature": "band-energy", "classifier": "logistic"},
    "network": {"feature": "mel-power", "classifier": NETWORK},
    "both": {"blend": {"head": 1, "network": 1}},
}


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    root = tmp_path_factory.mktemp("models")
    write_corpus(root / "data" / "calls")
    write_noise(root / "data" / "noise")
    write_noise(root / "data" / "training", scenes=("rain",), seed=1)
    with contextlib.chdir(root):
        graph = graph_of(RECIPES, paper=None)
        return {name: str(fold_model(graph, name, root / f"{name}.barkwave")) for name in RECIPES}


@pytest.fixture
def run(models, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(model="forest", forced=(), **settings):
        survey = {"recordings": "season", "model": models.get(model, model)} | settings
        run.params = {"surveys": {"spring": survey}}
        return run_survey(run.params, forced=forced)

    return run


@pytest.fixture
def decoded(monkeypatch):
    """The names of the files whose windows were cut."""
    names, clips = set(), Sliding.clips

    def noted(self, *arguments):
        names.add(self.audio.path.name)
        return clips(self, *arguments)

    monkeypatch.setattr(Sliding, "clips", noted)
    return names


def card(site, day, root="season", seed=None):
    calls = [(1, 2, LABELS[day % 3]), (3, 3.8, "owl")]
    audio = soundscape(5, calls, seed=[day, *site.encode()] if seed is None else seed)
    return record(Path(root, site, f"202704{day:02}_060000.wav"), audio)


def table(name="detections"):
    return pd.read_csv(f"results/spring/{name}.csv")


@pytest.mark.parametrize("model", ["forest", "both"])
def test_a_survey_finds_what_a_scan_finds(run, models, model):
    card("north", 1), card("south", 2)
    stereo = np.column_stack([soundscape(4, [(1, 2, "wren")], 16000), np.zeros(64000)])
    record(Path("season/south/card/20270403_060000.flac"), stereo, 16000)
    run(model, threshold=0.2)
    scan(models[model], "season", "scanned", threshold=0.2, cores=1)
    found = table()
    assert len(found) >= 3
    assert found.drop(columns="site").equals(pd.read_csv("scanned/detections.csv"))
    assert list(found["site"]) == [file.split("/")[1] for file in found["file"]]
    for name in table("recordings")["table"].dropna():
        own = Path("results/spring", name).read_text()
        assert own == Path("scanned", name.removeprefix("raven/")).read_text()
    assert table("history")["detections"].sum() == len(found)
    assert len(latest_season("spring").embeddings) == 2 * 19 + 2 * 15


@pytest.mark.parametrize("name", ["forest", "logistic", "masked-knn"])
def test_features_with_bands_frames_or_a_mask_can_be_kept(name):
    model = load_model(Path(__file__).parents[1] / f"deploy/format1/{name}.barkwave")
    clips = np.random.default_rng(0).standard_normal((3, model.header.clips.length), np.float32)
    assert len(model.header.members[0].input_shape) > 1
    assert np.array_equal(model.presence_from([model.kept(0, clips)]), model.presence(clips))


def test_only_what_is_new_is_decoded(run, decoded, monkeypatch):
    card("north", 1), card("south", 2)
    assert run() == [SCAN, SUM_UP]
    assert run() == []
    decoded.clear()
    new = card("north", 3)
    run()
    assert decoded == {new.name}

    first, _ = table(), decoded.clear()
    with monkeypatch.context() as patch:
        patch.setattr(Audio, "blocks", None)
        assert run(threshold={"Owl": 0.01}) == [SUM_UP]
    assert table()["duration_s"].sum() > first["duration_s"].sum()
    assert table().query("label != 'owl'")["score"].min() >= 0.5
    run("head")
    assert not decoded
    assert not table().equals(first)
    run("both")
    assert len(decoded) == 3
    decoded.clear()
    run("both", forced=[SCAN])
    assert len(decoded) == 3


def test_a_new_card_leaves_most_parts_alone(run, monkeypatch):
    monkeypatch.setattr(surveys, "PART_FILES", 3)
    for day in range(2, 20):
        card("north", day)
    assert run().count(SCAN) >= 4
    card("north", 1)
    assert run().count(SCAN) <= 2
    assert len(table("recordings")) == 19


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


def sites_and_days():
    listed = table("recordings").dropna(subset="site")
    return sorted(zip(listed["site"], (int(each[8:10]) for each in listed["start"]), strict=True))


def with_guano(path, timestamp):
    text = f"GUANO|Version: 1.0\nTimestamp: {timestamp}\n ".encode()
    path.write_bytes(path.read_bytes() + b"guan" + len(text).to_bytes(4, "little") + text)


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


def test_a_file_has_one_site_however_its_folders_are_spelt(run):
    card("a", 1), card("b", 2), card("c", 3), card("spring", 4, "data/reviews")
    Path("sites.csv").write_text(f"path,site\n.,rest\nseason/a,A\n{Path.cwd()}/season/b,B\n")
    run(recordings="sites.csv")
    assert sites_and_days() == [("A", 1), ("B", 2), ("rest", 3)]


@pytest.mark.parametrize("pattern", ["[OLD]", "./season/[old]/", "season\\*\\*01_*", "*0401*"])
@pytest.mark.parametrize("recordings", ["season", "sites.csv"])
def test_exclude_takes_names_and_paths(run, pattern, recordings):
    _, kept = card("[old]", 1), card("d", 2)
    Path("sites.csv").write_text("path,site\nseason/[old],a\nseason/d,b\n")
    listed, _ = sites_of(Path(recordings), [pattern]).listed()
    assert [where.path for where, _ in listed] == [str(kept)]


def test_two_surveys_of_one_folder_each_keep_their_own(run, decoded):
    archived, _ = card("north", 1), card("north", 2)
    run()
    params, _ = {"surveys": {"twin": run.params["surveys"]["spring"]}}, decoded.clear()
    run_survey(params, "twin")
    assert not decoded
    assert run() == []
    archived.unlink()
    run_survey(params, "twin")
    assert len(latest_season("twin").recordings) == 2


def test_a_model_file_may_be_renamed_and_replaced(run, models):
    card("north", 1)
    run(shutil.copy(models["forest"], "mine.barkwave"))
    first = table()
    Path("mine.barkwave").rename("old.barkwave")
    run(shutil.copy(models["head"], "mine.barkwave"))
    assert not table().equals(first)
    run("old.barkwave", forced=[SCAN])
    assert table().equals(first)
    assert latest_season("spring").model.header.recipe == "forest"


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


def test_bad_files_are_named_and_stop_nothing(run, capsys, monkeypatch):
    card("north", 1), card("north", 2)
    Path("season/north/empty.wav").touch()
    Path("season/north/text.flac").write_text("not a sound")
    clips = Sliding.clips

    def failing(self, *arguments):
        if "02_" in self.audio.path.name:
            raise OSError("the disk hiccuped")
        return clips(self, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(Sliding, "clips", failing)
        run()
    said = capsys.readouterr().err
    assert all(name in said for name in ("empty.wav", "text.flac", "hiccuped"))
    assert table("history")["date"].nunique() == 1
    assert run() == [SCAN, SUM_UP]
    assert table("history")["date"].nunique() == 2
    assert run() == []


@pytest.mark.parametrize(
    "text",
    [
        "path,site\n../season/a,=north\n../season/b/20270402_060000.wav,South/1\n",
        "\ufeffSites\r\n\r\nSite;Path\r\n=north;..\\season\\a\\\r\n;\r\nSouth/1; ../season/b\r\n",
    ],
)
def test_a_table_gives_the_sites(run, text):
    card("a", 1), card("b", 2), card("c", 3)
    Path("data").mkdir()
    Path("data/sites.csv").write_bytes(text.encode())
    run(recordings="data/sites.csv")
    assert list(table("recordings")["site"]) == ["'=north", "South/1"]
    assert sorted(path.name for path in Path("results/spring/raven").glob("[!.]*")) == [
        "=north",
        "South_1",
    ]
    before = published(Path())
    shutil.rmtree("season")
    run(recordings="data/sites.csv")
    assert published(Path()) == before


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"recordings": "nowhere"}, "surveys.spring: there are no recordings in nowhere"),
        ({"recordings": "sites.csv"}, "line 3: season is at 'a' too"),
        ({"labels": ["owls"]}, "surveys.spring: The model has no label 'owls'"),
        ({"model": "field/robust"}, "surveys.spring: `model` is no .barkwave file"),
        ({"model": "gone.barkwave"}, "there is no model file gone.barkwave"),
        ({"recordings": "demo"}, "need a model from a study on the demo"),
        ({"channel": 2}, "no channel 2"),
        ({"treshold": 0.5}, "did you mean 'threshold'"),
    ],
)
def test_slips_are_named(run, settings, message):
    card("north", 1)
    Path("sites.csv").write_text("path,site\nseason,a\nseason,b\n")
    with pytest.raises(BarkwaveError, match=message):
        run(**settings)


def test_a_corrected_table_stays_and_other_tables_follow(run, capsys):
    card("north", 1), card("north", 2), card("north", 3)
    run()
    _, edited, deleted = sorted(Path("results/spring/raven").rglob("*.txt"))
    edited.write_text(corrected := edited.read_text().replace("owl", "heron"))
    deleted.unlink()
    run()
    assert deleted.exists()
    run(labels="owl")
    assert "crow" not in deleted.read_text()
    assert f"{edited} is out of date" in capsys.readouterr().err
    run(format="kaleidoscope")
    assert len(pd.read_csv("results/spring/kaleidoscope.csv")) == len(table())
    Path("results/spring/kaleidoscope.csv").write_text("checked by ear")
    run(format="kaleidoscope", labels="owl")
    run(format="audacity")
    assert Path("results/spring/kaleidoscope.csv").read_text() == "checked by ear"
    assert list(Path("results/spring/raven").rglob("*.txt")) == [edited]
    assert edited.read_text() == corrected
    assert len(list(Path("results/spring/audacity").rglob("*.txt"))) == 3


def test_the_measuring_sample_sets_the_threshold(run):
    for day in range(1, 25):
        card("north", day)
    run()
    season, given = latest_season("spring"), []
    sampler = Sampler(season, "owl")
    while len(given) < 90 and (drawn := sampler.draw(given)):
        where, score = season.window(drawn[0]), float(season.scores.take(drawn[0])[0, 1])
        entry, answer = where.recording.entry, "yes" if score >= 0.6 else "no"
        about = "measure", season.model_id, score, drawn[1], entry.site, entry.digest, None
        given.append(Verdict(entry.path, *where[2:], 1, "owl", answer, *about))
        add_verdict(verdicts_file("spring"), given[-1], where.recording.audio)
    assert run() == [SUM_UP]
    used = table("thresholds").set_index("label")
    assert list(used["source"]) == ["model", "verdicts", "model"]
    assert used.loc["owl", "threshold"] != 0.5
    assert table().query("label == 'owl'")["score"].min() >= used.loc["owl", "threshold"] - 1e-4
    assert set(table("precision")["label"]) == {"owl"}
    run(threshold={"owl": 0.3})
    assert list(table("thresholds").loc[1, ["threshold", "source"]]) == [0.3, "given"]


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

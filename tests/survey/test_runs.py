"""Whole runs of a survey: what they compute, and what they publish."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from references.deployed import record, soundscape
from references.seasons import run_survey
from references.surveyed import card, table

from barkwave.audio.read import Audio
from barkwave.corpus.verdicts import Verdict, add_verdict, verdicts_file
from barkwave.deploy import scan
from barkwave.deploy.model import load_model
from barkwave.runner import surveys
from barkwave.runner.surveys import latest_season
from barkwave.survey.measuring.sample import Sampler
from barkwave.survey.names import SCAN, SUM_UP

pytestmark = pytest.mark.xdist_group("survey runs")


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

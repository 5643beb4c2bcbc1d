"""A survey through the real Snakemake, DVC and git."""

import re
import shutil

import pandas as pd
from projects import call, published, tiny_params, write_noise, write_params
from references.deployed import record, soundscape


def test_verdicts_retrain_a_survey_that_a_teammate_gets_without_its_audio(repository, tmp_path):
    root, season = repository, tmp_path / "season"
    for day, site in enumerate(["north", "north", "south"], 1):
        audio = soundscape(60, [(5, 6, "owl"), (20, 21, "wren")], seed=day)
        record(season / site / f"2027040{day}_060000.wav", audio)
    params = tiny_params(
        paper=None,
        noise={"test": None, "train": str(write_noise(tmp_path / "training"))},
        recipes={"head": {"feature": "mfcc", "classifier": "logistic"}},
    )
    survey = {"recordings": str(season), "model": "animals/head", "threshold": 0.5}
    params |= {"run": ["spring"], "surveys": {"spring": survey}}
    write_params(root, params)

    def decoded_and_scored(run):
        return re.findall(r"(\S+) h decoded and (\S+) h scored", run.stdout)

    assert decoded_and_scored(call(root, "dvc", "repro")) == [("0.05", "0.05")]
    first = pd.read_csv(root / "results/spring/detections.csv")
    owls = first.query("label == 'owl'")
    assert set(owls["site"]) == {"north", "south"}

    (root / "data/reviews").mkdir()
    rows = [f"{file},5,6,owl,no\n" for file in owls["file"].unique()]
    (root / "data/reviews/spring.csv").write_text(
        "path,start_s,end_s,label,verdict\n" + "".join(rows)
    )
    params["studies"]["animals"]["corpus"] = ["data/calls", "data/reviews/spring.csv"]
    write_params(root, params)
    assert decoded_and_scored(call(root, "dvc", "repro")) == [("0.00", "0.05")]
    after = pd.read_csv(root / "results/spring/detections.csv")
    assert after.query("label == 'owl'")["score"].sum() < owls["score"].sum()
    assert len(list((root / "results/animals/models").rglob("*.barkwave"))) == 2

    call(root, "dvc", "remote", "add", "--default", "team", tmp_path / "remote")
    call(root, "git", "add", "--all")
    call(root, "git", "commit", "--quiet", "--message", "Survey")
    call(root, "dvc", "push")
    call(tmp_path, "git", "clone", "--quiet", root, theirs := tmp_path / "theirs")
    call(theirs, "dvc", "pull")
    shutil.copy(next(season.rglob("*.wav")), call_file := tmp_path / "call.wav")
    found = call(theirs, "barkwave", "search", "spring", call_file, "--top", "3").stdout
    assert found.count(str(season)) == 3
    assert published(theirs) == published(root)

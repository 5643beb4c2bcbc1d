"""Planning in one process: nothing stale is remembered, and nothing of a user's is removed."""

import re
import shutil
from pathlib import Path

import pytest
import yaml
from projects import tiny_params, write_call, write_noise
from small_papers import SMALL
from snakemake.utils import update_config

from barkwave.errors import BarkwaveError
from barkwave.project import TEMPLATE
from barkwave.runner import worker
from barkwave.runner.outcome import outcome, parse
from barkwave.runner.plan import Plan
from barkwave.runner.prune import prune
from barkwave.runner.published import publish
from barkwave.runner.studies import Studies
from barkwave.study import jobs
from barkwave.study.places import JOBS, RESULTS, STORE, files_in

CLIPS, MODEL = "animals/clips.csv", "animals/models/mfcc-rf.barkwave"
CLEAN_ONLY = {"test": None, "train": None}


def build(params, *targets):
    """Run the jobs behind these targets, and publish them. Returns what each job stored."""
    plan, added = Plan(params), {}
    plan.start(executing=True, forced=[])

    def make(path):
        if path.startswith("results/"):
            inputs = plan.publish_inputs(path.removeprefix("results/"))
            for each in inputs:
                make(each)
            publish(path, inputs[0])
        elif path.startswith(str(JOBS)) and path not in added:
            for each in plan.job_inputs(parse(path)[0], parse(path)[3]):
                make(each)
            before = files_in(STORE)
            if not Path(path).exists():
                worker.run(path)
            added[path] = files_in(STORE) - before

    try:
        for target in targets:
            for path in [f"results/{target}"] if "." in target else plan.targets(target):
                make(path)
    finally:
        plan.finish()
    return added


def job_of(params, path):
    """As one run finds it."""
    studies = Studies(params)
    job = studies.report_job(*studies.locate(path))
    studies.remember()
    return job


@pytest.mark.parametrize("name", ["animals", "fish"])
def test_each_job_makes_its_own_stage_however_finely_work_is_divided(project, monkeypatch, name):
    monkeypatch.setattr(
        jobs, "JOB_SIZE", {stage: size / 2000 for stage, size in jobs.JOB_SIZE.items()}
    )
    params = yaml.safe_load((TEMPLATE / "params.yaml").read_bytes())
    data = {"corpus": "data/calls", "noise": {"test": "data/noise", "snr_db": [10, -8]}}
    for override in (data, SMALL[name]):
        update_config(params["studies"][name], override)
    tables = (
        ["table4.csv", "figure4.csv", "figure5.csv"] if name == "animals" else ["fish/swap.csv"]
    )
    added = build(params, *tables)
    assert len(added) > 20
    for job, files in added.items():
        assert {file.partition("/")[0] for file in files} <= {parse(job)[1]}, job
        assert files <= set(outcome(job)["stored"])


def test_a_detection_study_and_its_model_take_one_fit_a_fold_and_one_more(project):
    params = tiny_params(paper=None, split={"evaluate": "all"})
    added = build(params, "animals/models/mfcc-rf.barkwave")
    for job, files in added.items():
        made = {file.partition("/")[0] for file in files}
        assert made <= {parse(job)[1], "mix"} and files <= set(outcome(job)["stored"]), job
    assert sum(file.endswith(".npz") for file in files_in(STORE / "classify")) == 4


def test_what_only_a_papers_model_learns_from_is_in_the_key_of_its_fit(project):
    def fits(**noise):
        studies = Studies(tiny_params(noise={"test": None, "train": "data/noise"} | noise))
        inputs = studies.inputs_of(studies.report_job(*studies.locate(MODEL)))
        return frozenset(job for job in inputs if "/classify/mfcc-rf.barkwave/" in job)

    seen = [fits(), fits(snr_band="call")]
    write_call(Path("data/calls/background/0.wav"), 3000, seed=1)
    assert fits() == fits() and len({*seen, fits()}) == 3


def test_a_label_that_cannot_be_detected_is_named_when_the_model_is_built(project, capsys):
    for take in range(3):  # Each recording of this class sounds like another class.
        write_call(Path(f"data/calls/mimic/{take}.wav"), [650, 800, 1000][take], seed=[9, take])
    build(tiny_params(noise=CLEAN_ONLY, clips={"seconds": 0.5}), MODEL)
    assert re.search(
        r"mfcc-rf.barkwave: This model cannot detect [^:]*mimic", capsys.readouterr().err
    )


def test_a_models_training_noise_stays_watched_after_a_run_without_it(project):
    params = tiny_params(noise={"test": None, "train": "rain"})
    write_noise(Path("rain"), seed=1)
    before = job_of(params, MODEL)
    job_of(params, CLIPS)
    assert job_of(params, MODEL) == before
    write_noise(Path("rain"), seed=2)
    assert job_of(params, MODEL) != before


def test_a_corpus_swapped_during_a_run_is_seen_by_the_next(project):
    shutil.copytree("data", "other")
    write_call(Path("other/calls/owl/0.wav"), 650, seed=77)
    studies = Studies(tiny_params())
    before = studies.report_job("animals", "clips.csv")
    Path("data").rename("old")
    Path("other").rename("data")
    studies.remember()
    assert job_of(tiny_params(), CLIPS) != before


def test_what_gives_no_clip_is_named_on_every_run(project, capsys):
    for take in range(3):
        write_call(Path(f"field/{take}.wav"), 650, seed=take)
        Path(f"field/{take}.txt").write_text("0\t0.5\towl\n1\t1.5\twren\n")
        write_call(Path(f"field/chorus{take}.wav"), 900, seed=take)
        Path(f"field/chorus{take}.txt").write_text("0\t3\tlark\n0\t3\towl\n")
    for _ in range(2):
        build(tiny_params(corpus="field"), CLIPS)
        said = capsys.readouterr().err
        assert said.count("chorus1.wav") == 1 and "the class 'lark'" in said


def test_one_target_withdraws_what_is_outdated_but_not_what_was_edited(project, capsys):
    wav = "animals/audio/mixed/clean/30.wav"
    build(tiny_params(), "animals/accuracy.csv", "animals/leaderboard.csv", "table2.csv", wav)
    shutil.copy(RESULTS / "animals/accuracy.csv", RESULTS / "accuracy-before.csv")
    (RESULTS / "animals/leaderboard.csv").write_text("with my remarks")
    before = files_in(RESULTS)

    build(tiny_params(noise={"test": "data/noise", "snr_db": [0]}), "table3.csv")
    gone = {"animals/accuracy.csv", "animals/accuracy.json", "animals/leaderboard.json"}
    assert before - files_in(RESULTS) == gone
    said = capsys.readouterr().err
    assert "leaderboard.csv is out of date" in said and re.search("Removed.*accuracy.csv", said)

    build(tiny_params(clips={"seconds": 0.5, "per_recording": 1}), CLIPS)
    assert not (RESULTS / wav).exists()


def test_a_removed_studys_results_are_withdrawn_even_after_a_prune(project):
    build(tiny_params(), CLIPS)
    params = {"studies": {"other": tiny_params(clips={"seconds": 1})["studies"]["animals"]}}
    assert prune(Studies(params))[0] > 0
    build(params, "other")
    assert not (RESULTS / CLIPS).exists()


def test_a_model_stays_until_it_is_replaced_and_is_then_kept(project, capsys):
    params = tiny_params(noise=CLEAN_ONLY)
    build(params, MODEL)
    first = (RESULTS / MODEL).read_bytes()
    (RESULTS / MODEL).unlink()  # as Snakemake does before a job that then fails

    renamed = tiny_params(
        noise=CLEAN_ONLY, recipes={"new": params["studies"]["animals"]["recipes"]["mfcc-rf"]}
    )
    build(renamed, CLIPS)
    prune(Studies(renamed))
    assert (RESULTS / MODEL).read_bytes() == first
    assert f"{MODEL} is out of date" in capsys.readouterr().err

    write_call(Path("data/calls/owl/new.wav"), 650, seed=70)
    build(params, MODEL)
    (earlier,) = RESULTS.glob("animals/models/earlier/mfcc-rf.*.barkwave")
    assert earlier.read_bytes() == first != (RESULTS / MODEL).read_bytes()


def test_the_first_study_of_paper_a_has_its_files_at_the_top_whatever_its_name(project):
    study = tiny_params()["studies"]["animals"]
    given = {"field": study | {"paper": None}, "frogs": study, "animals": study}
    targets = Studies({"studies": given}).targets
    assert "table3.csv" in targets["frogs"] and "animals/table3.csv" in targets["animals"]
    assert not any("table3" in path for path in targets["field"])


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("animals/features/mfcc-rf/rain_10.npz", "unknown scene 'rain'; allowed: hiss"),
        ("table4.csv", "no such output"),
        ("animals/audio/mixed/clean/99.wav", "clips 0 to 35"),
    ],
)
def test_a_file_that_the_study_lacks_is_refused(project, path, message):
    assert re.fullmatch(Plan(tiny_params()).pattern, path)
    with pytest.raises(BarkwaveError, match=message):
        build(tiny_params(), path)

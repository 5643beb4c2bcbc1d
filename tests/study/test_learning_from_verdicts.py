"""Studies whose corpus lists verdicts."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from projects import RATE, tiny_params, write_noise
from references.deployed import record, save
from references.models import write_perch

from barkwave.audio.read import open_audio
from barkwave.core.files import digest_of
from barkwave.core.truth import ABSENT, PRESENT, UNASKED, UNKNOWN
from barkwave.corpus.verdicts import Verdict, VerdictFile, add_verdict, verdicts_file
from barkwave.deploy import load_model
from barkwave.deploy.build import refitted
from barkwave.deploy.evaluation import evaluate
from barkwave.errors import BarkwaveError
from barkwave.report.page_view import _omissions
from barkwave.report.paths import ALL
from barkwave.runner.reports import report_job
from barkwave.study.artifact import closure
from barkwave.study.graph import Graph
from barkwave.study.jobs import Jobs
from barkwave.study.measures import Judge
from barkwave.study.params import load_params
from barkwave.study.steps import detect
from barkwave.study.store import Store

FILE = verdicts_file("spring")
#: The corpus has the first three. A mimic adds a tone to an owl's, and a dialect is an owl too.
TONES = {"owl": [602], "crow": [1110], "background": [], "mimic": [602, 2306], "dialect": [1714]}
TONES |= {"frog": [3022]}
SEASON = ["mimic", "dialect", "crow", "frog"] * 2
LOGISTIC = {"feature": "log-mel", "classifier": "logistic"}
FOREST = {"feature": "mfcc", "classifier": {"name": "forest", "trees": 30}}
PLAIN = dict.fromkeys(["noisy", "mixup", "reverb", "colour_db", "shift", "strangers", "dropout"], 0)
SMALL = {"steps": 60, "filters": [8, 8, 8, 16], "learning_rate": 0.02, "crop": 24}
ROBUST = {
    "feature": {"name": "mel-power", "bands": 32},
    "classifier": {"name": "robust-cnn"} | SMALL | PLAIN,
}
ADAPTED = {
    "feature": {"name": "embedding", "pad": "repeat"},
    "classifier": {"name": "adapted", "penalty": 0.1},
}


def sound(name, *seed):
    """Half a second."""
    random, time = np.random.default_rng(seed), np.arange(RATE // 2) / RATE
    tones = (random.uniform(0.2, 0.3) * np.sin(2 * np.pi * hertz * time) for hertz in TONES[name])
    return sum(tones) * (time % 0.25 < 0.15) + 0.01 * random.standard_normal(len(time))


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number, label in enumerate(["owl", "crow", "background"]):
        for take in range(6):
            record(Path(f"data/calls/{label}/{take}.wav"), sound(label, number, take))
    for day in range(1, 4):
        sounds = [sound(name, 9, day, at) for at, name in enumerate(SEASON)]
        record(Path(f"data/season/2027030{day}_180000.wav"), np.concatenate(sounds))


def judge(name, label, answer, days=(1, 2, 3), **changes):
    given = []
    for path in (Path(f"data/season/2027030{day}_180000.wav") for day in days):
        for at in np.flatnonzero(np.array(SEASON) == name).tolist():
            verdict = Verdict(str(path), at / 2, at / 2 + 0.5, "mix", label, answer, site="wood")
            given.append(verdict._replace(**{"recording": digest_of(path)} | changes))
            add_verdict(FILE, given[-1], open_audio(path))
    return given


def study(recipe=LOGISTIC, corpus=("data/calls", str(FILE)), **changes):
    given = {"corpus": corpus, "paper": None, "split": {"evaluate": "all"}}
    given |= {"noise": {"test": None, "train": None}, "recipes": {"it": recipe}}
    return Graph("animals", load_params(tiny_params(**given | changes)).studies["animals"], 0)


def scores(graph, names):
    """The mean score of each label for new takes of each sound, from a fit on all clips."""
    recipe = graph.bind(graph.recipes["it"])
    model = Store().get(graph.training.fit(recipe, np.ones(len(graph.table), bool), 0).estimator)
    clips = np.array([sound(name, 50, take) for name in names for take in range(4)], np.float32)
    enhanced = graph.signals.enhanced(recipe, graph.signals.clean(graph.shards[0]))
    features = recipe.feature.build().transform(
        enhanced.step(**enhanced.arguments | {"clips": clips})
    )
    means = model.presence(features).reshape(len(names), 4, -1).mean(axis=1)
    return {(n, x): means[i, j] for i, n in enumerate(names) for j, x in enumerate(graph.labels)}


def jobs_of(graph):
    report_job(jobs := Jobs(graph), ALL)
    return set(jobs.known)


@pytest.mark.parametrize(
    "recipe", [LOGISTIC, FOREST, ROBUST, ADAPTED], ids=["each", "copies", "robust", "adapted"]
)
def test_a_no_removes_false_hits_a_yes_adds_recall_and_other_labels_stay(recipe):
    model = {}
    if recipe is ROBUST:
        model["noise"] = {"test": None, "train": str(write_noise(Path("data/training")))}
    if recipe is ADAPTED:
        model["embedding_model"] = str(write_perch(Path("perch.onnx")))
        Path("labels.csv").write_text("inat2024_fsd50k\nCrow\nDog\nCat\n")
    names = ["owl", "mimic", "dialect", "crow"]
    before = scores(study(recipe, "data/calls", **model), names)
    judge("mimic", "owl", "no")
    judge("dialect", "owl", "yes")
    judge("crow", "owl", "no")  # As background, these would be as many as the crow's own clips.
    after = scores(study(recipe, **model), names)
    assert after["mimic", "owl"] < min(0.3, before["mimic", "owl"] - 0.3)
    assert after["dialect", "owl"] > max(0.5, before["dialect", "owl"] + 0.3)
    assert after["owl", "owl"] > 0.5 and after["crow", "crow"] > 0.9 * before["crow", "crow"]


def test_verdicts_train_without_moving_what_is_tested_or_entering_their_groups_fold():
    plain = study(corpus="data/calls")
    path = Path("data/calls/owl/0.wav")
    add_verdict(FILE, Verdict(str(path), 0, 0.5, "mix", "Crow", "no"), open_audio(path))
    judge("mimic", "OWL", "no", [1])
    judge("mimic", "crow", "yes", [1])
    judge("frog", "owl", "unsure")
    graph = study()
    assert graph.clips == plain.clips
    own = graph.table.set_index("path")["fold"]["owl/0.wav"]
    for fold in graph.folds:
        fitted = graph.model(graph.recipes["it"], fold).fitted
        truths = [Store().get(x)[1] for x in closure([fitted]) if x.step is detect.shard_truth]
        states = np.concatenate([each.state for each in truths]).tolist()
        assert states.count([ABSENT, UNASKED]) == (fold != own)
        assert len(states) == 12 + 2 + (fold != own) and states.count([PRESENT, ABSENT]) == 4 + 2


def test_a_judged_span_is_not_mixed_with_more_noise():
    noise = {"test": None, "train": str(write_noise(Path("data/training")))}

    def learned_from():
        graph = study(FOREST | {"augment": {"copies": 2}}, noise=noise)
        fit = graph.training.fit(
            graph.bind(graph.recipes["it"]), np.ones(len(graph.table), bool), 0
        )
        return sum(len(Store().get(each)[0]) for each in fit.fitted.arguments["training"][1])

    judge("crow", "owl", "no")
    before = learned_from()
    assert (
        len(judge("dialect", "owl", "yes") + judge("frog", "frog", "yes"))
        == learned_from() - before
    )


def test_measuring_verdicts_change_no_job_and_keep_their_audio_out_of_training():
    VerdictFile(FILE).withdraw(*judge("frog", "owl", "no", [1])[:1])
    FILE.write_text(FILE.read_text().splitlines()[0])
    assert refitted(study(), "it") == refitted(study(corpus="data/calls"), "it")
    empty = jobs_of(study())
    taught = judge("mimic", "owl", "no")
    jobs, model = jobs_of(study()), refitted(study(), "it")
    assert jobs != empty
    judge("dialect", "owl", "yes", purpose="measure")
    judge("frog", "frog", "yes", purpose="measure")
    assert jobs_of(study()) == jobs and refitted(study(), "it") == model
    overlapping = taught[0]._replace(start_s=0.4, end_s=0.9, label="crow", purpose="measure")
    add_verdict(FILE, overlapping._replace(recording=""), open_audio(overlapping.path))
    assert len(study().sources.judged) == len(taught) - 1


def test_excerpts_and_recordings_give_one_model_and_the_lack_of_both_is_named():
    judge("mimic", "owl", "no")
    model = refitted(study(FOREST), "it")
    Path("data/season").rename("archived")
    assert refitted(study(FOREST), "it") == model
    learned = Store().get(model)
    shutil.rmtree(FILE.with_suffix(""))
    assert len(study().skipped) == 6 and "Put the recording back" in study().skipped[0].reason
    Path("archived").rename("data/season")
    shutil.rmtree(".barkwave")
    assert Store().get(refitted(study(FOREST), "it")) == learned


def test_a_new_label_joins_once_it_can_be_split_and_stops_nothing_before():
    judge("frog", "frog", "yes", [1])
    graph = study()
    assert graph.labels == ["crow", "owl"] and "in 2 recordings or more" in graph.skipped[0].reason
    assert Store().get(_omissions(graph)) == ["the verdicts on 'frog': see Skipped files"]
    judge("frog", "frog", "yes", [2, 3])
    judge("mimic", "frog", "no")
    graph = study()
    spans = graph.table["path"].str.startswith("spring.csv")
    assert graph.labels == ["crow", "frog", "owl"] and spans.sum() == 12
    assert Store().get(_omissions(graph)) == []
    assert graph.table[spans].groupby("group")["fold"].nunique().tolist() == [1, 1, 1]
    assert (Store().get(graph.detection.states)[spans][:, [0, 2]] == UNASKED).all()
    calibration = Store().get(graph.detection.calibration(graph.recipes["it"]))
    assert calibration.recall[1] == calibration.precision[1] == 1
    assert study(labels=["frog", "owl"]).labels == ["frog", "owl"]
    assert study(labels=["crow", "owl"]).clips == study(corpus="data/calls").clips
    assert set(study(corpus=str(FILE)).table["label"]) == {"frog", "background"}


def test_a_short_yes_takes_the_sound_about_it_and_a_short_no_is_left_out():
    judge("frog", "owl", "yes", [1], start_s=1.7, end_s=1.8)
    judge("frog", "owl", "no", [2], start_s=1.7, end_s=1.8)
    graph = study()
    [span] = graph.sources.judged
    whole = np.concatenate(list(open_audio("data/season/20270301_180000.wav").blocks()))
    assert np.array_equal(*span.sound.blocks(RATE), whole[12_000:16_000])
    assert "half of a 0.5 s window" in graph.skipped[0].reason
    with pytest.raises(BarkwaveError, match="not enough on their own"):
        study(corpus=str(FILE))


def test_a_study_that_names_leaves_verdicts_to_its_saved_model():
    judge("mimic", "owl", "no")
    graph, plain = (
        study(FOREST, each, task="naming") for each in (["data/calls", str(FILE)], "data/calls")
    )
    assert graph.all_predictions == plain.all_predictions
    models = [load_model(save(refitted(each, "it"), Path("m.barkwave"))) for each in (graph, plain)]
    taught, untaught = (each.presence(sound("mimic", 50)[None])[0] for each in models)
    assert taught[1] < untaught[1] / 2 and taught[0] == untaught[0]


def test_the_demo_takes_verdicts_too():
    demo = {"demo": {"classes": 2, "recordings": 3, "seconds": 1}}
    plain = study(corpus="demo", **demo)
    judge("mimic", min(plain.sources.labels), "no")
    graph = study(corpus=["demo", str(FILE)], **demo)
    assert graph.clips == plain.clips and len(graph.sources.judged) == 6


def test_a_recording_does_not_count_for_a_label_that_nobody_listened_for():
    states = np.array([[PRESENT], [UNASKED], [UNKNOWN], [ABSENT]], np.int8)
    given = np.array([[0.6], [0.9], [0.8], [0.1]])
    judged = Judge(["owl"], states, np.ones(4), range(4), range(4), 0)
    precision = judged.table(judged.measure(given, given > 0.5)).groupby("unit")["precision"].max()
    assert dict(precision) == {"window": 1, "recording": 0.5}


def test_a_model_is_evaluated_on_the_verdicts_that_it_did_not_learn_from():
    judge("mimic", "owl", "no", [1, 2])
    model = save(refitted(study(FOREST), "it"), Path("m.barkwave"))
    judge("mimic", "owl", "no", [3], purpose="measure")
    judge("crow", "owl", "no", [3], purpose="measure")
    judge("crow", "crow", "yes", [2], purpose="measure")
    result = evaluate(model, FILE, threshold=0.5, cores=1)
    assert result.tested == 6 and len(result.left_out) == 4
    assert result.recordings["false"].tolist() == [0, 0, 0] and result.best.f1 == 1

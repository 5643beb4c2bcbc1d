import shutil

import numpy as np
import pandas as pd
import pytest
import soundfile
from references.deployed import SCANNER, fold_model, graph_of, record, soundscape
from sklearn.metrics import average_precision_score, f1_score
from typer.testing import CliRunner

from barkwave.cli import app
from barkwave.deploy import evaluate, scan
from barkwave.deploy.container import SOUNDS, read_contents, short_digest, to_bytes
from barkwave.deploy.matching import match
from barkwave.deploy.model import Model
from barkwave.errors import BarkwaveError
from barkwave.report import views
from barkwave.study.store import Store


def spans(pairs):
    return np.array(pairs, float).reshape(-1, 2)


def literal_match(detections, annotations, unlabelled):
    """On whole seconds. A point label lies in the second that it begins."""

    def ticks(pairs, least=0):
        return {tick for start, end in pairs for tick in range(start, max(end, start + least))}

    claimed, right, left_out = set(), 0, 0
    for each in detections:
        met = {at for at, other in enumerate(annotations) if ticks([each]) & ticks([other], 1)}
        right += bool(met - claimed)
        left_out += not met and bool(ticks([each]) & ticks(unlabelled, 1))
        claimed |= met
    said, true = ticks(detections), ticks(annotations)
    seconds = len(true), len(said - (ticks(unlabelled) - true)), len(said & true)
    return len(annotations), len(claimed), len(detections) - left_out, right, left_out, *seconds


def test_the_matcher_agrees_with_a_literal_one():
    random = np.random.default_rng(0)

    def marks(most):
        starts = random.integers(30, size=random.integers(most))
        return [(start, start + random.choice([0, 1, 2, 9])) for start in starts]

    for _ in range(300):
        found = np.sort(random.choice(32, 2 * random.integers(7), replace=False)).reshape(-1, 2)
        given = found.tolist(), marks(6), marks(3)
        assert match(*map(spans, given)) == literal_match(*given)


def test_one_detection_finds_a_songs_notes_and_a_second_of_one_call_is_false():
    notes = [(1, 1.05), (1.5, 1.55), (1.9, 1.95)]
    tally = match(spans([(0, 2), (10, 12), (13, 15)]), spans([*notes, (11, 14)]), spans([]))
    assert (tally.found, tally.detections, tally.right) == (4, 3, 2)


@pytest.fixture
def corpus(tmp_path):
    """An owl is found, one missed and one false. The wren and a crow have no label that counts."""
    calls = [(1, 2, "owl"), (4, 5, "wren"), (7, 8, "crow")]
    record(tmp_path / "corpus/a.wav", soundscape(12, calls, seed=70))
    record(tmp_path / "corpus/b.wav", soundscape(4, [(1, 2, "owl")], seed=71))
    record(tmp_path / "corpus/c.wav", soundscape(4, [(1, 2, "wren")], seed=72))
    rows = [
        "a.wav,OWL,1,1.1",
        "a.wav,OWL,1.4,1.5",
        "a.wav,,4,5",
        "a.wav,Wolf,7,8",
        "a.wav,OWL,10,11",
    ]
    rows += ["b.wav,background,,", "c.wav,鷦鷯,,"]
    text = "\n".join(["path,label,start_s,end_s", *rows])
    (tmp_path / "corpus/manifest.csv").write_text(text, encoding="utf-8")
    return tmp_path / "corpus"


def test_events_are_those_of_a_scan_judged_against_the_times(model, corpus, tmp_path):
    result = evaluate(model, corpus, cores=1)
    events = result.events.set_index("label")
    assert events.loc[:, "annotations":"left_out"].T.to_dict("list") == {
        "": [3, 2, 3, 1, 1],
        "crow": [0, 0, 1, 0, 0],
        "owl": [3, 2, 2, 1, 0],
        "wren": [0, 0, 0, 0, 1],
    }
    assert events.loc["owl", "precision":"f1"].tolist() == pytest.approx([1 / 2, 2 / 3, 4 / 7])
    scanned = scan(model, corpus, tmp_path / "out", labels="owl", cores=1).detections()
    seconds = sum(each.duration_s for each in scanned)
    assert events.loc["owl", "time_precision"] == pytest.approx(0.2 / seconds)
    assert events.loc["owl", "time_recall"] == pytest.approx(0.2 / 1.2)
    assert "The model lacks Wolf, which count as other sounds." in result.notes
    assert any(note.startswith("Left out are") for note in result.notes)
    by_file = result.recordings.set_index("label")
    assert by_file["positives"].to_dict() == {"": 2, "crow": 0, "owl": 1, "wren": 1}
    assert by_file["false"].tolist() == [3, 1, 1, 1]


def test_the_annotated_channel_is_the_one_that_is_scanned(model, tmp_path):
    pair = [soundscape(4, [(1, 2, "wren")], seed=1), soundscape(4, [(1, 2, "owl")], seed=2)]
    record(tmp_path / "a.wav", np.transpose(pair))
    table = "Selection\tChannel\tBegin Time (s)\tEnd Time (s)\tKind\n1\t2\t1\t2\towl\n"
    (tmp_path / "a.selections.txt").write_text(table)
    pooled = evaluate(model, tmp_path, label_column="Kind", cores=1).events.iloc[0]
    assert (pooled["detections"], pooled["f1"]) == (1, 1)


def test_a_folds_model_gets_the_figures_of_its_study(inside, tmp_path):
    noise = {"test": "data/noise", "train": "data/training", "snr_db": [-20]}
    graph = graph_of({"it": SCANNER}, paper=None, noise=noise)
    header, arrays, _ = read_contents(fold_model(graph, "it", model := tmp_path / "m.barkwave"))
    tested, others = (graph.table[graph.in_fold(0) == side] for side in (True, False))
    arrays[SOUNDS] = np.array(list(map(short_digest, others["sound"])))
    model.write_bytes(to_bytes(header.model_dump(), arrays))

    result = evaluate(model, "data/calls", noise="data/noise", snr_db=-20, threshold=0.2, cores=1)
    assert set(result.left_out["path"]) == set(others["path"])
    assert result.events.empty
    written = Store().get(views.detection(graph)).decode().partition("\n")[0]
    assert list(result.detection) == written.strip().lstrip("\ufeff").split(",")
    truth = pd.get_dummies(tested["label"])
    means = result.detection[result.detection["label"] == ""].set_index(["noise", "unit"])
    for cell in graph.cells("it", graph.recipes["it"], 0, graph.conditions):
        scores = pd.DataFrame(Store().get(cell.scores), truth.index)
        best, held = (each.groupby(tested["path"]).max() for each in (scores, truth))
        for unit, pair in {"window": (truth, scores), "recording": (held, best)}.items():
            assert means["ap"][cell.noise, unit] == pytest.approx(average_precision_score(*pair))
            f1 = f1_score(pair[0], pair[1].astype(float) >= 0.2, average="micro")
            assert means["f1"][cell.noise, unit] == pytest.approx(f1)
        if cell.noise == "clean":
            each = (f1_score(held, best >= at, average="micro") for at in np.unique(best))
            assert result.best.f1 == pytest.approx(max(each))
    assert means["ap"]["hiss", "window"] < 0.95


def test_recordings_that_the_model_learned_from_cannot_test_it(model, project, tmp_path):
    (tmp_path / "owl").mkdir()
    shutil.copy(project / "data/calls/owl/0.wav", tmp_path / "owl/renamed.wav")
    soundfile.write(tmp_path / "owl/copy.flac", *soundfile.read(tmp_path / "owl/renamed.wav"))
    with pytest.raises(BarkwaveError, match="learned from every recording"):
        evaluate(model, tmp_path, cores=1)


def test_the_command_keeps_its_scores_and_the_users_files(model, corpus, tmp_path, monkeypatch):
    record(tmp_path / "noise/owls/a.wav", soundscape(9, [(2, 3, "owl"), (6, 7, "owl")], seed=5))
    out = tmp_path / "out"
    command = ["evaluate", str(model), str(corpus), f"--out={out}", "--cores=1"]
    command += ["--noise", str(tmp_path / "noise"), "--snr", "-5"]

    def run(*options):
        return CliRunner().invoke(app, [*command, *options], catch_exceptions=False)

    said = run()
    assert "3 recordings and 3 labels: 0.57 at the thresholds used" in said.stdout
    assert "owls alone: 2 in 0.1 minutes, or 800.0 an hour" in said.stdout and "Wolf" in said.stderr
    table = pd.read_csv(out / "detection.csv").query("unit == 'window' and snr_db == -5")
    assert table["false_per_hour"].tolist() == [800, 0, 800, 0]

    monkeypatch.setattr(Model, "_scores", lambda *_, **__: np.zeros((1, 4)))  # enough to load it
    assert "3 recordings and 1 labels: 0.67" in run("--label", "Owl").stdout
    events = pd.read_csv(out / "events.csv")
    assert (events["label"][1:].tolist(), events["right"].tolist()) == (["owl"], [1, 1])

    (out / "events.csv").write_text("mine")
    before = (out / "detection.csv").read_bytes()
    with pytest.raises(BarkwaveError, match=r"events\.csv.*left alone"):
        run()
    assert ((out / "events.csv").read_text(), (out / "detection.csv").read_bytes()) == (
        "mine",
        before,
    )


@pytest.mark.parametrize("options", [{"snr_db": 0}, {"snr_db": 1000, "noise": "."}])
def test_an_snr_that_cannot_be_used_is_refused(model, corpus, options):
    with pytest.raises(BarkwaveError, match="snr"):
        evaluate(model, corpus, **options)

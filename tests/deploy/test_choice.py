"""Choosing labels and thresholds, and models of one label or of one classifier a label."""

import csv
from pathlib import Path

import numpy as np
import pytest
from references.deployed import changed, graph_of, record, save, soundscape
from typer.testing import CliRunner

from barkwave.cli import app
from barkwave.commands.choices import parsed
from barkwave.core.truth import PRECISIONS
from barkwave.deploy import load_model, predict, scan
from barkwave.deploy.build import refitted
from barkwave.deploy.choice import choose
from barkwave.deploy.container import read_contents, to_bytes
from barkwave.deploy.sliding import Sliding
from barkwave.errors import BarkwaveError

CALLS = [(1, 2, "owl"), (3, 4, "wren"), (5, 6, "crow")]
#: The crow reaches no more than 0.6, and the wren no more than 0.9.
LEVELS = [[p / 2 if p <= most else None for p in PRECISIONS] for most in (0.6, 1, 0.9)]


@pytest.fixture
def header(model):
    facts = {
        "Crow, Hooded": {"Name": "Nebelkrähe", "Status": "common"},
        "owl": {"Name": 'Tawny; "brown"', "Status": "common"},
        "wren": {"Name": "Owl", "Status": ""},
    }
    changes = {"labels": tuple(facts), "facts": facts, "thresholds": (0.1, 0.2, 0.3)}
    changes |= {"precision_thresholds": LEVELS, "weak_labels": ()}
    return read_contents(model).header.model_copy(update=changes)


def typed(header, *thresholds, precision=None, labels=None, file=None):
    return choose(header, **parsed(list(thresholds), precision, labels, file)).thresholds


@pytest.mark.parametrize(
    ("thresholds", "precision", "expected"),
    [
        ([], None, [0.1, 0.2, 0.3]),
        (["0,7"], None, [0.7, 0.7, 0.7]),
        (["OWL = 0.4"], None, [0.1, 0.4, 0.3]),
        (["wren=1", "0.7", "nebelkrähe=.5"], None, [0.5, 0.7, 1]),
        (["owl=0.4; crow, hooded=0,5"], None, [0.5, 0.4, 0.3]),
        (["owl;wren=0.6"], None, [0.1, 0.6, 0.6]),
        ([], "0.2", [0.25, 0.25, 0.25]),
        ([], "0.9", [None, 0.45, 0.45]),
        ([], "0.91", [None, 0.475, None]),
        (["wren=0.8"], "0.99", [None, 0.495, 0.8]),
    ],
)
def test_thresholds_as_users_type_them(header, thresholds, precision, expected):
    chosen = typed(header, *thresholds, precision=precision)
    assert [chosen.get(label) for label in header.labels] == expected


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["Owl"], ["owl"]),  # its own name comes before the wren's fact
        (["wren", "CROW,  HOODED"], ["Crow, Hooded", "wren"]),
        (["wren, owl"], ["owl", "wren"]),
        (["Crow, Hooded; owl;"], ["Crow, Hooded", "owl"]),
        (['tawny; "brown"'], ["owl"]),
    ],
)
def test_labels_as_users_type_them(header, labels, expected):
    assert list(typed(header, labels=labels)) == expected


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffwren\r\n\r\nCrow, Hooded\r\n",
        '"Crow, Hooded"\nwren',
        "My birds\nCount;Label\n3;wren\n;\n1;Nebelkrähe\n",
        'label\n"Crow, Hooded"\nwren\n',
    ],
)
def test_a_file_of_labels(header, tmp_path, text):
    (file := tmp_path / "labels.csv").write_bytes(text.encode())
    assert list(typed(header, file=file)) == ["Crow, Hooded", "wren"]


@pytest.mark.parametrize(
    ("thresholds", "options", "message"),
    [
        ([], {"labels": ["owl,wrne"]}, "no label 'wrne'. Did you mean wren"),
        (["crow=0.3"], {}, "Did you mean .*Crow, Hooded"),
        ([], {"labels": ["zebu"]}, "It has: Crow, Hooded, owl, wren"),
        ([], {"labels": ["common"]}, "could be any of Crow, Hooded, owl"),
        ([], {"labels": [""]}, "empty"),
        (["owl"], {}, "not a number"),
        (["owl=40"], {}, "(?s)'owl'.*threshold"),
        (["nan"], {}, "threshold"),
        (["0.3", "0.4"], {}, "twice"),
        (["owl=0.3", "OWL=0.4"], {}, "two thresholds"),
        (["0.3"], {"precision": "0.9"}, "contradict"),
        ([], {"precision": "90"}, "precision.*0.99"),
        ([], {"precision": "0.95", "labels": ["wren"]}, "cannot reach.*wren.*lower"),
    ],
)
def test_what_cannot_be_meant_is_refused(header, thresholds, options, message):
    with pytest.raises(BarkwaveError, match=message):
        typed(header, *thresholds, **options)


def test_format_1_has_no_precisions():
    header = read_contents(Path(__file__).parent / "format1/lda.barkwave").header
    with pytest.raises(BarkwaveError, match=r"format 1.*Build one in a study"):
        choose(header, precision=0.9)


def test_a_new_choice_decodes_nothing_and_changes_no_other_label(model, tmp_path, monkeypatch):
    keys = {"precision_thresholds": LEVELS, "weak_labels": ["wren"]}
    model = changed(model, tmp_path / "m.barkwave", **keys)
    path, out = record(tmp_path / "a.wav", soundscape(7, CALLS)), tmp_path / "out"
    cold = list(scan(model, path, tmp_path / "cold", threshold={"owl": 1e-9}).detections())
    first = list(scan(model, path, out).detections())
    assert [each.label for each in first] == ["owl", "wren", "crow"]

    monkeypatch.setattr(Sliding, "clips", None)
    warm = list(scan(model, path, out, threshold={"owl": 1e-9}).detections())
    assert warm == cold != first
    assert [each for each in warm if each.label != "owl"] == first[1:]

    def run(*options):
        result = CliRunner().invoke(app, ["scan", str(model), str(path), f"--out={out}", *options])
        with (out / "summary.csv").open() as file:
            (day,) = csv.DictReader(file)
        return dict(list(day.items())[2:]), result.stderr

    counts, said = run("--precision", "0.7")
    assert counts == {"detections": "2", "owl": "1", "wren": "1"}
    assert "precision of 0.7 for crow" in said and "cannot detect wren" in said
    counts, said = run("--label", "Crow")
    assert counts == {"detections": "1", "crow": "1"} and "cannot" not in said
    assert (
        "cannot detect wren" in CliRunner().invoke(app, ["predict", str(model), str(path)]).stderr
    )


def built(calls):
    rows = ["path,label,start_s,end_s"]
    for take in range(4):
        record(Path(f"scapes/{take}.wav"), soundscape(5, calls, seed=take))
        rows += [f"{take}.wav,{label},{start},{end}" for start, end, label in calls]
    Path("scapes/manifest.csv").write_text("\n".join(rows))
    recipes = {"it": {"feature": "log-mel", "classifier": "logistic"}}
    study = {"corpus": "scapes", "paper": None, "noise": {"test": None, "train": None}}
    graph = graph_of(recipes, split={"folds": 2, "evaluate": "all"}, **study)
    return save(refitted(graph, "it"), Path("m.barkwave"))


def forged(model, edit):
    header, arrays, _ = read_contents(model)
    edit(keys := header.model_dump(), arrays)
    Path("forged.barkwave").write_bytes(to_bytes(keys, arrays))
    return "forged.barkwave"


def test_a_model_of_one_label(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = built([(1, 3, "owl")])
    path = record(Path("a.wav"), soundscape(4, [(1, 4, "owl")], seed=9))
    assert [each.label for each in predict(model, path, top=3)] == ["owl", "background"]
    (found,) = scan(model, path, "out").detections()
    assert (found.label, found.offset_s) == ("owl", pytest.approx(1, abs=0.5))
    with pytest.raises(BarkwaveError, match="should have a background"):
        load_model(forged(model, lambda h, a: h.update(background=False)))


def test_a_model_of_one_classifier_a_label(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = built(calls := [(0.5, 2.5, "owl"), (1.5, 3.5, "wren")])
    path = record(Path("a.wav"), soundscape(5, calls, seed=9))
    assert [each.label for each in scan(model, path, "out").detections()] == ["owl", "wren"]
    assert sum(each.score for each in predict(model, path, top=3)) == pytest.approx(1)

    own = [name for name in read_contents(model).arrays if "/each_/1/" in name]
    assert own
    edits = [
        lambda h, a: [a.pop(name) for name in own],
        lambda h, a: a.update({name.replace("/1/", "/7/"): a[name] for name in own}),
        lambda h, a: a.update({name: a[name] * np.nan for name in own if "classes" not in name}),
        lambda h, a: a.update({"0/learned/each_/1/classes_": np.array([1, 0])}),
        lambda h, a: a.update({"0/learned/each_/1/presence": np.ones(1)}),
        lambda h, a: a.update({"0/learned/make": np.ones(1)}),
        lambda h, a: h.update(weak_labels=["wolf"]),
        lambda h, a: h.update(precision_thresholds=[]),
    ]
    for edit in edits:
        with pytest.raises(BarkwaveError, match=r"forged\.barkwave"):
            scan(forged(model, edit), path, "out")

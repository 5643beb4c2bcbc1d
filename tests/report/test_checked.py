import json
import shutil

import pytest
from built import Built
from projects import tiny_params
from references.recordings import record

from barkwave.corpus.check import check
from barkwave.features.mel_power import MelPower
from barkwave.report.about import about
from barkwave.study.store import Store

MFCC = {"feature": "mfcc", "classifier": {"name": "knn", "neighbours": 1}}
RECIPES = {
    "wide": MFCC,
    "slow": MFCC | {"sample_rate": 8000},
    "capped": MFCC | {"feature": {"name": "mfcc", "high_hz": 5000}},
    "both": {"blend": {"wide": 1, "slow": 1}},
}


@pytest.fixture(autouse=True)
def inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(root, rate=32000, seconds=1, **pitches):
    for label, hertz in pitches.items():
        names = (f"data/calls/{label}/{n}.wav" for n in range(3))
        record(root, *names, seconds=seconds, rate=rate, hertz=hertz)


def study(**settings):
    return Built(tiny_params(**{"noise": {"test": None}, "split": {"evaluate": "all"}} | settings))


def checked(built):
    return Store().get(about(built.graph, built.graph.recipes, [])["checked"])


def test_recipes_that_cannot_hear_the_calls_are_marked(tmp_path):
    write(tmp_path, cricket=9000, shrew=12000)
    built = study(sample_rate=32000, recipes=RECIPES)
    facts = json.loads(built["animals/leaderboard.json"])
    assert facts["cannot_hear"] == ["slow", "capped"]
    assert facts["notes"][0].startswith("slow, capped cannot hear the calls")
    assert not any("field" in note for note in facts["notes"])
    assert not facts["at_chance"] and "100.0% correct" in facts["answer"]
    table = built.table("animals/leaderboard.csv")
    assert set(table["recipe"][~table["hears_calls"]]) == {"slow", "capped"}
    page = built["animals/report.html"].decode()
    assert page.count("<small>cannot hear the calls") == 2
    assert "slow" not in page[page.index('id="answer"') : page.index("</section>")]


def test_a_recipe_that_misses_a_few_classes_is_named_but_still_a_rival(tmp_path):
    write(tmp_path, cricket=9000, owl=700, crow=1500)
    warnings, deaf = checked(study(sample_rate=32000, recipes=RECIPES))
    assert not deaf
    assert len(warnings) == 1 and warnings[0].startswith("slow: ") and "cricket" in warnings[0]


def test_a_study_says_what_check_says_and_points_to_field(tmp_path):
    write(tmp_path, cricket=9000, shrew=12000)
    write(tmp_path, rate=4000, seconds=2, toadfish=150)
    shutil.copy("data/calls/shrew/0.wav", "data/calls/shrew/copy.wav")
    problems = dict(check(tmp_path / "data/calls").warnings)
    assert problems.keys() >= {"duplicates", "rate", "nyquist", "rumble"}
    built = study()
    notes = json.loads(built["animals/leaderboard.json"])["notes"]
    assert set(problems.values()) <= set(notes)
    assert any("results/field/leaderboard.csv" in note for note in notes)
    assert "Nyquist frequency" in built["animals/report.html"].decode()


@pytest.mark.parametrize(("hertz", "deaf"), [(0.6, ["mel"]), (2, [])])
def test_mel_power_hears_nothing_below_its_first_band(tmp_path, hertz, deaf):
    lowest = MelPower(sample_rate=192_000)._filters(192_000)[0].nonzero()[0][0]
    write(tmp_path, seconds=2, one=hertz * lowest, two=1.1 * hertz * lowest)
    recipes = {"mel": {"feature": "mel-power", "classifier": "knn"}}
    assert checked(study(sample_rate=192_000, recipes=recipes)).deaf == deaf


def test_a_study_at_chance_says_so_first(tmp_path):
    write(tmp_path, one=1000, two=1000, three=1000)
    built = study()
    facts = json.loads(built["animals/leaderboard.json"])
    assert facts["at_chance"] and "chance" in facts["answer"] and "chance" in facts["notes"][0]
    page = built["animals/report.html"].decode()
    assert "chance" in page[page.index('id="answer"') :].split("</p>")[0]

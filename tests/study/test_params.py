import pytest
import yaml
from projects import tiny_params

from barkwave.errors import BarkwaveError
from barkwave.project import TEMPLATE
from barkwave.study.params import load_params

FOREST = {"feature": "mfcc", "classifier": "forest"}


def recipes(**changes):
    return {"recipes": {"mine": FOREST | changes}}


@pytest.mark.parametrize(
    ("study", "words"),
    [
        ({"repeat": 3}, ["studies.animals:", "'repeat'", "did you mean 'repeats'"]),
        ({"Repeats": 3}, ["did you mean 'repeats'"]),
        ({"noise": {"tset": None}}, ["did you mean 'test'"]),
        (recipes(feature={"components": 3}), ["recipes.mine.feature:", "`name`"]),
        ({"corpus": ""}, ["studies.animals.corpus:", "at least 1"]),
        ({"repeats": 0}, ["studies.animals.repeats:", "greater than or equal to 1", "not 0"]),
        ({"split": {"by": "file"}}, ["studies.animals.split.by:", "'group' or 'clip'"]),
        ({"split": {"folds": 3, "evaluate": 4}}, ["studies.animals.split:", "1 to 3"]),
        ({"split": 3}, ["studies.animals.split:", "by, folds"]),
        ({"clips": {"seconds": -1}}, ["studies.animals.clips.seconds:", "than 0", "'whole'"]),
        ({"noise": {"snr_db": [0, "loud"]}}, ["noise.snr_db.1:", "'loud'"]),
        ({"noise": {"snr_db": [float("nan")]}}, ["noise.snr_db.0:"]),
        ({"noise": {"snr_band": [900, 300]}}, ["noise.snr_band:", "[low, high]"]),
        ({"noise": {"snr_band": [900, 9000]}}, ["noise.snr_band", "4000"]),
        (recipes(feature="mfc"), ["recipes.mine.feature:", "did you mean 'mfcc'", "bsp"]),
        (recipes(classifier={"name": "forest", "tres": 5}), ["mine.classifier:", "'trees'"]),
        (recipes(classifier={"name": "forest", "trees": 0}), ["mine.classifier.trees:"]),
        (recipes(classifier={"name": "forest", "trees": True}), ["classifier.trees:", "not True"]),
        (recipes(classifier={"name": "forest", "trees": 1.0}), ["classifier.trees:", "integer"]),
        ({"clips": {"seconds": True}}, ["clips.seconds:", "not True"]),
        ({"repeats": "1_0"}, ["repeats:", "integer"]),
        ({"noise": {"snr_db": [2, 5, 7, 5]}}, ["noise.snr_db:", "point"]),
        ({"mfcc-rf": None}, ["unknown key 'mfcc-rf'"]),
        (recipes(classifier={"name": "forest", "seed": 1}), ["unknown key 'seed'"]),
        ({"recipes": {"mine": {"feature": "mfcc"}}}, ["recipes.mine.classifier:", "required"]),
        ({"recipes": {"bsp-fr": "yes"}}, ["recipes.bsp-fr:", "enhancer, feature, classifier"]),
        ({"recipes": {"../up": FOREST}}, ["../up", "letters"]),
        ({"recipes": {"both": {"blend": {"gone": 1}}}}, ["recipes.both.blend:", "'gone'"]),
        ({"recipes": {"mine": None}}, ["recipes is empty"]),
    ],
)
def test_a_fault_names_its_key_and_what_is_allowed(study, words):
    with pytest.raises(BarkwaveError) as refusal:
        load_params(tiny_params(**study))
    assert len(str(refusal.value).splitlines()) == 2
    for word in words:
        assert word in str(refusal.value)


def test_run_names_only_studies():
    with pytest.raises(BarkwaveError, match="run: unknown study 'animal'"):
        load_params(tiny_params() | {"run": ["animal"]})


def test_null_removes_a_recipe_or_a_study():
    params = tiny_params(recipes={"kept": FOREST, "gone": None})
    params["studies"]["fish"] = None
    studies = load_params(params).studies
    assert list(studies) == ["animals"] and list(studies["animals"].active_recipes()) == ["kept"]


def test_null_drops_what_an_override_inherits_from_another_kind():
    mine = FOREST | {"feature": {"name": "mfcc", "components": None}, "blend": None}
    blend = dict.fromkeys(["enhancer", "feature", "classifier"]) | {"blend": {"mine": 1}}
    plain = {"mine": FOREST, "both": {"blend": {"mine": 1}}}
    overridden = load_params(tiny_params(recipes={"mine": mine, "both": blend}))
    assert overridden == load_params(tiny_params(recipes=plain))


def test_spellings_of_one_value_are_equal():
    plain = tiny_params(noise={"snr_db": [5]}, **recipes())
    spelt = recipes(enhancer="none", classifier={"name": "forest", "trees": "500"})
    assert load_params(plain) == load_params(tiny_params(noise={"snr_db": 5.0}, **spelt))


def test_an_embedding_joins_once_its_model_is_named():
    listed = {
        "plain": FOREST,
        "probe": {"feature": "embedding", "classifier": "logistic"},
        "both": {"blend": {"plain": 1, "probe": 2}},
    }

    def active(**study):
        return load_params(tiny_params(recipes=listed, **study)).studies["animals"].active_recipes()

    assert list(active()) == ["plain"]
    probe, weight = active(embedding_model="net.onnx")["both"].members[1]
    assert (str(probe.feature.settings["model"]), weight) == ("net.onnx", 2)


def test_the_shipped_parameters_split_by_group():
    studies = load_params(yaml.safe_load((TEMPLATE / "params.yaml").read_bytes())).studies
    assert {study.split.by for study in studies.values()} == {"group"}

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import balanced_accuracy_score, confusion_matrix

from barkwave.report.answer import answer, breakdown
from barkwave.report.standing import ByAccuracy
from barkwave.study import statistics
from barkwave.study.statistics import compare, confusion, cross_validated, summarise

LABELS = pd.CategoricalDtype(list("abcd"))


def predictions(skills, seed=0, groups=12, clips=60, repeats=2, snrs=(np.nan, 0.0)):
    """Groups differ in size and difficulty, and hold several classes; class d is never tested."""
    random = np.random.default_rng(seed)
    group, label = random.integers(groups, size=clips), random.integers(3, size=clips)
    ease = random.normal(0, 0.25, groups)[group]
    frames = []
    for recipe, skill in skills.items():
        for snr in snrs:
            for repeat in range(repeats):
                right = random.random(clips) < skill + ease
                frame = {
                    "recipe": recipe,
                    "noise": "clean" if np.isnan(snr) else "wind",
                    "snr_db": snr,
                    "repeat": repeat,
                    "clip": np.arange(clips),
                    "group": pd.Categorical(group, range(-2, groups)),
                    "label": pd.Categorical.from_codes(label, dtype=LABELS),
                    "predicted": pd.Categorical.from_codes(label + ~right, dtype=LABELS),
                    "in_band_snr_db": snr + random.normal(size=clips),
                }
                frames.append(pd.DataFrame(frame))
    return pd.concat(frames, ignore_index=True)


def literal_draws(rows, seed):
    """Accuracy and balanced accuracy of each resample, which is put together group by group."""
    label, right = rows["label"].to_numpy(), (rows["label"] == rows["predicted"]).to_numpy()
    members = [np.flatnonzero(rows["group"] == each) for each in sorted(set(rows["group"]))]
    random, draws = np.random.default_rng(seed), []
    for _ in range(statistics.RESAMPLES):
        drawn = random.integers(len(members), size=len(members))
        taken = np.concatenate([members[each] for each in drawn])
        recalls = [right[taken][label[taken] == each].mean() for each in set(label[taken])]
        draws.append((right[taken].mean(), np.mean(recalls)))
    return 100 * np.array(draws).T


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
@pytest.mark.parametrize("clips", [8, 60])  # with 8, resamples often miss a class
def test_summary_matches_a_literal_loop(clips):
    table = predictions({"z": 0.7, "a": 0.4}, clips=clips)
    summary = summarise(table, ["recipe", "snr_db"], seed=3)
    assert list(summary["recipe"]) == ["z", "z", "a", "a"]
    for row in summary.itertuples():
        noise = "clean" if np.isnan(row.snr_db) else "wind"
        rows = table[(table["recipe"] == row.recipe) & (table["noise"] == noise)]
        right = 100 * (rows["label"] == rows["predicted"])
        plain, balanced = np.percentile(literal_draws(rows, 3), [2.5, 97.5], axis=1).T
        assert row.accuracy == pytest.approx(right.mean())
        assert (row.ci_low, row.ci_high) == pytest.approx(tuple(plain))
        assert (row.balanced_ci_low, row.balanced_ci_high) == pytest.approx(tuple(balanced))
        expected = balanced_accuracy_score(rows["label"], rows["predicted"])
        assert row.balanced_accuracy == pytest.approx(100 * expected)
        assert row.repeat_sd == pytest.approx(right.groupby(rows["repeat"]).mean().std())
        assert row.in_band_snr_db == pytest.approx(np.median(rows["in_band_snr_db"]), nan_ok=True)
        assert (row.clips, row.groups) == (clips, len(set(rows["group"])))


def test_differences_are_paired_on_the_same_resamples():
    table = predictions({"weak": 0.4, "strong": 0.8})
    ranked = compare(table, [], seed=1)
    weak, strong = (literal_draws(table[table["recipe"] == r], 1)[0] for r in ("weak", "strong"))
    assert list(zip(ranked["rank"], ranked["recipe"], strict=True)) == [(1, "strong"), (2, "weak")]
    assert list(ranked.loc[1, ["diff_ci_low", "diff_ci_high"]]) == pytest.approx(
        np.percentile(weak - strong, [2.5, 97.5])
    )
    assert list(ranked.loc[0, ["diff", "diff_ci_low", "diff_ci_high"]]) == [0, 0, 0]


def test_copying_clips_within_groups_does_not_narrow_an_interval():
    table = predictions({"a": 0.6})
    once, often = (summarise(pd.concat([table] * n), [], 0) for n in (1, 10))
    assert once[["ci_low", "ci_high"]].equals(often[["ci_low", "ci_high"]])


def test_one_group_gives_no_interval():
    summary = summarise(predictions({"a": 0.6}, groups=1), [], 0)
    assert summary[["ci_low", "ci_high"]].isna().all(axis=None)
    assert summary["accuracy"].notna().all()


@given(st.integers(0, 1000))
def test_neither_row_order_nor_other_recipes_change_a_summary(seed):
    table = predictions({"a": 0.6, "b": 0.3}, seed, repeats=1, snrs=[0.0])
    alone = summarise(table[table["recipe"] == "b"], ["recipe"], seed)
    mixed = summarise(table.sample(frac=1, random_state=seed), ["recipe"], seed)
    pd.testing.assert_frame_equal(alone, mixed[mixed["recipe"] == "b"].reset_index(drop=True))


def test_confusion_matches_scikit_learn():
    table = predictions({"a": 0.5})
    expected = confusion_matrix(table["label"], table["predicted"], labels=LABELS.categories)
    assert (confusion(table).to_numpy() == expected).all()


def test_cross_validated_scores_are_strict_json():
    table = predictions({"a": 0.5}, repeats=1)
    scores = json.loads(json.dumps(cross_validated(table, 0), allow_nan=False))
    noisy = table[table["noise"] == "wind"]
    assert scores["overall"]["accuracy"] == round(100 * (noisy.label == noisy.predicted).mean(), 2)
    assert [each["snr_db"] for each in scores["conditions"]] == [None, 0]
    assert list(scores["recall"]) == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("accuracies", "drops", "at", "before"),
    [
        ([10, 39, 70], True, 0, 10),
        ([40, 50, 70], False, -10, None),
        ([10, 20, 30], True, 10, None),
        ([60, 30, 70], True, 0, 10),
    ],
)
def test_breakdown_is_the_highest_snr_below_half_of_clean(accuracies, drops, at, before):
    found = breakdown(pd.DataFrame({"snr_db": [-10, 0, 10], "score": accuracies}), clean=80)
    assert (found.drops, found.at.snr_db) == (drops, at)
    assert (found.before and found.before.snr_db) == before


def test_a_lead_counts_only_beyond_the_interval():
    table = predictions({"poor": 0.2, "one": 0.7}, groups=30, clips=300)
    table = pd.concat([table, table[table["recipe"] == "one"].assign(recipe="twin")])
    found = answer(ByAccuracy(table, 0), [])
    assert found.sentences[0].startswith("one shares first place")
    assert found.sentences[1] == "These recordings cannot tell it apart from twin."
    lead = answer(ByAccuracy(table[table["recipe"] != "twin"], 0), []).sentences[1]
    assert lead.startswith("Its lead over poor") and lead.endswith("unlikely to be luck.")


def test_a_recipe_that_cannot_hear_is_no_rival_and_no_winner():
    table = predictions({"deaf": 0.25, "good": 0.7, "best": 0.95}, groups=30, clips=300)
    said = answer(ByAccuracy(table[table["recipe"] != "good"], 0), ["deaf"]).sentences
    assert len(said) == 1 and said[0].startswith("best is the only recipe that can hear the calls")
    found = answer(ByAccuracy(table, 0), ["best", "deaf"])
    assert found.best.recipe == "good"
    assert found.warnings[0].startswith("best scores highest without hearing")
    assert "none wins" in answer(ByAccuracy(table, 0), ["best", "good", "deaf"]).sentences[0]


@pytest.mark.parametrize("seed", range(5))
def test_guessing_is_at_chance_even_where_one_class_is_commonest(seed):
    table = predictions({"guess": 0, "commonest": 0}, seed, groups=30, clips=300)
    table.loc[table["clip"] % 4 > 0, "label"] = "a"
    table["predicted"] = pd.Categorical.from_codes(
        np.random.default_rng(seed).integers(3, size=len(table)) * (table["recipe"] == "guess"),
        dtype=LABELS,
    )
    found = answer(ByAccuracy(table, 0), [])
    assert found.best.accuracy > 75 and found.at_chance
    assert found.sentences[0].startswith("This study") and "lead" not in " ".join(found.sentences)


def test_noise_that_misses_the_calls_is_named():
    table = predictions({"one": 0.9})
    assert not answer(ByAccuracy(table, 0), []).warnings
    table["in_band_snr_db"] += 74
    assert "0 dB is +74 dB" in answer(ByAccuracy(table, 0), []).warnings[0]

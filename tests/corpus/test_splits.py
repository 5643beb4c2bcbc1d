import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from barkwave.corpus.splits import apart_from, assign_folds, hold_out
from barkwave.errors import BarkwaveError


def table(groups_of_classes, clips=4, hop=100):
    rows = [
        (label, f"g{group}", f"sound{group}", (number * clips + clip) * hop)
        for number, (label, groups) in enumerate(groups_of_classes.items())
        for group in groups
        for clip in range(clips)
    ]
    return pd.DataFrame(rows, columns=["label", "group", "sound", "start"])


# Groups may hold several classes.
corpora = st.dictionaries(
    st.sampled_from("abcde"), st.sets(st.integers(0, 14), min_size=3, max_size=9), min_size=2
)


@given(corpora, st.integers(0, 99))
def test_no_group_is_on_both_sides_and_every_class_is_trained(groups, seed):
    clips = table(groups)
    folds = assign_folds(clips, "group", 3, 3, seed)
    assert (folds.groupby(clips["group"]).nunique() == 1).all()
    for fold in range(3):
        side = (folds != fold).to_numpy()
        held = hold_out(clips, side, "group", 0.25, seed)
        assert not (held & ~side).any()
        assert set(clips["label"][side & ~held]) == set(clips["label"][held]) == set(groups)


@given(corpora, st.sampled_from(["group", "clip"]))
def test_folds_ignore_names_and_order(groups, by):
    clips = table(groups)
    other = clips.assign(group=clips["group"].str[::-1]).sample(frac=1, random_state=0)
    assert assign_folds(other, by, 3, 3, 0).sort_index().equals(assign_folds(clips, by, 3, 3, 0))


@pytest.mark.parametrize("by", ["group", "clip"])
def test_folds_are_stratified_and_follow_the_seed(by):
    clips = table({"a": range(6), "b": range(6, 15)})
    folds = assign_folds(clips, by, 3, 1, 0)
    assert pd.crosstab(clips["label"], folds).to_numpy().tolist() == [[8] * 3, [12] * 3]
    assert not folds.equals(assign_folds(clips, by, 3, 1, 1))


def test_a_new_recording_leaves_other_classes_alone():
    before = table({"a": range(3), "b": range(3, 7), "c": range(7, 12)})
    after = table({"a": range(3), "b": range(3, 7), "c": range(7, 13)})
    old, new = (assign_folds(clips, "group", 3, 1, 0) for clips in (before, after))
    assert old[:28].equals(new[:28])


def test_more_folds_than_groups_leaves_one_out():
    clips = table({"a": range(4), "b": range(2, 6)})
    folds = assign_folds(clips, "group", 15, 15, 0)
    assert sorted(folds.groupby(clips["group"]).first()) == list(range(6))


@pytest.mark.parametrize(("groups", "evaluate"), [([9], 3), ([8, 9], 1)])
def test_too_few_groups_are_named(groups, evaluate):
    with pytest.raises(BarkwaveError, match=f"'rare' has {len(groups)}"):
        assign_folds(table({"common": range(5), "rare": groups}), "group", 3, evaluate, 0)


@given(st.integers(0, 99), st.integers(1, 150))
def test_apart_from_agrees_with_comparing_every_pair(seed, length):
    clips = table({"a": range(3)}, clips=12, hop=50)
    others = np.random.default_rng(seed).random(len(clips)) < 0.2
    expected = [
        not any(
            clip.sound == other.sound and abs(clip.start - other.start) < length
            for other in clips[others].itertuples()
        )
        for clip in clips.itertuples()
    ]
    assert list(apart_from(clips, others, length)) == expected


def test_validation_is_whole_groups_where_there_are_three_else_blocks_of_time():
    clips = table({"many": range(4), "few": [4, 5]})
    held = hold_out(clips, np.ones(len(clips), bool), "group", 0.25, 0)
    shares = pd.Series(held).groupby(clips["group"]).mean()
    assert sorted(shares[:4]) == [0, 0, 0, 1]
    assert list(held[16:]) == [False, False, False, True] * 2


@pytest.mark.parametrize("seed", range(3))
def test_many_classes_that_share_few_days_are_each_trained_and_tested(seed):
    random = np.random.default_rng(seed)
    clips = table({f"c{n}": random.choice(15, random.integers(3, 6), False) for n in range(40)})
    clips["fold"] = assign_folds(clips, "group", 3, 1, seed)
    assert clips.groupby("group")["fold"].nunique().max() == 1
    assert set(clips.query("fold == 0")["label"]) == set(clips.query("fold > 0")["label"])
    assert clips.query("fold == 0")["label"].nunique() == 40

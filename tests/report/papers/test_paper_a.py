import numpy as np
import pandas as pd
import pytest
from references.packets import bark_bands, spectrogram
from small_papers import (
    LABELS,
    graph_of,
    made,
    percent,
    predicted,
    predictions,
    stored,
    study_of,
    table,
)

from barkwave.enhance.stsa import STSA
from barkwave.features.bark_projection import BarkProjection
from barkwave.report.papers.exhibits import exhibits
from barkwave.report.papers.steps import a_figures, a_tables, calls
from barkwave.report.papers.steps.rows import Rows
from barkwave.study.graph import Condition


def test_table1_counts_the_corpus():
    graph = graph_of("animals")
    counts = table(graph, "table1.csv").set_index("label")
    assert list(counts.index) == LABELS
    assert (counts[["recordings", "groups"]] == 4).all(axis=None)
    assert counts["clips"].sum() == len(graph.table)
    assert counts["tested_clips"].sum() == graph.in_fold(0).sum()


def test_tables_2_and_4_are_the_recipes_accuracies():
    graph = graph_of("animals")
    clean = table(graph, "table2.csv")
    assert list(clean) == ["noise", "bsp", "spd", "pncc", "mfcc"]
    right = percent(predictions(graph, "bsp-rf", Condition()))
    assert clean["bsp"].item() == pytest.approx(right, abs=0.051)

    noisy = table(graph, "table4.csv").set_index("snr_db")
    assert list(noisy) == ["bsp-rf", "bsp-svm", "bsp-knn", "spd-knn"]
    assert list(noisy.index) == ["-8", "10", "mean"]
    low, high = (
        percent(predictions(graph, "bsp-svm", Condition("hiss", snr), Condition("rain", snr)))
        for snr in (-8.0, 10.0)
    )
    assert list(noisy["bsp-svm"]) == pytest.approx([low, high, (low + high) / 2], abs=0.051)


@pytest.mark.parametrize(
    ("paper", "condition"), [({}, ("hiss", -8.0)), ({"scene": "rain", "snr_db": 4}, ("rain", 10.0))]
)
def test_table5_counts_confusions_in_the_nearest_condition(paper, condition):
    graph = graph_of("animals", paper=paper)
    counts = table(graph, "table5.csv").set_index("label")
    assert set(zip(counts["noise"], counts["snr_db"], strict=True)) == {condition}
    rows = predictions(graph, "bsp-rf", Condition(*condition))
    expected = pd.crosstab(rows["label"], rows["predicted"], dropna=False)
    np.testing.assert_array_equal(counts[LABELS], expected)


def test_figures_4_and_5_have_their_numbers():
    graph = graph_of("animals", repeats=1, paper={"components": [5, 1]})
    sweep = table(graph, "figure4.csv").set_index("components")
    assert list(sweep.index) == [1, 5]
    clean = percent(predictions(graph, "bsp-rf", Condition()))
    assert sweep["accuracy"][5] == pytest.approx(clean, abs=0.01)
    assert 0 < sweep["eigenvalue_share"][1] < sweep["eigenvalue_share"][5] <= 100

    enhancers = table(graph, "figure5.csv")
    assert len(enhancers) == 3 * (1 + 2 + 4)
    own = enhancers[enhancers["enhancer"] == "stsa"].set_index(["noise", "snr_db"])["accuracy"]
    rain = percent(predictions(graph, "bsp-rf", Condition("rain", -8.0)))
    assert own["rain", -8] == pytest.approx(rain, abs=0.01)
    assert own.iloc[0] == pytest.approx(own.iloc[3:].mean(), abs=0.01)


def test_a_view_depends_only_on_what_it_shows():
    graph = graph_of("animals")
    wider = graph_of("animals", noise={"snr_db": [10, -8, 30]}, recipes={"mfcc-rf": None})
    changed = {
        file for file in exhibits(graph.study) if made(graph, file).key != made(wider, file).key
    }
    assert changed == {"table2.csv", "table3.csv", "table4.csv"}


def test_the_k_sweep_extracts_once():
    one, many = (
        made(graph_of("animals", paper={"components": counts}), "figure4.png")
        for counts in ([3], [1, 2, 3])
    )
    assert stored(many, "features") == stored(one, "features")
    assert len(stored(many, "classify")) == 3 * len(stored(one, "classify"))


def test_the_enhancer_sweep_reuses_the_recipe_and_stores_no_other_audio():
    graph = graph_of("animals")
    own = graph.predictions({"bsp-rf": graph.recipes["bsp-rf"]}, graph.conditions[1:])
    sweep = made(graph, "figure5.png")
    assert stored(own, "classify") < stored(sweep, "classify")
    assert stored(own, "enhance") == stored(sweep, "enhance")
    assert len(stored(sweep, "features")) == 3 * len(stored(own, "features"))


@pytest.mark.parametrize("norm", ["clip", "frame"])
def test_the_eigenvalue_share_follows_equation_6(norm):
    clips = np.random.default_rng(0).standard_normal((3, 4000), dtype=np.float32)
    clips[2] = 0
    bsp = BarkProjection(components=4, norm=norm)
    rows = Rows([bsp.transform(clips)], (np.arange(3),))
    share = a_tables.eigenvalue_share(rows, bsp.shape(4000), norm)
    spectra = [spectrogram(band, norm) for clip in clips[:2] for band in bark_bands(clip)]
    eigenvalues = np.linalg.svd(spectra, compute_uv=False) ** 2
    expected = eigenvalues.cumsum(axis=1) / eigenvalues.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(share, expected.mean(axis=0)[:4], atol=1e-5)


def test_bark_levels_show_the_call_the_noise_and_what_the_enhancer_removes():
    time = np.arange(8000) / 8000
    call = (np.sin(2 * np.pi * 1370 * time) * (time > 0.7)).astype(np.float32)
    mixed = call + np.random.default_rng(0).standard_normal(8000, dtype=np.float32)
    recipe = study_of("animals").recipes["bsp-rf"].bound(8000, 8000)
    levels = a_figures.bark_levels(call, mixed, 8000, recipe.enhancer, recipe.feature)
    assert levels["clean"].idxmax() == 11  # 1250 to 1500 Hz
    enhanced = STSA(sample_rate=8000).transform(mixed[None])
    shares = [np.sum(np.square(each)) / np.sum(call**2) for each in (call, mixed, enhanced)]
    np.testing.assert_allclose((10 ** (levels / 10)).sum(), shares, rtol=1e-3)


def test_the_most_confused_classes_are_the_magnet_and_its_victims():
    rows = [
        (0, "a", "a", 9),
        (0, "a", "c", 1),
        (0, "b", "c", 4),
        (0, "c", "c", 1),
        (0, "d", "a", 3),
    ]
    shown = a_figures.most_confused(predicted(recipe=rows), np.zeros_like)
    assert shown[["label", "predicted"]].to_numpy().tolist() == [["c", "c"], ["b", "c"], ["a", "c"]]
    assert len(a_figures.most_confused(predicted(recipe=[(0, "a", "a", 2)]), np.zeros_like)) == 1


def test_confused_classes_show_their_clearest_mistaken_call():
    rows = [
        (0, "a", "d", 3),
        (0, "b", "d", 2),
        (0, "b", "b", 1),
        (0, "c", "d", 1),
        (0, "d", "d", 2),
    ]
    decibels = np.array([5, 6, 5, 20, 30, 50, 15, 4, 6])  # no call of "a" can be seen
    shown = a_figures.most_confused(predicted(recipe=rows), decibels.take)
    assert list(shown["clip"]) == [8, 4, 6]


def test_the_example_is_a_call_rather_than_rumble_a_click_or_a_hum():
    time = np.arange(8000) / 8000
    thump, call = (np.sin(2 * np.pi * hertz * time) * (time > 0.7) for hertz in (60, 1500))
    sounds = [0 * time, 50 * thump, 100.0 * (time == 0.5), call, np.sin(2 * np.pi * 900 * time)]
    clips = (sounds + 0.1 * np.random.default_rng(0).standard_normal((5, 8000))).astype(np.float32)
    audio = Rows([np.vstack([clips, 0 * clips[:1]])], (np.arange(6),))
    visible = calls.prominences(audio, np.arange(6), 8000, 300) >= calls.VISIBLE_DB
    assert list(np.flatnonzero(visible)) == [3]
    assert calls.example(audio, np.arange(10, 16), 8000, 300, rank=1) == (3, 13)


def test_rows_are_found_across_pieces():
    rows = Rows([np.arange(5), np.arange(10, 15)], (np.array([1, 3]), np.array([0, 4])))
    assert [rows.one(position) for position in range(4)] == list(rows.all()) == [1, 3, 10, 14]

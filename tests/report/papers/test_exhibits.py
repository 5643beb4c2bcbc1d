import io
from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image
from small_papers import (
    PAPERS,
    ROOT,
    graph_of,
    made,
    study_of,
)

from barkwave.errors import BarkwaveError
from barkwave.report.page_view import page_view
from barkwave.report.papers.exhibits import captions, exhibits
from barkwave.study.store import Store

FIGURES = [
    (PAPERS[name], file) for name in PAPERS for file in captions(study_of(name)) if "png" in file
]


@pytest.mark.parametrize("name", PAPERS)
def test_each_default_study_offers_all_of_its_paper_and_the_papers_own_split(name):
    study = study_of(name)
    assert list(exhibits(study)) == list(captions(study))
    assert (study.demo.kind, study.split.by) == (name, "group")
    overlay = yaml.safe_load((ROOT / "studies" / f"{name}-paper.yaml").read_text(encoding="utf-8"))
    assert study_of(name, overlay["studies"][name]).split.by == "clip"
    assert exhibits(study_of(name, {"paper": None})) == {}


@pytest.mark.filterwarnings("error:constrained_layout not applied")
@pytest.mark.parametrize(("paper", "file"), FIGURES)
def test_each_figure_is_drawn(paper, file):
    if paper in "cd":
        pytest.importorskip("torch")
    graph = graph_of(next(name for name in PAPERS if PAPERS[name] == paper))
    pixels = np.asarray(Image.open(io.BytesIO(Store().get(made(graph, file)))).convert("RGB"))
    assert min(pixels.shape[:2]) > 200
    assert np.mean(np.ptp(pixels, axis=2) > 60) > 0.002  # data is coloured; empty axes are grey


def test_figures_say_when_clips_were_split_at_random():
    by_group = made(graph_of("fish"), "scores.png").arguments["notes"]
    by_clip = made(graph_of("fish", split={"by": "clip"}), "scores.png").arguments["notes"]
    (note,) = set(by_clip).difference(by_group)
    assert "Split by clip" in note


def test_the_page_has_the_figures_without_the_notes_that_head_it():
    graph = graph_of("fish", split={"by": "clip"})
    shown = page_view(exhibits(graph.study))(graph).arguments["exhibits"]
    assert {each.content.arguments["notes"] for each in shown if "png" in each.file} == {()}


@pytest.mark.parametrize(
    ("name", "override", "left"),
    [
        ("animals", {"noise": {"test": None}}, "table1 table2 figure4 figure4"),
        ("animals", {"recipes": {"bsp-rf": None}}, "table1 table2 table3 table4 figure6"),
        (
            "animals",
            {"noise": {"snr_db": [20]}, "paper": {"recipe": "mfcc-rf"}},
            "table1 table2 table3 table4 table5 figure8",
        ),
        ("fish", {"paper": {"scores": ["gone"]}}, "energy_maps band_energy swap"),
        (
            "underwater",
            {"recipes": {"packet-cnn": {"classifier": {"name": "knn"}}}},
            "packet_images",
        ),
        ("birds", {"paper": {"recipe": "gone"}}, "learning_curves species"),
    ],
)
def test_what_cannot_be_shown_is_left_out(name, override, left):
    assert [Path(file).stem for file in exhibits(study_of(name, override))] == left.split()


@pytest.mark.parametrize(
    ("paper", "message"),
    [
        ({"name": "e"}, "paper: unknown paper 'e'"),
        ({"gate": 90}, "paper: unknown key 'gate'"),
        ({"enhancers": ["weiner"]}, "paper.enhancers.0: .*did you mean 'wiener'"),
        ({"components": [500]}, "paper.components: components: 500 must be"),
    ],
)
def test_bad_settings_are_refused_by_name(paper, message):
    with pytest.raises(BarkwaveError, match=f"studies.animals.{message}"):
        made(graph_of("animals", paper=paper), "figure4.png")

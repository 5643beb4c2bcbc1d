"""Which files a survey takes, and the site of each."""

import shutil
from pathlib import Path

import pytest
from projects import published
from references.surveyed import card, sites_and_days, table

from barkwave.deploy.sliding import Sliding
from barkwave.errors import BarkwaveError
from barkwave.survey.names import SCAN, SUM_UP
from barkwave.survey.sites import sites_of

pytestmark = pytest.mark.xdist_group("survey runs")


@pytest.mark.parametrize(
    "text",
    [
        "path,site\n../season/a,=north\n../season/b/20270402_060000.wav,South/1\n",
        "\ufeffSites\r\n\r\nSite;Path\r\n=north;..\\season\\a\\\r\n;\r\nSouth/1; ../season/b\r\n",
    ],
)
def test_a_table_gives_the_sites(run, text):
    card("a", 1), card("b", 2), card("c", 3)
    Path("data").mkdir()
    Path("data/sites.csv").write_bytes(text.encode())
    run(recordings="data/sites.csv")
    assert list(table("recordings")["site"]) == ["'=north", "South/1"]
    assert sorted(path.name for path in Path("results/spring/raven").glob("[!.]*")) == [
        "=north",
        "South_1",
    ]
    before = published(Path())
    shutil.rmtree("season")
    run(recordings="data/sites.csv")
    assert published(Path()) == before


def test_a_file_has_one_site_however_its_folders_are_spelt(run):
    card("a", 1), card("b", 2), card("c", 3), card("spring", 4, "data/reviews")
    Path("sites.csv").write_text(f"path,site\n.,rest\nseason/a,A\n{Path.cwd()}/season/b,B\n")
    run(recordings="sites.csv")
    assert sites_and_days() == [("A", 1), ("B", 2), ("rest", 3)]


@pytest.mark.parametrize("pattern", ["[OLD]", "./season/[old]/", "season\\*\\*01_*", "*0401*"])
@pytest.mark.parametrize("recordings", ["season", "sites.csv"])
def test_exclude_takes_names_and_paths(run, pattern, recordings):
    _, kept = card("[old]", 1), card("d", 2)
    Path("sites.csv").write_text("path,site\nseason/[old],a\nseason/d,b\n")
    listed, _ = sites_of(Path(recordings), [pattern]).listed()
    assert [where.path for where, _ in listed] == [str(kept)]


def test_bad_files_are_named_and_stop_nothing(run, capsys, monkeypatch):
    card("north", 1), card("north", 2)
    Path("season/north/empty.wav").touch()
    Path("season/north/text.flac").write_text("not a sound")
    clips = Sliding.clips

    def failing(self, *arguments):
        if "02_" in self.audio.path.name:
            raise OSError("the disk hiccuped")
        return clips(self, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(Sliding, "clips", failing)
        run()
    said = capsys.readouterr().err
    assert all(name in said for name in ("empty.wav", "text.flac", "hiccuped"))
    assert table("history")["date"].nunique() == 1
    assert run() == [SCAN, SUM_UP]
    assert table("history")["date"].nunique() == 2
    assert run() == []


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"recordings": "nowhere"}, "surveys.spring: there are no recordings in nowhere"),
        ({"recordings": "sites.csv"}, "line 3: season is at 'a' too"),
        ({"labels": ["owls"]}, "surveys.spring: The model has no label 'owls'"),
        ({"model": "field/robust"}, "surveys.spring: `model` is no .barkwave file"),
        ({"model": "gone.barkwave"}, "there is no model file gone.barkwave"),
        ({"recordings": "demo"}, "need a model from a study on the demo"),
        ({"channel": 2}, "no channel 2"),
        ({"treshold": 0.5}, "did you mean 'threshold'"),
    ],
)
def test_slips_are_named(run, settings, message):
    card("north", 1)
    Path("sites.csv").write_text("path,site\nseason,a\nseason,b\n")
    with pytest.raises(BarkwaveError, match=message):
        run(**settings)

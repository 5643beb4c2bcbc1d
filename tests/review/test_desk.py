"""What the review page is offered, and what becomes of its answers."""

from pathlib import Path

import numpy as np
import pytest
from projects import write_corpus, write_noise
from references.deployed import fold_model, graph_of, record, soundscape
from references.listening import listen, scored_season
from references.reviewing import Tab, finish, open_desk
from references.seasons import season_of

from barkwave.corpus.verdicts import add_verdict, read_verdicts
from barkwave.errors import BarkwaveError
from barkwave.review.choosing import Example
from barkwave.survey.measuring.sample import row_of

#: One window for each recording.
SCORES = [0.3, 0.9, 0.5, 0.7, 0.1]


@pytest.fixture(autouse=True)
def _project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def season():
    return finish(scored_season([[score] for score in SCORES]))


def paths(clips):
    return [clip["path"] for clip in clips]


def test_the_best_hits_come_first_and_each_verdict_is_saved_with_its_model_and_score(season):
    tab = Tab(desk := open_desk())
    for answer in ("yes", "no", "unsure", "no", "no"):
        tab.judge(answer)
    saved = read_verdicts(desk.file)
    assert [(each.path, each.verdict, each.score) for each in saved[:3]] == [
        ("1.wav", "yes", 0.9),
        ("3.wav", "no", 0.7),
        ("2.wav", "unsure", 0.5),
    ]
    assert {(e.purpose, e.model, e.site) for e in saved} == {("improve", season.model_id, "marsh")}
    assert not tab.ask() and "Nothing is left" in tab.reply["nothing"]
    assert desk.species()[0] == {"label": "owl", "name": "", "counts": [1, 3, 1]}


def test_an_answer_that_is_sent_again_is_saved_once_and_undone_once(season):
    number = Tab(desk := open_desk()).ask()["number"]
    for answer in ("yes", "yes", "no"):
        desk.judge(number, answer)
    assert desk.file.read_text().count("1.wav") == 1
    assert read_verdicts(desk.file)[0].verdict == "no"
    desk.undo(number)
    desk.undo(number)
    assert read_verdicts(desk.file) == []


def test_two_tabs_share_the_clips_until_only_the_others_are_left(season):
    first, second = Tab(desk := open_desk()), Tab(desk)
    assert paths(first.ask() for _ in range(3)) == ["1.wav", "3.wav", "2.wav"]
    assert paths(second.judge("no") for _ in range(3)) == ["0.wav", "4.wav", "1.wav"]
    first.ask(more=False)
    assert paths(first.queue) == ["3.wav", "2.wav"]
    desk.leave(str(id(first)))
    assert paths([second.ask(), second.ask()]) == ["3.wav", "2.wav"]


def test_the_file_may_change_while_the_page_is_open(season):
    tab = Tab(desk := open_desk())
    tab.judge("yes")
    header, row = desk.file.read_text().splitlines()
    desk.file.write_text(f"{header}\n{row.replace(',yes,', ',perhaps,')}\n")
    with pytest.raises(BarkwaveError, match="line 2"):
        tab.ask()
    desk.file.write_text(header.replace(",", ";"))
    assert tab.judge("no")["path"] == "1.wav"
    assert [each.verdict for each in read_verdicts(desk.file)] == ["no"]


def test_the_survey_may_be_run_again_while_the_page_is_open(season):
    tab = Tab(desk := open_desk())
    shown, _ = tab.ask(), tab.ask()
    later = finish(scored_season([[1 - score] for score in SCORES]))
    tab.ask()
    assert paths(tab.queue) == ["4.wav"]
    desk.judge(shown["number"], "yes")
    tab.judge("no")
    assert [(each.path, each.model, each.score) for each in read_verdicts(desk.file)] == [
        ("1.wav", season.model_id, 0.9),
        ("4.wav", later.model_id, 0.9),
    ]


def test_recordings_that_are_not_on_disk_are_named_and_never_judged(season):
    Path("1.wav").unlink()
    tab = Tab(desk := open_desk())
    assert tab.ask()["path"] == "3.wav"
    assert "1 of 5, such as 1.wav" in tab.reply["absent"]
    for path in Path().glob("*.wav"):
        path.write_bytes(b"the next card")
    with pytest.raises(BarkwaveError, match=r"3\.wav has gone or changed"):
        tab.judge("yes")
    assert not desk.file.exists()
    tab = Tab(open_desk())
    assert not tab.ask() and "Connect their disk" in tab.reply["nothing"]


def test_a_measuring_clip_hides_its_score_and_saves_its_chance(season):
    tab = Tab(desk := open_desk(), purpose="measure")
    assert {tab.judge("yes")["score"] for _ in SCORES} == {""}
    saved = read_verdicts(desk.file)
    assert sorted(each.score for each in saved) == sorted(SCORES)
    assert all(each.purpose == "measure" and 0 < each.chance <= 1 for each in saved)
    assert not tab.ask() and "That is all" in tab.reply["progress"]["advice"][-1]


def test_the_estimate_waits_for_whole_rounds_and_enough_for_the_planned_count():
    scores = 1 / (1 + np.exp(-np.random.default_rng(0).uniform(-5, 6, 2000)))
    season = finish(scored_season([scores]))
    tab, said = Tab(desk := open_desk(), purpose="measure"), {}
    for count, verdict in enumerate(listen(season, scores > 0.3, 100), 1):
        add_verdict(desk.file, verdict, season.recordings[0].audio)
        if count in (24, 25, 49, 50, 99, 100):
            tab.ask(more=False)
            said[count] = " ".join(tab.reply["progress"]["advice"])
    assert "%" not in said[24] and "%" in said[25]
    assert said[25] == said[49] != said[50]
    assert "Go on to 100" in said[99] and "That is enough" in said[100]


def test_a_label_may_be_named_in_any_case_or_by_a_fact(season):
    finish(season, facts={"owl": {"common name": "Tawny Owl"}})
    assert {open_desk(name).opening()["label"] for name in ("OWL", "tawny owl")} == {"owl"}
    with pytest.raises(BarkwaveError, match=r"does not know 'hawk'.*--like"):
        open_desk("hawk")


def test_an_example_finds_a_label_that_the_model_lacks():
    write_corpus(Path("data/calls"))
    write_noise(Path("data/noise"))
    write_noise(Path("data/training"), seed=1)
    recipes = {"quick": {"feature": "mfcc", "classifier": "lda"}}
    model = fold_model(graph_of(recipes), "quick", Path("m.barkwave"))
    record(Path("card/a.wav"), soundscape(20, [(3, 6, "owl"), (12, 16, "wren")]))
    call = record(Path("call.wav"), soundscape(1, [(0, 1, "wren")], seed=1))
    season = finish(season_of(model, "card"))
    tab = Tab(desk := open_desk("=new", Example("=new", call)), "=new")
    tab.judge("yes")
    desk.refit("=new")
    tab.judge("yes")
    assert "from 1 yes and 0 no" in tab.reply["progress"]["advice"][0]
    assert tab.reply["example"]["name"] == "call.wav"
    for each in read_verdicts(desk.file):
        assert (each.label, each.score, each.model) == ("=new", None, season.model_id)
        assert 11.5 < season.window(row_of(season, each)).start_s < 16
    tab = Tab(desk, "=new", "measure")
    assert not tab.ask() and "retrain" in tab.reply["nothing"]
    with pytest.raises(BarkwaveError, match="semicolon"):
        open_desk("a;b", Example("a;b", call))

import numpy as np
import pytest
import soundfile
from references.recordings import record

from barkwave.corpus.open import open_corpus
from barkwave.errors import BarkwaveError


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("corpus")
    record(root, "a.wav", "b.wav", "c.wav", seconds=10, rate=1000)
    record(root, "long.wav", seconds=300, rate=200)
    soundfile.write(root / "two.wav", np.random.default_rng(0).normal(0, 0.1, (4000, 2)), 1000)
    return root


@pytest.fixture
def opened(root):
    def opened(*rows, **options):
        (root / "list.csv").write_text("\n".join(rows))
        return open_corpus(root / "list.csv", **options)

    return opened


def told(corpus):
    return [(each.label, list(each.events), each.tags) for each in corpus.recordings]


def test_rows_of_a_file_give_its_events_and_tags(opened):
    rows = ["a.wav,owl,1,2", "b.wav,owl,,", "a.wav,,3,4", "./a.wav,fox; Owl,5,6", "a.wav,owl,NA,NA"]
    rows += ["b.wav,fox,,", "c.wav,background,,", "c.wav,fox,,", "b.wav,,,"]
    assert told(opened("path,label,start_s,end_s", *rows)) == [
        (None, [(1, 2, "owl"), (3, 4, ""), (5, 6, "fox"), (5, 6, "owl")], ("owl",)),
        (None, [], ("fox", "owl")),
        ("fox", [], ()),
    ]
    assert told(opened("path,label,start_s,end_s", *rows, labels=["owl"]))[:2] == [
        (None, [(1, 2, "owl"), (3, 4, ""), (5, 6, "background"), (5, 6, "owl")], ("owl",)),
        (None, [], ("owl",)),  # still a bag, as its loudest windows may be the fox's
    ]


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("start,end", "61.5,63"),
        ("from,to", "61.5 s,63s"),
        ("Start Time (s),End Time (s)", "61.5,63"),
        ("begin,stop", "1:01.5,01:03"),
        ("t_min,t_max", "00:01:01.500,0:01:03"),
        ("onset,offset", "61.5,63"),
        ("onset_s,offset_s,duration_s", "61.5,63,1.5"),
        ("offset_s,duration_s", "61.5,1.5"),
        ("Begin Time (s),File Offset (s),Delta Time (s)", "161.5,61.5,1.5"),
        ("start_ms,end_ms", "61500,63000"),
        ("start,end,duration", "61.5,63,300"),
        ("start_time,offset,duration", "00:02:00,61.5,1.5"),
        ("start_time,end_time,start_s,end_s", "2024-03-01 04:00,2024-03-01 04:05,61.5,63"),
    ],
)
def test_the_usual_headings(opened, headings, cells):
    corpus = opened(f"file,label,{headings}", f"long.wav,owl,{cells}")
    assert told(corpus) == [(None, [(61.5, 63, "owl")], ())]
    assert bool(corpus.notes) == (headings.count(",") > 1)


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("duration", "300"),
        ("time", "04:00"),
        ("start_time,duration", "2024-03-01T04:00:00,300"),
        ("start_time,end_time", "04:00:00,04:05:00"),
        ("start_time,end_time", "04:00,04:05"),
        ("start,end", "60,360"),
        ("start_sample,end_sample", "10,20"),
    ],
)
def test_times_of_the_whole_file_are_passed_over_but_not_in_silence(opened, headings, cells):
    corpus = opened(f"path,label,{headings}", f"long.wav,owl,{cells}")
    assert told(corpus) == [("owl", [], ())]
    assert all(repr(name) in corpus.notes[0] for name in headings.split(","))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["start", "1", "2"], "'start' do not give a start and an end"),
        (["start,end", "04:00:01,04:00:02", "04:00:05,04:00:06"], "do not lie within the audio"),
        (["start,end", "1,2", "soon,4"], "line 3: 'start' should be a number"),
        (["start,end", "1,2", "3,"], "line 3: 'end' should be a number"),
        (["start,end", "1,2", "4,3"], "line 3: it ends before"),
        (["group", "east", "", "west"], "lines 2 and 4: a.wav has two values of 'group'"),
    ],
)
def test_rows_that_cannot_be_read_are_refused(opened, rows, message):
    with pytest.raises(BarkwaveError, match=message):
        opened(f"path,label,{rows[0]}", *(f"a.wav,owl,{row}" for row in rows[1:]))


def test_a_file_whose_rows_all_lie_past_its_end_is_not_taken_for_empty(opened):
    corpus = opened("path,label,start,end", "a.wav,owl,1,2", "b.wav,owl,20,21")
    assert [each.path for each in corpus.recordings] == ["a.wav"]
    assert "past the end" in dict(corpus.skipped)["b.wav"]


@pytest.mark.parametrize(
    "rows",
    [
        ["path;label", 'a.wav;"owl;fox"'],
        ["path,label", "a.wav,owl;fox;"],
        ["path\tlabel", "a.wav\towl ; fox"],
    ],
)
def test_a_semicolon_parts_labels(opened, rows):
    assert told(opened(*rows)) == [(None, [], ("fox", "owl"))]


def test_a_bare_semicolon_in_a_table_of_semicolons_is_refused(opened):
    with pytest.raises(BarkwaveError, match="quotes around any cell that holds ';'"):
        opened("path;label", "a.wav;owl;fox")


@pytest.mark.parametrize(("left", "right"), ["12", "01", ("Left", "R")])
def test_a_channel_column(opened, left, right):
    corpus = opened(
        "path,label,start,end,channel", f"two.wav,owl,1,2,{left}", f"two.wav,fox,,,{right}"
    )
    assert told(corpus) == [(None, [(1, 2, "owl")], ()), ("fox", [], ())]
    assert [each.sound.channel for each in corpus.recordings] == [0, 1]


def test_a_label_with_no_channel_has_the_channels_heard_together(opened):
    corpus = opened("path,label,start,end,channel", "two.wav,owl,1,2,1", "two.wav,fox,2,3,")
    assert told(corpus) == [(None, [(1, 2, "owl"), (2, 3, "fox")], ())]
    assert corpus.recordings[0].sound.channel == "mix"


def test_a_rejected_row_does_not_become_a_label(opened):
    with pytest.raises(BarkwaveError, match="column 'verdict'"):
        opened("path,label,start_s,end_s,Verdict", "a.wav,owl,1,2,yes", "b.wav,owl,1,2,no")


@pytest.mark.parametrize(("yes", "no"), ["10", ("1.0", "0.0"), ("TRUE", "False"), ("x", "")])
def test_a_column_a_species(opened, yes, no):
    rows = ["a.wav,1,3,Y,N", "a.wav,3,5,Y,Y", "a.wav,5,7,N,N", "a.wav,8,10,N,Y"]
    rows += ["b.wav,0,5,N,N", "b.wav,5,10,N,N", "c.wav,0,5,N,N"]
    rows = [row.replace("Y", yes).replace(",N", f",{no}") for row in rows]
    assert told(opened("file,start_time,end_time,owl,fox", *rows)) == [
        (None, [(0, 1, ""), (1, 5, "owl"), (3, 5, "fox"), (7, 8, ""), (8, 10, "fox")], ()),
        ("background", [], ()),
        (None, [(5, 10, "")], ()),
    ]


def test_a_column_a_species_without_times_and_with_a_cell_left_open(opened):
    rows = ["0,a.wav,1,1,east", "1,b.wav,0,0,east", "2,c.wav,1,,west"]
    assert told(opened(",file,owl,fox,site", *rows)) == [
        (None, [], ("fox", "owl")),
        ("background", [], ()),
        (None, [(0, 10, "")], ("owl",)),
    ]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["file,species,good,loud", "a.wav,owl,1,0"], "`label_column` to one of: species"),
        (["file,Art,good", "a.wav,owl,1"], "`label_column` to one of: Art"),
        (["file,owl,fox", "a.wav,0.93,0.02"], "only columns of 0 and 1"),
        (["file,owl,fox", "a.wav,1,0", "b.wav,0,1", "c.wav,2,0"], "line 4: 'owl' should be 0 or 1"),
        (["file,owl,fox,bat", "a.wav,1,0,2", "b.wav,0,1,3", "c.wav,1,0,0"], "'bat' should be 0"),
    ],
)
def test_columns_that_may_not_be_species_are_refused(opened, rows, message):
    with pytest.raises(BarkwaveError, match=message):
        opened(*rows)

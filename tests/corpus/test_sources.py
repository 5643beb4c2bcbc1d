import shutil

import pytest
import soundfile
from references.recordings import record
from ruamel.yaml import YAML

from barkwave.corpus.check import check
from barkwave.corpus.open import open_corpus
from barkwave.errors import BarkwaveError
from barkwave.project import create_project


def told(corpus):
    return {
        each.path: each.label or (*(event.label for event in each.events), each.tags)
        for each in corpus.recordings
    }


def lay_out(root, *names):
    """`a.wav=owl` is a recording with an Audacity table that marks an owl."""
    for path, _, label in (name.partition("=") for name in names):
        record(root, path)
        if label:
            (root / path).with_suffix(".txt").write_text(f"0\t0.05\t{label}\n")
    return root


def test_class_folders_and_tables_combine(tmp_path):
    names = ["owl/1.wav", "owl/2.wav=Owl", "owl/3.wav=fox", "bat;owl/4.wav", "wren/5.wav"]
    lay_out(tmp_path, *names, "site1/6.wav=owl;fox", "site1/7.wav", "site2/8.wav")
    corpus = open_corpus(tmp_path)
    assert told(corpus) == {
        "bat;owl/4.wav": (("bat", "owl"),),
        "owl/1.wav": "owl",
        "owl/2.wav": ("owl", ()),
        "owl/3.wav": ("fox", ("owl",)),
        "site1/6.wav": ("fox", "owl", ()),
        "wren/5.wav": "wren",
    }
    assert list(dict(corpus.skipped)) == ["site1/7.wav", "site2/8.wav"]
    assert "classes: bat;owl, owl, wren." in corpus.notes[0] and ": site2." in corpus.notes[1]


def test_folders_stay_classes_beside_a_few_tables_of_other_animals(tmp_path):
    lay_out(tmp_path, "owl/1.wav", "fox/2.wav", "long/3.wav=wren")
    assert list(told(open_corpus(tmp_path)).values()) == ["fox", ("wren", ()), "owl"]


def test_a_folder_that_may_be_a_site_is_left_out_until_it_is_a_source(tmp_path):
    root = lay_out(tmp_path / "all", "east/1.wav=owl", "east/2.wav", "west/3.wav=owl", "fox/4.wav")
    corpus = open_corpus(root)
    assert list(told(corpus)) == ["east/1.wav", "west/3.wav"]
    assert "are left out: fox." in corpus.notes[0]
    corpus = open_corpus([root, root / "fox"])
    assert told(corpus)["fox/4.wav"] == "fox"
    assert list(dict(corpus.skipped)) == ["all/east/2.wav"]


def test_a_file_that_two_sources_name_is_one_recording(tmp_path):
    calls = lay_out(tmp_path / "calls", "owl/1.wav", "owl/2.wav", "fox/3.wav")
    more = lay_out(tmp_path / "new/calls", "owl/1.wav=owl", "owl/4.wav")
    record(tmp_path, "other.wav")
    shutil.move(tmp_path / "other.wav", more / "owl/4.wav")
    soundfile.write(more / "owl/5.flac", *soundfile.read(calls / "fox/3.wav"))
    (tmp_path / "heard.csv").write_text("path,Art,group\ncalls/owl/2.wav,bat,wood")
    corpus = open_corpus([calls, more, tmp_path / "heard.csv"], label_column="Art", folds=1)
    assert told(corpus) == {
        "calls (2)/owl/4.wav": "owl",
        "calls (2)/owl/5.flac": "owl",
        "calls/fox/3.wav": "fox",
        "calls/owl/1.wav": ("owl", ("owl",)),
        "calls/owl/2.wav": (("bat", "owl"),),
    }
    assert corpus.copies == (("calls/fox/3.wav", "calls (2)/owl/5.flac"),)
    groups = [each.group for each in corpus.recordings]
    assert groups[1] == groups[2] and len(set(groups)) == 4
    assert open_corpus([calls]) == open_corpus(calls)


def test_a_copy_beside_its_table_adds_to_the_label_of_its_class_folder(tmp_path):
    lay_out(tmp_path, "owl/1.wav", "fox/2.wav", "reviewed/1.wav=fox")
    shutil.copy(tmp_path / "owl/1.wav", tmp_path / "reviewed")
    assert told(open_corpus(tmp_path)) == {"fox/2.wav": "fox", "owl/1.wav": ("fox", ("owl",))}


def test_one_night_is_one_group_across_sources(tmp_path):
    lay_out(tmp_path, "a/owl/S4A00001_20240301_220000.wav", "b/fox/S4A00001_20240302_010000.wav")
    corpus = open_corpus([tmp_path / "a", tmp_path / "b"], folds=1)
    assert len({each.group for each in corpus.recordings}) == 1


def test_label_column_is_for_the_sources_that_have_it(tmp_path):
    record(tmp_path, "1.wav", "2.wav")
    (tmp_path / "a.csv").write_text("path,label\n1.wav,owl")
    (tmp_path / "b.csv").write_text("path,label,species\n2.wav,song,fox")
    paths = [tmp_path / "a.csv", tmp_path / "b.csv"]
    corpus = open_corpus(paths, label_column="species")
    assert told(corpus) == {"a.csv/1.wav": "owl", "b.csv/2.wav": "fox"}
    with pytest.raises(BarkwaveError, match="no column 'specie'"):
        open_corpus(paths, label_column="specie")


def test_one_species_and_background_make_a_study_in_which_both_need_groups(tmp_path):
    lay_out(tmp_path, *(f"owl/2024030{day}_2200.wav" for day in (1, 2, 3)))
    assert "classes" in dict(check(tmp_path).warnings)
    lay_out(tmp_path, "background/20240304_2200.wav", "background/20240304_2300.wav")
    said = dict(check(tmp_path).warnings)
    assert "classes" not in said and "too few groups of background" in said["groups"]
    assert check(tmp_path, folds=2).classes[0].groups == 2


def test_init_writes_a_list_of_sources(tmp_path):
    lay_out(tmp_path, "a/owl/1.wav", "b/fox/2.wav")
    create_project(tmp_path, corpus=[tmp_path / "a", tmp_path / "b"])
    assert YAML().load(tmp_path / "params.yaml")["studies"]["field"]["corpus"] == ["./a", "./b"]

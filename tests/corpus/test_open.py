import re
import shutil
import unicodedata

import numpy as np
import pytest
import soundfile
from references.recordings import record

from barkwave.corpus.open import open_corpus
from barkwave.errors import BarkwaveError


def labels(corpus):
    return {each.path: each.label for each in corpus.recordings}


def groups(corpus):
    return {each.path: each.group for each in corpus.recordings}


def manifest(root, *rows, name="manifest.csv"):
    (root / name).write_text("\n".join(rows), encoding="utf-8")
    return root / name


def test_a_folder_a_class_as_it_comes_off_a_card(tmp_path):
    record(tmp_path, "ウグイス/site 1/A.WAV", "001/b.flac", "Background/c.wav", "loose.wav")
    record(tmp_path, "001/.trash/d.wav", "__MACOSX/001/e.wav")
    for stray in ["001/._b.wav", "001/.DS_Store", "001/CONFIG.TXT", "001/photo.jpg"]:
        (tmp_path / stray).write_text("stray")
    corpus = open_corpus(tmp_path)
    assert list(labels(corpus).items()) == [
        ("001/b.flac", "001"),
        ("Background/c.wav", "background"),
        ("ウグイス/site 1/A.WAV", "ウグイス"),
    ]
    assert all(path == group for path, group in groups(corpus).items())
    assert [each.path for each in corpus.skipped] == ["loose.wav"]
    looked_at = ["", "manifest.csv", "ウグイス/site 1", "001/b.flac", "001/CONFIG.TXT"]
    assert {tmp_path / name for name in looked_at} <= set(corpus.sources)
    assert sum(map(len, corpus.recordings[0].sound.blocks(16000))) == 1600


def test_loose_recordings_are_one_scene(tmp_path):
    record(tmp_path, "rain/a.wav")
    assert labels(open_corpus(tmp_path / "rain")) == {"a.wav": "rain"}


def test_links_are_followed_but_not_round_a_loop(tmp_path):
    record(tmp_path, "corpus/a/1.wav", "elsewhere/2.wav")
    root = tmp_path / "corpus"
    (root / "b").symlink_to(tmp_path / "elsewhere")
    (root / "a/up").symlink_to(tmp_path)
    (root / "a/self.wav").symlink_to(root / "a/self.wav")
    (root / "unplugged").symlink_to(tmp_path / "gone")
    corpus = open_corpus(root)
    assert labels(corpus) == {"a/1.wav": "a", "b/2.wav": "b"}
    assert [each.path for each in corpus.skipped] == ["a/self.wav", "unplugged"]


def test_bad_files_are_named_and_the_rest_go_on(tmp_path):
    record(tmp_path, "a/good.wav")
    soundfile.write(tmp_path / "a/silent.wav", np.zeros(800), 8000)
    soundfile.write(tmp_path / "a/header.wav", np.zeros(0), 8000)
    (tmp_path / "a/phone.m4a").write_bytes(b"\0\0\0 ftypM4A " + bytes(100))
    corpus = open_corpus(tmp_path)
    assert list(labels(corpus)) == ["a/good.wav"]
    reasons = dict(corpus.skipped)
    assert reasons["a/silent.wav"] == "silent"
    assert "no audio" in reasons["a/header.wav"]
    assert "WAV or FLAC" in reasons["a/phone.m4a"]


def test_what_stops_a_study_gets_a_message(tmp_path):
    with pytest.raises(BarkwaveError, match="nowhere does not exist"):
        open_corpus(tmp_path / "nowhere")
    with pytest.raises(BarkwaveError, match="no usable audio"):
        open_corpus(tmp_path)
    record(tmp_path, "a/1.wav")
    (tmp_path / "owl").mkdir()
    (tmp_path / "owl/1.wav").touch()
    with pytest.raises(BarkwaveError, match=r"class 'owl'.*owl/1.wav \(an empty file\)"):
        open_corpus(tmp_path)
    assert labels(open_corpus(tmp_path, labels=["A"])) == {"a/1.wav": "a"}
    with pytest.raises(BarkwaveError, match=r"'wren'.*It has: a, owl"):
        open_corpus(tmp_path, labels=["wren"])
    with pytest.raises(BarkwaveError, match="is one recording"):
        open_corpus(tmp_path / "a/1.wav")


def test_a_folders_manifest_rules_and_its_text_stays_text(tmp_path):
    record(tmp_path, *(f"x/{n}.wav" for n in range(8)), "x/é.wav")
    decomposed = unicodedata.normalize("NFD", "Mésange")
    manifest(
        tmp_path,
        "Path,Label,Group",
        "x/0.wav,NA,01",
        "x\\1.wav,None,1",
        "./X/2.WAV, 001 ,Site",
        f"{tmp_path}/x/3.wav,Mésange,site",
        f"x/4.wav,{decomposed},site",
        "x/5.wav,mésange\0,",
        unicodedata.normalize("NFD", "x/é.wav,BACKGROUND"),
        "x/6.wav,,",
        "x/gone.wav,NA,01",
    )
    corpus = open_corpus(tmp_path)
    assert list(labels(corpus).values()) == ["NA", "None", "001", *["Mésange"] * 3, "background"]
    assert list(groups(corpus).values()) == ["01", "1", *["site"] * 3, "x/5.wav", "x/é.wav"]
    reasons = dict(corpus.skipped)
    assert reasons.pop("x/6.wav").startswith("no label")
    assert reasons == {"x/7.wav": "not listed in manifest.csv", "x/gone.wav": "no such file"}
    assert tmp_path / "x/gone.wav" in corpus.sources


def test_a_manifest_by_name_looks_at_nothing_else(tmp_path):
    record(tmp_path, "audio/a.wav", "lists/other.wav")
    path = manifest(tmp_path, "filename;species", "../audio/a.wav;owl", name="lists/few.csv")
    with pytest.raises(BarkwaveError, match="`label_column` to one of: species"):
        open_corpus(path)
    corpus = open_corpus(path, label_column="Species")
    assert (labels(corpus), corpus.skipped) == ({"../audio/a.wav": "owl"}, ())
    assert path.parent not in corpus.sources


def test_a_misnamed_group_column_is_not_passed_over(tmp_path):
    with pytest.raises(BarkwaveError, match="'grouping'"):
        open_corpus(manifest(tmp_path, "path,label,grouping", "a.wav,owl,1"))


def test_copies_join_their_groups_and_disputed_copies_are_left_out(tmp_path):
    record(tmp_path, "a.wav", "c.wav", "e.wav", "g.wav")
    for source, copy in ["ab", "cd", "ef"]:
        shutil.copy(tmp_path / f"{source}.wav", tmp_path / f"{copy}.wav")
    rows = ["a,x,3", "b,x,2", "c,x,2", "d,x,1", "e,x,4", "f,y,5", "g,y,6", "g,y,6"]
    manifest(tmp_path, "path,label,group", *(row.replace(",", ".wav,", 1) for row in rows))
    corpus = open_corpus(tmp_path)
    assert [each.group for each in corpus.recordings] == ["1", "1", "1", "1", "6"]
    reason = "the same audio has different labels: x, y"
    assert corpus.skipped == (("e.wav", reason), ("f.wav", reason))


def test_a_manifest_under_another_name_is_reported_as_unused(tmp_path):
    record(tmp_path, "owl/a.wav", "wren/b.wav")
    (tmp_path / "Manifest.tsv").write_text("path\tlabel\tgroup\nowl/a.wav\towl\twood\n")
    assert "give its path" in dict(open_corpus(tmp_path).skipped)["Manifest.tsv"]


def test_a_sample_takes_a_few_recordings_of_each_class(tmp_path):
    record(tmp_path, "fox/0.wav", *(f"owl/{n}.wav" for n in range(9)))
    chosen = list(labels(open_corpus(tmp_path, sample=3)))
    assert chosen == ["fox/0.wav", "owl/0.wav", "owl/3.wav", "owl/6.wav"]


def test_a_stretch_in_doubt_is_named_also_from_the_index(tmp_path, monkeypatch):
    monkeypatch.setattr("barkwave.corpus.index.SETTLED_NS", 0)
    record(tmp_path, "corpus/owl/a.flac", seconds=20)
    path = tmp_path / "corpus/owl/a.flac"
    content = bytearray(path.read_bytes())
    content[len(content) // 2 : len(content) // 2 + 12000] = bytes(12000)
    path.write_bytes(content)
    for _ in range(2):
        (note,) = open_corpus(tmp_path / "corpus", index=tmp_path / "index").notes
        found = re.search(r"in doubt in owl/a.flac \((\S+) to (\S+) s: damaged", note)
        assert 8 < float(found[1]) <= 10 and 11 <= float(found[2]) < 13

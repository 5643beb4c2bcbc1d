import numpy as np
import pytest
import soundfile
from references.cards import guano, noise, pcm, wav
from references.recordings import record

from barkwave.corpus.open import open_corpus
from barkwave.corpus.scan_tables import sealed
from barkwave.errors import BarkwaveError

RAVEN = "Selection|View|Channel|Begin Time (s)|End Time (s)|Low Freq (Hz)|High Freq (Hz)"


def save(root, name, *lines):
    (root / name).parent.mkdir(exist_ok=True, parents=True)
    (root / name).write_text("\r\n".join(lines).replace("|", "\t"), encoding="utf-8", newline="")


def raven(root, name, columns, *rows):
    """Each row is begin, end and then the cells of `columns`."""
    lines = [f"{n}|Spectrogram 1|1|{a}|{b}|100.0|900.5|{c}" for n, (a, b, c) in enumerate(rows, 1)]
    save(root, name, f"{RAVEN}|{columns}", *lines)


def events(root, **options):
    return {each.path: list(each.events) for each in open_corpus(root, **options).recordings}


@pytest.fixture
def root(tmp_path):
    record(tmp_path, "a.wav", seconds=4)
    return tmp_path


def test_raven_views_points_blanks_and_rows_past_the_end(root):
    save(
        root,
        "a.Table.1.selections.txt",
        f"{RAVEN}|Peak Freq (Hz)|SNR NIST Quick (dB)|confidence|Notes|Art|distance",
        "1|Waveform 1|1|0.5|1|0|900",
        "1|Spectrogram 1|1|0.5|1|0|900|500|12|1|faint|NA",
        "2|Waveform 1|1|2|2|0|900||||| owl",
        "2|Spectrogram 1|1|2|2|0|900|500|12|1||owl",
        "3|Spectrogram 1|1|2,5|2,75|0|900|500|12|1||",
        "4|Spectrogram 1|1|3|9|0|900|500|12|1||owl",
        "5|Waveform 1|1|60|61|0|900|||||owl",
        "5|Spectrogram 1|1|60|61|0|900|500|12|1||owl",
    )
    corpus = open_corpus(root)
    (recording,) = corpus.recordings
    assert (recording.label, recording.group) == (None, "a.wav")
    assert recording.events == ((0.5, 1, "NA"), (2, 2, "owl"), (2.5, 2.75, ""), (3, 4, "owl"))
    assert corpus.skipped == (("a.wav", "1 of 5 rows are past the end of the audio (4.0 s)"),)
    assert root / "a.Table.1.selections.txt" in corpus.sources


def test_the_label_column_is_asked_for_when_two_could_be_it(root):
    raven(root, "a.txt", "Species|call type", (0, 1, "owl|3"))
    with pytest.raises(BarkwaveError, match="`label_column` to one of: Species, call type"):
        open_corpus(root)
    with pytest.raises(BarkwaveError, match="no column 'taxon'"):
        open_corpus(root, label_column="taxon")
    assert events(root, label_column="Call Type") == {"a.wav": [(0, 1, "3")]}


def test_a_blank_label_column_does_not_hand_over_to_another(root):
    record(root, "b.wav", seconds=4)
    raven(root, "a.txt", "Species|Observer", (0, 1, "|AB"))
    raven(root, "b.txt", "Species|Observer", (0, 1, "owl|"))
    with pytest.raises(BarkwaveError, match="several columns"):
        open_corpus(root)


def test_labels_choose_classes_but_other_events_stay_known(root):
    raven(root, "a.txt", "Species", (0, 1, "owl"), (1, 2, "fox"), (2, 3, "Background"))
    expected = [(0, 1, "owl"), (1, 2, "background"), (2, 3, "background")]
    assert events(root, labels=["OWL"]) == {"a.wav": expected}


def test_a_table_of_many_files_is_timed_by_file_offset(root):
    record(root, "night/B 2.flac", seconds=4)
    rows = [(1, 2, "a.wav|1|owl"), (6.5, 7, "b 2.WAV|2.5|fox"), (9, 10, "lost.wav|1|fox")]
    raven(root, "all.txt", "Begin File|File Offset (s)|Species", *rows)
    assert events(root) == {"a.wav": [(1, 2, "owl")], "night/B 2.flac": [(2.5, 3, "fox")]}
    ((path, reason),) = open_corpus(root).skipped
    assert path == "all.txt" and "'lost.wav'" in reason


@pytest.mark.parametrize(
    ("columns", "cells", "missing"),
    [("Begin File", ["a.wav", "b.wav"], "File Offset"), ("File Offset (s)", "12", "Begin File")],
)
def test_a_table_of_many_files_that_cannot_be_timed_is_refused(root, columns, cells, missing):
    raven(root, "a.txt", f"{columns}|Species", (1, 2, f"{cells[0]}|x"), (6, 7, f"{cells[1]}|x"))
    with pytest.raises(BarkwaveError, match=f"needs the column '{missing}"):
        open_corpus(root)


def test_a_table_exported_from_a_data_frame(root):
    save(root, "a.csv", "," + RAVEN.replace("|", ",") + ",Species", "0,1,View,1,1,2,0,9,owl")
    assert events(root) == {"a.wav": [(1, 2, "owl")]}


@pytest.mark.parametrize("name", ["a.txt", "A.wav.txt", "a_labels.txt", "labels/a.audacity.txt"])
@pytest.mark.parametrize("title", [[], ["Dawn survey", "", "start|end|label"]])
def test_audacity_labels_plain_and_extended(root, name, title):
    save(root, name, *title, "0,5|1,25|great tit", "\\|2000.0|6000.0", "2.0|2.0|1", "", "3|3.5|")
    save(root, "a-description.txt", "Recorded at dawn.")
    assert events(root) == {"a.wav": [(0.5, 1.25, "great tit"), (2, 2, "1"), (3, 3.5, "")]}


@pytest.mark.parametrize("first", ["n/a|1|owl", "2|1|owl", "1,200|1,300|owl"])
def test_a_bad_audacity_line_is_named(root, first):
    save(root, "a.txt", first, "2|3|owl")
    with pytest.raises(BarkwaveError, match=r"a\.txt, line 1"):
        open_corpus(root)


@pytest.mark.parametrize("text", ["Begin Time (s)|End Time (s)|Species\n0|1|owl", "0|1|owl"])
def test_a_utf16_table_is_refused_not_missed(root, text):
    (root / "a.txt").write_text(text.replace("|", "\t"), encoding="utf-16")
    with pytest.raises(BarkwaveError, match=r"a\.txt is not UTF-8"):
        open_corpus(root)


def test_recorders_with_the_same_file_names_keep_their_own_tables(tmp_path):
    record(tmp_path, "east/1.wav", "west/1.wav", "west/2.wav", "east/3.wav", seconds=2)
    save(tmp_path, "east/1.txt", "0|1|owl")
    save(tmp_path, "east/2.txt", "0|1|lost")
    save(tmp_path, "tables/west/1.txt", "0|1|fox")
    rows = [(0, 1, "D:\\east\\3.wav|0|bat"), (2, 3, "D:\\east\\2.wav|0|lost")]
    raven(tmp_path, "all.txt", "Begin Path|File Offset (s)|Species", *rows)
    got = {path: [event.label for event in found] for path, found in events(tmp_path).items()}
    assert got == {"east/1.wav": ["owl"], "east/3.wav": ["bat"], "west/1.wav": ["fox"]}
    assert set(dict(open_corpus(tmp_path).skipped)) == {"all.txt", "east/2.txt", "west/2.wav"}


def test_empty_tables_background_and_recordings_without_tables(root):
    record(root, "quiet.wav", "unheard.wav", "background/rain.wav")
    raven(root, "a.txt", "Species", (0, 1, "owl"))
    raven(root, "quiet.Table.1.selections.txt", "Annotation")
    corpus = open_corpus(root)
    assert [(each.path, each.label, len(each.events)) for each in corpus.recordings] == [
        ("a.wav", None, 1),
        ("background/rain.wav", "background", 0),
        ("quiet.wav", None, 0),
    ]
    assert [each.path for each in corpus.skipped] == ["unheard.wav"]


def test_a_stray_table_does_not_overrule_class_folders(tmp_path):
    record(tmp_path, "owl/1.wav", "owl/2.wav", "fox/3.wav")
    save(tmp_path, "owl/1.txt", "0|0.1|hoot")
    fox, marked, owl = open_corpus(tmp_path).recordings
    assert (fox.label, owl.label) == ("fox", "owl")
    assert (marked.events, marked.tags) == (((0, 0.1, "hoot"),), ("owl",))
    assert events(tmp_path, label_column="label") == {"owl/1.wav": [(0, 0.1, "hoot")]}


def test_a_manifest_gives_groups_to_annotated_recordings(root):
    raven(root, "a.txt", "Species|type", (0, 1, "owl|song"))
    save(root, "manifest.csv", "path,group,recordist", "a.wav,east,AB")
    (recording,) = open_corpus(root, label_column="Species").recordings
    assert (recording.group, recording.events) == ("east", ((0, 1, "owl"),))


SCANNED = f"{RAVEN}|Begin File|Begin Path|File Offset (s)|Annotation|Score"


def scanned(root, name, label, offset=1):
    row = f"1|Spectrogram 1|1|1.000000|2.000000|0.0|4000.0|{name}|/card/{name}|{offset}|{label}|0.9"
    table = root / f"{name}.selections.txt"
    table.write_text(sealed(f"{SCANNED}\n{row}\n".replace("|", "\t")))
    return table


def stereo(path):
    soundfile.write(path, np.random.default_rng(0).normal(0, 0.1, (32000, 2)), 8000)


def test_a_scans_table_gives_labels_only_once_it_is_edited(tmp_path):
    stereo(tmp_path / "a.wav")
    table = scanned(tmp_path, "a.wav", "owl")
    with pytest.raises(BarkwaveError, match="written by `barkwave scan` and not edited"):
        open_corpus(tmp_path)
    table.write_text(table.read_text().replace("owl", "'=1+1"))
    (recording,) = open_corpus(tmp_path).recordings
    assert recording.events[0] == (1, pytest.approx(2), "=1+1")
    assert recording.sound.channel == "mix"


def test_a_scans_tables_do_not_overrule_class_folders(tmp_path):
    record(tmp_path, "owl/a.wav", "fox/b.wav", seconds=3)
    scanned(tmp_path / "owl", "a.wav", "wren")
    (tmp_path / "fox/b.txt").write_text(sealed("1.000000\t2.000000\twren\n"))
    corpus = open_corpus(tmp_path)
    assert [each.label for each in corpus.recordings] == ["fox", "owl"]
    assert ["a model's guesses" in reason for _, reason in corpus.skipped] == [True, True]


def test_a_scans_detections_are_no_manifest(root):
    save(
        root, "detections.csv", "file,channel,offset_s,duration_s,label,score", "a.wav,mix,1,2,a,1"
    )
    with pytest.raises(BarkwaveError, match="a model's guesses"):
        open_corpus(root / "detections.csv")


def test_times_in_a_time_expanded_file_become_real_ones(tmp_path):
    (tmp_path / "a.wav").write_bytes(wav(pcm(noise(240_000)), after=guano("TE: 10"), rate=8000))
    save(tmp_path, "a.txt", "5|25|by eye")
    table = scanned(tmp_path, "a.wav", "owl", offset=10)
    table.write_text(table.read_text().replace("owl", "scanned"))
    assert events(tmp_path) == {"a.wav": [(0.5, 2.5, "by eye"), (1, pytest.approx(2), "scanned")]}


def test_a_channel_that_a_file_lacks_is_refused_unless_it_is_mono(root):
    save(root, "a.txt", "Channel|Begin Time (s)|End Time (s)|Species", "3|0|1|owl")
    assert events(root) == {"a.wav": [(0, 1, "owl")]}
    stereo(root / "a.wav")
    with pytest.raises(BarkwaveError, match=r"channel 3 of a\.wav, which has 2"):
        open_corpus(root)


@pytest.mark.parametrize("row", ["0.5,1.75,owl", "0,5;1,75;owl"])
def test_audacity_labels_without_tabs_are_named_and_not_passed_over(tmp_path, row):
    record(tmp_path, "dusk.wav")
    (tmp_path / "dusk.txt").write_text(row)
    with pytest.raises(BarkwaveError, match=r"dusk.txt \(Audacity labels need tabs"):
        open_corpus(tmp_path)

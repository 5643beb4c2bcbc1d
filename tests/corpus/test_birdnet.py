"""The layouts are those of BirdNET-Analyzer's source, from 2021 to the version after 2.4."""

import pytest
from references.recordings import record

from barkwave.corpus.open import open_corpus
from barkwave.errors import BarkwaveError

TIMES = "Begin Time (s)|End Time (s)|Low Freq (Hz)|High Freq (Hz)"
#: Each is a header, then a row of `file`, `start`, `end`, `name`, `code` and `latin`.
TABLES = {
    "2022": (
        f"Selection|View|Channel|{TIMES}|Species Code|Common Name|Confidence",
        "1|Spectrogram 1|1|{start}|{end}|150|12000|{code}|{name}|0.8123",
    ),
    "2024": (
        f"Selection|View|Channel|Begin Path|File Duration (s)|{TIMES}|Species Code|Common Name|"
        "Confidence",
        "1|Spectrogram 1|1|D:\\card\\{file}|9.0|{start}|{end}|0|15000|{code}|{name}|0.8123",
    ),
    "2.4": (
        f"Selection|View|Channel|{TIMES}|Common Name|Species Code|Confidence|Begin Path|"
        "File Offset (s)",
        "1|Spectrogram 1|1|{start}|{end}|0|15000|{name}|{code}|0.8123|/card/{file}|{start}",
    ),
    "after 2.4": (
        "Selection|Begin Time (s)|End Time (s)|Common Name|Scientific Name|Species Code|Confidence|"
        "View|Channel|File Offset (s)|Low Freq (Hz)|High Freq (Hz)|Begin Path",
        "1|{start}|{end}|{name}|{latin}|{code}|0.81234|Spectrogram 1|1|{start}|0|15000|{file}",
    ),
    "csv 2022": (
        "Start (s),End (s),Scientific name,Common name,Confidence",
        "{start},{end},{latin},{name},0.8123",
    ),
    "csv 2.4": (
        "Start (s),End (s),Scientific name,Common name,Confidence,File",
        "{start},{end},{latin},{name},0.8123,/card/{file}",
    ),
}
OWL = {"start": 3.0, "end": 6.0, "name": "Tawny Owl", "code": "tawowl1", "latin": "Strix aluco"}
NOTHING = {"start": 0, "end": 3, "name": "nocall", "code": "nocall", "latin": "nocall"}


@pytest.fixture
def root(tmp_path):
    record(tmp_path, "a.wav", "b.wav", seconds=9)
    return tmp_path


def save(path, *lines):
    path.write_text("".join(f"{line}\n" for line in lines).replace("|", "\t"))


def events(root, **options):
    return [list(each.events) for each in open_corpus(root, **options).recordings]


@pytest.mark.parametrize("version", TABLES)
def test_tables_give_common_names_and_nocall_is_no_class(root, version):
    header, row = TABLES[version]
    ending = "results.csv" if "csv" in version else "selection.table.txt"
    save(root / f"a.BirdNET.{ending}", header, row.format(file="a.wav", **OWL))
    save(root / f"b.BirdNET.{ending}", header, row.format(file="b.wav", **NOTHING))
    assert events(root) == [[(3, 6, "Tawny Owl")], []]
    assert "agreement with BirdNET" in open_corpus(root).notes[0]


@pytest.mark.parametrize(
    "row",
    ["Strix aluco, Tawny Owl, {}", "Strix aluco, Tawny Owl|{}", "Strix aluco_Tawny Owl|{}"],
)
def test_a_confidence_is_no_part_of_an_audacity_label(root, row):
    save(root / "a.BirdNET.results.txt", "0|3.0|" + row.format(0.8123), "3|6|" + row.format(1.0))
    save(root / "b.BirdNET.results.txt")
    owl = "Strix aluco, Tawny Owl"
    assert events(root) == [[(0, 3, owl), (3, 6, owl)], []]


def test_a_renamed_track_loses_its_confidences_but_typed_numbers_stay(root):
    save(root / "a.txt", "0|3|Strix aluco, Tawny Owl|0,81", "3|6|nocall|1.0")
    save(root / "b.txt", "0|3|owl, call, 0.5", "3|6|2")
    assert events(root) == [
        [(0, 3, "Strix aluco, Tawny Owl")],
        [(0, 3, "owl, call, 0.5"), (3, 6, "2")],
    ]


def test_all_the_outputs_of_one_run_give_each_event_once(root):
    owl = OWL | {"start": 1.3, "end": 4.3}
    header, row = TABLES["2.4"]
    save(root / "b.BirdNET.selection.table.txt", header, row.format(file="b.wav", **owl))
    save(root / "b.BirdNET.results.txt", "1.3|4.3|Strix aluco, Tawny Owl|0.8123")
    combined = "1|Spectrogram 1|1|10.3|13.3|0|15000|Tawny Owl|tawowl1|0.8123|/card/b.wav|1.3"
    save(root / "BirdNET_SelectionTable.txt", header, combined)
    header, row = TABLES["csv 2.4"]
    rows = [row.format(file="a.wav", **OWL), row.format(file="b.wav", **owl)]
    save(root / "BirdNET_CombinedTable.csv", header, *rows)
    assert events(root) == [[(3, 6, "Tawny Owl")], [(1.3, 4.3, "Tawny Owl")]]


def test_another_of_its_names_can_be_asked_for(root):
    header, row = TABLES["after 2.4"]
    save(root / "a.BirdNET.selection.table.txt", header, row.format(file="a.wav", **OWL))
    assert events(root, label_column="Scientific Name") == [[(3, 6, "Strix aluco")]]


def test_files_that_a_spreadsheet_saved_again_are_read_or_refused(root):
    header, row = (line.replace(",", "|") for line in TABLES["csv 2022"])
    save(root / "a.BirdNET.results.csv", header, row.format(**OWL))
    assert events(root) == [[(3, 6, "Tawny Owl")]]
    save(root / "b.BirdNET.results.txt", "0.0;3.0;Strix aluco, Tawny Owl;0.8123")
    with pytest.raises(BarkwaveError, match=r"line 1: .* with tabs between them"):
        open_corpus(root)

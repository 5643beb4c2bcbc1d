import pytest

from barkwave.errors import BarkwaveError
from barkwave.pretrained.classes import Name, match, read_names

NAMES = [
    Name("Ardea cinerea", "Gray Heron"),
    Name("Curruca melanocephala", "Sardinian Warbler"),
    Name("Curruca ruppeli", "Rüppell's Warbler"),
    Name("Delichon urbicum", "Common House-Martin"),
    Name("Dog", "Dog"),
    Name("Gryllus assimilis", "Field Cricket"),
    Name("Gryllus campestris", "Field Cricket"),
]


@pytest.mark.parametrize(
    ("label", "number"),
    [
        ("ARDEA  CINEREA", 0),
        ("ardea_cinerea", 0),
        ("Grey Heron", 0),
        ("Ardea cinerea_Gray Heron", 0),
        ("Ardea_cinerea_Gray_Heron", 0),
        ("Ardea cinerea (Gray Heron)", 0),
        ("Ardea cinerea_Graureiher", 0),
        ("Sylvia melanocephala_Sardinian Warbler", 1),
        ("ruppells-warbler", 2),
        ("common house martin", 3),
        ("Common Housemartin", 3),
        ("ArdeaCinerea", 0),
        ("dog", 4),
    ],
)
def test_a_label_matches_however_it_is_written(label, number):
    assert match([label], NAMES) == ({label: number}, {})


@pytest.mark.parametrize(
    ("label", "near"),
    [
        ("Sylvia melanocephala", [1]),
        ("Sylvia melanocephalus", [1]),
        ("Delichon urbica", [3]),
        ("Sardinan Warbler", [1]),
        ("Ardea cinerea jouyi", [0]),
        ("Field Cricket", [5, 6]),
        ("prairie_dog", []),
        ("_", []),
    ],
)
def test_a_label_that_is_only_near_a_name_is_listed_with_it(label, near):
    assert match([label], NAMES) == ({}, {label: [str(NAMES[number]) for number in near]})


def test_facts_give_other_names_only_in_columns_of_names():
    facts = {
        "SYLMEL": {"Latin name": "Curruca melanocephala", "mistaken for": "Dog"},
        "fox": {"Latin name": "", "mistaken for": "Dog"},
    }
    assert match(facts, NAMES, facts) == ({"SYLMEL": 1}, {"fox": []})


@pytest.mark.parametrize(
    "text",
    [
        "Ardea cinerea_Gray Heron\nDog_Dog",
        "\ufeffArdea cinerea_Gray Heron\r\n\r\nDog_Dog\r\n",
        "idx;sci_name;com_name\n0;Ardea cinerea;Gray Heron\n1;Dog;Dog\n",
        'com_name,sci_name\n"Gray Heron",Ardea cinerea\nDog,Dog\n',
    ],
)
def test_reads_each_form_of_labels(tmp_path, text):
    (path := tmp_path / "labels.txt").write_bytes(text.encode())
    assert read_names(path, 2) == [NAMES[0], NAMES[4]]


@pytest.mark.parametrize("content", [b"", b"\xff\xfe\x00"])
def test_names_a_file_that_holds_no_labels(tmp_path, content):
    (path := tmp_path / "labels.txt").write_bytes(content)
    with pytest.raises(BarkwaveError, match=r"labels\.txt"):
        read_names(path, 1)

from collections import defaultdict

from references.recordings import record

from barkwave.corpus.open import open_corpus


def grouped(root, *names, header="", **options):
    """The groups as sets of positions in `names`, and the notes. A header makes a manifest."""
    paths = [name.partition(",")[0] for name in names]
    record(root, *paths)
    if header:
        (root / "manifest.csv").write_text("\n".join([header, *names]))
    corpus = open_corpus(root, **{"folds": 2} | options)
    groups = defaultdict(set)
    for each in corpus.recordings:
        groups[each.group].add(paths.index(each.path))
    return sorted(groups.values(), key=min), " ".join([corpus.grouping, *corpus.notes])


def test_a_day_runs_from_noon_to_noon_across_class_folders_and_daily_folders(tmp_path):
    groups, notes = grouped(
        tmp_path,
        "owl/east/20240301/20240301_120000.wav",
        "owl/east/20240302/20240302_040000.wav",
        "fox/east/20240302/20240302_115959.wav",
        "fox/east/20240302/20240302_120000.wav",
        "owl/west/20240302_040000.wav",
    )
    assert groups == [{0, 1, 2}, {3}, {4}]
    assert "5 by folder and day (noon to noon)" in notes and "flatter" not in notes


def test_a_serial_number_comes_before_the_folder(tmp_path):
    groups, _ = grouped(
        tmp_path,
        "owl/good/S4A00001_20240301_220000.wav",
        "owl/faint/S4A00001_20240301_230000.wav",
        "owl/good/S4A00002_20240301_220000.wav",
    )
    assert groups == [{0, 1}, {2}]


def test_files_with_no_clock_go_by_subfolder_or_else_stand_alone(tmp_path):
    names = ["owl/east/1.wav", "fox/east/2.wav", "owl/3.wav", "owl/4.wav", "fox/5.wav"]
    groups, notes = grouped(tmp_path, *names)
    assert groups == [{0, 1}, {2}, {3}, {4}]
    assert "3 by file (they state no recorder or time), 2 by folder (they have no clock)" in notes


def test_group_comes_before_site_and_site_before_day(tmp_path):
    groups, notes = grouped(
        tmp_path,
        "20240301_2200.wav,owl,a,East",
        "20240301_2300.wav,owl,b,East",
        "20240401_2200.wav,owl,,East",
        "20240501_2200.wav,owl,,east",
        "20240601_2200.wav,owl,,",
        "20240601_2300.wav,owl,,",
        header="path,label,group,Site ID",
    )
    assert groups == [{0}, {1}, {2, 3}, {4, 5}] and "2 by site" in notes


def test_only_the_classes_with_too_few_groups_step_down(tmp_path):
    groups, notes = grouped(
        tmp_path,
        *("20240301_2200.wav,owl,east", "20240302_2200.wav,owl,east", "20240303_2200.wav,owl,west"),
        *("20240304_2200.wav,fox,east", "20240304_2300.wav,fox,east", "20240305_2200.wav,fox,east"),
        *("20240306_2200.wav,bat,east", "20240306_2300.wav,bat,east"),
        header="path,label,site",
    )
    assert groups == [{0, 1}, {2}, {3, 4}, {5}, {6}, {7}]
    assert "too few groups of bat, fox, so those recordings are grouped by day" in notes
    assert "too few groups of bat, so those recordings are grouped by file" in notes


def test_a_class_steps_down_if_no_split_of_the_days_suits_all(tmp_path):
    days = {"owl": (1, 2), "fox": (2, 3), "bat": (3, 1)}  # Of three days, two share a fold.
    names = [f"{label}/2024030{day}_2200.wav" for label, own in days.items() for day in own]
    groups, notes = grouped(tmp_path, *names)
    assert len(groups) > 3 and "grouped by file" in notes


def test_groups_that_a_manifest_gives_are_never_divided(tmp_path):
    rows = ["1.wav,owl,a", "2.wav,owl,a", "3.wav,owl,a"]
    assert grouped(tmp_path, *rows, header="path,label,group") == ([{0, 1, 2}], "")


def test_more_folds_than_recordings_leave_out_one_file_at_a_time(tmp_path):
    names = [f"owl/2024030{day}_2{hour}00.wav" for day in (1, 2) for hour in (1, 2)]
    assert grouped(tmp_path, *names, folds=4, least_groups=2)[0] == [{0, 1}, {2, 3}]
    groups, notes = grouped(tmp_path, *names, folds=5, least_groups=2)
    assert groups == [{0}, {1}, {2}, {3}] and "fewer recordings than the 5 folds" in notes

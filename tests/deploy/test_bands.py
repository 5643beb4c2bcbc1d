from pathlib import Path

import pytest
from references.deployed import SCANNER, graph_of, save
from references.recordings import record

from barkwave.deploy import load_model
from barkwave.deploy.build import model_view

PITCHES = {"cricket": 13_000, "dove": 500, "wren": 6000}


@pytest.fixture(scope="module")
def header(tmp_path_factory):
    root = tmp_path_factory.mktemp("bands")
    for label, hertz in PITCHES.items():
        record(
            root, *(f"calls/{label}/{n}.wav" for n in range(4)), seconds=1, rate=32000, hertz=hertz
        )
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(root)
        noise = {"test": None, "train": None}
        graph = graph_of({"scanner": SCANNER}, corpus="calls", sample_rate=32000, noise=noise)
        return load_model(save(model_view("scanner")(graph), root / "a.barkwave")).header


def test_a_model_knows_the_pitch_of_each_label(header):
    medians = dict(zip(header.labels, (band[1] for band in header.bands_hz), strict=True))
    assert medians == pytest.approx(PITCHES, rel=0.05)


@pytest.mark.parametrize(
    ("rate", "lost"),
    [(48000, ()), (32000, ()), (22050, ("cricket",)), (8000, ("cricket", "wren"))],
)
def test_the_labels_that_a_recording_cannot_hold(header, rate, lost):
    assert header.labels_above(rate / 2) == lost


def test_a_file_of_format_1_cannot_tell_unless_nothing_is_lost():
    header = load_model(Path(__file__).parent / "format1/lda.barkwave").header
    nyquist = header.members[0].sample_rate / 2
    assert (header.labels_above(nyquist), header.labels_above(nyquist - 1)) == ((), None)


def test_a_model_that_finds_almost_no_call_says_so(header):
    blind = header.model_copy(update={"about": {"validation": {"recall": 4.5}}})
    assert not header.caveats
    assert "found only 4% of its validation calls" in blind.caveats[0]

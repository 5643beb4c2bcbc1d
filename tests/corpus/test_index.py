import hashlib
import os
import pickle
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from references.recordings import record

from barkwave.core.files import digest_of
from barkwave.corpus import index
from barkwave.corpus.index import index_files
from barkwave.errors import BarkwaveError


@pytest.fixture
def files(tmp_path):
    record(tmp_path, "a.wav", "b.wav")
    time.sleep(0.03)  # a tick of the file system's clock
    return [tmp_path / "a.wav", tmp_path / "b.wav"]


@pytest.fixture
def hashed(monkeypatch):
    names = []
    monkeypatch.setattr(index, "SETTLED_NS", 0)
    monkeypatch.setattr(index, "digest_of", lambda path: names.append(path.name) or digest_of(path))
    return names


def test_each_file_is_hashed_once(tmp_path, files, hashed):
    first = index_files(files, tmp_path / "new/index")
    assert index_files(files, tmp_path / "new/index") == first
    assert sorted(hashed) == ["a.wav", "b.wav"]
    assert first[0].digest == hashlib.sha256(files[0].read_bytes()).hexdigest()
    assert (first[0].seconds, first[0].sample_rate, first[0].channels) == (0.1, 8000, 1)
    assert pickle.loads(pickle.dumps(first)) == first


def test_new_audio_with_the_same_name_size_and_mtime_is_noticed(tmp_path, files, hashed):
    a, b = index_files(files, tmp_path / "index")
    before = files[0].stat()
    files[0].write_bytes(files[1].read_bytes())
    os.utime(files[0], ns=(before.st_atime_ns, before.st_mtime_ns))
    assert index_files(files, tmp_path / "index")[0].digest == b.digest
    with pytest.raises(BarkwaveError, match=r"a\.wav changed"):
        next(a.blocks(8000))


def test_a_touched_file_still_reads_and_a_removed_one_says_so(files, hashed):
    a, b = index_files(files)
    files[0].touch()
    files[1].unlink()
    assert sum(map(len, a.blocks(8000))) == 800
    with pytest.raises(BarkwaveError, match="no longer"):
        next(b.blocks(8000))


def test_a_file_that_was_just_written_is_not_trusted(tmp_path, files, hashed, monkeypatch):
    monkeypatch.setattr(index, "SETTLED_NS", 600 * 10**9)
    for _ in range(2):
        index_files(files, tmp_path / "index")
    assert len(hashed) == 4


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-9], lambda data: data.replace(b", 8000", b", 9000")],
)
def test_a_damaged_index_is_made_again(tmp_path, files, hashed, damage):
    path = tmp_path / "index"
    first = index_files(files, path)
    path.write_bytes(damage(path.read_bytes()))
    assert index_files(files, path) == first == index_files(files, path)
    assert len(hashed) == 4


def test_runs_at_once_agree_and_leave_a_good_index(tmp_path, files, hashed):
    path = tmp_path / "cache/index"
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: index_files(files, path), range(8)))
    hashed.clear()
    assert results == [index_files(files, path)] * 8
    assert (hashed, list(path.parent.iterdir())) == ([], [path])


def test_an_index_that_cannot_be_written_costs_nothing(files, hashed):
    assert index_files(files, files[0] / "index") == index_files(files)

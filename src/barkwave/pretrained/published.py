"""Models by name. Each is downloaded once, into a folder that all of a user's projects share."""

import os
import shutil
import sys
import zipfile
import zlib
from functools import cache
from pathlib import Path
from typing import Annotated, NamedTuple

from filelock import FileLock
from platformdirs import user_cache_path
from pydantic import AfterValidator

from barkwave.core.files import PARTIAL, Stamp, atomically, digest_of, stamp_of
from barkwave.errors import BarkwaveError, unknown

VARIABLE = "BARKWAVE_MODELS"
TIMEOUT_S = 60


class Download(NamedTuple):
    url: str
    #: The name and SHA-256 of each file that it gives: itself, or members of a .zip.
    files: dict[str, str]


class Published(NamedTuple):
    file: str
    licence: str
    downloads: tuple[Download, ...]


PUBLISHED = {
    "birdnet-2.4": Published(
        "audio-model.tflite",
        "CC BY-NC-SA 4.0, which forbids commercial use "
        "(https://creativecommons.org/licenses/by-nc-sa/4.0/)",
        (
            Download(
                "https://zenodo.org/records/15050749/files/BirdNET_v2.4_tflite.zip",
                {
                    "audio-model.tflite": (
                        "55f3e4055b1a13bfa9a2452731d0d34f6a02d6b775a334362665892794165e4c"
                    ),
                    "labels/en_us.txt": (
                        "b50b77b7c3dfe40cd637e8cccdca0173a0a4ddee8867b830ff3c1a566f477f16"
                    ),
                },
            ),
        ),
    ),
    "perch-2": Published(
        "perch_v2.onnx",
        "Apache 2.0 (https://www.apache.org/licenses/LICENSE-2.0)",
        (
            Download(
                "https://huggingface.co/justinchuby/Perch-onnx/resolve/"
                "da88bf8c37c0b3068fc706fe509f633b9fbd28c1/perch_v2.onnx",
                {
                    "perch_v2.onnx": (
                        "bf0c8467a924cb074663970ca4a0ab1e143602121930209657d0dff5d5cefa1f"
                    )
                },
            ),
            Download(
                "https://huggingface.co/cgeorgiaw/Perch/resolve/"
                "c3c3c816976a6c1bb75140b8fbaef7397a6f708f/assets/labels.csv",
                {"labels.csv": "e4d5c0397d8fb08bf90c6b13a34810af53504faad927e472fcc567793c9de057"},
            ),
        ),
    ),
}


def place_of(model: Path | str) -> Path:
    """Where a model's file lies, or will lie once it is downloaded. A file stands for itself."""
    if (name := str(model).lower()) in PUBLISHED:
        return _folder(name) / PUBLISHED[name].file
    return Path(model).expanduser()


#: A setting that takes a model's name or file. It holds the file, so keys follow the contents.
ModelFile = Annotated[Path, AfterValidator(place_of)]


def model_file(model: Path | str) -> Path:
    """`place_of(model)`, which is sure to exist, after downloading whatever a named model lacks."""
    path = place_of(model)
    name = path.parent.name
    if name in PUBLISHED and path == place_of(name) and _lacking(name):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(path.parent / ".lock"):
                for download in _lacking(name):  # another job may have held the lock
                    _fetch(name, download)
        except OSError as error:
            raise BarkwaveError(
                f"Cannot keep {name} in {path.parent}: {error}. Set {VARIABLE} to another folder."
            ) from None
    if path.suffix.lower() not in (".onnx", ".tflite"):
        raise BarkwaveError(
            f"{unknown('model', str(model), PUBLISHED)}, or a .tflite or .onnx file"
        )
    if not path.is_file():
        raise BarkwaveError(f"There is no pretrained model {path}. Check the path.")
    return path


def _folder(name: str) -> Path:
    root = os.environ.get(VARIABLE) or user_cache_path("barkwave") / "models"
    return Path(root).expanduser().absolute() / name


def _lacking(name: str) -> list[Download]:
    return [
        download
        for download in PUBLISHED[name].downloads
        if not all(_is_whole(_folder(name) / file, sha) for file, sha in download.files.items())
    ]


def _is_whole(path: Path, sha256: str) -> bool:
    return path.is_file() and _digest(path, stamp_of(path)) == sha256


@cache
def _digest(path: Path, _version: Stamp) -> str:
    return digest_of(path)


def _fetch(name: str, download: Download) -> None:
    import pooch
    import requests

    folder, url = _folder(name), download.url
    if any((folder / file).exists() for file in download.files):
        print(f"The copy of {name} in {folder} is damaged.", file=sys.stderr)
    print(f"Downloading {name} from {url}\nLicence: {PUBLISHED[name].licence}", file=sys.stderr)
    partial = folder / PARTIAL
    try:
        downloader = pooch.HTTPDownloader(progressbar=True, chunk_size=1 << 18, timeout=TIMEOUT_S)
        downloader(url, partial, None)
        for file, sha256 in download.files.items():
            _unpack(partial, file if url.endswith(".zip") else None, folder / file, sha256)
    except (
        requests.RequestException,
        zipfile.BadZipFile,
        zlib.error,
        KeyError,
        ValueError,
    ) as error:
        raise BarkwaveError(
            f"The download of {name} failed, or was damaged or cut off: {error}\nRun the same "
            f"command to fetch it again. Or get {url} another way, and put "
            f"{' and '.join(download.files)} in {folder}."
        ) from None
    finally:
        partial.unlink(missing_ok=True)


def _unpack(download: Path, member: str | None, target: Path, sha256: str) -> None:
    """Put a download, or a member of it, at `target`, but only if its checksum is right."""
    with (
        zipfile.ZipFile(download).open(member) if member else download.open("rb") as source,
        atomically(target) as copy,
    ):
        shutil.copyfileobj(source, copy)
        copy.flush()
        if digest_of(Path(copy.name)) != sha256:
            raise ValueError(f"{target.name} has the wrong checksum")

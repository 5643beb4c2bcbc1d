"""The .barkwave file: safetensors arrays, a JSON header and a checksum. Nothing in it is code."""

import hashlib
import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import safe_open

from barkwave.deploy.header import VERSION, Header
from barkwave.errors import BarkwaveError
from barkwave.study.schema import validated

Arrays = dict[str, NDArray[Any]]

KEY = "barkwave"
CHECKSUM = "checksum"
#: The array that tells which recordings a model learned from.
SOUNDS = "sounds"
MOST_BYTES = 8 << 30


class Contents(NamedTuple):
    header: Header
    arrays: Arrays
    checksum: str


def short_digest(digest: str) -> int:
    return int.from_bytes(hashlib.sha256(digest.encode()).digest()[:8], signed=True)


def to_bytes(header: dict[str, Any], arrays: Arrays) -> bytes:
    text = json.dumps(header, allow_nan=False)
    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    checksum = np.frombuffer(_checksum(text, arrays), np.uint8)
    # The metadata has one key, because safetensors writes several in no fixed order.
    return safetensors.numpy.save(arrays | {CHECKSUM: checksum}, {KEY: text})


def read_contents(path: Path) -> Contents:
    """Refuses a file that is foreign, damaged or newer than this code. Imports no method."""
    if not path.is_file():
        raise BarkwaveError(
            f"There is no model file {path}. A study makes one: "
            "snakemake --cores 8 results/<study>/models/<recipe>.barkwave"
        )
    if path.stat().st_size > MOST_BYTES:
        raise BarkwaveError(f"{path} is over {MOST_BYTES >> 30} GB, so it is no barkwave model.")
    try:
        with safe_open(path, "numpy") as file:
            text = file.metadata()[KEY]
            header = json.loads(text)
            newer = header["version"] > VERSION
            names = [] if newer else file.keys()
            arrays = {name: file.get_tensor(name) for name in names}
    except OSError as error:
        raise BarkwaveError(f"{path} cannot be read: {error}.") from None
    except Exception:  # whatever the parsers trip on, the cure is the same
        raise BarkwaveError(
            f"{path} is not a barkwave model, or is damaged. Copy it or build it again."
        ) from None
    if newer:
        raise BarkwaveError(
            f"{path} has format version {header['version']}, newer than the {VERSION} that this "
            "barkwave reads. Upgrade barkwave."
        )
    stated = arrays.pop(CHECKSUM, np.empty(0)).tobytes()
    if stated != _checksum(text, arrays):
        raise BarkwaveError(f"{path} is damaged: its checksum is wrong. Copy it or build it again.")
    try:
        return Contents(validated(Header, header), arrays, stated.hex())
    except BarkwaveError as error:
        raise BarkwaveError(f"{path} is not a valid barkwave model. {error}") from None


def _checksum(text: str, arrays: Arrays) -> bytes:
    digest = hashlib.sha256(text.encode())
    for name, array in sorted(arrays.items()):
        digest.update(json.dumps([name, array.dtype.str, array.shape]).encode())
        digest.update(array.reshape(-1).view(np.uint8).data)
    return digest.digest()

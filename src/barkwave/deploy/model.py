"""A saved model, rebuilt from the same estimators that its study tested."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from math import prod
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from barkwave.audio.prepare import apply_recipe
from barkwave.audio.resample import resampled_length
from barkwave.classify.blend import blend, trusted
from barkwave.classify.detector import EACH, VETO, restored
from barkwave.core.method import Method
from barkwave.deploy.container import SOUNDS, Contents, read_contents, short_digest
from barkwave.deploy.header import Member
from barkwave.errors import BarkwaveError, MissingExtraError
from barkwave.hints import Floats
from barkwave.study.artifact import identity
from barkwave.study.code import code_digest
from barkwave.study.recipe import built, require_savable
from barkwave.study.schema import method

#: The most values in one clip's features, and in a batch of them.
MOST_VALUES = 1 << 26
#: A survey keeps a member's features if a window has at most this many, and else its scores.
MOST_KEPT = 4096
_ONE_LABEL = rf"({EACH}|{VETO})/\d+/classes_"


class _Built(NamedTuple):
    """A member's estimators."""

    transformers: list[Any]
    classifier: Any
    #: The enhancer, if any, the feature and the classifier.
    methods: list[Method]


def load_model(path: Path | str) -> "Model":
    """Raises `BarkwaveError` for a file that is foreign, damaged or too new."""
    contents = read_contents(Path(path))
    try:
        return Model(contents)
    except MissingExtraError as error:
        raise MissingExtraError(f"{path}: {error}") from None
    except Exception as error:  # A stranger's arrays can trip any library.
        raise BarkwaveError(
            f"{path} cannot be used: {error}\nUpgrade barkwave, or build the model again."
        ) from error


class Model:
    """Scores clips `(clips, header.clips.length)` at `header.clips.sample_rate`."""

    def __init__(self, contents: Contents) -> None:
        self.header, self._arrays, self.checksum = contents
        self._members = [self._rebuild(*each) for each in enumerate(self.header.members)]
        self._weights = [
            trusted(member.weight, self._learned(number))
            for number, member in enumerate(self.header.members)
        ]
        trial = self.presence(np.zeros((1, self.header.clips.length), np.float32))
        if trial.shape != (1, len(self.header.classes)) or not np.isfinite(trial).all():
            raise ValueError("its classifier does not give one score for each label")

    def predict_proba(self, clips: ArrayLike) -> Floats:
        """`(clips, header.classes)`; each row sums to 1."""
        return self._scores(clips, presence=False)

    def presence(self, clips: ArrayLike) -> Floats:
        """`(clips, header.classes)` in 0…1, where several may be high. Thresholds apply to it."""
        return self._scores(clips, presence=True)

    def has_heard(self, digest: str) -> bool:
        """Whether it learned from the recording with this SHA-256. Format 1 cannot tell."""
        return short_digest(digest) in self._arrays.get(SOUNDS, ())

    @cached_property
    def embedding(self) -> tuple[int, int] | None:
        """The member whose `kept` values best describe a window, and the first such column."""
        numbers = range(len(self._members))
        small = [(n, 0) for n in numbers if self._keeps_features(n)]
        pretrained = [e for e in small if self.header.members[e[0]].feature["name"] == "embedding"]
        networks = [
            (n, len(self.header.classes))
            for n in numbers
            if hasattr(self._members[n].classifier, "described")
        ]
        return next(iter(pretrained + networks + small), None)

    def kept(self, number: int, clips: Floats) -> Floats:
        """What to keep of one member's work, so that `presence_from` needs no audio."""
        classifier, pieces = self._members[number].classifier, []
        for rows in self._features(number, clips):
            if self._keeps_features(number):
                pieces.append(rows)
            elif self._embeds(number):
                pieces.append(np.hstack(classifier.described(rows)))
            else:
                pieces.append(classifier.presence(rows))
        return np.concatenate(pieces, dtype=np.float32)

    @cached_property
    def kept_widths(self) -> list[int]:
        silence = np.zeros((1, self.header.clips.length), np.float32)
        return [self.kept(number, silence).shape[1] for number in range(len(self._members))]

    def kept_identity(self, number: int) -> Any:
        """All that decides `kept` but the clips. Features do not depend on what was learned."""
        member, methods = self.header.members[number], self._members[number].methods
        if self._keeps_features(number):
            return identity([member.sample_rate, member.normalise, methods[:-1]])
        learned = dict(sorted(self._learned(number).items()))
        return identity(
            [member.sample_rate, member.normalise, methods, learned, self._embeds(number)]
        )

    @property
    def code(self) -> list[str]:
        """Digests of the code that `presence_from` runs."""
        classifiers = (each.methods[-1].place.partition(":")[0] for each in self._members)
        return list(map(code_digest, [blend.__module__, restored.__module__, *classifiers]))

    def presence_from(self, kept: Sequence[Floats]) -> Floats:
        """`presence`, from each member's `kept` values."""
        scores = []
        for number, (member, values) in enumerate(zip(self._members, kept, strict=True)):
            if self._keeps_features(number):
                values = member.classifier.presence(values)
            scores.append(np.asarray(values[:, : len(self.header.classes)], np.float32))
        return blend(scores, self._weights, presence=True)

    def _keeps_features(self, number: int) -> bool:
        is_small = prod(self.header.members[number].input_shape) <= MOST_KEPT
        return is_small and not self._members[number].classifier.is_network

    def _embeds(self, number: int) -> bool:
        return self.embedding is not None and self.embedding[0] == number

    def _scores(self, clips: ArrayLike, presence: bool) -> Floats:
        scores = []
        for number, (_, classifier, _) in enumerate(self._members):
            score = classifier.presence if presence else classifier.predict_proba
            pieces = list(map(score, self._features(number, clips)))
            scores.append(np.concatenate(pieces, dtype=np.float32))
        return blend(scores, self._weights, presence)

    def _features(self, number: int, clips: ArrayLike) -> Iterator[Floats]:
        """A member's features, a batch at a time."""
        audio, cut = np.asarray(clips, np.float32), self.header.clips
        if audio.shape[1:] != (cut.length,) or not len(audio):
            raise BarkwaveError(
                f"The model takes one or more clips of {cut.length} samples at {cut.sample_rate} "
                f"Hz, not an array {audio.shape}."
            )
        member, transformers = self.header.members[number], self._members[number].transformers
        step = MOST_VALUES // prod(member.input_shape)
        for batch in np.split(audio, range(step, len(audio), step)):
            yield apply_recipe(
                batch, cut.sample_rate, member.sample_rate, member.normalise, transformers
            )

    def _rebuild(self, number: int, member: Member) -> _Built:
        parts = ["enhancer"] * bool(member.enhancer) + ["feature", "classifier"]
        methods = [self._method(number, member, part) for part in parts]
        transformers = list(map(built, methods[:-1]))
        cut = self.header.clips
        samples = resampled_length(cut.length, cut.sample_rate, member.sample_rate)
        shape = tuple(transformers[-1].shape(samples))
        if shape != member.input_shape or prod(shape) > MOST_VALUES:
            raise ValueError(f"its feature has shape {shape}; it states {member.input_shape}")
        learned = self._learned(number)
        if not np.array_equal(learned["classes_"], np.arange(len(self.header.classes))):
            raise ValueError("its classifier's classes are not its labels")
        binary = (array for name, array in learned.items() if re.fullmatch(_ONE_LABEL, name))
        if not all(np.array_equal(classes, [0, 1]) for classes in binary):
            raise ValueError("the classifier of one label should have the classes 0 and 1")
        return _Built(transformers, restored(partial(built, methods[-1]), learned), methods)

    def _learned(self, number: int) -> dict[str, Any]:
        prefix = f"{number}/learned/"
        return {
            name.removeprefix(prefix): array
            for name, array in self._arrays.items()
            if name.startswith(prefix)
        }

    def _method(self, number: int, member: Member, part: str) -> Method:
        """One method from its name, with settings checked as in `params.yaml`."""
        settings = getattr(member, part)
        require_savable(part, str(settings.get("name")))
        if self.header.version == 1 and settings["name"] == "embedding":
            settings = settings | {"recognise": False}  # its classifier learned from that reading
        found = method(part, settings)
        files = {
            name: self._unpack(f"{number}/{part}/{name}", str(value))
            for name, value in found.settings.items()
            if isinstance(value, Path)
        }
        return replace(found, settings=found.settings | files).given(
            sample_rate=member.sample_rate, input_shape=member.input_shape, seed=member.seed
        )

    def _unpack(self, array: str, suffix: str) -> Path:
        """Write out a file that the model carries. A model may name no file but those."""
        if array not in self._arrays or not re.fullmatch(r"\.[a-z0-9]{1,16}", suffix):
            raise ValueError(f"it names a file that it does not hold: {suffix!r}")
        path = Path(self._folder.name) / (array.replace("/", "-") + suffix)
        self._arrays.pop(array).tofile(path)
        return path

    @cached_property
    def _folder(self) -> TemporaryDirectory[str]:
        return TemporaryDirectory(prefix="barkwave-")

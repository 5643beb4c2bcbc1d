"""The recordings that a saved model may fairly be tested on, labelled as the model would."""

from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import replace
from pathlib import Path

from barkwave.corpus.open import open_corpus
from barkwave.corpus.recording import Corpus, Recording, Skipped, Sound
from barkwave.corpus.reviews import Reviews, apart_from_verdicts, grouped
from barkwave.corpus.spelling import some
from barkwave.deploy.choice import Names
from barkwave.deploy.model import Model
from barkwave.deploy.trial import Scenes
from barkwave.errors import BarkwaveError, about
from barkwave.study.sources import CLEAN, require_scenes

LEARNED = "the model learned from it"


class Material:
    def __init__(self, model: Model) -> None:
        self._model = model
        self.left_out: list[Skipped] = []
        #: Sentences that belong beside the results.
        self.notes: list[str] = []
        if model.header.version == 1:
            self.notes.append(
                "A model of format 1 does not know which recordings it learned from. "
                "Any that are in this corpus flatter it."
            )

    def labelled(
        self, sources: Sequence[Path], label_column: str | None, asked: Container[str]
    ) -> list[Recording]:
        """With the model's spelling of each label. `asked` are those that will be measured."""
        paths, files = apart_from_verdicts(sources)
        recordings = self._unheard(paths, label_column) if paths else []
        recordings += self._judged(files, recordings) if files else []
        names = Names(self._model.header)
        typed = sorted({x for each in recordings for x in (*each.targets, *(each.absent or ()))})
        spelling = {label: own[0] for label in typed if len(own := names.meant(label)) == 1}
        if lacking := [label for label in typed if label not in spelling]:
            self.notes.append(f"The model lacks {some(lacking, 20)}, which count as other sounds.")
        for rate in sorted({each.sound.sample_rate for each in recordings}):
            if lost := [x for x in self._model.header.labels_above(rate / 2) or () if x in asked]:
                self.notes.append(
                    f"Recordings at {rate:,} Hz cannot hold {some(lost, 20)}, never named there."
                )
        return [_respelt(each, spelling) for each in recordings]

    def scenes(self, folder: Path) -> Scenes:
        """A subfolder is a scene. Its sounds are in a study's order."""
        sounds: dict[str, dict[str, Sound]] = defaultdict(dict)
        with about("--noise"):
            require_scenes(recordings := self._unheard([folder], None))
            for each in recordings:
                if each.label in (CLEAN, "mean"):
                    raise BarkwaveError(f"tables have a row {each.label!r}; rename that scene.")
                sounds[str(each.label)][each.sound.digest] = each.sound
        return tuple((name, tuple(own[key] for key in sorted(own))) for name, own in sounds.items())

    def _unheard(self, sources: Sequence[Path], label_column: str | None) -> list[Recording]:
        # Nothing is split, so no group is divided for the sake of folds.
        corpus = open_corpus(sources, label_column=label_column, folds=1)
        heard = self._heard(corpus)
        self.left_out += [*corpus.skipped, *(Skipped(path, LEARNED) for path in sorted(heard))]
        self.notes += corpus.notes
        if not (rest := [each for each in corpus.recordings if each.path not in heard]):
            raise BarkwaveError(
                f"The model learned from every recording in {some(list(map(str, sources)))}, so "
                "they cannot test it. Give other recordings, or see its study's detection.csv."
            )
        return rest

    def _judged(self, files: Sequence[Path], others: Sequence[Recording]) -> list[Recording]:
        """The spans with a yes or a no, whatever its purpose."""
        reviews, header = Reviews(files), self._model.header
        spans = reviews.spans(header.clips.framing.seconds, bool)
        heard = {each.path for each in spans if self._model.has_heard(each.sound.digest)}
        self.left_out += [*reviews.skipped, *(Skipped(path, LEARNED) for path in sorted(heard))]
        if not (spans := [each for each in spans if each.path not in heard]) and not others:
            raise BarkwaveError(
                f"{some(list(map(str, files)))} has no yes or no whose audio is here and that the "
                "model did not learn from. Review a sample for measuring, or give other recordings."
            )
        self.notes.append(
            "Each judged span counts as a recording, for its own labels only. Spans were chosen "
            "by a model's scores, so these figures are not those of the whole survey."
        )
        groups, _ = grouped(spans, others)
        return [each.recording(groups[each.source], header.labels) for each in spans]

    def _heard(self, corpus: Corpus) -> set[str]:
        """The paths of the files that the model learned from, and of their copies in any format."""
        digests = {each.path: each.sound.digest.partition("/")[0] for each in corpus.recordings}
        paths = {path for path, digest in digests.items() if self._model.has_heard(digest)}
        return paths.union(*(same for same in corpus.copies if paths.intersection(same)))


def _respelt(recording: Recording, spelling: dict[str, str]) -> Recording:
    def spelt(label: str) -> str:
        return spelling.get(label, label)

    return replace(
        recording,
        label=recording.label and spelt(recording.label),
        tags=tuple(map(spelt, recording.tags)),
        events=tuple(each._replace(label=spelt(each.label)) for each in recording.events),
        absent=recording.absent and tuple(map(spelt, recording.absent)),
    )

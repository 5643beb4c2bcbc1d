"""Filling a model's layers for some recordings, and decoding only those that need it."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from barkwave.audio.read import Audio
from barkwave.corpus.recording import Skipped
from barkwave.deploy.ledger import open_ledger
from barkwave.deploy.recordings import Found, Opened
from barkwave.deploy.scoring import Progress, Scorer, Scores, Scoring
from barkwave.deploy.sliding import Sliding, channels_of
from barkwave.deploy.worker import SCORE, loaded, one_thread
from barkwave.hints import Floats
from barkwave.study.code import code_digest, digest
from barkwave.survey.sites import Location
from barkwave.survey.store.layers import Add, Layer
from barkwave.survey.store.roll import AUDIO, Entry, Scan, audio_of
from barkwave.survey.store.sketch import sketch

#: Between a file and a member's enhancer lie these modules and what they import.
BEFORE_MEMBERS = ("barkwave.deploy.sliding", "barkwave.audio.prepare")


class Surveyor:
    """A model's layers: what each member keeps, the labels' scores, and sketches for searching."""

    def __init__(self, model: str, options: Scoring, progress: Progress = lambda *_: None) -> None:
        self._scorer, self._options = Scorer(model, progress), options
        self._model = loaded(self._scorer.model)
        header, embedding = self._model.header, self._model.embedding
        self._framing = header.framing(options.overlap)
        cut = [self._framing.sample_rate, self._framing.length, self._framing.hop]
        windows = [cut, self._framing.loop, options.channel, *map(code_digest, BEFORE_MEMBERS)]
        kept = [digest(windows, self._model.kept_identity(n)) for n in range(len(header.members))]
        sketches = embedding and digest(kept[embedding[0]], code_digest(sketch.__module__))
        self.key = digest(kept, self._model.checksum, self._model.code)
        about = model, self._model.checksum, header.model_dump(mode="json")
        self.scan = Scan(*about, options.overlap, options.channel, kept, sketches, embedding)
        self._kept, self.scores = list(map(Layer, kept)), Layer(self.key)
        self._sketches = Layer(sketches) if sketches else None
        #: The seconds of audio that were decoded, and those that were only scored.
        self.decoded_seconds = self.scored_seconds = 0.0

    def listen(
        self, wanted: Sequence[tuple[Location, Entry | None]], scratch: Path, again: bool = False
    ) -> tuple[list[Entry], list[Skipped]]:
        """Give these recordings all their layers. Some may come with what a roll knows of them.

        A run that is cut short resumes from `scratch`. With `again`, nothing stored is used.
        """
        locations = {Path(location.path): location for location, _ in wanted}
        reader, entries, failed = code_digest(Audio.__module__), [], []

        def lacking(opened: Opened) -> tuple[int, ...]:
            return tuple(
                n for n, layer in enumerate(self._kept) if again or opened.digest not in layer
            )

        found = [_found(where, known, reader) for where, known in wanted]
        with ExitStack() as stack:
            ledger = stack.enter_context(open_ledger(scratch))
            adds = [stack.enter_context(layer.adding()) for layer in self._kept]
            scored = self._scorer.scores(found, ledger, self._options, lacking)
            for scores in stack.enter_context(closing(scored)):
                if isinstance(scores, Skipped):
                    failed.append(scores)
                else:
                    self._keep(scores, adds)
                    location = locations[scores.opened.found.shown]
                    entries.append(_entry(location, scores.opened, reader, self.key))
        shutil.rmtree(scratch)
        self.derive(entries, again)
        return entries, failed

    def derive(self, entries: Iterable[Entry], again: bool = False) -> None:
        """Make scores and sketches for the recordings whose kept values are all stored."""
        ready = {e.digest: e for e in entries if all(e.digest in layer for layer in self._kept)}
        with one_thread(self._model.checksum), self.scores.adding() as add:
            for key, entry in ready.items():
                if again or key not in self.scores:
                    add(key, map(self._scored, self._batches(entry, self._kept)))
                    self.scored_seconds += audio_of(entry).seconds
        if self._sketches and self._model.embedding:
            member, column = self._model.embedding
            with self._sketches.adding() as add:
                for key, entry in ready.items():
                    if again or key not in self._sketches:
                        batches = self._batches(entry, [self._kept[member]])
                        rows = (each.reshape(-1, each.shape[2]) for (each,) in batches)
                        add(key, (sketch(each[:, column:]) for each in rows))

    def _keep(self, scores: Scores, adds: Sequence[Add]) -> None:
        first = 0
        for number in scores.members or ():
            columns = slice(first, first := first + self._model.kept_widths[number])
            adds[number](scores.opened.digest, (values[..., columns] for _, values in scores))
        self.decoded_seconds += scores.sliding.audio.seconds * bool(scores.members)

    def _batches(self, entry: Entry, layers: Sequence[Layer]) -> Iterator[list[Floats]]:
        """Each layer's values, in the batches of a scan, so that sums are rounded as there."""
        sliding = Sliding(audio := audio_of(entry), self._framing)
        channels = len(channels_of(audio, self._options.channel))
        for batch in sliding.batches(range(sliding.count)):
            yield [layer.read(entry.digest, batch, channels) for layer in layers]

    def _scored(self, kept: Sequence[Floats]) -> Floats:
        labels = len(self._model.header.labels)
        scores = np.full((*kept[0].shape[:2], labels), np.nan, SCORE)
        for channel in range(scores.shape[1]):
            if len(heard := np.flatnonzero(~np.isnan(kept[0][:, channel]).all(axis=1))):
                rows = [values[heard, channel] for values in kept]
                scores[heard, channel] = self._model.presence_from(rows)[:, :labels]
        return scores


def _found(location: Location, known: Entry | None, reader: str) -> Found | Opened:
    path, size = Path(location.path), 0
    with suppress(OSError):
        size = path.stat().st_size
    found = Found(path, path, location.within, size)
    if known and known.reader == reader:
        size, changed, created, identity = known.stamp
        return Opened(found, audio_of(known), known.digest, (size, changed, created, identity))
    return found


def _entry(location: Location, opened: Opened, reader: str, scan: str) -> Entry:
    audio = opened.audio
    start = audio.start.isoformat() if audio.start else ""
    text = AUDIO.dump_json(replace(audio, path=Path())).decode()
    home = str(Path.home())
    return Entry(*location, opened.digest, start, opened.stamp, text, reader, scan, home)

"""Files of verdicts as sources of a corpus: each judged span is a small recording of its own."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from barkwave.audio import clock
from barkwave.corpus.audio_file import AudioFile
from barkwave.corpus.draft import Item, Tag
from barkwave.corpus.excerpts import MOST_SECONDS, excerpt_files
from barkwave.corpus.groups import Member, choose_groups, group_choices
from barkwave.corpus.index import index_spans
from barkwave.corpus.judged_sound import JudgedSound
from barkwave.corpus.recording import BACKGROUND, Event, Recording, Skipped
from barkwave.corpus.spelling import commonest_spellings, some
from barkwave.corpus.verdicts import Verdict, holds_verdicts, read_verdicts, settled

#: How a label that is left out is named among the skipped files.
LEFT_OUT_LABEL = "the verdicts on "


class Span(NamedTuple):
    """Some judged sound, and the labels that are in it and that are not."""

    path: str  # in the corpus
    sound: JudgedSound
    yes: frozenset[str]
    no: frozenset[str]

    @property
    def source(self) -> str:
        """What its recording is known by."""
        return self.sound.verdict.span[0]

    def recording(self, group: str, labels: Collection[str]) -> Recording:
        start, end = (at - self.sound.start_s for at in self.sound.verdict.span[2:])
        span = round(max(0, start), 6), round(min(end, self.sound.seconds), 6)
        events = tuple(Event(*span, label) for label in sorted(self.yes - {BACKGROUND}))
        absent = set(labels) - self.yes if BACKGROUND in self.yes else self.no
        return Recording(self.path, self.sound, group, None, events, (), tuple(sorted(absent)))


class Lessons(NamedTuple):
    """What verdicts add to a study."""

    #: Spans with a verdict on a label that only verdicts give. Nothing else could test that label.
    tested: list[Recording]
    #: The others. They were picked for fooling a model, or for pleasing it, so they only train.
    training: list[Recording]
    notes: list[str]


def apart_from_verdicts(paths: Iterable[Path]) -> tuple[list[Path], list[Path]]:
    """The ordinary sources, and the files of verdicts."""
    kinds = {path: holds_verdicts(path.expanduser()) for path in paths}
    return [p for p in kinds if not kinds[p]], [p.expanduser() for p in kinds if kinds[p]]


class Reviews:
    """`index` is a file in which to remember each span's hash."""

    def __init__(self, files: Sequence[Path], index: Path | None = None) -> None:
        self._index = index
        self.skipped: list[Skipped] = []
        #: Every file that was read or looked for.
        self.sources = list(files)
        rows = [(file, each) for file in files for each in read_verdicts(file)]
        digests: dict[str, set[str]] = defaultdict(set)
        for file, each in rows:
            digests[_recording_file(file, each)] |= {each.recording} - {""}
        #: For each span, the files that speak of it.
        self._given: dict[tuple[object, ...], list[tuple[Path, Verdict]]] = defaultdict(list)
        verdicts = []
        for file, each in rows:
            # A typed row names its recording by path alone. Another row may know its digest.
            known = digests[place := _recording_file(file, each)]
            same = each._replace(
                path=place, recording=each.recording or (min(known) if len(known) == 1 else "")
            )
            self._given[same.span].append((file, each._replace(recording=same.recording)))
            verdicts.append(same)
        self.verdicts = sorted(settled(verdicts), key=lambda each: each.key)

    @property
    def labels(self) -> set[str]:
        return {each.label for each in self.verdicts}

    def spans(
        self, seconds: float, keep: Callable[[Verdict], object], known: Collection[str] = ()
    ) -> list[Span]:
        """For windows of `seconds`, with labels spelt as in `known`. Unsure verdicts give none."""
        chosen = [each for each in self.verdicts if each.verdict != "unsure" and keep(each)]
        spelling = commonest_spellings(each.label for each in chosen)
        usual = {label.casefold(): label for label in (*known, BACKGROUND)}
        answers: dict[tuple[object, ...], dict[str, str]] = defaultdict(dict)
        for each in chosen:
            label = usual.get(each.label.casefold(), spelling[each.label])
            answers[each.span][label] = each.verdict
        spans = []
        for span, path, whole in self._sounds(answers):
            yes, no = ({x for x, said in answers[span].items() if said == y} for y in ("yes", "no"))
            sound, judged = whole.part(seconds), whole.verdict.end_s - whole.verdict.start_s
            if no and 2 * judged < sound.seconds - 1e-3:
                reason = f"a no must cover half of a {seconds:g} s window: lengthen its span"
                self.skipped.append(Skipped(path, reason))
                no.clear()
            spans.append(Span(path, sound, frozenset(yes), frozenset(no - {BACKGROUND})))
        return [each for each in spans if each.yes or each.no]

    def lessons(
        self,
        others: Sequence[Recording],
        wanted: Collection[str],
        seconds: float,
        folds: int,
        least_groups: int,
    ) -> Lessons:
        """For a study of the `others`, and of the `wanted` labels or, with none, of all."""
        known = {label for each in others for label in each.targets}
        kept = {BACKGROUND, *(label.casefold() for label in wanted)}

        def teaches(verdict: Verdict) -> bool:
            is_wanted = not wanted or verdict.label.casefold() in kept
            return verdict.purpose == "improve" and is_wanted

        spans = self._unmeasured(self.spans(seconds, teaches, known))
        new = {label for each in spans for label in each.yes | each.no} - known - {BACKGROUND}
        while True:
            groups, notes = grouped(spans, others, new, folds, least_groups)
            held = {(label, groups[each.source]) for each in spans for label in each.yes}
            counts = Counter(label for label, _ in held)
            if not (few := sorted(label for label in new if counts[label] < least_groups)):
                break
            new.difference_update(few)  # The rest are grouped again, as they may need no step down.
            for label in few:
                reason = (
                    f"a new label needs yes verdicts in {least_groups} recordings or more, to be "
                    f"both trained and tested, and it has them in {counts[label]}. Review more"
                )
                self.skipped.append(Skipped(f"{LEFT_OUT_LABEL}{label!r}", reason))
        labels, lessons = known | new, Lessons([], [], notes)
        for each in spans:
            span = each._replace(yes=each.yes & {*labels, BACKGROUND}, no=each.no & labels)
            if said := span.yes | span.no:
                use = lessons.tested if said & new else lessons.training
                use.append(span.recording(groups[span.source], labels))
        if lessons.training:
            count = len(lessons.training)
            notes.append(f"Models also learn from judged spans ({count:,}), which are not tested.")
        if new:
            notes.append(
                f"Only verdicts give {some(sorted(new), 10)}, so those figures and thresholds "
                "come from the spans that were chosen for review."
            )
        return lessons

    def _sounds(
        self, spans: Iterable[tuple[object, ...]]
    ) -> Iterator[tuple[tuple[object, ...], str, JudgedSound]]:
        """Each span that can be heard, with its path in the corpus and all of its excerpt."""
        found = []
        for span in spans:
            given = self._given[span]
            file, verdict = given[0]
            channel = f", channel {verdict.channel}" * (verdict.channel != "mix")
            times = f"{verdict.start_s:.10g} to {verdict.end_s:.10g} s"
            path = f"{file.name}: {verdict.path}, {times}{channel}"
            saved = [name for each in given for name in excerpt_files(*each)]
            places = [*saved, *(Path(_recording_file(*each)) for each in given)]
            at = next((at for at, place in enumerate(places) if os.access(place, os.F_OK)), None)
            self.sources += places if at is None else places[: at + 1]
            if verdict.end_s - verdict.start_s > MOST_SECONDS:
                reason = f"a span may last {MOST_SECONDS} s: judge shorter ones"
                self.skipped.append(Skipped(path, reason))
            elif at is None:
                reason = (
                    "neither its recording nor its excerpt is here. Put the recording back, or "
                    f"get the folder {file.stem}/ beside {file.name} from whoever reviewed it"
                )
                self.skipped.append(Skipped(path, reason))
            else:
                name = verdict.path.rpartition("/")[2]
                sound = JudgedSound(places[at].absolute(), verdict, at < len(saved))
                sound = replace(sound, start=clock.start_time(name), recorder=clock.recorder(name))
                found.append((span, path, sound))
        indexed = index_spans([sound for *_, sound in found], self._index)
        for (span, path, _), whole in zip(found, indexed, strict=True):
            if isinstance(whole, str):
                self.skipped.append(Skipped(path, whole))
            else:
                yield span, path, whole

    def _unmeasured(self, spans: list[Span]) -> list[Span]:
        """Those that share no moment, in any channel, with the sample that measures models."""
        measured = defaultdict(list)
        for each in self.verdicts:
            if each.purpose == "measure":
                for name in {each.recording, each.path} - {""}:
                    measured[name].append(each)

        def overlaps(sound: JudgedSound) -> bool:
            digest, start = sound.verdict.recording, sound.start_s + 1e-3
            end = sound.start_s + sound.seconds - 1e-3
            place = places[sound.verdict.span]
            by_path = [each for each in measured[place] if not (digest and each.recording)]
            return any(x.start_s < end and start < x.end_s for x in measured[digest] + by_path)

        places = {own[0][1].span: _recording_file(*own[0]) for own in self._given.values()}
        return [each for each in spans if not overlaps(each.sound)]


def grouped(
    spans: Sequence[Span],
    others: Sequence[Recording],
    tested: Collection[str] = (),
    folds: int = 1,
    least_groups: int = 1,
) -> tuple[dict[str, str], list[str]]:
    """The group of each span's source, and any warnings. The `tested` labels must be split.

    A recording joins the group of the `others` that holds its bytes, its site's day or its site.
    """
    sounds = {each.source: each.sound for each in spans}
    labels: dict[str, set[str]] = defaultdict(set)
    for each in spans:
        labels[each.source] |= each.yes.intersection(tested)
    sites = commonest_spellings(each.verdict.site for each in sounds.values())
    members = []
    for source, sound in sounds.items():
        tags = tuple(map(Tag, sorted(labels[source]) or [BACKGROUND] * (not others)))
        item = Item(sound.verdict.path, tags, site=sites[sound.verdict.site])
        members.append(Member(sound.verdict.path, item, sound, ""))
    names, _, notes = choose_groups(members, [], folds if tested else 0, least_groups)
    named = {each.group.casefold(): each.group for each in others}
    files: dict[str, str] = {}
    for other in others:
        if isinstance(file := other.sound, AudioFile):
            files[file.digest.partition("/")[0]] = files[os.path.normpath(file.path)] = other.group
    groups = {}
    for source, member, name in zip(sounds, members, names, strict=True):
        site, day, _ = (each.casefold() for each in group_choices(*member[:3]))
        same = files.get(source) or files.get(str(member.sound.path))
        groups[source] = same or named.get(day) or named.get(site) or name
    return groups, notes


def _recording_file(file: Path, verdict: Verdict) -> str:
    return os.path.abspath(file.parent / verdict.listed_path)  # noqa: PTH100 (links are kept)

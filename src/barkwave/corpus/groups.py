"""Choosing the groups that a split keeps whole, where a manifest does not give them."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import timedelta
from functools import lru_cache
from typing import Generic, NamedTuple, TypeVar

from barkwave.corpus.audio_file import AudioFile
from barkwave.corpus.copies import leaders
from barkwave.corpus.draft import Item, labels_in
from barkwave.corpus.judged_sound import JudgedSound
from barkwave.corpus.recording import BACKGROUND
from barkwave.corpus.splits import divide

SITE, DAY, FILE = range(3)
_PLENTY = 10  # groups of one class, which a split can always part
_NOON = timedelta(hours=12)
_DATE = re.compile(r"(19|20)\d\d[-_.]?[01]\d[-_.]?[0-3]\d")
_FLATTERS = "then lies on both sides of the split, which can flatter scores."


S = TypeVar("S", AudioFile, JudgedSound)


class Member(NamedTuple, Generic[S]):
    """A file as one source names it."""

    path: str  # in the corpus
    item: Item
    sound: S
    source: str


def choose_groups(
    members: Sequence[Member], copies: Sequence[Sequence[int]], folds: int, least: int
) -> tuple[list[str], str, list[str]]:
    """Each member's group, a sentence on how they were chosen, and warnings of any step down.

    Each of `copies` lists members that hold one sound. A class with fewer than `least` groups
    steps down to finer ones, and so does one whose groups no split can part. The other classes
    keep theirs, so one rare class cannot flatter all.
    """
    items = [each.item for each in members]
    classes = _classes(items)
    choices = [group_choices(each.path, each.item, each.sound) for each in members]
    names = [each[SITE] for each in choices]
    notes = []

    def step_down(level: int, positions: list[int]) -> set[str]:
        """Returns the classes of the recordings that this parts from others."""
        before, sizes = names.copy(), Counter(names)
        for at in positions:
            names[at] = choices[at][level]
        parts = Counter(zip(before, names, strict=True))
        parted = (at for at in positions if parts[before[at], names[at]] < sizes[before[at]])
        return {label for at in parted for label in classes[at]}

    # This is how a study asks to leave out one recording at a time, as paper B does.
    if sum(map(bool, classes)) < folds and not any(item.site for item in items):
        if step_down(FILE, list(range(len(items)))):
            notes.append(
                f"There are fewer recordings than the {folds} folds, so they are grouped by file. "
                f"One recorder's day {_FLATTERS} Lower `split.folds` to keep days whole."
            )
        least = 0  # There is no finer step.
    for level, coarse, fine in ((DAY, "site", "day"), (FILE, "recorder and day", "file")):
        held: dict[str, dict[str, int]] = defaultdict(dict)
        for labels, group in zip(classes, _joined(names, copies), strict=True):
            for label in labels:
                held[label][group] = 1
        few = {label for label, groups in held.items() if len(groups) < least}
        if any(name != each[FILE] for name, each in zip(names, choices, strict=True)):
            few |= _entangled(held, folds, least)
        if not few:
            break
        parted = sorted(few & step_down(level, [at for at, own in enumerate(classes) if few & own]))
        if parted:
            notes.append(
                f"Grouping by {coarse} gives too few groups of {', '.join(parted[:10])}"
                f"{', …' * (len(parted) > 10)}, so those recordings are grouped by {fine}. "
                f"One {coarse} {_FLATTERS}"
            )
    described = _described(members, names, choices)
    # A recording that shares its day with no other is known by its path.
    sizes = Counter(names)
    names = [
        path if sizes[name] == 1 and name not in (item.group, item.site) else name
        for (path, item, *_), name in zip(members, names, strict=True)
    ]
    return _joined(names, copies), described, notes


def _entangled(held: dict[str, dict[str, int]], folds: int, least: int) -> set[str]:
    """Where many classes share a few days, those that a trial split cannot both train and test."""
    scarce = {label: own for label, own in sorted(held.items()) if 1 < least <= len(own) < _PLENTY}
    folds = min(folds, len({group for own in scarce.values() for group in own}))
    tested = folds if least < folds else 1
    # The study will draw with its own seed, so one lucky trial is not enough.
    return {label for seed in range(3) for label in divide(scarce, folds, tested, seed)[1]}


def _classes(items: Sequence[Item]) -> list[set[str]]:
    """Each item's targets. A lone target is told from the background, so that is a class too."""
    targets = [set(item.labels) - {"", BACKGROUND} for item in items]
    if len(set().union(*targets)) != 1:
        return targets
    return [
        own or (set() if item.marks else set(item.labels))
        for item, own in zip(items, targets, strict=True)
    ]


def group_choices(path: str, item: Item, sound: AudioFile | JudgedSound) -> tuple[str, ...]:
    """A recording's group by site, by day and by file."""
    if item.group:
        return (item.group,) * 3
    folder = _without_class(item.path.rpartition("/")[0], frozenset(item.labels))
    if sound.start:
        # A night is kept whole, although midnight changes its date and perhaps its folder.
        place = item.site or sound.recorder or _DATE.sub("", folder)
        day = f"{place} {(sound.start - _NOON).date()}".strip()
    elif recorder := sound.recorder or folder:
        day = f"{item.site} {recorder}".strip()
    else:
        day = path
    return item.site or day, day, path


@lru_cache(maxsize=1024)
def _without_class(folder: str, labels: frozenset[str]) -> str:
    """One recorder's files may have been sorted into the folders of several classes."""
    own = {label.casefold() for label in labels}
    return "/".join(
        name for name in folder.split("/") if own.isdisjoint(labels_in(name.casefold()))
    )


def _joined(names: list[str], copies: Sequence[Sequence[int]]) -> list[str]:
    leader = leaders((names[first], names[at]) for first, *others in copies for at in others)
    return [leader.get(name, name) for name in names]


def _described(members: Sequence[Member], names: list[str], choices: list[tuple[str, ...]]) -> str:
    """Nothing is said where a manifest gives the groups."""
    ways: Counter[str] = Counter()
    once = {each[0].path: each for each in zip(members, names, choices, strict=True)}
    for (path, item, sound, _), name, (_, day, _) in once.values():
        if name == item.site:
            ways["by site"] += 1
        elif name == path != item.group:
            ways["by file" + " (they state no recorder or time)" * (day == name)] += 1
        elif not item.group:
            when = "and day (noon to noon)" if sound.start else "(they have no clock)"
            place = "site" if item.site else "recorder" if sound.recorder else "folder"
            ways[f"by {place} {when}"] += 1
    parts = ", ".join(f"{count:,} {way}" for way, count in sorted(ways.items()))
    return parts and f"Recordings with no `group` in a manifest are grouped: {parts}."

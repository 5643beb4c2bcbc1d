"""Which recordings a survey counts: those on disk, and those that its rolls remember.

A remembered recording counts until another takes its place. That is the same sound at a new path,
or another version of its file, such as a repaired or compressed one.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from pathlib import Path
from posixpath import basename, splitext

from barkwave.audio.clock import start_time
from barkwave.corpus.recording import Skipped
from barkwave.survey.sites import Sites, folders_of
from barkwave.survey.store.roll import Entry, Roll, audio_of

#: Compressing a recording may change its length by this much.
PADDING_SECONDS = 0.2
#: Signs that a file with the bytes of one that is gone is that file, best first. It has its place,
#: its clock time, or the time stamp that renaming keeps. Any other is a copy, and both count.
SIGNS: list[Callable[[Entry], Hashable]] = [
    lambda entry: entry.location.within,
    lambda entry: (entry.site, entry.start),
    lambda entry: entry.start,
    lambda entry: entry.stamp[1],
]

Move = tuple[Entry, Entry]


def merged(present: Sequence[Entry], rolls: Iterable[Roll], sites: Sites) -> list[Entry]:
    """Earlier rolls in the list overrule later ones. One that adds nothing costs only its size."""
    held: dict[tuple[str, str], Entry] = {}
    by_digest, by_stem = defaultdict[str, list[Entry]](list), defaultdict[str, list[Entry]](list)
    on_disk = set(map(_sound, present))

    def hold(entries: Iterable[Entry]) -> None:
        for entry in entries:
            if held.setdefault(_file(entry), entry) is entry:
                by_digest[entry.digest].append(entry)
                by_stem[_stem(entry)].append(entry)

    def is_replaced(entry: Entry) -> bool:
        versions = by_stem.get(_stem(entry), ())
        return _sound(entry) in on_disk or any(_replaces(each, entry) for each in versions)

    hold(present)
    for roll in rolls:
        entries = [_at_home(each, sites) for each in roll.entries]
        gone, before = [each for each in entries if _file(each) not in held], {*map(_file, entries)}
        alike = (each for key in {e.digest for e in gone} for each in by_digest.get(key, ()))
        moves, archived = _moves(gone, sorted(e for e in alike if _file(e) not in before))
        archived = _taken_along(archived, moves, entries, sites) if moves else archived
        hold([each for each in (_placed(e, sites) for e in archived) if not is_replaced(each)])
    return sorted(held.values())


def without_copies(entries: Iterable[Entry]) -> tuple[list[Entry], list[Skipped]]:
    """A site counts a recording once, though a card was copied twice or into two formats.

    The larger file is the one that counts, as the other may have lost some of the sound.
    """
    sounds: dict[Hashable, Entry] = {}
    by_stem = defaultdict[str, list[Entry]](list)
    result, copies = [], []
    for entry in sorted(entries, key=lambda each: (-each.stamp[0], each.path)):
        versions = (each for each in by_stem[_stem(entry)] if _are_versions(each, entry))
        if entry.site and (original := sounds.get(_sound(entry)) or next(versions, None)):
            copies.append(Skipped(entry.path, f"a copy of {original.path}"))
            entry = entry._replace(site="")
        elif entry.site:
            sounds[_sound(entry)] = entry
            by_stem[_stem(entry)].append(entry)
        result.append(entry)
    return sorted(result), copies


def _moves(gone: list[Entry], arrived: list[Entry]) -> tuple[list[Move], list[Entry]]:
    """Pairs each file that arrived with at most one that is gone, and returns the others too."""
    moves = []
    for sign in SIGNS if arrived else ():
        waiting, unpaired = defaultdict(list), []
        for entry in reversed(arrived):
            waiting[entry.digest, sign(entry)].append(entry)
        for entry in gone:
            if candidates := waiting.get((entry.digest, sign(entry))):
                moves.append((entry, candidates.pop()))
            else:
                unpaired.append(entry)
        gone, arrived = unpaired, sorted(each for rest in waiting.values() for each in rest)
    return moves, gone


def _taken_along(
    archived: list[Entry], moves: list[Move], before: list[Entry], sites: Sites
) -> list[Entry]:
    """When a folder is moved or renamed, its archived recordings go with it."""
    folders, anywhere = _moved_folders(moves), sites._replace(exclude=())
    had = {folder for entry in before for folder in folders_of(entry.path)}

    def destinations(entry: Entry) -> Iterator[tuple[str, str]]:
        for old in filter(folders.__contains__, folders_of(entry.path)):
            path = folders[old] + entry.path.removeprefix(old)
            # A folder that the survey still lists must be gone, and the other must be new.
            stays = anywhere.locate(entry.path) and (folders[old] in had or _is_there(old))
            if anywhere.locate(path) and not stays:
                yield old, path

    found = [(entry, *next(destinations(entry), ("", entry.path))) for entry in archived]
    # A folder that still has recordings which the other lacks was only copied in part.
    copied = {old for entry, old, path in found if sites.locate(path) and _is_there(entry.path)}
    return [entry if old in copied else entry._replace(path=path) for entry, old, path in found]


def _moved_folders(moves: list[Move]) -> dict[str, str]:
    """For each folder whose files have all gone to one other folder, that one."""
    found = defaultdict(set)
    for old, new in moves:
        if old.source == new.source or old.location.within == new.location.within:
            was, now = old.path.split("/"), new.path.split("/")
            while min(len(was), len(now)) > 1 and was[-1] == now[-1]:
                del was[-1], now[-1]
            found["/".join(was)].add("/".join(now))
    return {old: new.pop() for old, new in found.items() if len(new) == 1}


def _at_home(entry: Entry, sites: Sites) -> Entry:
    """`~/season` is another folder for each teammate."""
    if entry.home and entry.home != (home := str(Path.home())) and not sites.locate(entry.path):
        within = entry.path.removeprefix(entry.home)
        if within != entry.path and (location := sites.locate(home + within)):
            return entry.at(location)._replace(home=home)
    return entry


def _placed(entry: Entry, sites: Sites) -> Entry:
    location = sites.locate(entry.path)
    return entry.at(location) if location else entry._replace(site="")


def _replaces(new: Entry, old: Entry) -> bool:
    """A file that was still being copied may have lacked its clock time, which comes last."""
    return _are_versions(new, old) or (new.path == old.path and not old.start)


def _are_versions(one: Entry, other: Entry) -> bool:
    """Whether files of one name hold one recording. A wiped card's next one has another time.

    A converted file has often lost the metadata that gave its time, or the zone.
    """
    if start_time(basename(one.path)):
        return True
    first, second = audio_of(one), audio_of(other)
    if first.start and second.start:
        return first.start.replace(tzinfo=None) == second.start.replace(tzinfo=None)
    return abs(first.seconds - second.seconds) <= PADDING_SECONDS


def _is_there(path: str) -> bool:
    return os.access(path, os.F_OK)


def _file(entry: Entry) -> tuple[str, str]:
    return entry.path, entry.digest


def _sound(entry: Entry) -> tuple[str, str, str]:
    return entry.site, entry.digest, entry.start


def _stem(entry: Entry) -> str:
    return splitext(entry.path)[0]

"""Which of a corpus's top folders are classes, where Raven or Audacity tables give labels too."""

import re
from collections import Counter
from collections.abc import Collection, Mapping

from barkwave.corpus.draft import Mark, labels_in
from barkwave.corpus.recording import BACKGROUND


def top(path: str) -> str:
    """The first folder of a path, or "" if it has none."""
    return path[: max(0, path.find("/"))]


def is_background(folder: str) -> bool:
    return labels_in(folder.casefold()) == (BACKGROUND,)


def class_folders(
    audio: Collection[str], marks: Mapping[str, list[Mark]], tables_rule: bool
) -> tuple[set[str], set[str]]:
    """The top folders whose names are labels, and those of the others that have few tables.

    `tables_rule` says that the user has shown the tables to be the main source of labels.
    """
    files, annotated = Counter(map(top, audio)), Counter(map(top, marks))
    background = set(filter(is_background, files))
    folders = set(files) - background - {""}
    texts = {mark.event.label for own in marks.values() for mark in own}
    labels = {label for text in texts for label in labels_in(text.casefold())}
    named = {name for name in folders if labels.intersection(labels_in(name.casefold()))}
    # Where tables and folders speak of the same things, any other folder with a table is a place.
    share = 0 if named else 0.5
    places = {name for name in folders - named if annotated[name] > share * files[name]}
    # site3 is a place if site1 is, although nobody has annotated it yet.
    series = set(map(_series, places))
    classes = named | {name for name in folders - places if _series(name) not in series}
    most = 2 * annotated.total() >= files.total() - sum(files[name] for name in background)
    if not named and (tables_rule or most or len(classes) < max(2, len(places))):
        classes = set()
    bare = {name for name in folders - classes if 2 * annotated[name] < files[name]}
    return background | classes, bare


def _series(folder: str) -> str:
    """A name without its number or last letter: `site 1`, `Site12` and `site_B` are of one kind."""
    return re.sub(r"[\W_][a-z]$|[\W\d_]+", "", folder.casefold())

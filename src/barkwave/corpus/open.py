"""Open a user's corpus, whichever way it is laid out."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from barkwave.core.collector import without_collecting
from barkwave.corpus.annotations import Annotations, find_annotations
from barkwave.corpus.assemble import assemble
from barkwave.corpus.draft import Draft, Item, Tag
from barkwave.corpus.folders import AUDIO_SUFFIXES, Listing, list_folder, loosely
from barkwave.corpus.manifest import MANIFEST, read_manifest
from barkwave.corpus.recording import BACKGROUND, Corpus, Skipped
from barkwave.corpus.table import clean
from barkwave.errors import BarkwaveError


@without_collecting()
def open_corpus(
    path: Path,
    *,
    index: Path | None = None,
    label_column: str | None = None,
    labels: Sequence[str] | None = None,
    sample: int | None = None,
    folds: int = 3,
    least_groups: int | None = None,
) -> Corpus:
    """Read a folder a class, a manifest, or long recordings with tables beside them.

    `index` is a file in which to remember each recording's hash and header. `label_column` names
    the manifest's or the Raven tables' labels. `labels` keeps only those classes, and the
    background; events of other classes stay, as background. `sample` keeps at most so many
    recordings of each label, for a quick look. `folds` are those of the split, and a class needs
    `least_groups` for it, or by default one a fold. See `groups` for how these choose the groups.
    """
    path = Path(path).expanduser().absolute()
    if path.is_dir():
        folder = _Folder(path)
        draft = _from_folder(folder, label_column)
    elif not path.is_file():
        raise BarkwaveError(f"{path} does not exist. Give a folder of recordings, or a manifest.")
    elif path.name.lower().endswith(AUDIO_SUFFIXES):
        raise BarkwaveError(f"{path} is one recording. Give a folder of them, or a manifest.")
    else:
        folder = _Folder(path.parent)
        draft = _from_manifest(folder, path, label_column)
    draft.sources += folder.sources
    if sample:
        draft.items = _spread(draft.items, sample)
    return assemble([draft], index, labels, folds, least_groups or folds)


def _spread(items: list[Item], most: int) -> list[Item]:
    """Up to `most` items of each label, evenly spread over the list."""
    classes = defaultdict(list)
    for item in items:
        for label in dict.fromkeys(item.labels or [""]):
            classes[label].append(item)
    chosen = (item for own in classes.values() for item in own[:: math.ceil(len(own) / most)])
    return list(dict.fromkeys(chosen))


class _Folder:
    """What is under `root`, looked up at need, with a note of everything that was looked at."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.sources: list[Path] = []

    @cached_property
    def listing(self) -> Listing:
        listing = list_folder(self.root)
        names = ["", *listing.folders, *(each.path for each in listing.skipped)]
        self.sources += [self.root / name for name in names]
        return listing

    @cached_property
    def annotations(self) -> Annotations:
        self.sources += [self.root / name for name in self.listing.texts]
        return find_annotations(self.root, self.listing)


def _from_folder(folder: _Folder, label_column: str | None) -> Draft:
    listing = folder.listing
    manifest = next((name for name in listing.texts if name.lower() == MANIFEST), None)
    if manifest:
        draft = _from_manifest(folder, folder.root / manifest, label_column)
        unlisted = set(listing.audio).difference(item.path for item in draft.items)
        if unlisted:
            named = {loosely(item.path) for item in draft.items}
            named |= {loosely(each.path) for each in draft.skipped}
            reason = f"not listed in {manifest}"
            draft.skipped += [Skipped(p, reason) for p in unlisted if loosely(p) not in named]
    elif _tables_give_labels(folder, label_column):
        draft = Draft(folder.root, [Item(path) for path in listing.audio])
        _annotate(draft, folder, label_column)
    else:
        draft = _from_class_folders(folder)
    # Passed over in silence, its groups would be too.
    unused = f"not used as a manifest: give its path, or name it {MANIFEST}"
    alike = [name for name in listing.texts if "manifest" in name.lower() and not _top(name)]
    draft.skipped += [Skipped(name, unused) for name in alike if not manifest]
    draft.sources.append(folder.root / MANIFEST)
    draft.skipped += listing.skipped
    return draft


def _from_manifest(folder: _Folder, manifest: Path, label_column: str | None) -> Draft:
    draft = read_manifest(
        manifest, label_column, lambda: folder.listing, lambda: bool(folder.annotations.tables)
    )
    if any(not item.labels for item in draft.items):
        _annotate(draft, folder, label_column)
    return draft


def _top(path: str) -> str:
    """The first folder of a path, or "" if it has none."""
    return path[: max(0, path.find("/"))]


def _in_background(path: str) -> bool:
    return clean(_top(path)).casefold() == BACKGROUND


def _tables_give_labels(folder: _Folder, label_column: str | None) -> bool:
    """Tables do, unless they are a few strays in what would do as a folder a class."""
    found = folder.annotations
    if not found.tables:
        # Tables that match nothing are a mistake to report, where no folders give classes.
        return bool(found.skipped) and not any(map(_top, folder.listing.audio))
    audio = [path for path in folder.listing.audio if not _in_background(path)]
    classes = set(map(_top, audio)) - {""}
    apart = set(map(_top, found.tables)) - set(map(_top, folder.listing.audio)) - {""}
    most = 2 * len(found.recordings) >= len(audio)
    return bool(label_column or apart or most or len(classes) < 2)


def _annotate(draft: Draft, folder: _Folder, label_column: str | None) -> None:
    """Give events to the items that have no label, and leave out those that have no table."""
    marks = folder.annotations.marks(label_column)
    items = []
    for item in draft.items:
        if item.labels:
            items.append(item)
        elif marks.get(item.path) or (item.path in marks and not _in_background(item.path)):
            items.append(item._replace(marks=tuple(marks[item.path])))
        elif _in_background(item.path):
            items.append(item._replace(tags=(Tag(BACKGROUND),)))
        else:
            draft.skipped.append(Skipped(item.path, "no label, and no Raven or Audacity table"))
    draft.items = items
    if folder.annotations.by_birdnet:
        draft.notes.append(
            "Labels come from BirdNET's tables. Unless someone has checked them, "
            "scores measure agreement with BirdNET."
        )
    draft.skipped += folder.annotations.skipped


def _from_class_folders(folder: _Folder) -> Draft:
    root, listing = folder.root, folder.listing
    if any(map(_top, listing.audio)):
        classes = {name: clean(name) for name in listing.folders if "/" not in name}
    else:  # loose recordings are one class, or one scene of noise
        classes = {"": clean(root.resolve().name)}
    draft = Draft(
        root, classes={label: str(root / name) for name, label in classes.items() if label}
    )
    for path in listing.audio:
        if label := classes.get(_top(path)):
            draft.items.append(Item(path, (Tag(label),)))
        else:
            draft.skipped.append(Skipped(path, "not in a class's folder"))
    unused = "not used, as the folders give the classes; set `label_column` to use the tables"
    draft.skipped += [Skipped(name, unused) for name in folder.annotations.tables]
    draft.skipped += folder.annotations.skipped
    return draft

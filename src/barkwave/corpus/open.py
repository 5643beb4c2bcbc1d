"""Open a user's corpus, whichever way it is laid out."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from os import PathLike
from os.path import normpath
from pathlib import Path

from barkwave.core.collector import without_collecting
from barkwave.corpus import birdnet
from barkwave.corpus.annotations import Annotations, find_annotations
from barkwave.corpus.assemble import assemble
from barkwave.corpus.class_folders import class_folders, is_background, top
from barkwave.corpus.draft import Draft, Item, Mark, Tag, labels_in
from barkwave.corpus.excerpts import is_excerpt
from barkwave.corpus.folders import AUDIO_SUFFIXES, Listing, list_folder, loosely
from barkwave.corpus.manifest import MANIFEST, read_manifest
from barkwave.corpus.recording import Corpus, Skipped
from barkwave.corpus.spelling import some
from barkwave.corpus.table import NoSuchColumn, clean
from barkwave.errors import BarkwaveError


@without_collecting()
def open_corpus(
    path: Path | Sequence[Path],
    *,
    index: Path | None = None,
    label_column: str | None = None,
    labels: Sequence[str] | None = None,
    sample: int | None = None,
    folds: int = 3,
    least_groups: int | None = None,
    elsewhere: Iterable[str] = (),
) -> Corpus:
    """Read a folder a class, a manifest, or recordings with tables beside them; or several.

    With several sources, each recording's path begins with the name of the first that has it.
    `index` is a file in which to remember each recording's hash and header. `label_column` names
    the labels of the manifests or Raven tables that have it. `labels` keeps only those classes,
    and the background; events of other classes become background. `sample` keeps at most so many
    recordings of each label, for a quick look. `folds` are those of the split, and a class needs
    `least_groups` for it, or by default one a fold. See `groups` for how these choose the groups.
    `labels` may also name those that a study has from `elsewhere`.
    """
    paths = list(dict.fromkeys(each.expanduser().absolute() for each in as_paths(path)))
    if not paths:
        raise BarkwaveError("The corpus is an empty list. Name a folder or a manifest.")
    drafts = _read_all(paths, label_column)
    if len(drafts) > 1:
        for draft, name in zip(drafts, _names(paths), strict=True):
            draft.name = name
    if sample:
        drafts = [replace(draft, items=_spread(draft.items, sample)) for draft in drafts]
    return assemble(drafts, index, labels, folds, least_groups or folds, elsewhere)


def as_paths(given: Path | Sequence[Path]) -> list[Path]:
    return [Path(given)] if isinstance(given, str | PathLike) else list(map(Path, given))


def _names(paths: list[Path]) -> Iterator[str]:
    """Only its last name and its place in the list are the same on another machine."""
    seen: Counter[str] = Counter()
    for path in map(Path, map(normpath, paths)):
        name = path.parent.name if path.name.lower() == MANIFEST else path.name
        seen[name] += 1
        while seen[name] > 1:
            name = f"{name} ({seen[name]})"
            seen[name] += 1
        yield name


def _read_all(paths: list[Path], label_column: str | None) -> list[Draft]:
    """A source that lacks `label_column` is read without it, if another source has it."""
    drafts, lacking = [], []
    for at, path in enumerate(paths):
        try:
            drafts.append(_read(path, label_column))
        except NoSuchColumn as error:
            lacking.append((at, error))
    for at, lack in lacking:
        if not any(draft.has_label_column for draft in drafts):
            raise lack
        drafts.insert(at, _read(paths[at], None))
    return drafts


def _read(path: Path, label_column: str | None) -> Draft:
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
    return draft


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
    elif folder.annotations.tables or (
        folder.annotations.skipped and not any(map(top, listing.audio))
    ):
        # Tables that match nothing are a mistake to report, where no folders give classes.
        draft = _from_tables(folder, label_column)
    else:
        draft = _from_class_folders(folder)
    # Passed over in silence, its groups would be too.
    unused = f"not used as a manifest: give its path, or name it {MANIFEST}"
    alike = [name for name in listing.texts if "manifest" in name.lower() and not top(name)]
    draft.skipped += [Skipped(name, unused) for name in alike if not manifest]
    draft.sources.append(folder.root / MANIFEST)
    draft.skipped += listing.skipped
    return draft


def _from_manifest(folder: _Folder, manifest: Path, label_column: str | None) -> Draft:
    draft = read_manifest(
        manifest, label_column, lambda: folder.listing, lambda: bool(folder.annotations.tables)
    )
    if unlabelled := [item for item in draft.items if not item.labels]:
        draft.items = [item for item in draft.items if item.labels]
        marks = _marks(draft, folder, label_column)
        classes = set(filter(is_background, (top(item.path) for item in unlabelled)))
        _add(draft, unlabelled, marks, classes)
    return draft


def _from_tables(folder: _Folder, label_column: str | None) -> Draft:
    """Recordings with tables, and beside them any folders that are classes."""
    draft, audio = Draft(folder.root), folder.listing.audio
    marks = _marks(draft, folder, label_column)
    apart = set(map(top, folder.annotations.tables)) - set(map(top, audio)) - {""}
    classes, bare = class_folders(audio, marks, tables_rule=bool(label_column or apart))
    _add(draft, map(Item, audio), marks, classes)
    if named := sorted(name for name in classes if not is_background(name)):
        draft.classes = {name: str(folder.root / name) for name in named}
        draft.notes.append(
            f"Beside the tables, these folders are taken for classes: {some(named, 10)}. "
            "If one is a place, give its recordings tables, or leave it out with `labels`."
        )
    if bare:
        draft.notes.append(
            "These folders may be places rather than classes, so their recordings without a table "
            f"are left out: {some(sorted(bare), 10)}. Move any that are classes into "
            "a new folder, and add that to `corpus` as one more source."
        )
    return draft


def _marks(draft: Draft, folder: _Folder, label_column: str | None) -> dict[str, list[Mark]]:
    """What the folder's tables mark. What there is to say of them goes into `draft`."""
    found = folder.annotations
    draft.has_label_column |= bool(found.selections)
    draft.notes += [birdnet.NOTE] * found.by_birdnet
    draft.skipped += found.skipped
    return found.marks(label_column)


def _add(
    draft: Draft, items: Iterable[Item], marks: dict[str, list[Mark]], classes: set[str]
) -> None:
    """Label each item by its tables, and by its folder if that is one of `classes`."""
    for item in items:
        own = tuple(marks.get(item.path, ()))
        marked = {label for mark in own for label in labels_in(mark.event.label.casefold())}
        named = labels_in(top(item.path)) if top(item.path) in classes else ()
        # Where a table does not say when the folder's animal calls, that animal is still there.
        tags = tuple(Tag(label) for label in named if label.casefold() not in marked)
        if tags or item.path in marks:
            draft.items.append(item._replace(tags=tags, marks=own))
        else:
            draft.skipped.append(Skipped(item.path, "no label, and no Raven or Audacity table"))


def _from_class_folders(folder: _Folder) -> Draft:
    root, listing = folder.root, folder.listing
    for path in filter(is_excerpt, listing.audio):
        raise BarkwaveError(
            f"{(root / path).parent} holds the sound of verdicts, and its noes would become a "
            "class. List the .csv file beside it, and no folder that holds it."
        )
    if any(map(top, listing.audio)):
        classes = {name: clean(name) for name in listing.folders if "/" not in name}
    else:  # loose recordings are one class, or one scene of noise
        classes = {"": clean(root.resolve().name)}
    draft = Draft(
        root, classes={label: str(root / name) for name, label in classes.items() if label}
    )
    for path in listing.audio:
        if labels_in(label := classes.get(top(path), "")):
            draft.items.append(Item(path, (Tag(label),)))
        else:
            draft.skipped.append(Skipped(path, "not in a class's folder"))
    draft.skipped += folder.annotations.skipped
    return draft

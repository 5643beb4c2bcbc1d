"""The names of a model's classes, and which of them a study's labels mean."""

import csv
import glob
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from barkwave.errors import BarkwaveError

#: Perch's list starts with the name of the list.
PERCH_TITLE = "inat2024_fsd50k"
MOST_BYTES = 16 << 20
MOST_NEAR, MOST_LISTED = 12, 50


class Name(NamedTuple):
    scientific: str
    common: str = ""

    def __str__(self) -> str:
        differs = self.common not in ("", self.scientific)
        return f"{self.scientific} ({self.common})" if differs else self.scientific


class Matches(NamedTuple):
    #: For each label that the model knows, the number of its class.
    classes: dict[str, int]
    #: For each other label, the model's names that are most like it. There may be none.
    unmatched: dict[str, list[str]]


def labels_beside(model: Path, patterns: Sequence[str]) -> Path:
    """The labels that came with a model: those named after it, or else the first of `patterns`."""
    for pattern in (f"{glob.escape(model.stem)}_Labels.txt", *patterns):
        if len(found := list(model.parent.glob(pattern))) == 1:
            return found[0]
    raise BarkwaveError(
        f"Cannot tell which file holds the labels of {model}. Put its makers' {patterns[0]} "
        "beside it, or name the file in the feature's `labels`."
    )


def read_names(path: Path, classes: int) -> list[Name]:
    """From `Scientific_Common` lines, Perch's list, or a table of `sci_name` and `com_name`."""
    try:
        if path.stat().st_size > MOST_BYTES:
            raise ValueError(f"it is over {MOST_BYTES >> 20} MB")
        names = _parsed(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, csv.Error) as error:
        raise BarkwaveError(
            f"Cannot read the labels {path}: {error}. Use the makers' file."
        ) from None
    if len(names) != classes:
        raise BarkwaveError(
            f"{path} has {len(names):,} labels, but the model has {classes:,} classes. Name the "
            "file that came with the model in the feature's `labels`."
        )
    return names


def _parsed(text: str) -> list[Name]:
    title, *lines = [line.strip() for line in text.splitlines() if line.strip()] or [""]
    if "sci_name" in title:
        rows = csv.DictReader([title, *lines], delimiter=";" if ";" in title else ",", restval="")
        return [
            Name(row.get("sci_name", "").strip(), row.get("com_name", "").strip()) for row in rows
        ]
    if title == PERCH_TITLE:
        return [Name(line) for line in lines]
    return [Name(*line.split("_", 1)) for line in (title, *lines) if line]


def match(
    labels: Iterable[str],
    names: Sequence[Name],
    facts: Mapping[str, Mapping[str, str]] | None = None,
) -> Matches:
    """Find each label among the scientific and common `names`, whatever its case and punctuation.

    A label's `facts` give it further names, in the columns that have "name" in their headings.
    """
    index: dict[str, set[int]] = defaultdict(set)
    for number, name in enumerate(names):
        for spelling in filter(None, map(_plain, (*name, " ".join(name)))):
            index[spelling].add(number)
    joined: dict[str, set[int]] = defaultdict(set)  # lists differ on Woodpigeon and Wood-Pigeon
    for spelling, numbers in index.items():
        joined[spelling.replace(" ", "")] |= numbers
    matches = Matches({}, {})
    for label in labels:
        others = [
            cell for key, cell in (facts or {}).get(label, {}).items() if "name" in key.lower()
        ]
        spellings = [each for name in (label, *others) for each in _spellings(name)]
        meant = (index.get(each) or joined[each.replace(" ", "")] for each in spellings)
        found = [numbers for numbers in meant if len(numbers) == 1]
        if found:
            (matches.classes[label],) = found[0]
        else:
            is_listed = len(matches.unmatched) < MOST_LISTED  # finding near names is slow
            near = _near(spellings, names, index) if is_listed else []
            matches.unmatched[label] = [str(names[number]) for number in near]
    return matches


def listed(unmatched: Mapping[str, Sequence[str]]) -> str:
    """The labels, each with its near names."""
    each = [
        f"{label} (near: {', '.join(near)})" if near else label for label, near in unmatched.items()
    ]
    more = len(each) - MOST_LISTED
    return "; ".join(each[:MOST_LISTED]) + f"; and {more:,} more" * (more > 0)


def lacking(unmatched: Mapping[str, Sequence[str]], matched: int) -> str:
    """What a study says of the labels that its pretrained model lacks."""
    which = listed(unmatched) if matched or any(unmatched.values()) else "any of the labels"
    return (
        f"The pretrained model has no class for {which}. Its own score for such a label is 0. "
        "If it knows one by another name, give that in a `name` column of `facts`."
    )


def _spellings(name: str) -> list[str]:
    """The name, and each half of BirdNET's form, `Turdus merula_Eurasian Blackbird`."""
    halves = name.split("_") if re.fullmatch(r"[^_]+ [^_]+_[^_]+", name) else []
    return list(filter(None, map(_plain, [name, *halves])))


def _plain(name: str) -> str:
    """Lower-case words, without accents or punctuation. The models spell grey as gray."""
    letters = unicodedata.normalize("NFKD", name.casefold().replace("grey", "gray"))
    return " ".join(re.findall(r"[^\W_]+", re.sub("['’\u0300-\u036f]", "", letters)))


def _near(spellings: list[str], names: Sequence[Name], index: Mapping[str, set[int]]) -> list[int]:
    """Classes that are spelt much the same, or else those that may be it in a new genus."""
    close = [k for each in spellings for k in get_close_matches(each, index, cutoff=0.9)]
    # A subspecies has a third word. An epithet's ending follows its genus's gender.
    species = [words[:2] for each in spellings if len(words := each.split()) in (2, 3)]
    close += [key for key in map(" ".join, species) if key in index]
    stems = {_stem(epithet) for _, epithet in species}
    scientific = (_plain(name.scientific) for name in names)
    moved = [key for key in scientific if " " in key and _stem(key.split()[1]) in stems]
    epithets = {epithet for _, epithet in species}
    moved.sort(key=lambda key: key.split()[1] not in epithets)
    numbers = dict.fromkeys(number for key in close or moved for number in sorted(index[key]))
    return list(numbers)[:MOST_NEAR]


def _stem(epithet: str) -> str:
    return re.sub("(us|um|is|a|e)$", "", epithet)

"""Dividing clips between training, validation and test, so that nothing leaks.

Clips are rows of a table with the columns `label`, `group`, `sound` (the digest of the recording)
and `start` (in samples). A `label` may join several. No draw depends on a file's name or on the
order of the rows.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from barkwave.core.seeds import seed_for
from barkwave.corpus.recording import BACKGROUND, SEPARATOR
from barkwave.errors import BarkwaveError

By = Literal["group", "clip"]
Mask = NDArray[np.bool_]

ATTEMPTS, MOVES = 20, 200
GROUPS_FOR_VALIDATION = 3


def groups_needed(folds: int, evaluate: int) -> int:
    """A class must reach a fold that is tested. If all are, it needs only another to train on."""
    return folds if evaluate < folds else 2


def each_label(clips: pd.DataFrame) -> pd.Series:
    """A row for each label of each clip, under the clip's index."""
    labels = clips["label"]
    joins = any(SEPARATOR in label for label in labels.unique())
    return labels.str.split(SEPARATOR).explode() if joins else labels


def classes_among(labels: Collection[str]) -> list[str]:
    """Those that must be both trained and tested. One target needs the background as its rival."""
    targets = sorted(set(labels) - {"", BACKGROUND})
    return [*targets, BACKGROUND] if len(targets) == 1 and BACKGROUND in labels else targets


def require_enough(counts: Mapping[str, int], by: By, folds: int, evaluate: int) -> None:
    """Refuse classes whose `counts` of groups (or clips) leave them untrained or untested."""
    if len(counts) < 2:
        found = ", ".join(map(repr, counts)) or "none"
        raise BarkwaveError(
            f"a study needs at least two classes; the corpus has {found}. Where a study has no "
            f"`paper`, recordings or stretches of `{BACKGROUND}` can be the second."
        )
    needed = groups_needed(folds, evaluate)
    if few := [f"{label!r} has {count}" for label, count in counts.items() if count < needed]:
        cures = ["add recordings", "leave such classes out with `labels`"]
        if min(counts.values()) >= 2:
            cures.append("set `split.evaluate: all` or fewer `split.folds`")
        if by == "group":
            cures.append("accept flattering scores with `split.by: clip`")
        raise BarkwaveError(
            f"each class needs at least {needed} {by}s to be split, but {', '.join(few[:10])}"
            f"{', …' * (len(few) > 10)}. To go on, {', or '.join(cures)}."
        )


def assign_folds(clips: pd.DataFrame, by: By, folds: int, evaluate: int, seed: int) -> pd.Series:
    """Each clip's test fold, stratified by label. With fewer groups than folds, each is a fold."""
    units, labels = _units(clips, by), each_label(clips)
    pairs = pd.DataFrame({"label": labels, "unit": units.loc[labels.index]})
    classes: dict[str, dict[str, int]] = defaultdict(dict)
    for (label, unit), size in pairs.groupby(["label", "unit"]).size().items():
        classes[label][unit] = size
    needed = classes_among(classes)
    folds = min(folds, len({unit for label in needed for unit in classes[label]}))
    require_enough({label: len(classes[label]) for label in needed}, by, folds, evaluate)
    dealt, failed = divide({label: classes[label] for label in needed}, folds, evaluate, seed)
    if failed:
        raise BarkwaveError(
            f"the groups that hold {failed[0]!r} cannot be divided so that it is both trained and "
            "tested. Raise `split.folds` and set `split.evaluate: all`, or add recordings."
        )
    # The groups that hold no target follow, so that they move none of the others.
    rest = {label: own for label, own in classes.items() if label not in needed}
    return units.map(_deal(rest, folds, seed, dealt))


def divide(
    classes: Mapping[str, Mapping[str, int]], folds: int, evaluate: int, seed: int
) -> tuple[dict[str, int], list[str]]:
    """Each unit's fold, given each class's units and their sizes, and the classes that it fails."""

    def failing(dealt: Mapping[str, int]) -> list[str]:
        """The classes that would go untrained or untested."""
        places = {label: {dealt[unit] for unit in own} for label, own in classes.items()}
        return [label for label, own in places.items() if len(own) < 2 or min(own) >= evaluate]

    for attempt in range(ATTEMPTS):
        if not (failed := failing(dealt := _deal(classes, folds, (seed, attempt), {}))):
            return dealt, []
    # Where many classes share few sites or days, a deal seldom suits all. So the last is mended,
    # by moving one group of a failing class at a time, wherever that leaves fewest failing.
    for move in range(MOVES):
        label = failed[seed_for(seed, move) % len(failed)]
        moves = [(unit, fold) for unit in classes[label] for fold in range(folds)]
        moves = sorted(moves, key=lambda each: seed_for(seed, move, *each))[:ATTEMPTS]
        tried = [dealt | {unit: fold} for unit, fold in moves if dealt[unit] != fold]
        filled = [each for each in tried if len(set(each.values())) == folds]
        dealt = min(filled, key=lambda each: len(failing(each)), default=dealt)
        if not (failed := failing(dealt)):
            break
    return dealt, failed


def _units(clips: pd.DataFrame, by: By) -> pd.Series:
    """What stays together, named by content."""
    if by == "clip":
        return clips["sound"] + "@" + clips["start"].astype(str)
    return clips["sound"].groupby(clips["group"]).transform("min")


def _deal(
    classes: Mapping[str, Mapping[str, int]], folds: int, seed: object, earlier: Mapping[str, int]
) -> dict[str, int]:
    """Deal units to folds, rarest class first, each to the fold that has least of that class."""
    dealt = dict(earlier)
    empty = set(range(folds)).difference(dealt.values())
    for label, units in sorted(classes.items(), key=lambda item: len(item[1])):
        order = sorted(range(folds), key=lambda fold: seed_for(seed, label, fold))
        load = dict.fromkeys(order, (0, 0))  # units, then clips
        for unit in sorted(units, key=lambda unit: (unit not in dealt, seed_for(seed, unit))):
            if unit not in dealt:
                dealt[unit] = min(order, key=lambda fold: (fold not in empty, load[fold]))
                empty.discard(dealt[unit])
            count, clips = load[dealt[unit]]
            load[dealt[unit]] = count + 1, clips + units[unit]
    return dealt


def apart_from(clips: pd.DataFrame, others: Mask, length: int) -> Mask:
    """The clips that share no sample with any of `others`."""
    stride = int(clips["start"].max()) + 2 * length
    places = pd.factorize(clips["sound"])[0] * stride + clips["start"].to_numpy()
    taken = np.sort(places[others])
    near = np.searchsorted(taken, places + length) - np.searchsorted(taken, places - length + 1)
    return near == 0


def hold_out(clips: pd.DataFrame, side: Mask, by: By, share: float, seed: int) -> Mask:
    """About `share` of the training `side`, for validation.

    Whole groups where a class has three or more there, else the ends of its recordings.
    """
    rows = clips[side].assign(unit=lambda rows: _units(rows, by))
    chosen = _validation_groups(rows, share, seed) if by == "group" else set()
    held = rows["unit"].isin(chosen)
    for _, members in rows.groupby("label"):
        if not held[members.index].any():
            held[_latest(members, share, seed)] = True
    return clips.index.isin(held.index[held])


def _validation_groups(rows: pd.DataFrame, share: float, seed: int) -> set[str]:
    units = rows.groupby("label")["unit"].agg(set)
    labels = rows.groupby("unit")["label"].agg(set)
    room = {
        label: min(max(1, round(share * len(members))), len(members) - 2)
        for label, members in units.items()
        if len(members) >= GROUPS_FOR_VALIDATION
    }
    chosen = set()
    for unit in sorted(labels.index, key=lambda unit: seed_for(seed, "validation", unit)):
        if all(room.get(label, 0) > 0 for label in labels[unit]):
            chosen.add(unit)
            for label in labels[unit]:
                room[label] -= 1
    return chosen


def _latest(members: pd.DataFrame, share: float, seed: int) -> pd.Index:
    """The clips of one class that lie latest in their recordings; one always stays to train on."""
    starts = members.groupby("sound")["start"]
    order = pd.DataFrame(
        {
            "position": (starts.rank() - 0.5) / starts.transform("size"),
            "lot": members["sound"].map(lambda sound: seed_for(seed, sound)),
        }
    ).sort_values(["position", "lot"], ascending=False)
    return order.index[: min(max(1, round(share * len(members))), len(members) - 1)]

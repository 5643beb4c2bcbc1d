"""The look that all figures share. matplotlib is slow to import, so it is imported when drawing.

with drawing():
    figure, axes = panels(2)
    ...
    return png(figure, notes)
"""

import io
import math
import textwrap
import unicodedata
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

#: Okabe and Ito's colours, which people with any colour blindness can tell apart, less the yellow.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "osD^vPX<>*h"
DASHES = ("-", "--", ":", "-.")
#: Colour maps that darken or lighten steadily, for counts and for spectrograms.
COUNT_MAP, SOUND_MAP = "Blues", "magma"
#: matplotlib ships this font, so a figure is the same on every machine.
FONT = "DejaVu Sans"
LONGEST_NAME = 32
DPI = 130
NOTE_POINTS = 8.5
#: A PNG would name matplotlib's exact version, and so differ between teammates.
UNSIGNED: dict[str, Any] = {"Software": None}


@contextmanager
def drawing() -> Iterator[None]:
    """Draw and save inside this. The user's own matplotlibrc has no say."""
    import matplotlib.rcsetup
    import matplotlib.style
    import seaborn

    ours = {
        "font.family": "sans-serif",
        "font.sans-serif": [FONT],
        "text.parse_math": False,  # a label may hold dollar signs
        "axes.prop_cycle": matplotlib.rcsetup.cycler(color=COLOURS),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "grid.color": "#e4e4e4",
        "legend.frameon": False,
        "figure.constrained_layout.use": True,
        "svg.fonttype": "none",
        "svg.hashsalt": "barkwave",
    }
    theme = [seaborn.axes_style("whitegrid"), seaborn.plotting_context("notebook", 0.85)]
    with matplotlib.style.context(["default", *theme, ours]):
        yield


def panels(
    count: int = 1, columns: int = 3, size: tuple[float, float] = (4.0, 3.2), **options: Any
) -> tuple["Figure", list[Any]]:
    """A figure and its `count` axes, each `size` inches. `options` go to `Figure.subplots`."""
    from matplotlib.figure import Figure

    rows = math.ceil(count / columns)
    columns = math.ceil(count / rows)
    figure = Figure(figsize=(size[0] * columns, size[1] * rows))
    axes = list(figure.subplots(rows, columns, squeeze=False, **options).flat)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def line_styles(names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Arguments of `plot` for each name. Markers and dashes differ too, never colour alone."""
    looks = zip(names, cycle(COLOURS), cycle(MARKERS))
    return {
        name: {
            "color": colour,
            "marker": marker,
            "linestyle": DASHES[index // len(COLOURS) % len(DASHES)],
            "markersize": 5,
        }
        for index, (name, colour, marker) in enumerate(looks)
    }


def accuracy_ceiling(*summaries: "pd.DataFrame", column: str = "accuracy", top: int = 100) -> float:
    """Where an axis ends: the first tenth of `top` that holds every point and interval."""
    highest = max(each[[column, "ci_high"]].max().max() for each in summaries)
    return top * max(1, math.ceil(round(10 * highest / top, 9))) / 10


def legible(names: Iterable[str], kind: str = "class") -> list[str]:
    """Names for a PNG. One that the font cannot draw becomes its place in the list: "class 7"."""
    shown = [
        _shortened(name) if _drawable(name) else f"{kind} {number}"
        for number, name in enumerate(map(str, names), 1)
    ]
    return [
        name if shown.count(name) == 1 else f"{name} ({number})"
        for number, name in enumerate(shown, 1)
    ]


def png(figure: "Figure", notes: Sequence[str]) -> bytes:
    """The figure, with the study's notes under it."""
    drawn = ["".join(each if _drawable(each) else "?" for each in note) for note in notes]
    return _saved(figure, drawn, "png", UNSIGNED)


def svg(figure: "Figure") -> bytes:
    """A figure for the page, with real text, which a browser draws in any script."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        return _saved(figure, (), "svg", dict.fromkeys(["Creator", "Date", "Format", "Type"]))


def _saved(figure: "Figure", notes: Sequence[str], kind: str, metadata: dict[str, Any]) -> bytes:
    # Cropping to what is drawn would move a figure's legend onto the notes, so it is pinned.
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    for legend in figure.legends:
        anchor = legend.get_bbox_to_anchor().transformed(figure.transFigure.inverted())
        legend.set_bbox_to_anchor(anchor.frozen(), figure.transFigure)
    if notes:
        letters = int(figure.get_figwidth() * 72 / (0.55 * NOTE_POINTS))
        text = "\n".join(textwrap.fill(note, letters) for note in notes)
        figure.text(0.01, -0.01, text, va="top", size=NOTE_POINTS, color="#7a3b00")
    buffer = io.BytesIO()
    figure.savefig(buffer, format=kind, dpi=DPI, bbox_inches="tight", metadata=metadata)
    return buffer.getvalue()


def _shortened(name: str) -> str:
    return name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + "…"


def _drawable(text: str) -> bool:
    """The font has the letters, and they run from left to right."""
    from matplotlib import font_manager

    font = font_manager.get_font(font_manager.findfont(FONT))
    return all(
        font.get_char_index(ord(letter)) and unicodedata.bidirectional(letter) not in ("R", "AL")
        for letter in text
    )

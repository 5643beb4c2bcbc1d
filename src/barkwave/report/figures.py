"""Accuracy or mean AP against SNR, with intervals."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from barkwave.report.standing import ByAccuracy, Scale, Standing
from barkwave.report.style import accuracy_ceiling, drawing, legible, line_styles, panels, png, svg
from barkwave.report.tables import NO_ACCURACY
from barkwave.study.statistics import in_noise

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MEAN = "Mean over the scenes"
MOST_TICKS = 7
#: Recipes stand side by side within this share of an SNR step, so that their intervals show.
DODGE = 0.3
BAR_INCHES = 0.35


def accuracy_png(predictions: pd.DataFrame, notes: Sequence[str], seed: int) -> bytes:
    """A panel for each scene."""
    standing = ByAccuracy(predictions, seed)
    if predictions.empty:
        with drawing():
            figure, (ax,) = panels(size=(8.0, 0.5))
            ax.text(0, 0.5, NO_ACCURACY)
            ax.set_axis_off()
            return png(figure, ())
    if not (scenes := _scenes(standing.by_scene())):
        return overview_png(standing, "", notes)
    with drawing():
        tables = dict(zip(legible(scenes, "scene"), scenes.values(), strict=True))
        top = _ceiling(standing.scale, *tables.values())
        return png(_figure(tables, (4.6, 3.5), standing.scale, top), notes)


def overview_png(standing: Standing, title: str, notes: Sequence[str]) -> bytes:
    """The mean over the scenes."""
    table, scale = _best_first(standing.by_snr()), standing.scale
    with drawing():
        heading = " · ".join(filter(None, [_heading(table), *legible([title], "corpus")]))
        return png(_figure({heading: table}, (8.0, 4.4), scale, _ceiling(scale, table)), notes)


def page_figures(by_snr: pd.DataFrame, by_scene: pd.DataFrame, scale: Scale) -> dict[str, bytes]:
    """Separate SVGs by title, so that they stack on a narrow screen."""
    tables = {_heading(by_snr): _best_first(by_snr), **_scenes(by_scene)}
    top = _ceiling(scale, *tables.values())
    with drawing():
        return {
            title: svg(_figure({title: table}, (4.8, 3.4), scale, top, in_browser=True))
            for title, table in tables.items()
        }


def _ceiling(scale: Scale, *tables: pd.DataFrame) -> float:
    return accuracy_ceiling(*tables, column="score", top=scale.top)


def _heading(table: pd.DataFrame) -> str:
    return MEAN if table["snr_db"].notna().any() else "Clean audio"


def _scenes(by_scene: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Each scene's rows, with the clean ones."""
    table = _best_first(by_scene)
    clean = table["snr_db"].isna()
    return {
        name: table[clean | (table["noise"] == name)] for name in table["noise"][~clean].unique()
    }


def _best_first(table: pd.DataFrame) -> pd.DataFrame:
    """The rows with the best recipe first, so that a legend reads as a ranking."""
    means = in_noise(table).groupby("recipe")["score"].mean().round(9)
    return table.iloc[np.argsort(-means.loc[table["recipe"]].to_numpy(), kind="stable")]


def _figure(
    tables: Mapping[str, pd.DataFrame],
    size: tuple[float, float],
    scale: Scale,
    top: float,
    in_browser: bool = False,
) -> "Figure":
    from matplotlib.lines import Line2D

    first = next(iter(tables.values()))
    styles = line_styles(first["recipe"].unique())
    names = list(styles) if in_browser else legible(styles, "recipe")
    has_noise = first["snr_db"].notna().any()
    if not has_noise:
        size = size[0], 1.0 + BAR_INCHES * len(names)
    figure, axes = panels(len(tables), columns=2 if len(tables) == 4 else 3, size=size)
    for ax, (title, table) in zip(axes, tables.items(), strict=True):
        if has_noise:
            _curves(ax, table, styles)
            ax.set(ylabel=scale.axis, ylim=(0, top))
        else:
            _bars(ax, table, names)
            ax.set(xlabel=scale.axis, xlim=(0, scale.top))
        ax.set_title(title, loc="left", weight="bold")
    if has_noise:
        handles = [Line2D([], [], **style) for style in styles.values()]
        columns = 3 if max(map(len, names)) <= 14 else 2
        below = {"loc": "outside lower center", "ncols": columns, "columnspacing": 1.0}
        if in_browser:
            figure.set_figheight(size[1] + 0.22 * np.ceil(len(names) / columns))
        figure.legend(handles, names, **below if in_browser else {"loc": "outside right center"})
    return figure


def _curves(ax: Any, table: pd.DataFrame, styles: Mapping[str, dict[str, Any]]) -> None:
    import seaborn

    in_band = table.groupby("snr_db")["in_band_snr_db"].first()
    snrs = in_band.index.to_numpy()
    step = np.diff(snrs).min() if len(snrs) > 1 else 5.0
    clean_at = snrs[-1] + max(step, np.ptp(snrs) / 5)
    shifts = DODGE * step * (np.arange(len(styles)) - (len(styles) - 1) / 2) / len(styles)
    for (recipe, style), shift in zip(styles.items(), shifts, strict=True):
        rows = table[table["recipe"] == recipe]
        rows = rows.assign(x=rows["snr_db"].fillna(clean_at) + shift)
        clean = rows["snr_db"].isna()
        look = style | {"clip_on": False, "markeredgewidth": 0}
        ax.vlines(rows["x"], rows["ci_low"], rows["ci_high"], style["color"], lw=1, alpha=0.45)
        seaborn.lineplot(rows[~clean], x="x", y="score", estimator=None, ax=ax, **look)
        if clean.any():  # an empty line that is not clipped would collapse the layout
            ax.plot(rows["x"][clean], rows["score"][clean], **look)
    shown = in_band.iloc[:: int(np.ceil(len(snrs) / MOST_TICKS))]
    labels = [f"{snr:g}\n({inside:+z.0f})".replace("-", "−") for snr, inside in shown.items()]
    ticks = dict(zip(shown.index, labels, strict=True))
    ticks |= {clean_at: "clean"} if table["snr_db"].isna().any() else {}
    ax.set_xticks(list(ticks), list(ticks.values()))
    ax.set(xlabel="SNR in dB (in brackets, the in-band SNR)")
    ax.xaxis.grid(False)


def _bars(ax: Any, table: pd.DataFrame, names: list[str]) -> None:
    import seaborn

    seaborn.barplot(x=table["score"].to_numpy(), y=names, orient="h", errorbar=None, ax=ax)
    ax.hlines(range(len(names)), table["ci_low"], table["ci_high"], "black")

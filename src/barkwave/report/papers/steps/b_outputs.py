"""Paper B's table and figures."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from barkwave.core.method import Method
from barkwave.hints import Floats, Ints
from barkwave.report.papers.steps import calls, plots
from barkwave.report.papers.steps.rows import Rows
from barkwave.report.spreadsheet import to_csv
from barkwave.report.style import COLOURS, SOUND_MAP, drawing, legible, line_styles, panels
from barkwave.study.statistics import accuracy

BARS_SHOWN = 60
HATCHES = ("", "//", "..", "xx", "--", "\\\\", "")


def swap(
    tests: pd.DataFrame, validations: pd.DataFrame | None, gaps: Sequence[int], by: str
) -> bytes:
    """In the predictions, repeat 1 is the swap. `gaps` are the halves without validation."""
    recalls = accuracy(tests, ["recipe", "repeat", "label"])
    measures = {
        "validation": None if validations is None else accuracy(validations, ["recipe", "repeat"]),
        "test": accuracy(tests, ["recipe", "repeat"]),
        "balanced_test": recalls.groupby(level=["recipe", "repeat"]).mean(),
    }
    table = pd.DataFrame(index=tests["recipe"].cat.categories.rename("recipe"))
    for name, values in measures.items():
        both = np.nan if values is None else values.unstack().reindex(table.index, columns=[0, 1])
        table[[name, f"{name}_swapped"]] = both
    if gaps:
        table["note"] = f"A half has too few {by}s of some class to be cross-validated."
    return to_csv(table.reset_index(), decimals=1)


def energy_maps(
    audio: Sequence[Rows], feature: Method, labels: Sequence[str], notes: Sequence[str]
) -> bytes:
    energy = feature.build()
    maps = [plots.decibels(np.hstack(list(energy.energy_map(each.all())))) for each in audio]
    top = max(map(plots.loudest_packet, maps))
    with drawing():
        figure, axes = panels(len(maps))
        for panel, levels, name in zip(axes, maps, legible(labels), strict=False):
            image = plots.draw_levels(panel, levels, levels.shape[1], energy.sample_rate / 2, top)
            panel.set(title=name, xlabel="Frame", ylabel="Frequency (Hz)")
        figure.colorbar(image, ax=axes, label="Energy (dB)", aspect=30)
        return plots.png_of_classes(figure, notes, labels[: len(maps)])


def band_energy(
    features: Rows, table: pd.DataFrame, feature: Method, notes: Sequence[str]
) -> bytes:
    values, raw = features.all(), feature.settings["scale"] == "raw"
    width = feature.settings["sample_rate"] / 2 / values.shape[1]
    hertz = (np.arange(values.shape[1]) + 0.5) * width
    classes = pd.DataFrame(plots.decibels(values) if raw else 10 * values).groupby(table["label"])
    low, middle, high = (classes.quantile(share).to_numpy() for share in (0.25, 0.5, 0.75))
    labels, unit = list(classes.groups), "Energy (dB)" if raw else "Share of the energy (dB)"
    with drawing():
        import seaborn

        if len(labels) <= len(COLOURS):
            figure, (axes,) = panels(size=(8.0, 4.0))
            for code, (name, look) in enumerate(line_styles(legible(labels)).items()):
                line = {"label": name, "legend": False, "markevery": 0.08, **look}
                seaborn.lineplot(x=hertz, y=middle[code], ax=axes, **line)
                axes.fill_between(hertz, low[code], high[code], color=look["color"], alpha=0.12)
            axes.set(ylabel=unit)
            plots.legend_above(figure, axes)
        else:
            figure, (axes,) = panels(size=(9.0, min(1.5 + 0.2 * len(labels), 30)))
            rows = pd.DataFrame(middle, legible(labels), hertz.round().astype(int))
            seaborn.heatmap(rows, ax=axes, cmap=SOUND_MAP, cbar_kws={"label": unit})
        axes.set(xlabel="Frequency (Hz)")
        return plots.png_of_classes(figure, notes, labels)


def stacked_scores(
    scores: Mapping[str, Floats], codes: Ints, labels: Sequence[str], notes: Sequence[str]
) -> bytes:
    bars = evenly(codes, max(1, BARS_SHOWN // len(labels)))
    shown, starts, sizes = np.unique(codes[bars], return_index=True, return_counts=True)
    few = len(labels) <= len(COLOURS)
    with drawing():
        names = legible(labels)
        figure, axes = panels(len(scores), columns=1, size=(10.0, 2.6 + (not few)), sharex=True)
        for panel, title, values in zip(
            axes, legible(scores, "recipe"), scores.values(), strict=True
        ):
            segments = values[bars] if few else against_rivals(values[bars], codes[bars])
            kinds = names if few else ["true class", "strongest other class", "all the rest"]
            bottoms = segments.cumsum(axis=1) - segments
            for kind, heights, bottom, hatch in zip(
                kinds, segments.T, bottoms.T, HATCHES, strict=False
            ):
                panel.bar(range(len(bars)), heights, bottom=bottom, label=kind, hatch=hatch)
            if few:
                panel.vlines(starts[1:] - 0.5, 0, 1.05, color="black")
            panel.grid(False)
            panel.set(title=title, ylabel="Score", ylim=(0, 1.05), xlim=(-0.6, len(bars) - 0.4))
        ticks = [names[code] for code in shown]
        axes[-1].set_xticks(starts + (sizes - 1) / 2, ticks, rotation=0 if len(ticks) < 5 else 90)
        axes[-1].set(xlabel="Test clips, by true class")
        plots.legend_above(figure, axes[0])
        return plots.png_of_classes(figure, notes, labels)


def evenly(codes: Ints, count: int) -> Ints:
    """Up to `count` positions for each class in turn, spread evenly over its clips."""
    members = [np.flatnonzero(codes == code) for code in np.unique(codes)]
    return np.concatenate([calls.evenly(each, count) for each in members])


def against_rivals(scores: Floats, codes: Ints) -> Floats:
    """Where classes outnumber colours: the true class's score, the best other one, and the rest."""
    true = np.arange(scores.shape[1]) == codes[:, None]
    others = np.where(true, 0, scores)
    best = others.max(axis=1)
    return np.stack([scores[true], best, others.sum(axis=1) - best], axis=1)

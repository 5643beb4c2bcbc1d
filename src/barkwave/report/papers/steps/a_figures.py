"""Paper A's figures."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd

from barkwave.audio.prepare import prepare
from barkwave.core.method import Method
from barkwave.hints import Floats, Ints
from barkwave.report.papers.steps import plots
from barkwave.report.papers.steps.calls import VISIBLE_DB, Example, evenly, prominences
from barkwave.report.papers.steps.rows import Rows
from barkwave.report.style import accuracy_ceiling, drawing, legible, line_styles, panels, png
from barkwave.study.statistics import confusion

#: Classes drawn beside the one that they are taken for.
MISTAKEN_SHOWN = 2
#: So many classes, and clips of each, are searched for a visible call.
CLASSES_SEARCHED, CLIPS_SEARCHED = 10, 20


def components(sweep: pd.DataFrame, notes: Sequence[str]) -> bytes:
    """`sweep` is from `a_tables.components`."""
    with drawing():
        import seaborn

        figure, (left, right) = panels(2, size=(4.6, 3.4))
        for axes, column in ((left, "accuracy"), (right, "eigenvalue_share")):
            seaborn.lineplot(sweep, x="components", y=column, marker="o", clip_on=False, ax=axes)
            axes.set(xlabel="Components, K", xticks=evenly(sweep["components"].to_numpy(), 12))
        left.vlines(sweep["components"], sweep["ci_low"], sweep["ci_high"], lw=1, alpha=0.5)
        left.set(ylabel="Clean accuracy (%)", ylim=(0, accuracy_ceiling(sweep)))
        right.set(ylabel="Eigenvalue share (%)", ylim=(None, 100))
        return png(figure, notes)


def bark_energies(
    clean: Rows,
    mixtures: Mapping[str, Rows],
    snr_db: float,
    sample_rate: int,
    enhancer: Method | None,
    feature: Method,
    labels: Sequence[str],
    example: Example,
    notes: Sequence[str],
) -> bytes:
    with drawing():
        import seaborn

        figure, axes = panels(len(mixtures), columns=2, size=(4.6, 3.0), sharey=True)
        scenes = legible(mixtures, "scene")
        for panel, scene, mixed in zip(axes, scenes, mixtures.values(), strict=True):
            call, heard = (each.one(example.position) for each in (clean, mixed))
            levels = bark_levels(call, heard, sample_rate, enhancer, feature)
            for name, look in line_styles(levels).items():
                seaborn.lineplot(levels[name], ax=panel, label=name, legend=False, **look)
            panel.set(title=f"{legible(labels)[example.code]}, {scene} at {snr_db:g} dB")
            panel.set(xlabel="Bark band", ylabel="Energy (dB re the clean call)")
            panel.set_xticks(levels.index[::2])
        plots.legend_above(figure, axes[0])
        return plots.png_of_classes(figure, notes, labels)


def bark_levels(
    clean: Floats, mixed: Floats, sample_rate: int, enhancer: Method | None, feature: Method
) -> pd.DataFrame:
    """A row a band, in decibels relative to the whole clean call."""
    clips = prepare(np.stack([clean, mixed]), sample_rate, feature.settings["sample_rate"], False)
    names = ["clean", "in noise"]
    if enhancer:
        clips = np.vstack([clips, enhancer.build().transform(clips[1:])])
        names.append(f"enhanced ({enhancer.name})")
    energies = np.square(feature.build().bands(clips), dtype=float).sum(axis=2)
    levels = plots.decibels(energies.T) - plots.decibels(energies[0].sum())
    return pd.DataFrame(levels, index=np.arange(len(levels)) + 1, columns=names)


def confused_calls(
    predictions: pd.DataFrame,
    clips: Ints,
    clean: Rows,
    mixed: Rows,
    sample_rate: int,
    rumble_hz: float,
    notes: Sequence[str],
) -> bytes:
    def standing_out(numbers: Ints) -> Floats:
        return prominences(clean, np.searchsorted(clips, numbers), sample_rate, rumble_hz)

    shown = most_confused(predictions, standing_out)
    labels = list(predictions["label"].cat.categories)
    with drawing():
        names = dict(zip(labels, legible(labels), strict=True))
        (scene,) = legible(predictions["noise"].cat.categories, "scene")
        figure, axes = panels(2 * len(shown), columns=len(shown), size=(3.6, 2.8))
        for column, row in enumerate(shown.itertuples()):
            position = int(np.searchsorted(clips, row.clip))
            verdict = "rightly named" if row.label == row.predicted else "taken for"
            heard = f"{scene} at {row.snr_db:g} dB, {verdict}\n{names[row.predicted]}"
            pairs = (clean, names[row.label]), (mixed, heard)
            for panel, (audio, title) in zip(axes[column :: len(shown)], pairs, strict=True):
                clip = audio.one(position)
                levels = plots.spectrogram(clip, sample_rate)
                image = plots.draw_levels(
                    panel, levels - levels.max(), len(clip) / sample_rate, sample_rate / 2000
                )
                panel.set(title=title, xlabel="Time (s)", ylabel="Frequency (kHz)")
        figure.colorbar(image, ax=axes, label="dB re each clip's peak", aspect=40)
        return plots.png_of_classes(figure, notes, labels)


def most_confused(
    predictions: pd.DataFrame, standing_out: Callable[[Ints], Floats]
) -> pd.DataFrame:
    """A prediction for the class that draws most errors, then for those most often taken for it.

    `standing_out` gives clips' prominence by their numbers. Each class shows its clearest call,
    and one whose call cannot be seen gives way to the next.
    """
    errors = confusion(predictions)
    errors = errors.mask(np.eye(len(errors), dtype=bool), 0)
    magnet = errors.sum().idxmax()

    def clearest(label: str) -> pd.DataFrame:
        own = predictions[predictions["label"] == label]
        drawn = own[own["predicted"] == magnet]
        rows = (drawn if len(drawn) else own).drop_duplicates("clip").head(CLIPS_SEARCHED)
        return rows.assign(db=standing_out(rows["clip"].to_numpy())).nlargest(1, "db")

    taken = errors[magnet].nlargest(CLASSES_SEARCHED)
    victims = [clearest(label) for label in taken.index[taken > 0]]
    victims.sort(key=lambda row: row["db"].item() < VISIBLE_DB)
    return pd.concat([clearest(magnet), *victims[:MISTAKEN_SHOWN]])

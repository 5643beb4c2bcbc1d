"""A study's self-contained page. Its template is page.html."""

import base64
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from barkwave.report import mistakes
from barkwave.report.answer import answer, breakdowns
from barkwave.report.figures import page_figures
from barkwave.report.spreadsheet import from_csv
from barkwave.report.tables import ranking
from barkwave.study.statistics import RESAMPLES, accuracy, confusion, in_noise

#: A page shows no more than this; the published files hold the rest.
MOST_ROWS, MOST_CONFUSED_CLASSES, MOST_CONFUSIONS = 200, 60, 10
#: A bootstrap over fewer groups than this gives intervals that are too narrow.
ENOUGH_GROUPS = 20


class Exhibit(NamedTuple):
    """One of a paper's tables or figures."""

    file: str
    caption: str
    content: Any


def page(
    predictions: pd.DataFrame,
    about: Mapping[str, Any],
    exhibits: Sequence[Exhibit],
    sounds: mistakes.Sounds,
    sample_rate: int,
    skipped: pd.DataFrame,
    parameters: str,
    versions: Mapping[str, str],
    seed: int,
) -> bytes:
    ranks = ranking(predictions, seed)
    ranked = ranks.head(predictions["recipe"].nunique())
    found = answer(predictions, about["checked"].deaf, seed)
    own = predictions[predictions["recipe"] == found.best.recipe]
    clean, fall, scenes = breakdowns(own, seed)
    blocks = ranks.drop_duplicates(["recipe", "snr_db"], keep="last")  # clean, not the whole grid
    by_snr = blocks.pivot(index="recipe", columns="snr_db", values="accuracy")
    return _render(
        **about,
        answer=found,
        clean=clean,
        fall=fall,
        scenes=scenes,
        ranked=ranked,
        by_snr=by_snr.sort_index(axis=1),
        figures=page_figures(predictions, about["notes"], seed),
        recall=_recall(predictions, own, list(ranked["recipe"])),
        confusions=_confusions(confusion(in_noise(own))),
        exhibits=[_readable(each) for each in exhibits],
        mistakes=mistakes.cards(own, sounds, sample_rate),
        sample_rate=sample_rate,
        skipped=skipped,
        parameters=parameters,
        versions=versions,
    )


def _recall(predictions: pd.DataFrame, best: pd.DataFrame, recipes: list[str]) -> dict[str, Any]:
    """Each with a row for every class, tested or not."""
    labels = list(predictions["label"].cat.categories)
    each = accuracy(in_noise(predictions), ["label", "recipe"]).unstack()
    clean = best[best["snr_db"].isna()]
    return {
        "recipes": each.reindex(index=labels, columns=recipes),
        "clean": accuracy(clean, ["label"]).reindex(labels),
        "clips": clean.groupby("label", observed=False)["clip"].nunique(),
    }


def _confusions(counts: pd.DataFrame) -> dict[str, Any]:
    """Percent of each true class's clips. Of many classes, those most in error are kept."""
    shares = 100 * counts.div(counts.sum(axis=1), axis=0)
    errors = shares.mask(np.eye(len(shares), dtype=bool))
    involved = (errors.sum(axis=0) + errors.sum(axis=1)).to_numpy()
    kept = np.sort(np.argsort(-involved, kind="stable")[:MOST_CONFUSED_CLASSES])
    pairs = errors.stack()
    return {
        "commonest": pairs[pairs > 0].nlargest(MOST_CONFUSIONS),
        "matrix": shares.iloc[kept, kept],
        "numbers": list(kept + 1),
        "classes": len(shares),
    }


def _readable(exhibit: Exhibit) -> Exhibit:
    is_table = exhibit.file.endswith(".csv")
    return exhibit._replace(content=from_csv(exhibit.content)) if is_table else exhibit


def _render(**values: Any) -> bytes:
    import jinja2

    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"number": _number, "data": _data_url}
    environment.tests["missing"] = pd.isna
    limits = {"most_rows": MOST_ROWS, "enough_groups": ENOUGH_GROUPS, "resamples": RESAMPLES}
    source = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    return environment.from_string(source).render(**values, **limits).encode()


def _number(value: float, form: str = ".1f") -> str:
    return "–" if pd.isna(value) else format(value + 0.0, form).replace("-", "−")


def _data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"

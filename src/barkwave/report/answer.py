"""What a study found: the best recipe, how sure that is, and where it breaks down."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import pandas as pd

from barkwave.study.statistics import compare, in_noise, summarise

#: A score within this many times that of guessing is at chance, however narrow its interval.
NEAR_CHANCE = 1.25
#: Noise misses the calls if the SNR in their band is this far above the nominal one.
MISSES_DB = 35


class Answer(NamedTuple):
    """Recipes that cannot hear the calls take no part in it, unless none can."""

    best: Any  # a row of `compare`
    at_chance: bool
    #: The winner, its accuracy and its lead, or that the study is at chance.
    sentences: list[str]
    #: The warnings that only the scores can give.
    warnings: list[str]


class Breakdown(NamedTuple):
    """Going down from the highest SNR, where accuracy first drops below half of the clean one."""

    #: Whether it does. If not, `at` is the lowest SNR tested.
    drops: bool
    #: A row of `summarise`, and the row of the SNR above it, if it drops there and there is one.
    at: Any
    before: Any


def answer(predictions: pd.DataFrame, deaf: Collection[str], seed: int) -> Answer:
    tested = in_noise(predictions)
    ranked = everyone = compare(tested, [], seed)
    hears = ~tested["recipe"].isin(deaf)
    if deaf and hears.any():
        ranked = compare(tested[hears], [], seed)
    best, *others = ranked.itertuples()
    where = "over the noise grid" if tested["snr_db"].notna().any() else "on clean audio"
    interval = "" if pd.isna(best.ci_low) else f" (95% interval {_span(best.ci_low, best.ci_high)})"
    score = f"{best.accuracy:.1f}% correct {where}{interval}"

    # Balanced accuracy is used because always naming the commonest class can score highly.
    chance = 100 / tested["label"].nunique()
    is_near = everyone["balanced_accuracy"] <= NEAR_CHANCE * chance
    # A bootstrap over few groups is too narrow, so it is widened about as Student's t would be.
    reach = (everyone["balanced_accuracy"] - everyone["balanced_ci_low"]) * (1 + 2.5 / best.groups)
    at_chance = bool((is_near | (everyone["balanced_accuracy"] - reach <= chance)).all())
    warnings = []
    if at_chance:
        state = "is at chance" if is_near.all() else "cannot be told from chance"
        luck = "" if is_near.all() else f" With {best.groups} test groups, that gap may be luck."
        sentences = [
            f"This study {state}: its best recipe, {best.recipe}, gets {score}.",
            f"Its balanced accuracy is {best.balanced_accuracy:.1f}%, "
            f"and guessing gets {chance:.1f}%.{luck}",
        ]
        warnings.append(
            "No recipe is clearly better than chance, so the ranking says nothing. Check that "
            "the labels are right, that the clips hold the calls, and that there are enough groups."
        )
    elif not hears.any():
        sentences = [
            "No recipe here can hear the calls, so none wins.",
            f"{best.recipe} gets {score}, by chance or from something else in the recordings.",
        ]
    else:
        sentences = _winner(best, others, score, bool(deaf))
    if hears.any() and (top := everyone.iloc[0]).accuracy > best.accuracy and not at_chance:
        warnings.append(
            f"{top.recipe} scores highest without hearing the calls, so something else in the "
            "recordings may give the classes away."
        )
    if (gap := (tested["in_band_snr_db"] - tested["snr_db"]).median()) > MISSES_DB:
        warnings.append(
            f"The test noise hardly reaches the calls: 0 dB is {gap:+.0f} dB within their band. "
            "Use noise that was recorded in that band."
        )
    return Answer(best, at_chance, sentences, warnings)


def _winner(best: Any, others: Sequence[Any], score: str, some_are_deaf: bool) -> list[str]:
    among = " that can hear the calls" if some_are_deaf else ""
    if not others:
        return [f"{best.recipe} is the only recipe{among}: {score}."]
    second = others[0]
    place = "shares first place" if second.diff == 0 else f"is the best recipe{among}"
    rivals = ", ".join(each.recipe for each in others if not each.diff_ci_high < 0)
    lead = f"Its lead over {second.recipe} is {-second.diff:z.1f} points"
    if pd.notna(second.diff_ci_low):
        lead += f" ({_span(-second.diff_ci_high, -second.diff_ci_low)})"
    if second.diff == 0:
        lead = f"These recordings cannot tell it apart from {rivals}."
    elif rivals:
        lead += f", and these recordings cannot tell it apart from {rivals}."
    else:
        lead += ", which is unlikely to be luck."
    return [f"{best.recipe} {place}: {score}.", lead]


def _span(low: float, high: float) -> str:
    return f"{low:z.1f} to {high:z.1f}".replace("-", "−")


def breakdowns(
    own: pd.DataFrame, seed: int
) -> tuple[float, Breakdown | None, dict[str, Breakdown]]:
    """One recipe's clean accuracy, and its breakdown over all scenes and in each, if it has any."""
    curve = summarise(own, ["snr_db"], seed)
    clean = curve["accuracy"][curve["snr_db"].isna()].item()
    scenes = summarise(own, ["noise", "snr_db"], seed).dropna(subset="snr_db")
    overall = breakdown(curve.dropna(subset="snr_db"), clean) if len(scenes) else None
    return clean, overall, {name: breakdown(rows, clean) for name, rows in scenes.groupby("noise")}


def breakdown(curve: pd.DataFrame, clean: float) -> Breakdown:
    before = None
    for row in curve.sort_values("snr_db", ascending=False).itertuples():
        if row.accuracy < clean / 2:
            return Breakdown(True, row, before)
        before = row
    return Breakdown(False, before, None)

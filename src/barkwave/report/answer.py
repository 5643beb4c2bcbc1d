"""What a study found: the best recipe, how sure that is, and where it breaks down."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import pandas as pd

from barkwave.report.standing import ByAP, Scale, Standing
from barkwave.study.sources import CLEAN

#: A score is at chance, however narrow its interval, if it beats guessing by no more than this
#: share of what guessing gets right, and of what it gets wrong.
NEAR_CHANCE = 0.25
#: Noise misses the calls if the SNR in their band is this far above the nominal one.
MISSES_DB = 35
#: The recipe of this name is what a user would have without barkwave.
PEER = "pretrained"


class Answer(NamedTuple):
    """Recipes that cannot hear the calls take no part in it, unless none can."""

    best: Any  # a row of `Standing.ranked`
    at_chance: bool
    #: The winner, its score and its lead, or that the study is at chance.
    sentences: list[str]
    #: The warnings that only the scores can give.
    warnings: list[str]


class Breakdown(NamedTuple):
    """Going down from the highest SNR, where the score first drops below half of the clean one."""

    #: Whether it does. If not, `at` is the lowest SNR tested.
    drops: bool
    #: Its row, and that of the SNR above it, if it drops there and there is one.
    at: Any
    before: Any


def answer(standing: Standing, deaf: Collection[str]) -> Answer:
    ranked = everyone = standing.ranked()
    some_hear, scale = not everyone["recipe"].isin(deaf).all(), standing.scale
    if deaf and some_hear:
        ranked = standing.ranked(without=deaf)
    best, *others = ranked.itertuples()
    score = standing.words(best.score)
    score += " on clean audio" if best.noise == CLEAN else " over the noise grid"
    if pd.notna(best.ci_low):
        score += f" (95% interval {_span(scale, best.ci_low, best.ci_high)})"

    above = everyone["fair"] - best.chance
    is_near = above <= NEAR_CHANCE * min(best.chance, scale.top - best.chance)
    # A bootstrap over few groups is too narrow, so it is widened about as Student's t would be.
    reach = (everyone["fair"] - everyone["fair_ci_low"]) * (1 + 2.5 / best.groups)
    at_chance = bool((is_near | (above <= reach)).all())
    warnings = []
    if at_chance:
        state = "is at chance" if is_near.all() else "cannot be told from chance"
        luck = "" if is_near.all() else f" With {best.groups} test groups, that gap may be luck."
        guessing = (
            f"Guessing gets {best.chance:.3f}, about a label's share of the {standing.unit}s."
            if isinstance(standing, ByAP)
            else f"Its balanced accuracy is {best.fair:.1f}%, and guessing gets {best.chance:.1f}%."
        )
        sentences = [
            f"This study {state}: its best recipe, {best.recipe}, gets {score}.",
            guessing + luck,
        ]
        warnings.append(
            "No recipe is clearly better than chance, so the ranking says nothing. Check that "
            "the labels are right, that the clips hold the calls, and that there are enough groups."
        )
    elif not some_hear:
        sentences = [
            "No recipe here can hear the calls, so none wins.",
            f"{best.recipe} gets {score}, by chance or from something else in the recordings.",
        ]
    else:
        sentences = _winner(scale, best, others, score, bool(deaf))
        if isinstance(standing, ByAP) and pd.notna(rate := best.false_per_hour):
            sentences.append(
                f"In the test noise alone it makes {rate:,.1f} false detections an hour."
            )
    if some_hear and (top := everyone.iloc[0]).score > best.score and not at_chance:
        warnings.append(
            f"{top.recipe} scores highest without hearing the calls, so something else in the "
            "recordings may give the classes away."
        )
    if (gap_db := standing.in_band_gap()) > MISSES_DB:
        warnings.append(
            f"The test noise hardly reaches the calls: 0 dB is {gap_db:+.0f} dB within their band. "
            "Use noise that was recorded in that band."
        )
    return Answer(best, at_chance, sentences, warnings)


def _winner(
    scale: Scale, best: Any, others: Sequence[Any], score: str, some_are_deaf: bool
) -> list[str]:
    among = " that can hear the calls" if some_are_deaf else ""
    if not others:
        return [f"{best.recipe} is the only recipe{among}: {score}."]
    second = others[0]
    place = "shares first place" if second.diff == 0 else f"is the best recipe{among}"
    rivals = ", ".join(each.recipe for each in others if not each.diff_ci_high < 0)
    lead = _lead(scale, second)
    if second.diff == 0:
        lead = f"These recordings cannot tell it apart from {rivals}."
    elif rivals:
        lead += f", and these recordings cannot tell it apart from {rivals}."
    else:
        lead += ", which is unlikely to be luck."
    over_peer = [f"{_lead(scale, each)}." for each in others[1:] if each.recipe == PEER]
    return [f"{best.recipe} {place}: {score}.", lead, *over_peer]


def _lead(scale: Scale, other: Any) -> str:
    name = f"{PEER}, the model as it ships," if other.recipe == PEER else other.recipe
    lead = f"Its lead over {name} is {scale.text(-other.diff)}{scale.step}"
    if pd.notna(other.diff_ci_low):
        lead += f" ({_span(scale, -other.diff_ci_high, -other.diff_ci_low)})"
    return lead


def _span(scale: Scale, low: float, high: float) -> str:
    return f"{scale.text(low)} to {scale.text(high)}"


def breakdowns(
    curve: pd.DataFrame, scenes: pd.DataFrame
) -> tuple[float, Breakdown | None, dict[str, Breakdown]]:
    """One recipe's clean score, and its breakdown over all scenes and in each, if it has any."""
    clean, scenes = curve["score"][curve["snr_db"].isna()].item(), scenes.dropna(subset="snr_db")
    overall = breakdown(curve.dropna(subset="snr_db"), clean) if len(scenes) else None
    return (
        clean,
        overall,
        {name: breakdown(rows, clean) for name, rows in scenes.groupby("noise", sort=False)},
    )


def breakdown(curve: pd.DataFrame, clean: float) -> Breakdown:
    before = None
    for row in curve.sort_values("snr_db", ascending=False).itertuples():
        if row.score < clean / 2:
            return Breakdown(True, row, before)
        before = row
    return Breakdown(False, before, None)

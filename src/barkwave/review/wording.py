"""What the review page says of a clip, and of how the work stands."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from barkwave.corpus.verdict_rows import Purpose, Verdict
from barkwave.deploy.header import Header
from barkwave.review.choosing import Chooser, Offer
from barkwave.survey.excerpt import Excerpt
from barkwave.survey.measuring.precision import measure
from barkwave.survey.season import Season

#: A listener who stops when the estimate looks good makes it too good. So the sample's size is set
#: beforehand, and doubles if that is too few. The estimate moves only when a round is whole.
PLANNED, ROUND = 100, 25


def facts(header: Header, label: str) -> dict[str, str]:
    return {name: fact for name, fact in header.facts_of(label).items() if fact not in ("", label)}


def clip(number: int, offer: Offer, excerpt: Excerpt) -> dict[str, Any]:
    """While measuring the score is not sent at all, as it would sway the listener."""
    recording, verdict = offer.window.recording, offer.verdict
    clock, place = "", f"{verdict.start_s:,.2f} to {verdict.end_s:,.2f} s"
    if moment := offer.window.clock:
        clock = f"{moment.day} {moment:%b %Y, %H:%M:%S %Z}".strip()
    if recording.audio.channels > 1:
        place += ", channels mixed" if verdict.channel == "mix" else f", channel {verdict.channel}"
    has_score = verdict.purpose == "improve" and verdict.score is not None
    return {
        "number": number,
        "site": verdict.site,
        "path": verdict.path,
        "clock": clock,
        "place": place,
        "score": f"score {verdict.score:.2f}" if has_score else "",
        "excerpt": _drawn(excerpt, f"clips/{number}") | {"marked": excerpt.marked},
    }


def standing(
    chooser: Chooser, label: str, purpose: Purpose, verdicts: Sequence[Verdict], wanted: float
) -> dict[str, Any]:
    """`verdicts` are the label's own."""
    season, own = chooser.season, [each for each in verdicts if each.purpose == purpose]
    if purpose == "improve":
        progress = _improving(chooser, label, own)
    else:
        is_spent = not chooser.offer(label, purpose, own, ())
        progress = _measuring(season, label, own, wanted, is_spent)
    like = None
    if (example := chooser.example_for(label)) and (excerpt := chooser.example_excerpt):
        like = {"name": example.path.name, "excerpt": _drawn(excerpt, "example")}
    return {
        "model": season.model_id,
        "facts": [f"{name}: {fact}" for name, fact in facts(season.header, label).items()],
        "progress": progress,
        "absent": _absent(chooser),
        "example": like,
    }


def nothing_left(chooser: Chooser, label: str, purpose: Purpose) -> str:
    season = chooser.season
    if purpose == "measure" and label not in season.header.labels:
        return (
            "The model has no scores for this label, so there is no precision to measure yet. "
            "Judge some hits, retrain, and come back."
        )
    if not any(each.is_on_disk() for each in season.recordings):
        return (
            "None of the survey's recordings is on disk as it was surveyed. Connect their disk and "
            "start barkwave review again. If they have moved, say where in params.yaml and run "
            f"snakemake --cores all {season.name}."
        )
    return (
        "Nothing is left to hear for this species, in the recordings that are on disk and can "
        "hold its calls. Choose another, or retrain as is told below."
    )


def _drawn(excerpt: Excerpt, address: str) -> dict[str, Any]:
    seconds = excerpt.end_s - excerpt.start_s
    return {
        "address": address,
        "description": f"Spectrogram of {seconds:.3g} seconds, up to {excerpt.top_hz:,.0f} Hz",
        "unit": excerpt.unit,
        "times": excerpt.times(7),
        "frequencies": excerpt.frequencies(8),
        "note": excerpt.hearing.note,
    }


def _absent(chooser: Chooser) -> str:
    if not (absent := chooser.absent):
        return ""
    return (
        f"Recordings that are not on disk, and so are not offered: {len(absent):,} of "
        f"{len(chooser.season.recordings):,}, such as {absent[0]}. Connect their disk and start "
        "barkwave review again, above all before you measure."
    )


def _ranked_by(chooser: Chooser, label: str) -> str:
    example, taught = chooser.example_for(label), chooser.taught.get(label, [])
    answers = Counter(each.verdict for each in taught if each.purpose == "improve")
    if answers["yes"] or answers["no"]:
        return f"Ranked by what was learned from {answers['yes']} yes and {answers['no']} no."
    if example:
        return "Ranked by likeness to your example."
    return "Ranked by the model's score." + " A refit needs a verdict." * (label in chooser.taught)


def _improving(chooser: Chooser, label: str, verdicts: Sequence[Verdict]) -> dict[str, Any]:
    answers, can_refit = Counter(e.verdict for e in verdicts), bool(chooser.season.scan.embedding)
    advice = _ranked_by(chooser, label)
    if can_refit:
        advice += " Refit every ten verdicts or so, to find more."
    else:
        advice += " This model has no embeddings, so the ranking changes only when you retrain."
    return {
        "aim": "The best hits that nobody has heard",
        "tally": f"{answers['yes']} yes, {answers['no']} no and {answers['unsure']} unsure so far.",
        "advice": [advice],
        "can_refit": can_refit,
    }


def _measuring(
    season: Season, label: str, verdicts: Sequence[Verdict], wanted: float, is_spent: bool
) -> dict[str, Any]:
    """`is_spent` when nothing is left to draw, so that the listener has not chosen to stop."""
    count, reached, goal = len(verdicts), 0, PLANNED
    while goal <= count:
        reached, goal = goal, 2 * goal
    reached, rounds = (count, count) if is_spent else (reached, count // ROUND * ROUND)
    advice = []
    if so_far := measure(season, verdicts[:rounds], wanted).get(label):
        threshold = season.header.thresholds[season.header.labels.index(label)]
        if point := so_far.at(threshold):
            advice.append(
                f"By the first {rounds} verdicts, precision at the model's own threshold of "
                f"{threshold:.2f} is {point.precision:.0%} ({point.low:.0%} to {point.high:.0%})."
            )
    settled = measure(season, verdicts[:reached], wanted).get(label)
    advice += [settled.sentence] if settled else []
    if settled and (is_spent or settled.state != "too few"):
        advice.append(
            f"That is {'all' if is_spent else 'enough'}. To bring it into the results, run "
            f"snakemake --cores all {season.name}."
            + f" For a narrower interval, go on to {goal}."
            * (not is_spent)
        )
        goal = count if count == reached else goal
    elif not is_spent:
        advice.append(
            f"Too few yet. Go on to {goal}, however the answers run: stopping after a lucky streak "
            f"would flatter the model. The estimate is renewed every {ROUND} verdicts."
        )
    return {
        "aim": "A random sample across all scores, which are hidden",
        "tally": f"{count} of {goal} verdicts.",
        "bar": (count, goal),
        "advice": advice,
        "can_refit": False,
    }

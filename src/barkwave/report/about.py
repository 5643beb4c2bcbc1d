"""What a reader has to know about a result: where the data came from, and how it was split."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from barkwave.report.checked import checked
from barkwave.study.graph import Condition, Graph
from barkwave.study.jobs import learns_from_noise
from barkwave.study.params import DEMO
from barkwave.study.recipe import AnyRecipe

SYNTHETIC = "Synthetic demo data"
BY_CLIP = (
    "Split by clip, as in the papers: clips of one recording are on both sides, "
    "so accuracy on new recordings will be lower."
)


def about(
    graph: Graph, recipes: Mapping[str, AnyRecipe], conditions: Sequence[Condition]
) -> dict[str, Any]:
    """The study, corpus and split behind these recipes and conditions, and the notes to print.

    `checked` is an artifact, which a step receives as a `Checked`.
    """
    return {
        "study": graph.name,
        "corpus": corpus_name(graph.study.corpus),
        "split": graph.study.split.by,
        "synthetic": bool(_synthetic(graph, recipes, conditions)),
        "notes": notes(graph, recipes, conditions),
        "checked": checked(graph, recipes),
    }


def notes(
    graph: Graph,
    recipes: Mapping[str, AnyRecipe] | None = None,
    conditions: Sequence[Condition] | None = None,
) -> tuple[str, ...]:
    """The sentences that go on anything showing these recipes and conditions (by default, all)."""
    recipes = graph.recipes if recipes is None else recipes
    conditions = graph.conditions if conditions is None else conditions
    said = []
    if made_up := _synthetic(graph, recipes, conditions):
        said.append(f"{SYNTHETIC} ({', '.join(made_up)}): not a measure of real recordings.")
    if graph.study.split.by == "clip":
        said.append(BY_CLIP)
    said += graph.sources.notes
    if (band := graph.study.noise.snr_band) != "full" and _has_noise(conditions):
        within = (
            "{:g} to {:g} Hz".format(*band) if isinstance(band, tuple) else "each call's own band"
        )
        said.append(f"SNR is measured within {within}.")
    said += graph.unmatched(recipes.values())
    return (*said, *_weight_notes(recipes))


def weights(recipe: AnyRecipe) -> str:
    """Whether outside weights are used: "pretrained", "scratch", or nothing where none could be."""
    chosen = [
        member.classifier.settings.get("pretrained", True)
        for member, _ in recipe.members
        if member.classifier.name == "transfer"
    ]
    return "pretrained" if _embeds(recipe) or any(chosen) else "scratch" if chosen else ""


def portable(place: str | Path, parts: int = 1) -> str:
    """A path as every teammate knows it: from the project's root, or else by its last `parts`."""
    path = Path(os.path.abspath(Path(place).expanduser()))  # noqa: PTH100 (links are kept)
    if path.is_relative_to(Path.cwd()):
        return path.relative_to(Path.cwd()).as_posix()
    return "/".join(path.parts[1:][-parts:])


def corpus_name(places: str | Sequence[str]) -> str:
    """A short name for a corpus. A manifest's name says little, so its folder is named too."""
    listed = [places] if isinstance(places, str) else places
    return " + ".join(portable(at, 2 if Path(at).expanduser().is_file() else 1) for at in listed)


def _synthetic(
    graph: Graph, recipes: Mapping[str, AnyRecipe], conditions: Sequence[Condition]
) -> list[str]:
    study = graph.study
    members = [member for recipe in recipes.values() for member, _ in recipe.members]
    is_noisy = study.detects or any(map(learns_from_noise, members))
    used = {
        "corpus": DEMO in study.places and DEMO,
        "test noise": _has_noise(conditions) and study.noise.test,
        "training noise": is_noisy and study.noise.train,
    }
    return [name for name, place in used.items() if place == DEMO]


def _has_noise(conditions: Sequence[Condition]) -> bool:
    return any(condition.snr_db is not None for condition in conditions)


def _embeds(recipe: AnyRecipe) -> bool:
    return any(member.feature.name == "embedding" for member, _ in recipe.members)


def _weight_notes(recipes: Mapping[str, AnyRecipe]) -> Iterator[str]:
    named: dict[str, list[str]] = {}
    for name, recipe in recipes.items():
        named.setdefault("embedding" if _embeds(recipe) else weights(recipe), []).append(name)
    for kind, sentence in {
        "embedding": "a pretrained model, which may have heard any public recordings.",
        "pretrained": "fine-tuned from pretrained weights.",
        "scratch": "trained from scratch, without pretrained weights.",
    }.items():
        if kind in named:
            yield f"{', '.join(named[kind])}: {sentence}"

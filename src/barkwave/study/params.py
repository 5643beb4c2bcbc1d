"""What `params.yaml` may hold. docs/parameters.md explains each key."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from annotated_types import Ge, Gt, Le, MaxLen, MinLen
from pydantic import AfterValidator, BeforeValidator, PlainValidator, model_validator

from barkwave.core.truth import PRECISIONS
from barkwave.hints import Count, Decibels, NonNegative, Positive
from barkwave.pretrained.published import ModelFile
from barkwave.study.papers import Paper
from barkwave.study.recipe import AnyRecipe, Blend, BlendOf, Recipe, SampleRate, ascending
from barkwave.study.schema import Section, unknown, validated

DEMO = "demo"
#: A study may not be named after `results/cache` or one of the workflow's own rules.
RESERVED = {"cache", "all", "publish", "report", "split", "frame", "resample", "mix"}
RESERVED |= {"enhance", "features", "classify", "scan_recordings", "sum_up_survey"}
MAX_CLIP_SAMPLES = 1 << 24


def _name(name: str) -> str:
    if not re.fullmatch(r"[^\W_][\w.+-]{0,59}", name):
        raise ValueError("a name is up to 60 letters, digits and -_.+, as it becomes a file's name")
    return name


def _without_nulls(given: Any) -> Any:
    if isinstance(given, Mapping):
        return {name: value for name, value in given.items() if value is not None}
    return {} if given is None else given


def _listed(given: Any) -> Any:
    """One value may stand for a list of one, and null for none."""
    return given if isinstance(given, list | tuple) else [] if given is None else [given]


def _distinct(values: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(dict.fromkeys(values))


def _each_once(values: tuple[float, ...]) -> tuple[float, ...]:
    if values != _distinct(values):
        raise ValueError(f"{list(values)} repeats a value. Write decimals with a point, as in 2.5")
    return values


def _recipe(given: Any) -> Recipe | BlendOf:
    blends = isinstance(given, Mapping) and given.get("blend") is not None
    return (BlendOf if blends else Recipe).model_validate(given)


Name = Annotated[str, AfterValidator(_name)]
Words = Annotated[tuple[str, ...], BeforeValidator(_listed), AfterValidator(_distinct)]
#: A folder or a manifest. It may not be empty, which would name the project's own folder.
Place = Annotated[str, MinLen(1)]
UserPath = Annotated[Path, AfterValidator(Path.expanduser)]


class Demo(Section):
    """The synthetic corpus that `corpus: demo` stands for."""

    kind: Literal["animals", "fish", "underwater", "birds"] = "animals"
    classes: Annotated[int, Ge(2), Le(1_000)] = 40
    recordings: Annotated[int, Ge(1), Le(10_000)] = 6
    seconds: Annotated[float, Gt(0), Le(3_600)] = 14.0


class Clips(Section):
    seconds: Positive | Literal["whole"] = 2.0
    per_recording: Count | Literal["all"] = 10
    hop: Positive | None = None
    rumble_hz: Positive = 300.0


class Split(Section):
    by: Literal["group", "clip"] = "group"
    folds: Annotated[int, Ge(2), Le(1_000)] = 3
    evaluate: Count | Literal["all"] = 1
    validation: Annotated[float, Gt(0), Le(0.5)] = 0.2

    @property
    def tested_folds(self) -> int:
        return self.folds if self.evaluate == "all" else self.evaluate

    @model_validator(mode="after")
    def _folds_exist(self) -> Self:
        if self.tested_folds > self.folds:
            raise ValueError(f"evaluate should be 1 to {self.folds} (the folds), or all")
        return self


class Noise(Section):
    test: Place | None = DEMO
    train: Place | None = DEMO
    scenes: Words = ()
    snr_db: Annotated[
        tuple[Decibels, ...], MaxLen(200), BeforeValidator(_listed), AfterValidator(_each_once)
    ] = (-10.0, -5.0, 0.0, 5.0, 10.0, 15.0)
    snr_band: (
        Literal["full", "call"] | Annotated[tuple[NonNegative, Positive], AfterValidator(ascending)]
    ) = "full"


class Study(Section):
    corpus: Place | Annotated[tuple[Place, ...], MinLen(1)] = DEMO
    task: Literal["detection", "naming"] | None = None
    label_column: str | None = None
    labels: Words = ()
    facts: UserPath | None = None
    demo: Demo = Demo()
    sample_rate: SampleRate = 8_000
    clips: Clips = Clips()
    split: Split = Split()
    noise: Noise = Noise()
    repeats: Annotated[int, Ge(1), Le(1_000)] = 1
    store_enhanced: bool = True
    timing: Annotated[bool, BeforeValidator(lambda given: given or False)] = False
    embedding_model: ModelFile | None = None
    paper: Paper | None = None
    recipes: Annotated[
        dict[Name, Annotated[Recipe | BlendOf, PlainValidator(_recipe)]],
        BeforeValidator(_without_nulls),
    ]

    @property
    def detects(self) -> bool:
        """Whether a window may hold several labels or none. The papers name one in each."""
        return self.task == "detection" if self.task else self.paper is None

    @property
    def places(self) -> tuple[str, ...]:
        """The corpus's sources."""
        return (self.corpus,) if isinstance(self.corpus, str) else self.corpus

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.detects and self.paper:
            raise ValueError(
                "the papers name one class a clip. Remove `task`, or set `paper: null`"
            )
        nyquist = self.sample_rate / 2
        if self.clips.rumble_hz >= nyquist:
            raise ValueError(f"clips.rumble_hz should be below {nyquist:g}, half the sample_rate")
        if isinstance(self.noise.snr_band, tuple) and self.noise.snr_band[1] > nyquist:
            raise ValueError(f"noise.snr_band should end by {nyquist:g}, half the sample_rate")
        plain = [name for name, recipe in self.recipes.items() if isinstance(recipe, Recipe)]
        for name, recipe in self.recipes.items():
            for member in recipe.blend if isinstance(recipe, BlendOf) and recipe.enabled else ():
                if member not in plain and not self._waits_for_model(recipe):
                    raise ValueError(f"recipes.{name}.blend: {unknown('recipe', member, plain)}")
        return self

    def active_recipes(self) -> dict[str, AnyRecipe]:
        """The recipes that run: those enabled, less any that wait for `embedding_model`."""
        active: dict[str, AnyRecipe] = {}
        for name, recipe in self.recipes.items():
            if not recipe.enabled or self._waits_for_model(recipe):
                continue
            if isinstance(recipe, Recipe):
                active[name] = self._with_model(recipe)
            else:
                members = [(self._with_model(self.recipes[m]), w) for m, w in recipe.blend.items()]
                active[name] = Blend(members=tuple(members))
        return active

    def _with_model(self, recipe: Any) -> Recipe:
        if _lacks_model(recipe):
            return recipe.but(feature={"model": self.embedding_model})
        return recipe

    def _waits_for_model(self, recipe: Recipe | BlendOf) -> bool:
        members = map(self.recipes.get, recipe.blend) if isinstance(recipe, BlendOf) else [recipe]
        return self.embedding_model is None and any(map(_lacks_model, members))


def _lacks_model(recipe: Any) -> bool:
    embeds = isinstance(recipe, Recipe) and recipe.feature.name == "embedding"
    return embeds and recipe.feature.settings["model"] is None


def _each_or_all(given: Any) -> Any:
    """One number stands for all labels."""
    if isinstance(given, str) and "," in given:
        raise ValueError(f"write decimals with a point, not {given!r}")
    return given if isinstance(given, Mapping) else {} if given is None else {None: given}


class Survey(Section):
    """A model and a season of recordings. docs/surveys.md explains each key."""

    recordings: Place
    model: Place
    exclude: Words = ()
    channel: Literal["each", "mix"] | Annotated[int, Ge(1)] = "each"
    overlap: Annotated[float, Ge(0), Le(0.95)] = 0.5
    labels: Words = ()
    threshold: Annotated[
        dict[str | None, Annotated[float, Gt(0), Le(1)] | None], BeforeValidator(_each_or_all)
    ] = {}  # noqa: RUF012 (pydantic copies it)
    precision: Annotated[float, Gt(0), Le(PRECISIONS[-1])] | None = None
    format: Literal["raven", "audacity", "kaleidoscope", "csv"] = "raven"

    @property
    def recipe(self) -> tuple[str, str] | None:
        """The study and the recipe that make its model, unless that is a file."""
        study, _, recipe = self.model.partition("/")
        return None if self.model.lower().endswith(".barkwave") else (study, recipe)


class Params(Section):
    seed: Annotated[int, Ge(0)] = 0
    run: Words = ()
    studies: Annotated[dict[Name, Study], BeforeValidator(_without_nulls)] = {}  # noqa: RUF012
    surveys: Annotated[dict[Name, Survey], BeforeValidator(_without_nulls)] = {}  # noqa: RUF012

    def demo_season(self, survey: Survey) -> dict[str, Any] | None:
        """If a survey runs on the demo, the settings of the animals that its model knows."""
        study = self.studies.get(survey.recipe[0]) if survey.recipe else None
        if survey.recordings != DEMO or not study or DEMO not in study.places:
            return None
        kind, classes, rate = study.demo.kind, study.demo.classes, study.sample_rate
        return {"kind": kind, "classes": classes, "seed": self.seed, "sample_rate": rate}

    def fault_of(self, survey: Survey) -> str | None:
        """Why a survey cannot run. It stops no other work, as when its study is switched off."""
        recipes = [f"{n}/{r}" for n, study in self.studies.items() for r in study.active_recipes()]
        if survey.recipe and survey.model not in recipes:
            fault = unknown("study/recipe", survey.model, recipes)
            return f"`model` is no .barkwave file, and an {fault}"
        if survey.recordings == DEMO and not self.demo_season(survey):
            return (
                "the demo's recordings need a model from a study on the demo. Name your own "
                f"`recordings`; write a folder called {DEMO} as ./{DEMO}"
            )
        return None

    @model_validator(mode="after")
    def _names_fit(self) -> Self:
        if not self.studies and not self.surveys:
            raise ValueError("there is nothing to run; add `studies` or `surveys`")
        for name in self.run:
            if name not in (known := [*self.studies, *self.surveys]):
                raise ValueError(
                    f"run: {unknown('study or survey' if self.surveys else 'study', name, known)}"
                )
        for name in self.surveys.keys() & {*self.studies, *RESERVED}:
            raise ValueError(f"surveys.{name}: a study or a rule has this name; choose another")
        for name, study in self.studies.items():
            if not study.active_recipes():
                raise ValueError(f"studies.{name}: recipes is empty; add one, or remove the study")
        for name in RESERVED & self.studies.keys():
            raise ValueError(f"studies.{name}: the workflow uses this name; choose another")
        return self


def load_params(config: Mapping[str, Any]) -> Params:
    return validated(Params, config)

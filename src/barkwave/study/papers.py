"""The settings of each paper's own tables and figures."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from annotated_types import Ge, Gt, Le, MaxLen
from pydantic import AfterValidator, PlainValidator

from barkwave.enhance import ENHANCERS
from barkwave.hints import Count, Decibels
from barkwave.study.recipe import ascending
from barkwave.study.schema import Section, unknown


def _enhancer(name: str) -> str:
    if name not in (allowed := ["none", *ENHANCERS]):
        raise ValueError(unknown("enhancer", name, allowed))
    return name


DecibelRange = Annotated[tuple[Decibels, Decibels], AfterValidator(ascending)]
Enhancer = Annotated[str, AfterValidator(_enhancer)]
LearningRate = Annotated[float, Gt(0), Le(10)]

#: The recipes that the paper's Table 3 compares.
TABLE3 = ("bsp-rf", "spd-rf", "projection-rf", "pncc-rf", "mfcc-rf")


class PaperA(Section):
    """Tables 1 to 5, and Figures 4 to 8."""

    name: Literal["a"]
    #: The recipes of Tables 2 and 3. A column is named after its recipe, less any "-rf".
    table3: Annotated[tuple[str, ...], MaxLen(100)] = TABLE3
    #: The recipe that Table 5 and Figures 4, 5, 7 and 8 look into.
    recipe: str = "bsp-rf"
    #: Figure 4's values of K. Each is fitted once.
    components: Annotated[tuple[Count, ...], MaxLen(50)] = (1, 2, 3, 4, 5, 6, 8, 10)
    #: Figure 5's lines.
    enhancers: tuple[Enhancer, ...] = ("none", "wiener", "multiband", "stsa")
    #: The parts of the study's SNRs that Figures 5 and 6 show.
    enhancer_snr_db: DecibelRange = (-10.0, 10.0)
    feature_snr_db: DecibelRange = (-10.0, 5.0)
    #: Where Table 5 and Figure 8 look for confusions; else the first scene, and the nearest SNR.
    scene: str = "wind"
    snr_db: Decibels = -5.0
    #: Figure 7's SNR, or the study's nearest.
    band_snr_db: Decibels = -10.0


class PaperB(Section):
    """Energy maps, the swap and prediction scores."""

    name: Literal["b"]
    #: Folds of the cross-validation within each half.
    validation_folds: Annotated[int, Ge(2), Le(100)] = 15
    #: The recipes whose prediction scores are stacked.
    scores: tuple[str, ...] = ("lda", "subspace")


class PaperC(Section):
    """Packet images, repeated runs and confusion matrices."""

    name: Literal["c"]
    recipe: str = "packet-cnn"
    #: The paper tests only runs whose validation accuracy reaches this percentage.
    gate: Annotated[float, Ge(0), Le(100)] = 97.0


class PaperD(Section):
    """Denoising, learning curves, the learning-rate sweep, species and activations."""

    name: Literal["d"]
    recipe: str = "mel-cnn"
    learning_rates: Annotated[tuple[LearningRate, ...], MaxLen(20)] = (1e-2, 1e-3, 1e-4)


AnyPaper = PaperA | PaperB | PaperC | PaperD
PAPERS: dict[str, type[AnyPaper]] = {"a": PaperA, "b": PaperB, "c": PaperC, "d": PaperD}


def _paper(given: Any) -> AnyPaper:
    if isinstance(given, AnyPaper):
        return given
    settings = given if isinstance(given, Mapping) else {"name": given}
    if (name := str(settings.get("name"))) not in PAPERS:
        raise ValueError(unknown("paper", name, PAPERS))
    return PAPERS[name].model_validate(settings)


Paper = Annotated[AnyPaper, PlainValidator(_paper)]

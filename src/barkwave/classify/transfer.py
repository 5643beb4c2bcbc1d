"""The image networks that Qiu et al. fine-tune on spectrograms, as rivals to their own."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from barkwave.classify.network import BatchSize, Epochs, LearningRate, Network
from barkwave.errors import BarkwaveError
from barkwave.hints import Floats, Ints

if TYPE_CHECKING:
    from torch import nn

    from barkwave.classify.neural.training import Course


@dataclass(kw_only=True, eq=False, repr=False)
class Transfer(Network):
    """SqueezeNet, ShuffleNet or ResNet-18 on the coloured image at its own size, with Adam.

    Weights come from `hub` (a Hugging Face id, such as timm/resnet18.a1_in1k) or from `file`.
    `pretrained=False` trains from scratch. A fitted model holds all its weights.
    """

    takes_validation = only_charts_validation = True
    usual_feature = "log-mel"

    network: Literal["squeezenet", "shufflenet", "resnet18"] = "resnet18"
    pretrained: bool = True
    hub: str | None = None
    file: Path | None = None
    epochs: Epochs = 15
    batch: BatchSize = 128
    learning_rate: LearningRate = 1e-3

    def check(self) -> None:
        super().check()
        sources = (self.hub is not None) + (self.file is not None)
        if self.pretrained and sources != 1 and not hasattr(self, "weights_"):
            raise BarkwaveError(
                f"{self.network} needs its weights from either `hub` or `file`. To train it from "
                "scratch, set `pretrained: false`."
            )
        if sources and not self.pretrained:
            raise BarkwaveError("`pretrained: false` uses no weights; remove `hub` and `file`.")

    def _smallest(self) -> tuple[int, int]:
        return (17, 17) if self.network == "squeezenet" else (1, 1)

    def _build(self) -> "nn.Module":
        from torch import nn

        from barkwave.classify.neural.backbones import BACKBONES, ImageNetScale
        from barkwave.classify.neural.mel_net import Colour

        return nn.Sequential(Colour(), ImageNetScale(), BACKBONES[self.network](len(self.classes_)))

    def _course(self, module: Any, X: Floats, y: Ints) -> "Course":
        from torch.optim import Adam

        from barkwave.classify.neural.backbones import load_pretrained
        from barkwave.classify.neural.training import shuffled

        if self.pretrained:
            load_pretrained(module[-1], self._weights_file(), str(self.file or self.hub))
        optimiser = Adam(module.parameters(), self.learning_rate)
        return shuffled(X, y, self.batch, optimiser, epochs=self.epochs)

    def _weights_file(self) -> Path:
        if self.file is not None:
            return Path(self.file)
        from huggingface_hub import hf_hub_download

        try:
            return Path(hf_hub_download(self.hub, "model.safetensors"))
        except Exception as error:  # The hub lets its HTTP client's errors through.
            raise BarkwaveError(
                f"Cannot fetch model.safetensors of `hub: {self.hub}` ({type(error).__name__}). "
                "Check the id and the network, or name a `file`, or set `pretrained: false`."
            ) from error

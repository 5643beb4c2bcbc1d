"""SqueezeNet 1.1, ShuffleNet V2 ×1.0 and ResNet-18, under their usual state-dict names."""

from collections import OrderedDict
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from barkwave.errors import BarkwaveError

HEADS = ("fc.", "classifier.")


class ImageNetScale(nn.Module):
    """Gives colours in 0…1 the statistics on which the published weights were trained."""

    def forward(self, images: Tensor) -> Tensor:
        mean, deviation = images.new_tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])
        return (images - mean[:, None, None]) / deviation[:, None, None]


class Fire(nn.Module):
    def __init__(self, inputs: int, squeezed: int) -> None:
        super().__init__()
        self.squeeze = nn.Conv2d(inputs, squeezed, 1)
        self.expand1x1 = nn.Conv2d(squeezed, 4 * squeezed, 1)
        self.expand3x3 = nn.Conv2d(squeezed, 4 * squeezed, 3, padding=1)

    def forward(self, maps: Tensor) -> Tensor:
        maps = self.squeeze(maps).relu()
        return torch.cat([self.expand1x1(maps), self.expand3x3(maps)], dim=1).relu()


def squeezenet(classes: int) -> nn.Module:
    """Iandola et al., 2016."""
    pool = nn.MaxPool2d(3, stride=2, ceil_mode=True)
    features = nn.Sequential(
        *(nn.Conv2d(3, 64, 3, stride=2), nn.ReLU()),
        *(pool, Fire(64, 16), Fire(128, 16)),
        *(pool, Fire(128, 32), Fire(256, 32)),
        *(pool, Fire(256, 48), Fire(384, 48), Fire(384, 64), Fire(512, 64)),
    )
    for layer in features.modules():
        if isinstance(layer, nn.Conv2d):  # With PyTorch's default weights, signals fade out.
            nn.init.kaiming_uniform_(layer.weight)
    # The original has a ReLU here. With few classes, it can silence one of them for good.
    classifier = nn.Sequential(nn.Dropout(0.5), nn.Conv2d(512, classes, 1))
    return _named(features=features, classifier=classifier, pool=_average())


class ShuffleUnit(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        half, stride = outputs // 2, 1 if inputs == outputs else 2
        self.branch1 = nn.Sequential()
        if stride == 2:
            self.branch1 = nn.Sequential(
                *_normed(inputs, inputs, 3, stride, groups=inputs),
                *(*_normed(inputs, half, 1), nn.ReLU()),
            )
        self.branch2 = nn.Sequential(
            *(*_normed(inputs if stride == 2 else half, half, 1), nn.ReLU()),
            *_normed(half, half, 3, stride, groups=half),
            *(*_normed(half, half, 1), nn.ReLU()),
        )

    def forward(self, maps: Tensor) -> Tensor:
        left, right = (maps, maps) if len(self.branch1) else maps.chunk(2, dim=1)
        halves = [self.branch1(left).permute(0, 2, 3, 1), self.branch2(right).permute(0, 2, 3, 1)]
        return torch.stack(halves, dim=-1).flatten(-2).permute(0, 3, 1, 2)


def shufflenet(classes: int) -> nn.Module:
    """Ma et al., 2018."""

    def stage(inputs: int, outputs: int, units: int) -> nn.Module:
        rest = (ShuffleUnit(outputs, outputs) for _ in range(units - 1))
        return nn.Sequential(ShuffleUnit(inputs, outputs), *rest)

    return _named(
        conv1=nn.Sequential(*_normed(3, 24, 3, stride=2), nn.ReLU()),
        maxpool=nn.MaxPool2d(3, stride=2, padding=1),
        stage2=stage(24, 116, 4),
        stage3=stage(116, 232, 8),
        stage4=stage(232, 464, 4),
        conv5=nn.Sequential(*_normed(464, 1024, 1), nn.ReLU()),
        pool=_average(),
        fc=nn.Linear(1024, classes),
    )


class Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1, self.bn1 = _normed(inputs, outputs, 3, stride)
        self.conv2, self.bn2 = _normed(outputs, outputs, 3)
        self.downsample = nn.Sequential(*_normed(inputs, outputs, 1, stride) if stride > 1 else ())

    def forward(self, maps: Tensor) -> Tensor:
        change = self.bn2(self.conv2(self.bn1(self.conv1(maps)).relu()))
        return (self.downsample(maps) + change).relu()


def resnet18(classes: int) -> nn.Module:
    """He et al., 2016."""
    conv1, bn1 = _normed(3, 64, 7, stride=2)
    widths = [(64, 64), (64, 128), (128, 256), (256, 512)]
    return _named(
        conv1=conv1,
        bn1=bn1,
        relu=nn.ReLU(),
        maxpool=nn.MaxPool2d(3, stride=2, padding=1),
        **{
            f"layer{number}": nn.Sequential(Residual(inputs, outputs), Residual(outputs, outputs))
            for number, (inputs, outputs) in enumerate(widths, start=1)
        },
        pool=_average(),
        fc=nn.Linear(512, classes),
    )


BACKBONES = {"squeezenet": squeezenet, "shufflenet": shufflenet, "resnet18": resnet18}


def load_pretrained(backbone: nn.Module, path: Path, source: str) -> None:
    """Fill all but the head from a safetensors or PyTorch weights file, which runs no code."""
    try:
        if path.suffix == ".safetensors":
            state = load_file(path)
        else:
            state = torch.load(path, map_location="cpu", weights_only=True)
        body = {name: value for name, value in state.items() if not name.startswith(HEADS)}
    except Exception as error:  # unpickling can raise nearly anything
        raise BarkwaveError(
            f"Cannot read weights from {source}. Name a .safetensors file, or a state dict "
            "saved by torch.save."
        ) from error
    own = backbone.state_dict()
    for name, value in own.items():
        needed = not name.startswith(HEADS) and not name.endswith("num_batches_tracked")
        if needed and getattr(body.get(name), "shape", None) != value.shape:
            raise BarkwaveError(
                f"{source} holds no {name} of shape {tuple(value.shape)}; name weights that were "
                "made for this `network`."
            )
    if strangers := body.keys() - own.keys():
        raise BarkwaveError(f"{source} holds {min(strangers)}, so it is for another `network`.")
    backbone.load_state_dict(own | body)


def _normed(
    inputs: int, outputs: int, kernel: int, stride: int = 1, groups: int = 1
) -> tuple[nn.Module, nn.Module]:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)
    return convolution, nn.BatchNorm2d(outputs)


def _average() -> nn.Module:
    return nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten())


def _named(**layers: nn.Module) -> nn.Module:
    return nn.Sequential(OrderedDict(layers))

"""The one training loop, and conversion between modules and plain arrays."""

import logging
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from barkwave.errors import BarkwaveError
from barkwave.hints import Floats, Ints

Arrays = dict[str, NDArray[Any]]
#: Inputs, class weights `(batch, classes)`, and whatever else the loss takes.
Batch = tuple[Tensor, ...]

HISTORY = ("loss", "accuracy", "validation_loss", "validation_accuracy")
LOG_EVERY_S = 10
#: This many input values are scored at once, so that the activations stay in the CPU's cache.
SCORING_VALUES = 1 << 17

log = logging.getLogger(__name__)


@dataclass
class Course:
    """How to train one module.

    `batches` gives an epoch's `steps` batches. `loss` takes the module's outputs, then the rest.
    `schedule` maps the share of steps done to a factor on each learning rate. With `patience`,
    training stops that many epochs after the least validation loss, and keeps that epoch's weights.
    """

    epochs: int
    steps: int
    batches: Callable[[], Iterator[Batch]]
    optimiser: torch.optim.Optimizer
    schedule: Callable[[float], float] = lambda done: 1.0
    loss: Callable[..., Tensor] = nn.functional.cross_entropy
    patience: int | None = None


def shuffled(
    X: Floats, y: Ints, batch: int, optimiser: torch.optim.Optimizer, **course: Any
) -> Course:
    """The usual course: each epoch shows every clip once, in batches of nearly equal size."""
    steps = math.ceil(len(X) / batch)
    targets = nn.functional.one_hot(torch.from_numpy(y)).float()

    def batches() -> Iterator[Batch]:
        for rows in torch.randperm(len(X)).tensor_split(steps):
            yield torch.from_numpy(X[rows.numpy()]), targets[rows]

    return Course(steps=steps, batches=batches, optimiser=optimiser, **course)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Make all that PyTorch draws follow `seed`, and leave the caller's generators alone."""
    # With an outdated driver, PyTorch counts GPUs that it cannot use.
    gpus = range(torch.cuda.device_count() if torch.cuda.is_available() else 0)
    with (
        torch.random.fork_rng(devices=gpus),
        torch.backends.cudnn.flags(enabled=True, benchmark=False, deterministic=True),
    ):
        torch.manual_seed(seed)
        yield


def train(module: nn.Module, course: Course, validation: tuple[Floats, Ints] | None) -> Arrays:
    """Train `module`, which returns logits, in place. Gives `HISTORY`, a value for each epoch."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    module.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    rates = [(group, group["lr"]) for group in course.optimiser.param_groups]
    norms = [part for part in module.modules() if isinstance(part, nn.BatchNorm1d | nn.BatchNorm2d)]
    history: list[tuple[float, ...]] = []
    best_loss, best_epoch, best = math.inf, 0, None
    logged = time.monotonic()
    for epoch in range(course.epochs):
        module.train()
        total_loss, right, seen = 0.0, 0, 0
        for step, (inputs, *targets) in enumerate(course.batches(), epoch * course.steps):
            done = (step + 0.5) / (course.epochs * course.steps)
            for group, rate in rates:
                group["lr"] = rate * course.schedule(done)
            if step < 10:  # Average plainly at first, or a short run keeps the initial statistics.
                for norm in norms:
                    norm.momentum = 1 / (step + 1)
            loss, hits = _step(module, course, *(each.to(device) for each in [inputs, *targets]))
            total_loss += loss * len(inputs)
            right += hits
            seen += len(inputs)
            if time.monotonic() - logged > LOG_EVERY_S:
                logged = time.monotonic()
                log.info("Training: %.0f%% done, loss %.3f", 100 * done, total_loss / seen)
        held_loss, held_accuracy = _validate(module, validation)
        history.append((total_loss / seen, right / seen, held_loss, held_accuracy))
        if course.patience is not None and validation is not None:
            if held_loss < best_loss:
                best_loss, best_epoch, best = held_loss, epoch, weights(module)
            elif epoch - best_epoch >= course.patience:
                break
    if best is not None:
        load(module, best)
    return dict(zip(HISTORY, np.array(history, dtype=np.float32).T.copy(), strict=True))


def half_precision(values: Tensor) -> bool:
    """Whether to train in bfloat16. Where it is only emulated, it is slower than float32."""
    return values.is_cpu and torch.cpu._is_avx512_bf16_supported()


def _step(module: nn.Module, course: Course, inputs: Tensor, *targets: Tensor) -> tuple[float, int]:
    """Learn from one batch. Gives its mean loss, and how many of it were right."""
    with torch.autocast("cpu", torch.bfloat16, enabled=half_precision(inputs)):
        given = module(inputs)
    logits, *others = (each.float() for each in (given if isinstance(given, tuple) else [given]))
    loss = course.loss(logits, *others, *targets)
    if not loss.isfinite():
        raise BarkwaveError("Training diverged; lower the classifier's `learning_rate`.")
    module.zero_grad()
    loss.backward()
    course.optimiser.step()
    return loss.item(), int((logits.argmax(1) == targets[0].argmax(1)).sum())


def _validate(module: nn.Module, validation: tuple[Floats, Ints] | None) -> tuple[float, float]:
    if validation is None:
        return math.nan, math.nan
    logits, y = outputs(module.eval(), validation[0]), torch.from_numpy(validation[1])
    right = logits.argmax(1) == y
    return nn.functional.cross_entropy(logits, y).item(), right.float().mean().item()


def outputs(module: nn.Module, X: Floats) -> Tensor:
    """The module's outputs for images `(clips, rows, columns)`, in float32."""
    device = next(module.parameters()).device
    step = max(1, SCORING_VALUES // math.prod(X.shape[1:]))
    with torch.inference_mode():
        batches = (torch.tensor(X[i : i + step], device=device) for i in range(0, len(X), step))
        # Small tensors kept between large ones would fragment the heap, so keep lists.
        return torch.tensor([row for batch in batches for row in module(batch).tolist()])


def weights(module: nn.Module) -> Arrays:
    """A copy of the module's state."""
    return {name: value.cpu().numpy().copy() for name, value in module.state_dict().items()}


def load(module: nn.Module, arrays: Arrays) -> None:
    """The inverse of `weights`."""
    module.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})


def rebuild(build: Callable[[], nn.Module], arrays: Arrays) -> nn.Module:
    """A module on the CPU that holds `arrays`, ready to predict."""
    with seeded(0):
        module = build()
    try:
        load(module, arrays)
    except (RuntimeError, TypeError) as error:
        raise BarkwaveError(
            "The network's weights do not suit its settings; build the model again."
        ) from error
    return module.to(memory_format=torch.channels_last).eval()  # type: ignore[call-overload]

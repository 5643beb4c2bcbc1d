"""BirdNET 2.4's embedding, from the weights in its TFLite file but with far less work.

The file spends two thirds of its time on two mel images. Each takes the real part of a windowed
frame's spectrum, and sums it into bands before squaring. All of that is linear in the frame, so
one small matrix does it. ONNX Runtime runs the convolutions.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import rfft

from barkwave.hints import Floats
from barkwave.pretrained.convolutions import convolutions, multiplier
from barkwave.pretrained.tflite_file import TfliteFile

HOPS = (278, 280)
#: The samples that give images of 383 frames, not 511. Both widths halve six times with the same
#: padding, which the weights are used to.
SHORT_WINDOW = 2048 + 382 * HOPS[0]
#: The most that a logit may differ from the file's own. A score then differs by a quarter of it.
TOLERANCE = 0.004
#: A band this faint, as in silence or above a recording's Nyquist frequency, holds mostly rounding
#: errors, which the power magnifies. A frame with this share of them is made as the file makes it.
FAINT, MANY = 1e-5, 1 / 6


class MelImage:
    """From a waveform to `(frames, bands)`, with the highest band first."""

    def __init__(self, window: Floats, bands: Floats, power: float, hop: int) -> None:
        self._window, self._power, self._hop = window, power, hop
        self._bands = bands[::-1, : np.flatnonzero(bands.any(axis=0))[-1] + 1].T.copy()
        # Summing the real parts of some bins is a product with the real part of the sum's own DFT.
        cosines = rfft(self._bands.astype(float), len(window), axis=0).real
        # That is symmetric, as is the window, which starts at zero. So sample n can first be added
        # to sample N − n. The middle one is then counted twice.
        cosines[-1] /= 2
        matrix = (cosines * window[: len(cosines), None])[1:]
        self._times_matrix = multiplier(matrix.astype(np.float32))
        self._of_ones = 2 * matrix.sum(axis=0).astype(np.float32)

    def __call__(self, wave: Floats, sounding: int) -> Floats:
        """From sample `sounding` on, the waveform is constant."""
        frames, half = self._framed(wave), len(self._window) // 2
        count = -(-sounding // self._hop)
        offset = wave.mean()  # without it the sums are smaller, and so are their errors
        onward = self._framed(wave - offset)[:count, 1 : half + 1]
        # Reading a reversed copy forwards is faster than reading backwards.
        back = self._framed(wave[::-1] - offset, -1)[:count, :half]
        image = np.empty((len(frames), self._bands.shape[1]), np.float32)
        image[:count] = self._times_matrix(onward + back) + offset * self._of_ones
        faint = np.flatnonzero(
            np.count_nonzero(np.abs(image[:count]) < FAINT, axis=1) >= MANY * image.shape[1]
        )
        image[faint] = self._literally(frames[faint])
        image[count:] = self._literally(frames[-1:])
        with np.errstate(divide="ignore"):  # NumPy's own power is fast only with AVX-512
            return np.exp(np.log(np.square(image)) * self._power)

    def _framed(self, wave: Floats, direction: int = 1) -> Floats:
        return sliding_window_view(wave, len(self._window))[:: direction * self._hop]

    def _literally(self, frames: Floats) -> Floats:
        spectra = rfft((frames * self._window).astype(float))[:, : len(self._bands)]
        return spectra.real.astype(np.float32) @ self._bands


def fast_embedding(file: TfliteFile, embedding: int) -> Callable[[Floats], Floats] | None:
    """From windows `(batch, samples)`, of the file's length or `SHORT_WINDOW`, to that tensor.

    None unless the file is built as expected, and a trial gives the logits that it gives.
    """
    assert file.samples
    noise = np.random.default_rng(0).standard_normal((1, file.samples), np.float32)
    if not (dense := file.dense(embedding, file.outputs[0])):
        return None
    try:
        embed = _rebuilt(file, embedding, noise[0])
    except (KeyError, ValueError):  # such as the 8-bit variant
        return None
    (own,), (weights, biases) = file.runner(file.outputs[:1], once=True)(noise), dense
    return embed if np.abs(embed(noise) @ weights.T + biases - own).max() <= TOLERANCE else None


def _rebuilt(file: TfliteFile, embedding: int, example: Floats) -> Callable[[Floats], Floats]:
    powers = [step for step in file.steps if step.kind == "POW"]
    images = []
    for power, hop in zip(powers, HOPS, strict=True):
        bands = file.latest("FULLY_CONNECTED", power.output)
        window = file.latest("MUL", bands.output)
        weights = [file.constant(step.inputs[1]) for step in (window, bands, power)]
        images.append(MelImage(weights[0], weights[1], weights[2].item(), hop))

    def pictured(wave: Floats) -> list[Floats]:
        wave = wave - wave.min()
        wave = (wave / (wave.max() + np.float32(1e-6)) - 0.5) * 2
        differs = wave != wave[-1]
        sounding = len(wave) - int(differs[::-1].argmax()) if differs.any() else 0
        return [image(wave, sounding).T for image in images]

    after = file.steps[file.steps.index(powers[-1]) :]
    joined = [step.output for step in after if step.kind == "CONCATENATION"]
    source, *_ = joined
    network = cache(lambda shape: convolutions(file, source, shape, embedding))
    network(np.shape(pictured(example)))

    def embed(windows: Floats) -> Floats:
        images = np.array(list(map(pictured, windows)))
        return network(images.shape[1:])(images)[:, :, 0, 0]

    return embed

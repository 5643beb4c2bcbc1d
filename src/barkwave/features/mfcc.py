"""Mel-frequency cepstral coefficients."""

from dataclasses import dataclass

from barkwave.audio.filterbanks import Bands
from barkwave.audio.stft import Milliseconds
from barkwave.features.cepstral import CepstralFeature
from barkwave.features.log_mel import LogMel
from barkwave.hints import Floats


@dataclass(kw_only=True, eq=False, repr=False)
class MFCC(CepstralFeature, LogMel):
    """The cosine transform of `LogMel`, with the settings of Huang & Li (2018) as defaults.

    One clip gives the means over time of the first `coefficients`, and then their deviations.
    """

    sample_rate: int = 8000
    frame_ms: Milliseconds = 32.0
    hop_ms: Milliseconds = 16.0
    bands: Bands = 24
    coefficients: Bands = 12

    def shape(self, samples: int) -> tuple[int, ...]:
        LogMel.shape(self, samples)
        return CepstralFeature.shape(self, samples)

    def _levels(self, clips: Floats) -> Floats:
        return self.decibels(clips)

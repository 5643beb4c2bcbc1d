"""Features: clips in, one row of values a clip out."""

from barkwave.core.registry import Registry

FEATURES = Registry(
    __name__,
    {
        "bsp": "bark_projection:BarkProjection",
        "projection": "projection:SpectrogramProjection",
        "spd": "spd:SPD",
        "pncc": "pncc:PNCC",
        "mfcc": "mfcc:MFCC",
        "pseudo-colour": "pseudo_colour:PseudoColour",
        "matching-pursuit": "matching_pursuit:MatchingPursuit",
        "band-energy": "band_energy:BandEnergy",
        "packet-image": "packet_image:PacketImage",
        "log-mel": "log_mel:LogMel",
        "mel-power": "mel_power:MelPower",
        "embedding": "embedding:Embedding",
    },
)
__getattr__ = FEATURES.attribute

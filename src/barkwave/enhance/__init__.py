"""Enhancers: clips in, clips of the same length with less noise out."""

from barkwave.core.registry import Registry

ENHANCERS = Registry(
    __name__,
    {
        "stsa": "stsa:STSA",
        "wiener": "wiener:Wiener",
        "multiband": "multiband:MultiBand",
        "multitaper": "multitaper:Multitaper",
        "soft-gate": "soft_gate:SoftGate",
    },
)
__getattr__ = ENHANCERS.attribute

"""Saved models: `load_model`, then `predict` for clips, `scan` and `evaluate`."""

from barkwave.core.registry import Registry

__getattr__ = Registry(
    __name__,
    {
        "load_model": "model:load_model",
        "species_model": "species:species_model",
        "predict": "prediction:predict",
        "scan": "scanning:scan",
        "evaluate": "evaluation:evaluate",
    },
).attribute

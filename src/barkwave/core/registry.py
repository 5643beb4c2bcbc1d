"""Names of methods, as `params.yaml` and model files spell them."""

from importlib import import_module
from typing import Any


class Registry(dict[str, str]):
    """Maps a method's name to "module:Class" inside a package, and imports it when first used."""

    def __init__(self, package: str, methods: dict[str, str]) -> None:
        super().__init__({name: f"{package}.{place}" for name, place in methods.items()})
        self.package = package

    def attribute(self, class_name: str) -> Any:
        """A class by its name. As a package's `__getattr__`, it imports only that one method."""
        for place in self.values():
            if place.endswith(f":{class_name}"):
                return locate(place)
        raise AttributeError(f"module {self.package!r} has no attribute {class_name!r}")


def locate(place: str) -> Any:
    """Import "module:name"."""
    module, name = place.split(":")
    return getattr(import_module(module), name)

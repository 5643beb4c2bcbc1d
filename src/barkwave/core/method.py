"""An estimator described by data, so that it can be hashed, sent to a job or saved in a model."""

import inspect
from dataclasses import dataclass, replace
from typing import Any

from barkwave.core.registry import locate


@dataclass(frozen=True)
class Method:
    name: str  # in its registry
    place: str  # "module:Class"
    settings: dict[str, Any]

    def build(self) -> Any:
        return locate(self.place)(**self.settings)

    def given(self, **settings: Any) -> "Method":
        """This method with those of `settings` that it takes."""
        accepted = inspect.signature(locate(self.place)).parameters
        taken = {name: value for name, value in settings.items() if name in accepted}
        return replace(self, settings=self.settings | taken)

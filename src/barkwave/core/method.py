"""An estimator described by data, so that it can be hashed, sent to a job or saved in a model."""

from dataclasses import dataclass, replace
from functools import cache
from inspect import Parameter, signature
from typing import Any

from barkwave.core.registry import locate

#: Settings that the study gives a method, and that `params.yaml` therefore cannot.
GIVEN = {"sample_rate", "input_shape", "seed"}


@dataclass(frozen=True)
class Method:
    name: str  # as `params.yaml` spells it
    place: str  # "module:Class"
    settings: dict[str, Any]

    def build(self) -> Any:
        return locate(self.place)(**self.settings)

    def given(self, **settings: Any) -> "Method":
        """This method with those of `settings` that it takes."""
        accepted = parameters_of(locate(self.place))
        taken = {name: value for name, value in settings.items() if name in accepted}
        return replace(self, settings=self.settings | taken)


@cache
def parameters_of(make: Any) -> dict[str, Parameter]:
    """What a class or function takes by name, and what its `**kwargs` hand on to a base class."""
    try:
        listed = list(signature(make, eval_str=True).parameters.values())
    except NameError:  # Its annotations use a name that it imports only for a type checker.
        listed = [
            each.replace(annotation=each.empty) for each in signature(make).parameters.values()
        ]
    named = {each.name: each for each in listed if not each.kind.name.startswith("VAR_")}
    if isinstance(make, type) and any(each.kind is each.VAR_KEYWORD for each in listed):
        for base in make.__bases__:
            inherited = parameters_of(base).items()
            named = {
                name: each for name, each in inherited if each.default is not each.empty
            } | named
    return named

"""Checking parameters, and saying plainly what is wrong with them."""

import inspect
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from functools import cache
from typing import Any, TypeVar, get_type_hints

from pydantic import BaseModel, ConfigDict, ValidationError, create_model, model_validator

from barkwave.core.method import Method
from barkwave.core.registry import Registry, locate
from barkwave.errors import BarkwaveError

#: Settings that the study gives a method, and that `params.yaml` therefore cannot.
GIVEN = {"sample_rate", "input_shape", "seed"}


class Section(BaseModel):
    """A mapping in `params.yaml`. It takes no key that it does not know."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _only_known_keys(cls, given: Any) -> Any:
        if isinstance(given, Mapping):
            for key, value in given.items():
                if key in cls.model_fields:
                    continue
                # An override cannot delete a key, so null stands for "not set", unless misspelt.
                if value is not None or get_close_matches(str(key), cls.model_fields, cutoff=0.75):
                    raise ValueError(unknown("key", key, cls.model_fields))
        elif not isinstance(given, BaseModel):
            raise ValueError(f"expected the keys {', '.join(cls.model_fields)}, not {given!r}")
        return given


AnySection = TypeVar("AnySection", bound=Section)


def unknown(kind: str, name: object, allowed: Collection[str]) -> str:
    close = get_close_matches(str(name).lower(), allowed, n=1)
    hint = f" (did you mean {close[0]!r}?)" if close else ""
    return f"unknown {kind} {name!r}{hint}; allowed: {', '.join(allowed) or 'none'}"


def validated(section: type[AnySection], given: Any) -> AnySection:
    try:
        return section.model_validate(given)
    except ValidationError as error:
        raise BarkwaveError("\n".join(["Bad parameters:", *_faults(error)])) from None


def _faults(error: ValidationError) -> list[str]:
    """A line for each key at fault. The branches of a union show as one choice."""
    faults: dict[str, list[str]] = {}
    values: dict[str, str] = {}
    for fault in error.errors():
        key = ".".join(str(part) for part in fault["loc"] if _is_key(part))
        message = fault["msg"].removeprefix("Value error, ").replace("Input should", "should")
        if message not in faults.setdefault(key, []):
            faults[key].append(message)
        if fault["type"] not in ("value_error", "missing"):
            values[key] = f", not {fault['input']!r}"
    return [
        f"  {key or 'top level'}: {', or '.join(messages)}{values.get(key, '')}"[:600]
        for key, messages in faults.items()
    ]


def _is_key(part: str | int) -> bool:
    """Pydantic's paths also name the branch of a union that it tried."""
    branch = str(part)
    return "[" not in branch and not branch.startswith("constrained-") and branch not in _TYPES


_TYPES = {"int", "float", "str", "bool"}


def method(registry: Registry, kind: str, given: Any) -> Method:
    """A method from `name` or `{name: ..., setting: ...}`, checked against its constructor."""
    if isinstance(given, Method):
        return given
    settings = dict(given) if isinstance(given, Mapping) else {"name": given}
    name = settings.pop("name", None)
    if name is None:
        raise ValueError(f"needs a `name`, one of: {', '.join(registry)}")
    if not isinstance(name, str) or name not in registry:
        raise ValueError(unknown(kind, name, registry))
    section = _settings_of(registry[name])
    for key in [key for key in settings if key not in section.model_fields]:
        if settings.pop(key) is not None:
            raise ValueError(
                f"{name}: {unknown('key', key, section.model_fields)}. "
                "An override drops another method's setting with null"
            )
    checked = section.model_validate(settings)
    return Method(name, registry[name], checked.model_dump())


@cache
def _settings_of(place: str) -> type[Section]:
    constructor = locate(place).__init__
    hints = get_type_hints(constructor, include_extras=True)
    fields: dict[str, Any] = {
        name: (hints[name], ... if parameter.default is parameter.empty else parameter.default)
        for name, parameter in inspect.signature(constructor).parameters.items()
        if name in hints and name not in GIVEN
    }
    validating = type("Settings", (Section,), {"model_config": ConfigDict(validate_default=True)})
    return create_model(place, __base__=validating, **fields)

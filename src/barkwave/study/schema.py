"""Checking parameters, and saying plainly what is wrong with them."""

import re
from collections.abc import Mapping
from difflib import get_close_matches
from functools import cache
from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any, TypeVar
from warnings import catch_warnings

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    create_model,
    model_validator,
)
from pydantic_core import core_schema

from barkwave.classify import CLASSIFIERS
from barkwave.core.method import GIVEN, Method, parameters_of
from barkwave.core.registry import locate
from barkwave.enhance import ENHANCERS
from barkwave.errors import BarkwaveError, unknown
from barkwave.features import FEATURES

REGISTRIES = {"enhancer": ENHANCERS, "feature": FEATURES, "classifier": CLASSIFIERS}


def _with_strict_numbers(schema: Any) -> Any:
    """Put each number of a pydantic schema in strict mode, where neither `yes` nor 1.000 is 1.

    A wholly strict model would also refuse lists for tuples and text for paths.
    """
    if type(schema) is list:
        return [_with_strict_numbers(each) for each in schema]
    if type(schema) is not dict or schema.get("strict") is True:
        return schema
    if schema.get("type") in ("int", "float"):
        return core_schema.no_info_before_validator_function(_numbers, schema | {"strict": True})
    return {key: _with_strict_numbers(each) for key, each in schema.items()}


def _numbers(given: Any) -> Any:
    """Read the numbers that arrive as text: YAML's 1e-3, and all that `--config` nests."""
    if isinstance(given, str) and re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", given):
        return int(given) if given.lstrip("-+").isdigit() else float(given)
    if isinstance(given, dict):
        return {_numbers(key): _numbers(each) for key, each in given.items()}
    return [_numbers(each) for each in given] if isinstance(given, list) else given


class Section(BaseModel):
    """A mapping in `params.yaml`. It takes no key that it does not know."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> Any:
        return _with_strict_numbers(handler(source))

    @model_validator(mode="before")
    @classmethod
    def _only_known_keys(cls, given: Any) -> Any:
        fields = cls.model_fields
        if isinstance(given, Mapping):
            # An override cannot delete a key. So when it changes the kind of a recipe or a paper,
            # it sets the other kind's keys to null.
            has_kinds = not fields.keys().isdisjoint(["feature", "blend", "name"])
            for key in [key for key in given if key not in fields]:
                misspelt = get_close_matches(str(key), fields, cutoff=0.75)
                if given[key] is not None or misspelt or not has_kinds:
                    raise ValueError(unknown("key", key, fields))
        elif not isinstance(given, BaseModel):
            raise ValueError(f"expected the keys {', '.join(fields)}, not {given!r}")
        return given


AnySection = TypeVar("AnySection", bound=Section)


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


def method(kind: str, given: Any) -> Method:
    """A method from `name` or `{name: ..., setting: ...}`, checked against its constructor."""
    if isinstance(given, Method):
        return given
    settings = dict(given) if isinstance(given, Mapping) else {"name": given}
    name, registry = settings.pop("name", None), REGISTRIES[kind]
    if name is None:
        raise ValueError(f"needs a `name`, one of: {', '.join(registry)}")
    if isinstance(name, str) and name in registry:
        return Method(name, registry[name], _checked(name, locate(registry[name]), settings))
    if not isinstance(name, str) or not re.fullmatch(r"\w+(\.\w+)*:\w+", name):
        raise ValueError(f"{unknown(kind, name, registry)}, or a class such as methods.mine:Mine")

    from barkwave.study.outside import OutsideMethod, imported  # It imports scikit-learn.

    checked = _checked(name, imported(name), settings)
    # Its defaults are in its code's digest already, but the content of a file is not.
    kept = {key: each for key, each in checked.items() if key in settings or isinstance(each, Path)}
    return OutsideMethod(name, name, kept, kind)


def _checked(name: str, make: Any, settings: dict[str, Any]) -> dict[str, Any]:
    section = _settings_of(make)
    known = section.model_fields
    for key in [key for key in settings if key not in known]:
        if settings.pop(key) is not None:
            raise ValueError(
                f"{name}: {unknown('key', key, known)}. "
                "An override drops another method's setting with null"
            )
    return dict(section.model_validate(settings))


class _Settings(Section):
    model_config = ConfigDict(arbitrary_types_allowed=True)


@cache
def _settings_of(make: Any) -> type[Section]:
    fields: dict[str, Any] = {
        name: (
            _unannotated(make, each)
            if each.annotation is each.empty
            else each.annotation or type(None),
            ... if each.default is each.empty else each.default,
        )
        for name, each in parameters_of(make).items()
        if name not in GIVEN
    }
    with catch_warnings(action="ignore"):  # Pydantic warns of a setting named `copy`, say.
        return create_model("Settings", __base__=_Settings, **fields)


def _unannotated(make: Any, parameter: Parameter) -> Any:
    """Any value will do, except `yes` or `no` for a number, which Python would take for 1 or 0."""
    if isinstance(default := parameter.default, bool):
        return bool
    allowed = str(getattr(make, "_parameter_constraints", {}).get(parameter.name, ""))
    is_number = "bool" not in allowed if allowed else isinstance(default, int | float)

    def read(given: Any) -> Any:
        if is_number and isinstance(given, bool):
            raise ValueError(f"should not be yes or no; its default is {default!r}")
        return _numbers(given)

    return Annotated[Any, BeforeValidator(read)]

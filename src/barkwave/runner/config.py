"""Reading parameters as Snakemake does, but refusing the slips that it would pass over.

Types are checked later, in study/schema.py. This sees only what is lost once a file is parsed.
"""

import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml
from snakemake.common.configfile import load_configfile
from snakemake.exceptions import WorkflowError
from snakemake.utils import update_config

from barkwave.errors import BarkwaveError, unknown
from barkwave.project import TEMPLATE

PARAMS = Path("params.yaml")
MOST_BYTES, MOST_LEVELS, MOST_VALUES = 1_000_000, 20, 50_000
TOO_BIG = (
    f"it may hold {MOST_BYTES:,} bytes, {MOST_LEVELS} levels and {MOST_VALUES:,} values at most, "
    "counting each alias in full."
)
#: How each type may be spelt. YAML would also read 0500 as 320, 1:30 as 90, and dates.
SPELLINGS = dict.fromkeys(["str", "bool", "null", "merge"], ".*") | {
    "int": r"[-+]?(0|[1-9][\d_]*)",
    "float": "[^:]*",
}
#: The keys whose values are text, where 1.10 must not turn into 1.1.
TEXT = {"run", "corpus", "labels", "label_column", "test", "train", "scenes"}
TEXT |= {"recordings", "exclude"}
NAMED = {"studies": "study", "surveys": "survey", "recipes": "recipe"}


def load_config(overrides: Iterable[Path] = ()) -> dict[str, Any]:
    """`params.yaml` with each override merged in, in turn."""
    if not PARAMS.exists():
        raise BarkwaveError("There is no params.yaml here. Run this in a project's folder.")
    config: dict[str, Any] = {}
    for file in [PARAMS, *overrides]:
        try:
            changes = load_configfile(proofread(file))
        except WorkflowError as error:
            raise BarkwaveError(str(error)) from None
        for fault in _idle_nulls(config, changes, ()) if config else _stray_nulls(changes):
            raise BarkwaveError(f"{file}: {fault}")
        update_config(config, changes)
    return config


def _stray_nulls(params: dict[Any, Any]) -> Iterator[str]:
    """A null in params.yaml took its recipe's place, so only a shipped name is known to be one."""
    for name, study in _mapping(params.get("studies")).items():
        for recipe, body in _mapping(_mapping(study).get("recipes")).items():
            if body is None and f"      {recipe}:" not in (TEMPLATE / PARAMS).read_text("utf-8"):
                yield (
                    f"studies.{name}.recipes: null removes nothing, as there is no recipe "
                    f"{recipe!r}. Delete that line, or switch a recipe off with `enabled: false`."
                )


def _mapping(value: Any) -> dict[Any, Any]:
    return value if isinstance(value, dict) else {}


def _idle_nulls(base: Any, changes: dict[Any, Any], path: tuple[str, ...]) -> Iterator[str]:
    """The nulls of an override that were meant to remove something, and do not."""
    base = _mapping(base)
    names, kind = list(map(str, base)), NAMED.get(path[-1]) if path else None
    for key, value in changes.items():
        if isinstance(value, dict):
            yield from _idle_nulls(base.get(key), value, (*path, str(key)))
        elif value is None and key not in base:
            misspelt = get_close_matches(str(key), names, cutoff=0.75)
            if kind or misspelt:
                fault = unknown(kind or "key", key, names)
                yield f"{'.'.join(path)}: null removes nothing: {fault}"


def proofread(file: Path | str) -> Path | str:
    """Returns `file`, unless its YAML or JSON is broken or does not say what it seems to."""
    if not Path(file).is_file():
        return file
    try:
        if Path(file).stat().st_size > MOST_BYTES:
            raise yaml.YAMLError(TOO_BIG)
        text = Path(file).read_text(encoding="utf-8")
        # JSON is YAML too, but for its tabs.
        root = yaml.compose(
            text.expandtabs() if text.lstrip()[:1] == "{" else text, yaml.SafeLoader
        )
        if not isinstance(root, yaml.MappingNode):
            raise yaml.YAMLError("it should hold keys, such as `studies`.")
        for count, (node, key) in enumerate(_walk(root, "", 0)):
            if count > MOST_VALUES:
                raise yaml.YAMLError(TOO_BIG)
            for place, slip in _slips(node, key):
                raise yaml.YAMLError(f"line {place.start_mark.line + 1}: {slip}")
    except UnicodeError:
        raise WorkflowError(f"{file}: save it as UTF-8.") from None
    except RecursionError:
        raise WorkflowError(f"{file}: {TOO_BIG}") from None
    except yaml.YAMLError as error:
        said = str(error).replace('"<unicode string>", ', "")
        if isinstance(error, yaml.MarkedYAMLError):
            said += "\nLook near there for a tab, a no-break space, or a missing colon or bracket."
        raise WorkflowError(f"{file}: {said}") from None
    return file


def _walk(node: yaml.Node, key: Any, level: int) -> Iterator[tuple[yaml.Node, str | None]]:
    """Each node with the key that it stands under, or with None if it is a key itself."""
    if level > MOST_LEVELS:
        raise yaml.YAMLError(TOO_BIG)
    yield node, key
    for item in node.value if isinstance(node, yaml.CollectionNode) else ():
        if isinstance(node, yaml.SequenceNode):
            yield from _walk(item, key, level + 1)
        elif isinstance(item[0], yaml.ScalarNode):
            yield item[0], None
            yield from _walk(item[1], item[0].value, level + 1)
        else:
            raise yaml.YAMLError(f"line {item[0].start_mark.line + 1}: a key should be a name.")


def _slips(node: yaml.Node, key: str | None) -> Iterator[tuple[yaml.Node, str]]:
    if isinstance(node, yaml.ScalarNode):
        kind, text = node.tag.rpartition(":")[2], node.value
        if not re.fullmatch(SPELLINGS.get(kind, "(?!)"), text, re.DOTALL):
            yield node, f"YAML misreads {text}. Write a number in plain digits, or text in quotes."
        is_text = key is None or key in TEXT
        if (
            is_text
            and kind in ("int", "float", "bool")
            and str(read := yaml.safe_load(text)) != text
        ):
            yield node, f"YAML reads {text} as {read}. Put it in quotes."
    elif isinstance(node, yaml.SequenceNode):
        gaps = [(b.start_mark.index - a.end_mark.index, a, b) for a, b in pairwise(node.value)]
        joined = any(gap == 1 and f"{a.value}{b.value}".lstrip("-").isdigit() for gap, a, b in gaps)
        if joined and any(gap > 1 for gap, _, _ in gaps):  # [2,5, 7,5] has decimal commas.
            yield node, f"{key}: put a space after each comma, and a point in decimals."
    elif isinstance(node, yaml.MappingNode):
        seen = set()
        for name, value in node.value:
            if str(name.value) in seen:
                yield name, f"{name.value!r} is given twice. Join the two, or delete one."
            seen.add(str(name.value))
            if value.value == "" and not value.style and (node.flow_style or key in NAMED):
                spacing = "Put a space after each colon, and a point in decimals."
                cure = spacing if node.flow_style else "Indent its keys, or remove it with null."
                yield name, f"{name.value!r} has no value. {cure}"

"""Rendering the page's templates. Their shared macros are in markup.html.

A template lies beside the module of its name, and so counts as that module's code in a key.
"""

import base64
import math
from pathlib import Path
from typing import Any

#: A page shows no more rows of a table than this; the published files hold the rest.
MOST_ROWS = 200


def render(template: str, **values: Any) -> bytes:
    """`template` is named from this folder, or from the package's."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(list(Path(__file__).parents)[:2]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": _number, "data": _data_url}
    environment.tests["missing"] = _is_missing
    environment.globals["most_rows"] = MOST_ROWS
    return environment.get_template(template).render(**values).encode()


def _is_missing(value: float | None) -> bool:
    return value is None or math.isnan(value)


def _number(value: float, form: str = ".1f") -> str:
    return "–" if _is_missing(value) else format(value + 0.0, form).replace("-", "−")


def _data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"

"""The exceptions that users are meant to see."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class BarkwaveError(ValueError):
    """Bad input. The message names the file or key, and the cure."""


class MissingExtraError(BarkwaveError):
    """A method needs an optional part of the installation."""


def unknown(kind: str, name: object, allowed: Collection[str]) -> str:
    close = get_close_matches(str(name).lower(), allowed, n=1)
    hint = f" (did you mean {close[0]!r}?)" if close else ""
    return f"unknown {kind} {name!r}{hint}; allowed: {', '.join(allowed) or 'none'}"


def require_installed(method: str, missing_extra: str | None) -> None:
    if missing_extra:
        raise MissingExtraError(
            f"{method!r} needs the extra `{missing_extra}`. Install it from barkwave's folder "
            f"with: pip install -e '.[{missing_extra}]'"
        )


@contextmanager
def about(subject: str) -> Iterator[None]:
    """Put the key or file that is being worked on before any message."""
    try:
        yield
    except BarkwaveError as error:
        raise type(error)(f"{subject}: {error}") from None

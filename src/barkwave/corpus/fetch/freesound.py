"""Freesound's API v2: the previews of sounds that match a search."""

from collections.abc import Iterator, Sequence
from itertools import chain, count
from pathlib import Path

from pydantic import BaseModel

from barkwave.corpus.fetch.client import Client, key_from
from barkwave.corpus.fetch.download import Item, Progress, Report, download, first_matches
from barkwave.errors import BarkwaveError

BASE_URL = "https://freesound.org/apiv2"
KEY_VARIABLE = "FREESOUND_API_KEY"
INTERVAL_S = 1.0
PAGE_SIZE = 150  # the API's largest
PREVIEW = "preview-hq-ogg"


class _Sound(BaseModel):
    id: int
    name: str
    username: str
    license: str
    url: str
    previews: dict[str, str] | None = None


class _Page(BaseModel):
    next: str | None
    results: list[_Sound]


def fetch(
    out: Path | str,
    *,
    searches: Sequence[str],
    where: str = "",
    limit: int = 20,
    base_url: str = BASE_URL,
    progress: Progress | None = None,
) -> Report:
    """Fetch `limit` sounds for each search, written `words` or `label=words`.

    `where` is a filter in Freesound's syntax. A sound goes to the first search to find it.
    """
    parsed = {search: _label_and_words(search) for search in searches}
    key = key_from(KEY_VARIABLE, "https://freesound.org/apiv2/apply")
    headers = {"Authorization": f"Token {key}"}
    taken: set[int] = set()
    with Client(base_url, interval_s=INTERVAL_S, key=key, headers=headers) as client:
        offers = chain.from_iterable(
            first_matches(search, _search(client, label, words, where, taken), limit)
            for search, (label, words) in parsed.items()
        )
        return download(offers, client, out, progress)


def _label_and_words(search: str) -> tuple[str, str]:
    parts = [part.strip() for part in search.split("=", 1)]
    if not all(parts):
        raise BarkwaveError(f"{search!r} is not a search. Write `words` or `label=words`")
    return parts[0], parts[-1]


def _sounds(client: Client, words: str, where: str) -> Iterator[_Sound]:
    params = {"query": words, "fields": ",".join(_Sound.model_fields)}
    if where:
        params["filter"] = where
    seen: set[int] = set()
    for number in count(1):  # Following `next` links could send the key to another host.
        page = client.ask("search/", _Page, page=number, page_size=PAGE_SIZE, **params)
        fresh = [sound for sound in page.results if sound.id not in seen]
        seen.update(sound.id for sound in fresh)
        yield from fresh
        if not (page.next and fresh):
            return


def _search(client: Client, label: str, words: str, where: str, taken: set[int]) -> Iterator[Item]:
    for sound in _sounds(client, words, where):
        if sound.id not in taken and sound.previews and PREVIEW in sound.previews:
            taken.add(sound.id)
            yield Item(
                source_id=f"FS{sound.id}",
                audio_url=sound.previews[PREVIEW],
                suffix=".ogg",
                label=label,
                group=f"FS{sound.id}",
                licence=sound.license,
                credit=sound.username,
                url=sound.url,
                extra={"title": sound.name},
            )

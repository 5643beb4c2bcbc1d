"""An HTTP client that paces and retries its requests, limits their size, and hides the API key."""

import io
import logging
import os
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from http import HTTPStatus
from importlib.metadata import version
from typing import BinaryIO, Self, TypeVar

import requests
from pydantic import BaseModel, ValidationError
from requests.adapters import HTTPAdapter
from urllib3 import BaseHTTPResponse, Retry
from urllib3.exceptions import HTTPError, InvalidHeader

from barkwave.errors import BarkwaveError

PAUSES_S = (1, 4, 16)  # before each further try
THROTTLED_PAUSE_S = 60  # after a 429 that names no time
LONGEST_WAIT_S = 300
TIMEOUT_S = 60
LARGEST_ANSWER = 64 << 20
LARGEST_FILE = 2 << 30

_BROKEN_LINE = (
    requests.ConnectionError,
    requests.Timeout,
    requests.exceptions.ChunkedEncodingError,
)
_URL_LOGGERS = ("urllib3.connectionpool", "urllib3.connection", "urllib3.util.retry")

Answer = TypeVar("Answer", bound=BaseModel)
log = logging.getLogger(__name__)


class Stop(BarkwaveError):
    """No further request would fare better: the key is refused, or the quota is spent."""


class Unavailable(BarkwaveError):
    """A fault that may pass: a broken connection, or a busy server."""


class _StatusRetry(Retry):
    """urllib3's retries, with our pauses. Its own first pause is zero, which breaks the pace."""

    def sleep(self, response: BaseHTTPResponse | None = None) -> None:
        assert response is not None  # only statuses are retried
        wait_s = THROTTLED_PAUSE_S if response.status == HTTPStatus.TOO_MANY_REQUESTS else 0.0
        with suppress(InvalidHeader):
            wait_s = self.get_retry_after(response) or wait_s
        if wait_s > LONGEST_WAIT_S:
            raise Stop(f"The service asks for a wait of {wait_s:.0f} s. Then run the same command")
        wait_s = max(wait_s, PAUSES_S[len(self.history) - 1])
        log.warning("The service answered %d; trying again in %.0f s", response.status, wait_s)
        time.sleep(wait_s)


_RETRY = _StatusRetry(
    status=len(PAUSES_S),
    status_forcelist=[HTTPStatus.TOO_MANY_REQUESTS, *range(500, 600)],
    raise_on_status=False,
    connect=0,
    read=False,
    other=0,
)


def key_from(variable: str, issuer: str) -> str:
    """The API key in an environment variable.

    It may hold only characters that URLs leave unescaped, so that it has one spelling to hide.
    """
    key = os.environ.get(variable, "").strip()
    if not re.fullmatch(r"[A-Za-z0-9_-]{6,}", key):
        fault = "does not look like an API key" if key else "is not set"
        raise BarkwaveError(f"{variable} {fault}. Set it to your key from {issuer}")
    return key


class Client:
    """Requests to one service, at least `interval_s` apart.

    `params` and `headers` carry `key`. Only `ask` sends them, and only to `base_url`.
    """

    def __init__(
        self,
        base_url: str,
        *,
        interval_s: float,
        key: str = "",
        params: Mapping[str, str] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        self.base_url, self.interval_s = base_url.rstrip("/"), interval_s
        self._key, self._params, self._headers = key, params or {}, headers or {}
        self._ready_at = 0.0
        self._session = requests.Session()
        self._session.headers["User-Agent"] = f"barkwave/{version('barkwave')}"
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, HTTPAdapter(max_retries=_RETRY))

    def __enter__(self) -> Self:
        for name in _URL_LOGGERS:
            logging.getLogger(name).addFilter(self._hide_in_log)
        return self

    def __exit__(self, *_: object) -> None:
        self._session.close()
        for name in _URL_LOGGERS:
            logging.getLogger(name).removeFilter(self._hide_in_log)

    def ask(self, path: str, shape: type[Answer], **params: str | int) -> Answer:
        """An API's JSON answer, with the key blanked wherever the service repeats it."""
        url, body = f"{self.base_url}/{path}", io.BytesIO()
        self._get(url, body, LARGEST_ANSWER, query=params)
        try:
            return shape.model_validate_json(self._hide(body.getvalue().decode(errors="replace")))
        except ValidationError as error:
            first = error.errors()[0]
            fault = " ".join([*map(str, first["loc"]), first["msg"]])
            raise BarkwaveError(f"{url} did not answer as its API should ({fault})") from None

    def read(self, path: str) -> bytes:
        """A small public file under the base URL."""
        body = io.BytesIO()
        self._get(f"{self.base_url}/{path}", body, LARGEST_ANSWER)
        return body.getvalue()

    def save(self, url: str, file: BinaryIO) -> None:
        """Stream a public file, from any host, into `file`."""
        self._get(url, file, LARGEST_FILE)

    def _get(
        self, url: str, sink: BinaryIO, limit: int, query: Mapping[str, str | int] | None = None
    ) -> None:
        """Start again when the line breaks. urllib3 cannot do that once a body has begun."""
        sizes: list[int] = []
        for pause_s in (0, *PAUSES_S):
            time.sleep(max(pause_s, self._ready_at - time.monotonic()))
            try:
                # With no stated length, a cut looks like the end, so two tries have to agree.
                if self._try(url, sink, limit, query) or sink.tell() == max(sizes, default=-1):
                    return
                sizes.append(sink.tell())
                fault = f"{printable(url)} states no length, so it may be cut short"
            except BarkwaveError:
                raise
            except (requests.RequestException, HTTPError, ValueError) as error:
                # Their own messages quote the query string, and so the key.
                fault = f"could not get {printable(url)} ({type(error).__name__})"
                if not isinstance(error, _BROKEN_LINE):
                    raise BarkwaveError(fault) from None
            log.warning("%s", fault)
        raise Unavailable(fault)

    def _try(
        self, url: str, sink: BinaryIO, limit: int, query: Mapping[str, str | int] | None
    ) -> bool:
        """Download once. Returns False if a cut in the answer could have gone unnoticed."""
        keyed = query is not None
        sink.seek(0)
        sink.truncate()
        with self._session.get(
            url,
            params=None if query is None else {**query, **self._params},
            headers=self._headers if keyed else None,
            allow_redirects=not keyed,  # a redirect could carry the key to another host
            stream=True,
            timeout=TIMEOUT_S,
        ) as response:
            self._ready_at = time.monotonic() + self.interval_s
            if response.status_code != HTTPStatus.OK:
                raise self._refusal(url, response, keyed)
            for chunk in response.iter_content(1 << 16):
                if sink.tell() + len(chunk) > limit:
                    raise BarkwaveError(f"{url} is over the limit of {limit >> 20} MiB")
                sink.write(chunk)
            return keyed or "Content-Length" in response.headers or bool(response.raw.chunked)

    def _refusal(self, url: str, response: requests.Response, keyed: bool) -> BarkwaveError:
        status = response.status_code
        message = f"{printable(url)} answered {status}"
        if "json" in response.headers.get("Content-Type", ""):
            said = next(response.iter_content(1 << 16), b"").decode(errors="replace")
            message += f": {printable(self._hide(said))[:300]}"
        is_down = status >= HTTPStatus.INTERNAL_SERVER_ERROR
        names_a_wait = "Retry-After" in response.headers
        if status == HTTPStatus.TOO_MANY_REQUESTS or (is_down and names_a_wait):
            return Stop(f"{message}. Wait a few minutes, then run the same command")
        if is_down:
            return Unavailable(message)
        if keyed and status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            return Stop(f"{message}. Check your API key")
        if keyed and response.is_redirect:
            return Stop(f"{message}, a redirect, which the key does not follow. Set --base-url")
        return BarkwaveError(message)

    def _hide(self, text: str) -> str:
        return text.replace(self._key, "***") if self._key else text

    def _hide_in_log(self, record: logging.LogRecord) -> bool:
        record.msg, record.args = self._hide(record.getMessage()), None
        return True


def printable(text: str) -> str:
    """One line, free of the control characters that would steer a terminal."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", text).split())

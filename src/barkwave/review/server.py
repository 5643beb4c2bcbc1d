"""The review page's web server. It answers only the page that it opened."""

import hmac
import secrets
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import scipy.io  # noqa: F401 (the first verdict would wait for it)
import waitress
from flask import Flask, Response, abort, jsonify, request
from pydantic import ValidationError, validate_call
from werkzeug.exceptions import HTTPException

from barkwave import report
from barkwave.errors import BarkwaveError
from barkwave.review.desk import Desk
from barkwave.study.places import LOCAL
from barkwave.survey.excerpt import Excerpt

LOOPBACK = "127.0.0.1"
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
MOST_REQUEST_BYTES = 1 << 16
#: The fewest and the most columns of a spectrogram.
COLUMNS = (100, 1200)


def application(desk: Desk, secret: str) -> Flask:
    """Every address starts with the secret. A cookie would also be sent to other local ports."""
    app = Flask(__name__, static_url_path=f"/{secret}")
    actions: list[Callable[..., Any]] = [
        *(desk.opening, desk.species, desk.next, desk.leave),
        *(desk.judge, desk.undo, desk.refit),
    ]
    checked = {action.__name__: validate_call(action) for action in actions}

    @app.before_request
    def admit() -> None:
        host = request.headers.get("Host", "")
        origin = request.headers.get("Origin")
        # The port is free, as an ssh tunnel may change it. The name keeps out a rebound domain.
        is_local = host.partition(":")[0] in (LOOPBACK, "localhost")
        is_own = origin == f"http://{host}" or (origin is None and request.method == "GET")
        given = request.path.split("/")[1]
        if not (is_local and is_own and hmac.compare_digest(given.encode(), secret.encode())):
            abort(403, "Open the whole address that `barkwave review` printed.")

    @app.after_request
    def restrict(response: Response) -> Response:
        response.headers.update(HEADERS)
        return response

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> Response:
        if error.code == 500:
            return _text("barkwave failed. Its terminal shows why.", 500)
        return _text(error.description or error.name, error.code or 400)

    @app.errorhandler(BarkwaveError)
    @app.errorhandler(ValidationError)
    @app.errorhandler(OSError)
    def explain(error: Exception) -> Response:
        return _text(str(error), 400)

    @app.get(f"/{secret}/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get(f"/{secret}/report.css")
    def report_style() -> Response:
        style = Path(report.__file__).with_name("style.html").read_text("utf-8").strip()
        return Response(style.removeprefix("<style>").removesuffix("</style>"), mimetype="text/css")

    @app.get(f"/{secret}/clips/<int:number>.<any(png, wav):kind>")
    def clip(number: int, kind: str) -> Response:
        return _media(desk.excerpt(number), kind)

    @app.get(f"/{secret}/example.<any(png, wav):kind>")
    def example(kind: str) -> Response:
        return _media(desk.example() or abort(404), kind)

    @app.post(f"/{secret}/<any({', '.join(checked)}):action>")
    def act(action: str) -> Response:
        if not isinstance(values := request.get_json(), dict):
            abort(400)
        return jsonify(checked[action](**values))

    return app


class Server:
    """It listens from the start, and answers once it is `run`. Port 0 is any free one."""

    def __init__(self, desk: Desk, port: int = 0) -> None:
        try:
            listening = socket.create_server((LOOPBACK, port))
        except OSError as error:
            raise BarkwaveError(
                f"Port {port} cannot be used: {error.strerror}. Give another --port, or none."
            ) from None
        secret = secrets.token_hex(16)
        self.port: int = listening.getsockname()[1]
        self.address = f"http://{LOOPBACK}:{self.port}/{secret}/"
        self._server = waitress.create_server(
            application(desk, secret),
            sockets=[listening],
            threads=8,
            max_request_body_size=MOST_REQUEST_BYTES,
        )

    def run(self) -> None:
        """Until Ctrl+C."""
        self._server.run()

    @contextmanager
    def signpost(self) -> Iterator[str]:
        """A private file that leads to the page. Any user can read a browser's command line."""
        with TemporaryDirectory(prefix="review-", dir=LOCAL) as folder:
            file = Path(folder, "open.html").absolute()
            file.write_text(f'<meta http-equiv="refresh" content="0;url={escape(self.address)}">')
            yield file.as_uri()


def _text(message: str, status: int) -> Response:
    return Response(message.encode(errors="replace"), status, mimetype="text/plain")


def _media(excerpt: Excerpt, kind: str) -> Response:
    if kind == "png":
        # The page asks for its own width, as a browser that shrinks a picture drops short calls.
        columns = min(max(request.args.get("columns", 0, int), COLUMNS[0]), COLUMNS[1])
        return Response(excerpt.png(columns), mimetype="image/png")
    return Response(excerpt.wav(), mimetype="audio/wav")

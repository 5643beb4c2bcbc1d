"""Whom the review page's server answers, and with what."""

import socket

import pytest
from references.listening import scored_season
from references.reviewing import finish, open_desk

from barkwave.errors import BarkwaveError
from barkwave.review.server import Server, application

OWN = {"Host": "127.0.0.1:8000", "Origin": "http://127.0.0.1:8000"}
NEXT = {"tab": "a", "label": "owl", "purpose": "improve", "held": [], "more": True}
YES = {"number": 0, "answer": "yes"}


@pytest.fixture
def desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    finish(scored_season([[0.9], [0.5]]))
    return open_desk()


@pytest.fixture
def client(desk):
    client = application(desk, "secret").test_client()
    assert client.post("/secret/next", json=NEXT, headers=OWN).json["clip"]["number"] == 0
    return client


@pytest.mark.parametrize(
    ("start", "changed"),
    [
        ("", {}),
        ("/secre", {}),
        ("/sécret", {}),
        ("/secret", {"Origin": "http://127.0.0.1:8001"}),
        ("/secret", {"Origin": "null"}),
        ("/secret", {"Host": "localhost.test:8000", "Origin": "http://localhost.test:8000"}),
    ],
)
def test_only_the_page_is_answered(client, desk, start, changed):
    for address in ("", "page.js", "report.css", "clips/0.wav"):
        assert client.get(f"{start}/{address}", headers=OWN | changed).status_code == 403
    refused = client.post(f"{start}/judge", json=YES, headers=OWN | changed)
    assert refused.status_code == 403 and "secret" not in refused.text
    assert not desk.file.exists()


def test_a_tunnel_may_change_the_port_but_a_change_needs_an_origin(client, desk):
    host = {"Host": "localhost:9"}
    with client.get("/secret/", headers=host) as page:
        assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert client.post("/secret/judge", json=YES, headers=host).status_code == 403
    client.post("/secret/judge", json=YES, headers=host | {"Origin": "http://localhost:9"})
    assert desk.file.exists()


def test_only_offered_clips_are_served(client):
    assert client.get("/secret/clips/0.wav", headers=OWN).data.startswith(b"RIFF")
    for address in ("clips/1.wav", "clips/-1.wav", "0.wav", "example.wav", "../desk.py"):
        assert client.get(f"/secret/{address}", headers=OWN).status_code in (400, 404)


@pytest.mark.parametrize("sent", [[], {}, YES | {"answer": "maybe"}, YES | {"number": -1}])
def test_a_bad_request_saves_nothing(client, desk, sent):
    refused = client.post("/secret/judge", json=sent, headers=OWN)
    assert (refused.status_code, refused.mimetype) == (400, "text/plain")
    assert not desk.file.exists()


def test_a_port_that_is_taken_is_named(desk):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(BarkwaveError, match="--p"):
        Server(desk, taken.getsockname()[1])

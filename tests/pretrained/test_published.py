"""Models by name, from a server on loopback."""

import io
import zipfile
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256

import pytest
from references.models import write_perch
from references.services import reply, serve

from barkwave.errors import BarkwaveError
from barkwave.pretrained import published
from barkwave.pretrained.published import Download, Published, model_file
from barkwave.study.artifact import identity
from barkwave.study.graph import Graph
from barkwave.study.params import load_params

server = pytest.fixture(serve, name="server")
LABELS = b"inat2024_fsd50k\nTurdus merula\nStrix aluco\nPica pica\n"


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, body in files.items():
            archive.writestr(name, body)
    return content.getvalue()


@pytest.fixture(autouse=True)
def model(server, tmp_path, monkeypatch):
    """The model `owl`, as a .zip and a second file. No real model's address is left in place."""
    body = write_perch(tmp_path / "source.onnx").read_bytes()
    server.routes["/owl.zip"] = reply(zipped({"owl.onnx": body, "more.txt": b"unwanted"}))
    server.routes["/labels.csv"] = reply(LABELS)
    downloads = (
        Download(f"{server.url}/owl.zip", {"owl.onnx": sha256(body).hexdigest()}),
        Download(f"{server.url}/labels.csv", {"labels.csv": sha256(LABELS).hexdigest()}),
    )
    monkeypatch.setattr(published, "PUBLISHED", {"owl": Published("owl.onnx", "CC0", downloads)})
    monkeypatch.setenv("BARKWAVE_MODELS", str(tmp_path / "models"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return body


def kept(folder):
    return {path.name for path in (folder / "models/owl").iterdir()} - {".lock"}


def test_jobs_that_start_together_download_once_and_show_the_licence(
    server, model, tmp_path, capsys
):
    with ThreadPoolExecutor(4) as jobs:
        (path,) = set(jobs.map(model_file, ["owl", "Owl", "owl", "OWL"]))
    assert model_file("owl").read_bytes() == path.read_bytes() == model
    assert [request.path for request in server.log] == ["/owl.zip", "/labels.csv"]
    assert kept(tmp_path) == {"owl.onnx", "labels.csv"}
    said = capsys.readouterr().err
    assert "Licence: CC0" in said and "100%" in said


@pytest.mark.parametrize(
    ("route", "fault"),
    [
        ("/owl.zip", lambda body: reply(body[:500], Content_Length=len(body))),
        ("/owl.zip", lambda body: reply(body[:500])),
        ("/owl.zip", lambda body: reply(body[:100] + bytes(50) + body[150:])),
        ("/owl.zip", lambda _: reply(zipped({"owl.onnx": b"another model"}))),
        ("/owl.zip", lambda _: reply(zipped({"other.onnx": b""}))),
        ("/owl.zip", lambda _: reply(status=503)),
        ("/labels.csv", lambda _: reply(b"<html>Log in to this network</html>")),
    ],
    ids=["cut", "short", "garbled", "replaced", "renamed", "down", "portal"],
)
def test_a_bad_download_is_named_and_fetched_again(server, model, tmp_path, route, fault):
    server.first[route] = [fault(server.routes[route][2])]
    with pytest.raises(BarkwaveError, match="download of owl failed"):
        model_file("owl")
    assert kept(tmp_path) == (set() if route == "/owl.zip" else {"owl.onnx"})
    assert model_file("owl").read_bytes() == model
    assert len(server.log) == 3


def test_a_copy_that_is_damaged_later_is_fetched_again(model, capsys):
    model_file("owl").write_bytes(model[:-1])
    assert model_file("owl").read_bytes() == model
    assert "is damaged" in capsys.readouterr().err


def test_a_misspelt_name_gets_the_right_one():
    with pytest.raises(BarkwaveError, match="did you mean 'owl'"):
        model_file("owls")


def test_teammates_get_the_same_keys_by_name_or_by_file(tmp_path, monkeypatch):
    def key(model, home):
        monkeypatch.setenv("BARKWAVE_MODELS", str(tmp_path / home))
        recipes = {"probe": {"feature": "embedding", "classifier": "logistic"}}
        study = {"demo": {"classes": 2}, "embedding_model": str(model), "recipes": recipes}
        graph = Graph("field", load_params({"studies": {"field": study}}).studies["field"], 0)
        return identity(graph.recipes["probe"].feature)

    monkeypatch.chdir(tmp_path)
    assert key("owl", "one") == key("owl", "two") == key("source.onnx", "three")
    assert key("owl", "one") != key(write_perch(tmp_path / "source.onnx", classes=4), "one")

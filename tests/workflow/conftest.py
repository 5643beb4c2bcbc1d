import json
import socket
import subprocess
import time

import pytest
from projects import (
    call,
    make_project,
    snakemake,
    tiny_params,
    write_corpus,
    write_noise,
    write_params,
)

from barkwave.project import create_project


@pytest.fixture(autouse=True)
def private_settings(monkeypatch, tmp_path):
    """A git identity, and none of the machine's own git or DVC settings."""
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.org")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    (tmp_path / "gitconfig").write_text("[user]\nname = Test\nemail = test@example.org\n")
    for scope in ("GLOBAL_CONFIG", "SITE_CACHE"):
        monkeypatch.setenv(f"DVC_{scope}_DIR", str(tmp_path / scope.lower()))


@pytest.fixture
def project(tmp_path):
    """Enough for Snakemake."""
    (tmp_path / "a project").mkdir()
    return make_project(tmp_path / "a project")


@pytest.fixture(scope="session")
def cold(tmp_path_factory):
    """A `project` in which Table 3 was built without incident."""
    root = make_project(tmp_path_factory.mktemp("cold"))
    snakemake(root, "results/table3.csv")
    return root


@pytest.fixture
def repository(tmp_path):
    """Made by `barkwave init`; its corpus is under DVC, and its noise lies outside."""
    root = tmp_path / "ours"
    create_project(root)
    write_corpus(root / "data" / "calls")
    noise = write_noise(tmp_path / "noise")
    write_params(root, tiny_params(noise={"test": str(noise), "snr_db": [-10, 10]}))
    call(root, "dvc", "add", "data/calls")
    return root


def free_ports(count):
    servers = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [server.getsockname()[1] for server in servers]
    for server in servers:
        server.close()
    return ports


@pytest.fixture
def s3_endpoint(tmp_path, monkeypatch):
    """SeaweedFS on loopback, with the bucket `barkwave`."""
    import botocore.session
    from botocore.exceptions import BotoCoreError, ClientError

    keys = {"accessKey": "test", "secretKey": "test-secret"}
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", keys["accessKey"])
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", keys["secretKey"])
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    folder = tmp_path / "s3"
    folder.mkdir()
    identity = {"name": "test", "credentials": [keys], "actions": ["Admin", "Read", "Write"]}
    (folder / "users.json").write_text(json.dumps({"identities": [identity]}))
    names = [
        f"{part}.port{kind}"
        for part in ("s3", "master", "volume", "filer")
        for kind in ("", ".grpc")
    ]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    command = ["weed", "server", "-s3", "-s3.config=users.json", "-s3.port.iceberg=0", "-dir=."]
    command += ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"]
    command += ["-master.raftHashicorp", "-master.volumeSizeLimitMB=64", "-volume.max=16"]
    command += [f"-{name}={port}" for name, port in ports.items()]
    endpoint = f"http://127.0.0.1:{ports['s3.port']}"
    client = botocore.session.get_session().create_client("s3", endpoint_url=endpoint)
    with (folder / "log").open("w") as log:
        server = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
    try:
        deadline = time.monotonic() + 90
        while True:
            try:
                client.create_bucket(Bucket="barkwave")
                break
            except (BotoCoreError, ClientError):
                assert server.poll() is None, (folder / "log").read_text()
                assert time.monotonic() < deadline, (folder / "log").read_text()
                time.sleep(0.5)
        yield endpoint
    finally:
        server.kill()
        server.wait()

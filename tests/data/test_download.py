import errno
import gzip
import os
import shutil
import ssl
import subprocess
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread
from types import SimpleNamespace

import pytest
from edgemark.common.disk import DiskFull
from edgemark.data import download
from edgemark.data.datasets import resolve
from edgemark.data.download import Network, Unreachable, address_fault, fetch
from edgemark.graph.pieces import Spool
from support import write

CONTENT = gzip.compress(bytes(range(256)) * 1000, compresslevel=0)
LONG_AGO = "Sat, 01 Jan 2000 00:00:00 GMT"


class Handler(BaseHTTPRequestHandler):
    """Answers each request as the next word of the server's script says; the last word stays."""

    def do_GET(self):
        script = self.server.script
        act = script.pop(0) if len(script) > 1 else script[0]
        self.server.requests.append((self.path, self.headers["Range"]))
        self.server.conditions.append(self.headers["If-Range"])
        start = (
            int(self.headers["Range"][6:].partition("-")[0]) if self.headers["Range"] and act != "ignore-range" else 0
        )
        body = self.server.content[start:] if isinstance(act, str) else b""
        self.send_response(act if isinstance(act, int) else 206 if start else 200)
        headers = {"Content-Length": len(body), "Location": "/moved.gz", "Retry-After": 7} | self.server.validators
        headers |= {"Content-Range": f"bytes {start}-{len(CONTENT) - 1}/{len(CONTENT)}"} if start else {}
        headers |= {"html": {"Content-Type": "text/html"}, "encoded": {"Content-Encoding": "gzip"}}.get(act, {})
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body[:70_000] if act == "cut" else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.pauses, server.script = [], [], ["whole"]
        server.content, server.validators, server.conditions = CONTENT, {"ETag": '"1"'}, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.fetch = lambda **network: fetch(f"{server.url}/data/g.gz", Path("downloads"), Network(**network))
        monkeypatch.setattr(download, "time", SimpleNamespace(sleep=server.pauses.append))
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    "script",
    [
        ["whole"],
        ["encoded"],
        [302, "whole"],
        [503, 429, "whole"],
        ["cut"],
        ["cut", "ignore-range"],
        ["cut", 416, "whole"],
    ],
)
def test_the_file_arrives_whole_and_is_then_cached(server, script):
    server.script = script
    assert server.fetch().read_bytes() == CONTENT
    server.requests.clear()
    assert server.fetch(offline=True).read_bytes() == CONTENT
    assert server.requests == []


def test_a_cut_download_resumes_even_in_a_later_invocation(server):
    server.script = ["cut", 404, "whole"]
    with pytest.raises(Unreachable):
        server.fetch()
    assert server.fetch().read_bytes() == CONTENT
    assert server.requests[-1][1] == server.requests[-2][1] != server.requests[0][1]


@pytest.mark.parametrize(
    ("validators", "condition"),
    [
        ({"ETag": '"1"', "Last-Modified": LONG_AGO}, '"1"'),
        ({"Last-Modified": LONG_AGO}, LONG_AGO),
        ({"ETag": 'W/"1"', "Last-Modified": LONG_AGO}, None),
        ({"Last-Modified": "Fri, 01 Jan 2100 00:00:00 GMT"}, None),
        ({}, None),
    ],
)
def test_a_download_resumes_only_on_a_strong_validator(server, validators, condition):
    server.script, server.validators = ["cut", "whole"], validators
    assert server.fetch().read_bytes() == CONTENT
    assert server.conditions == [None, condition] and bool(server.requests[1][1]) == bool(condition)


def test_parts_of_two_files_are_not_joined_by_a_server_that_ignores_the_condition(server):
    server.script = ["cut", 404, "whole"]
    with pytest.raises(Unreachable):
        server.fetch()
    server.content, server.validators = CONTENT[::-1], {"ETag": '"2"'}
    assert server.fetch().read_bytes() == CONTENT[::-1]


@pytest.mark.skipif(not shutil.which("openssl"), reason="it needs openssl to make a certificate")
def test_an_unknown_certificate_stops_at_once_and_the_advice_works(server, monkeypatch):
    making = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out certificate"
    subprocess.run([*making.split(), "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"], check=True)
    (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain("certificate", "key")
    server.socket = context.wrap_socket(server.socket, server_side=True)
    server.url = server.url.replace("http", "https")
    with pytest.raises(Unreachable, match="REQUESTS_CA_BUNDLE"):
        server.fetch()
    assert server.pauses == [] and "REQUESTS_CA_BUNDLE" in address_fault(server.url, Network())
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", "certificate")
    assert server.fetch().read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("act", "cause", "requests"), [(404, "HTTP 404", 1), ("html", "web page", 1), (503, "HTTP 503", 4)]
)
def test_a_refusal_leaves_nothing_in_the_cache(server, act, cause, requests):
    server.script = [act]
    with pytest.raises(Unreachable, match=cause):
        server.fetch()
    assert (len(server.requests), server.pauses) == (requests, [7] * (requests - 1))
    assert not list(Path("downloads").rglob("g.gz"))


def test_free_space_is_checked_before_writing(server, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    with pytest.raises(Unreachable, match="disk"):
        server.fetch()


def test_offline_opens_no_connection_even_to_a_mirror(server):
    for mirror in None, server.url:
        with pytest.raises(Unreachable, match="offline"):
            server.fetch(offline=True, mirror=mirror)
    assert server.requests == []


def test_a_mirror_replaces_the_publisher(server):
    with pytest.raises(Unreachable, match=r"the mirror has no g\.gz"):
        server.fetch(mirror=".")
    server.fetch(mirror=f"{server.url}/mirror/")
    assert server.requests == [("/mirror/g.gz", None)]


def test_settings_override_the_environment(monkeypatch):
    monkeypatch.setenv("EDGEMARK_MIRROR", ".")
    assert Network.configured() == Network(True, ".")
    assert Network.configured("false", "..") == Network(False, "..")


@pytest.mark.parametrize("script", [["whole"], ["cut"], ["cut", "ignore-range"]])
def test_only_the_first_bytes_are_kept_whatever_the_server_sends(server, script):
    server.script = script
    assert fetch(f"{server.url}/g.gz", Path("downloads"), Network(), 100_000).read_bytes() == CONTENT[:100_000]
    assert server.requests[0][1] == "bytes=0-99999"


def test_half_an_archive_is_named_leaves_the_cache_and_is_fetched_again(server):
    write(
        "g/g.mtx",
        "%%MatrixMarket matrix coordinate pattern general / 900 900 899 / "
        + " / ".join(f"{i} {i + 1}" for i in range(1, 900)),
    )
    whole = Path(shutil.make_archive("g", "gztar", base_dir="g")).read_bytes()
    dataset, mirror = resolve("suitesparse:Group/g"), Network(mirror=server.url)
    server.content = whole[: len(whole) // 2]
    with pytest.raises(Unreachable, match=r"^suitesparse:Group/g: .*cut short"):
        dataset.store(mirror)
    assert not list(Path("datasets").rglob("g.tar.gz"))
    server.content = whole
    assert dataset.store(mirror).summary["edges"] == 899


def test_a_full_disk_is_named_and_costs_no_download(server, monkeypatch):
    def no_room(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    server.content, dataset = b"1 2\n", resolve(f"{server.url}/g.txt")
    with monkeypatch.context() as patch, pytest.raises(DiskFull, match="datasets is full"):
        patch.setattr(Spool, "add", no_room)
        dataset.store(Network())
    assert dataset.store(Network(offline=True)).summary["edges"] == 1


def test_a_damaged_pin_is_named_and_costs_no_download(server):
    server.content, dataset = b"1 2\n", resolve(f"{server.url}/g.txt")
    dataset.store(Network())
    shutil.rmtree("datasets/stores")
    (pin,) = Path("datasets/pins").iterdir()
    pin.write_text('{"vert')
    with pytest.raises(Unreachable, match=f"is damaged; delete {pin}"):
        dataset.store(Network(offline=True))
    pin.unlink()
    assert dataset.store(Network(offline=True)).summary["edges"] == 1


def test_an_address_is_checked_without_keeping_anything(server):
    server.script = ["whole", 404]
    assert address_fault(f"{server.url}/g.gz", Network()) == ""
    assert "HTTP 404" in address_fault(f"{server.url}/g.gz", Network())
    assert not list(Path().iterdir())


def test_a_refused_address_is_named_without_its_password():
    """It has no host, so no connection is tried."""
    with pytest.raises(Unreachable, match=r"g\.txt: the request failed") as refusal:
        fetch("http://ann:secret@/g.txt", Path("downloads"), Network())
    assert "secret" not in str(refusal.value)

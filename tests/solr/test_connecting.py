"""URLs, credentials, TLS and retries, against stand-in servers on loopback. Only one test needs a cluster."""

import base64
import datetime
import ipaddress
import logging
import socket
import ssl
import threading
import traceback
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from bothways import Index, InputError, StorageError
from bothways.backends import is_url, without_credentials
from bothways.backends.solr.address import parse_address
from bothways.backends.solr.client import Client
from bothways.cli import main

PASSWORD = "hunter2-secret"
TOKEN = base64.b64encode(f"ann:{PASSWORD}".encode()).decode()
FINE = 200, b'{"responseHeader": {}}'


@pytest.fixture
def serve():
    """Start a server that answers with `answer(request, body)`, and give its host and port."""
    with ExitStack() as servers:

        def start(answer, tls=None):
            class Handler(BaseHTTPRequestHandler):
                def do_POST(self):
                    status, body = answer(self, self.rfile.read(int(self.headers["Content-Length"])))
                    self.send_response(status)
                    self.send_header("Content-Length", str(len(body)))
                    self.end_headers()
                    with suppress(OSError):  # the client may have given up
                        self.wfile.write(body)

                def log_message(self, *_):
                    pass

            server = servers.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
            if tls:
                server.socket = tls.wrap_socket(server.socket, server_side=True)
            threading.Thread(target=server.serve_forever, args=[0.02]).start()
            servers.callback(server.shutdown)
            return f"127.0.0.1:{server.server_port}"

        yield start


@pytest.fixture
def refusing():
    """A port of ours on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture
def tls(tmp_path):
    """A server's context, and the file of its self-signed certificate."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=test"), datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    hosts = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    pem = serialization.Encoding.PEM
    (ca := tmp_path / "ca.pem").write_bytes(
        builder.add_extension(hosts, False).sign(key, hashes.SHA256()).public_bytes(pem)
    )
    (tmp_path / "key.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(ca, tmp_path / "key.pem")
    return context, ca


def client(hosts, patience=5, options=""):
    return Client(parse_address(f"http://{hosts}/solr/notes{options}"), patience)


def test_the_forms_of_a_url(monkeypatch):
    nodes = ("http://a:1/solr", "http://[::1]:2/solr")
    urls = [f"{node}/notes" for node in nodes]
    for location in ("HTTP://a:1,[::1]:2/solr/notes/", ",".join(urls), urls):
        assert parse_address(location).nodes == nodes
    address = parse_address("https://ann:p%40/s@s,w@a/proxy/solr/notes?shards=4&replicas=3&timeout=5")
    assert (address.credentials, address.shards, address.replicas, address.timeout) == (("ann", "p@/s@s,w"), 4, 3, 5)
    assert address.location == "https://a/proxy/solr/notes?shards=4&replicas=3&timeout=5"
    assert "s,w" not in repr(address)
    monkeypatch.setenv("BOTHWAYS_SOLR_AUTH", "bob:a:%40")
    assert parse_address(urls).credentials == ("bob", "a:%40")


@pytest.mark.parametrize(
    "form",
    [
        *("http:/{}/solr/notes", "htp://{}/solr/notes", "http//{}/solr/notes", "solr://{}/notes", "{}/solr/notes"),
        *("http://{}", "http://{}/solr", "http://{}/solr/#/notes", "http://{}/solr/a b", "http://{}/solr/.."),
        *("http://{}/solr/notes?shard=2", "http://{}/solr/notes?shards=0", "http://{0}/solr/a,http://{0}/solr/b"),
    ],
)
def test_a_mistyped_url_is_refused_and_never_a_folder(form, refusing, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    urls = [form.format(host) for host in (refusing, f"ann:{PASSWORD}@{refusing}")]
    for location in [*urls, *map(Path, urls)] if form.startswith("http:") else urls:
        with pytest.raises(InputError, match="URL") as caught:
            Index(location, encoder=None)
        assert PASSWORD not in f"{caught.value} {without_credentials(str(location))}"
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("path", ["notes.idx", "http/notes", "C:\\notes", "/tmp/a:80/b", "./host:8983", "a@b", "a:b"])
def test_a_folder_is_no_url(path):
    assert not is_url(path)


def test_requests_pass_over_failing_nodes(serve, refusing):
    asked, release = [], threading.Event()
    hung = serve(lambda *_: (asked.append("hung"), release.wait(20), FINE)[-1])
    busy, sound = serve(lambda *_: (503, b"")), serve(lambda *_: FINE)
    connection = client(f"{refusing},{hung},{busy},{sound}", options="?timeout=1")
    for _ in range(12):
        assert connection.read({}) == {"responseHeader": {}}
    release.set()
    assert asked == ["hung"]


def test_retries_outlast_an_election_and_are_bounded(serve):
    answers = [FINE, (503, b""), (500, b""), (503, b"")]
    client(serve(lambda *_: answers.pop())).write(b"[]")
    assert not answers
    with pytest.raises(StorageError, match="no leader"):
        client(serve(lambda *_: (503, b'{"error": {"msg": "no leader"}}')), patience=0.2).write(b"[]")


@pytest.mark.parametrize(
    ("body", "reason"), [(b'{"responseHeader": {"partialResults": true}}', "some shards"), (b"<html>", "as Solr")]
)
def test_a_doubtful_answer_is_an_error(serve, body, reason):
    with pytest.raises(StorageError, match=reason):
        client(serve(lambda *_: (200, body)), patience=0).read({})


@pytest.mark.parametrize("status", [None, 302, 400, 401, 404, 500])
def test_credentials_never_show(serve, refusing, status, caplog):
    quoting = f'{{"error": {{"msg": "got {TOKEN} for {PASSWORD}"}}}}'.encode()
    url = f"http://ann:{PASSWORD}@{serve(lambda *_: (status, quoting)) if status else refusing}/solr/notes"
    with caplog.at_level(logging.DEBUG), pytest.raises((StorageError, InputError)) as caught:
        Index(url, encoder=None, timeout=0)
    shown = caplog.text + "".join(traceback.format_exception(caught.value))
    assert "127.0.0.1" in str(caught.value)
    assert PASSWORD not in shown
    assert TOKEN not in shown


def test_the_commands_show_no_credentials(refusing, tmp_path, capsys):
    url = f"http://ann:{PASSWORD}@{refusing}/solr/notes"
    for command in (["search", "q", url, "."], ["search", "q", url[1:]], ["index", str(tmp_path), url], ["info", url]):
        assert main(command) == 2
        assert PASSWORD not in capsys.readouterr().err


def test_tls_is_verified(serve, tls):
    url = f"https://{serve(lambda *_: FINE, tls[0])}/solr/notes"
    assert Client(parse_address(f"{url}?ca={tls[1]}"), 0).read({})
    with pytest.raises(StorageError, match="CERTIFICATE_VERIFY_FAILED"):
        Index(url, encoder=None)
    with pytest.raises(InputError, match="certificates"):
        Index(f"{url}?ca={tls[1]}.missing", encoder=None)


def test_an_index_behind_tls_and_a_password(serve, tls, solr_location):
    address = parse_address(solr_location(shards=1))

    def forward(request, body):
        if request.headers["Authorization"] != f"Basic {TOKEN}":
            return 401, b""
        url, kind = address.nodes[0] + request.path.removeprefix("/solr"), request.headers["Content-Type"]
        reply = httpx.post(url, content=body, headers={"Content-Type": kind}, auth=address.credentials, timeout=120)
        return reply.status_code, reply.content

    place = f"{serve(forward, tls[0])}/solr/{address.collection}?ca={tls[1]}&shards=1"
    with pytest.raises(StorageError, match="credentials"):
        Index(f"https://{place}", encoder=None)
    with Index(f"https://ann:{PASSWORD}@{place}", encoder=None) as index:
        index.add([{"id": "a", "text": "some words"}, {"id": "b", "text": "others"}], vectors=[[1, 0], [0, 1]])
        assert [hit.id for hit in index.search("words", vector=[1, 0.2])] == ["a", "b"]
        assert PASSWORD not in f"{index!r} {index.info()}"

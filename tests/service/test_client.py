"""The client of the service, against a scripted server on the loopback address."""

import json
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from lsdbs import LsdbsError, UsageError
from lsdbs.service import client


def answer(status, body, **headers):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    fields = {"Content_Length": len(body)} | headers
    lines = "".join(f"{name.replace('_', '-')}: {value}\r\n" for name, value in fields.items())
    return f"HTTP/1.1 {status} Said\r\n{lines}\r\n".encode() + body


ACCEPTED = answer(202, {"id": "j"})
DONE = answer(200, {"state": "done", "progress": 1, "warnings": []})
RESULTS = answer(200, b"results")
CUT_OFF = answer(200, b"a longer start of the results", Content_Length=100)
WHOLE_JOB = ACCEPTED, DONE, RESULTS


class Handler(BaseHTTPRequestHandler):
    def reply(self):
        size = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(size) if size < 1000 else None
        self.server.seen.append((self.command, self.path, self.headers["Authorization"], body))
        self.wfile.write(self.server.answers.pop(0))

    do_GET = do_POST = do_DELETE = reply


@pytest.fixture
def serve():
    """Starts a server that gives some answers in turn, and keeps the requests that it has seen."""
    server = HTTPServer(("127.0.0.1", 0), Handler)
    thread = threading.Thread(target=server.serve_forever, args=[0.01])

    def start(*answers, tls=None):
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.answers, server.seen = list(answers), []
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        thread.start()
        return server

    with server:
        yield start
        server.shutdown()
        thread.join()


@pytest.fixture
def waits(monkeypatch):
    """The seconds that the client has slept, on a clock that only its sleep moves."""
    slept = []
    clock = {"sleep": slept.append, "monotonic": lambda: sum(slept)}
    monkeypatch.setattr(client, "time", type("Clock", (), clock))
    return slept


def run(url, token=None, **request):
    client.Client(url, token).run("search", request, Path("results"), lambda _: None)
    return Path("results").read_bytes()


def complaint(url, **request):
    with pytest.raises(LsdbsError) as caught:
        run(url, **request)
    return str(caught.value).removeprefix(f"{url}: ")


def test_a_job_goes_to_the_address_alone_with_only_its_token(serve, monkeypatch):
    server = serve(*WHOLE_JOB)
    for name in "http_proxy", "ALL_PROXY":
        monkeypatch.setenv(name, server.url)  # a proxy would be asked for whole URLs
    for name in "no_proxy", "NO_PROXY":
        monkeypatch.delenv(name, raising=False)
    url = f"user:word@127.0.0.1:{server.server_port}/lab/?a#b"
    assert run(url, "sesame", evalue=float("inf"), top=2) == b"results"
    assert server.seen == [
        ("POST", "/lab/api/search", "Bearer sesame", b'{"evalue": "inf", "top": 2}'),
        ("GET", "/lab/api/jobs/j?wait=1", "Bearer sesame", b""),
        ("GET", "/lab/api/jobs/j/result?outfmt=hdf5", "Bearer sesame", b""),
    ]


def test_a_redirection_is_not_followed(serve):
    server = serve(answer(307, b"", Location="/elsewhere"), *WHOLE_JOB)
    assert complaint(server.url) == "is not lsdbs: it answers 307 Said"


def test_https_trusts_the_authority_of_ssl_cert_file_only_if_it_is_set(serve, monkeypatch):
    make = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=lab -addext"
    subprocess.run([*make.split(), "subjectAltName=IP:127.0.0.1"], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("cert", "key")
    server = serve(*WHOLE_JOB, tls=tls)
    assert complaint(server.url).startswith("[SSL: CERTIFICATE_VERIFY_FAILED]")
    monkeypatch.setenv("SSL_CERT_FILE", "cert")
    assert run(server.url) == b"results"


def test_a_refusal_may_come_before_the_request_is_all_sent(serve):
    server = serve(answer(413, {"detail": "too large"}))
    assert complaint(server.url, fasta="M" * 20_000_000) == "too large"


@pytest.mark.parametrize(("usage", "kind"), [(True, UsageError), (False, LsdbsError)])
def test_bad_input_is_reported_as_a_local_run_would(serve, usage, kind):
    with pytest.raises(LsdbsError, match=r"^--top is low$") as caught:
        run(serve(answer(422, {"detail": "--top is low", "usage": usage})).url)
    assert type(caught.value) is kind


def test_a_full_queue_is_waited_for(serve, waits):
    assert run(serve(answer(429, {}, Retry_After=7), answer(429, {}), *WHOLE_JOB).url) == b"results"
    assert waits == [7, 5]


def test_a_restart_or_a_cut_off_download_is_tried_again(serve, waits):
    server = serve(ACCEPTED, b"", DONE, answer(409, {}), DONE, CUT_OFF, DONE, RESULTS)
    assert run(server.url) == b"results"
    assert waits == [1, 1, 1]


def test_a_service_that_stays_away_is_given_up(serve, waits):
    assert complaint(serve(ACCEPTED, *[answer(409, {"detail": "not yet"})] * 63).url) == "not yet"
    assert sum(waits) == 61


def test_a_job_that_is_given_up_is_cancelled(serve, monkeypatch):
    server = serve(ACCEPTED, DONE, CUT_OFF, answer(200, {}))
    monkeypatch.setattr(client, "_RESTART_WAIT", -1)
    assert complaint(server.url) == "the results were cut off"
    assert server.seen[-1][:2] == ("DELETE", "/api/jobs/j")


def test_a_closed_port_is_named_with_the_reason():
    with HTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False) as server:
        server.server_bind()
        assert complaint(f"127.0.0.1:{server.server_port}") == "Connection refused"


@pytest.mark.parametrize("url", ["", "ftp://localhost", "localhost:x", "localhost:65536", "[::1"])
def test_bad_addresses(url):
    with pytest.raises(UsageError, match="--server must be a URL such as"):
        client.Client(url, None)

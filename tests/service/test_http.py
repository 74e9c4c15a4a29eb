"""The service keeps to HTTP and to its OpenAPI description, and works behind a proxy."""

import asyncio
import re
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urljoin

import httpx
import pytest
from serving import free_port, nginx, serving
from starlette.responses import Response
from tools import FAMILY, QUERIES, thorough

import lsdbs
from lsdbs.service.api import create_app
from lsdbs.service.guard import Guard
from lsdbs.service.manager import QueueFull
from lsdbs.service.requests import Refusal

SEARCH = {"fasta": "MKWCHYFDEWRNCPHIWQYM"}


def ask(app, method, route, **options):
    """Calls an application in this process."""

    async def call():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as client:
            return await client.request(method, f"http://localhost{route}", **options)

    return asyncio.run(call())


def test_head_is_get_without_the_body(service):
    service.result(job := service.submit("search", QUERIES))
    of_job = (f"/api/jobs/{job}{rest}" for rest in ("", "/result", "/result?outfmt=hdf5", "0"))
    for route in "/", "/app.js", "/docs", "/openapi.json", "/api/health", "/api/databases", *of_job:
        head, get = service.call("HEAD", route), service.call("GET", route)
        assert (head.status, head.body) == (get.status, b"")
        assert head.headers["Content-Type"] == get.headers["Content-Type"]
        assert int(head.headers["Content-Length"]) == len(get.body)
    assert service.call("HEAD", "/api/health", Host="example.org").status == 403


@pytest.mark.parametrize(
    ("route", "allowed"), [("/api/jobs/x", "GET, HEAD, DELETE"), ("/api/msa", "POST")]
)
def test_a_wrong_method_is_told_the_right_ones(service, route, allowed):
    answer = service.call("PUT", route)
    assert (answer.status, answer.headers["Allow"]) == (405, allowed)


def test_location_names_the_job_under_any_prefix(service):
    answer = service.call("POST", "/api/search", SEARCH)
    place = urljoin("https://lab/lsdbs/api/search", answer.headers["Location"])
    assert place == f"https://lab/lsdbs/api/jobs/{answer.json['id']}"


def test_a_key_makes_a_repeated_request_one_job(service):
    def submit(key, **options):
        return service.call("POST", "/api/search", SEARCH | options, Idempotency_Key=key).json["id"]

    with ThreadPoolExecutor(8) as threads:
        (job,) = set(threads.map(submit, ["k" * 16] * 8))
    service.result(job, "hdf5")
    assert len({job, submit("k" * 16), submit("k" * 17), submit("k" * 16, top=1)}) == 3
    assert service.status(job)["state"] == "done"


@pytest.mark.parametrize(
    ("host", "origin", "site", "without_token", "with_token"),
    [
        ("localhost", "http://localhost:8080", "same-origin", 200, 200),
        ("localhost", "http://localhost:8080", None, 200, 200),
        ("localhost", "http://localhost:9999", "same-site", 403, 403),
        ("localhost:8000", "http://localhost:9999", None, 403, 403),
        ("localhost", "http://example.org", None, 403, 403),
        ("localhost", "null", "same-origin", 403, 403),
        ("localhost:x", "http://localhost", None, 400, 400),
        ("lab", "http://lab:8080", None, 403, 200),
        ("lab:443", "https://lab", None, 403, 200),
        ("lab:443", "http://lab", None, 403, 403),
        ("127.0.0.1:8000", "http://localhost:8080", "same-origin", 200, 200),
        ("127.0.0.1:8000", "https://lab", "same-origin", 403, 200),
        ("127.0.0.1:8000", "https://lab", "cross-site", 403, 403),
        ("127.0.0.1:8000", "http://lab", None, 403, 403),
    ],
)
def test_a_proxy_may_change_host(host, origin, site, without_token, with_token):
    headers = {"Host": host, "Origin": origin, "Authorization": "Bearer t"}
    headers |= {"Sec-Fetch-Site": site} if site else {}
    for token, status in (None, without_token), ("t", with_token):
        answer = ask(Guard(Response(), token, 99), "POST", "/api/msa", json={}, headers=headers)
        assert answer.status_code == status


@pytest.mark.parametrize("method", ["POST", "OPTIONS"])
def test_a_page_on_another_port_gets_nothing_through_without_leave(method):
    headers = {"Origin": "http://localhost:9999", "Content-Type": "text/plain"}
    for token, status in (None, 403), ("t", 401):
        answer = ask(Guard(Response(), token, 99), method, "/api/msa", headers=headers)
        assert answer.status_code == status


def test_openapi_lists_what_the_routes_answer_and_nothing_else(service):
    described, seen = service.call("GET", "/openapi.json").json["paths"], set()

    def check(method, route, status, headers, body):
        seen.add((method, route, str(status)))
        answer = described[route][method.lower()]["responses"][str(status)]
        content = answer["content"][headers["Content-Type"].partition(";")[0]]
        assert all(name in headers for name in answer.get("headers", ()))
        if status >= 400 and content:
            assert content["schema"]["$ref"].endswith("/Refusal")
            Refusal.model_validate_json(body, extra="forbid")

    def call(method, route, job="", query="", body=None, **headers):
        check(method, route, *service.call(method, route.format(id=job) + query, body, **headers))

    def call_broken(method, route, error, token=None):
        def fail(*_):
            raise error

        manager = SimpleNamespace(validator=SimpleNamespace(databases={}), ticket=lambda _: None)
        manager.submit = manager.status = manager.cancel = fail
        answer = ask(Guard(create_app(manager), token, 99), method, route, json=SEARCH)
        check(method, route, answer.status_code, answer.headers, answer.content)

    service.result(done := service.submit("search", QUERIES))
    service.status(failed := service.submit("search", QUERIES, taxids=1), 60)
    for route, methods in described.items():
        for method in map(str.upper, methods):
            program = {"program": "phmmer"} if route.endswith("hmmer") else {}
            call(method, route, done, body={"fasta": FAMILY.read_text()[:400], **program})
            for headers in {"Host": "["}, {"Origin": "null"}, {"Content_Length": 1 << 30}:
                call(method, route, done, **headers)
            call_broken(method, route, None, token="t")
            if method == "POST":
                call(method, route, body={})
                call(method, route, body=b'{"fasta": "\xff"}')
                call_broken(method, route, QueueFull())
            if "{id}" in route:
                call(method, route, "unknown")
            if method == "POST" or "{id}" in route:
                call_broken(method, route, OSError())
    call("GET", "/api/jobs/{id}", done, "?wait=61")
    call("GET", result := "/api/jobs/{id}/result", failed)
    for outfmt in "sam", "json", "html", "hdf5", "a3m":
        call("GET", result, done, f"?outfmt={outfmt}")
    for span in "bytes=1-", "bytes=0-1,50-51", "bytes=99999999-", "bytes":
        call("GET", result, done, Range=span)
    assert seen == {
        (method.upper(), route, status)
        for route, methods in described.items()
        for method, operation in methods.items()
        for status in operation["responses"]
    }


@thorough
@pytest.mark.parametrize("host", ["$http_host", "$host", None])
def test_behind_nginx(service, database, host):
    with nginx(service.port, f"proxy_set_header Host {host};" if host else "") as url:
        lsdbs.search(QUERIES, output="sent", server=url)
        lsdbs.search(QUERIES, database, "own")
        assert Path("sent").read_bytes() == Path("own").read_bytes()
        with httpx.Client(trust_env=False) as browser:
            page = {"Origin": url.removesuffix("/lsdbs"), "Sec-Fetch-Site": "same-origin"}
            answer = browser.post(f"{url}/api/search", json=SEARCH, headers=page)
            assert browser.head(answer.url.join(answer.headers["Location"])).status_code == 200
            other = {"Origin": "http://127.0.0.1:1", "Sec-Fetch-Site": "same-site"}
            assert browser.post(f"{url}/api/search", json=SEARCH, headers=other).status_code == 403


@thorough
def test_a_job_outlives_a_restart_behind_nginx(database):
    Path("many.fa").write_text(QUERIES.read_text() * 30)
    port, progress = free_port(), []

    def await_502(method):
        while not re.search(f'"{method} .*" 502 ', Path("access").read_text()):
            assert not sent.done()
            time.sleep(0.05)

    with nginx(port, "proxy_set_header Host $host;") as url, ThreadPoolExecutor() as threads:
        sent = threads.submit(
            lsdbs.search,
            "many.fa",
            output="sent",
            server=url,
            sieve=False,
            progress=progress.append,
        )
        await_502("POST")
        with serving(database, port=port, env={"LSDBS_SIMD": "plain"}):
            while not (progress or sent.done()):
                time.sleep(0.01)
        await_502("GET")
        with serving(database, port=port):
            sent.result(60)
    lsdbs.search("many.fa", database, "own")
    assert Path("sent").read_bytes() == Path("own").read_bytes()
    with closing(sqlite3.connect("jobs/jobs.sqlite")) as table:
        assert table.execute("SELECT count(*) FROM jobs").fetchall() == [(1,)]

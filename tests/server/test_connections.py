"""Requests as real clients send them, byte for byte."""

import http.client
import socket
import time

import httpx
import pytest

from tests.server.answers import refusal
from tests.server.process import PATIENCE

BODY = b'{"eligible": ["c"]}'
CHUNKS = b"13\r\n" + BODY + b"\r\n0\r\n\r\n"
JAVA_SETTINGS = "HTTP2-Settings: AAEAAEAAAAIAAAAAAAMAAAAAAAQBAAAAAAUAAEAAAAYABgAA"
# Recorded from each client, less the Host header.
CLIENTS = {
    "Java 17 HttpClient": (
        f"Connection: Upgrade, HTTP2-Settings|Content-Length: 19|{JAVA_SETTINGS}|Upgrade: h2c|"
        "User-Agent: Java-http-client/17.0.15|Content-Type: application/json",
        BODY,
    ),
    "Java 17 HttpClient, from a stream": (
        f"Connection: Upgrade, HTTP2-Settings|{JAVA_SETTINGS}|Transfer-encoding: chunked|"
        "Upgrade: h2c|User-Agent: Java-http-client/17.0.15|Content-Type: application/json",
        CHUNKS,
    ),
    "curl --http2": (
        "User-Agent: curl/7.88.1|Accept: */*|Connection: Upgrade, HTTP2-Settings|Upgrade: h2c|"
        "HTTP2-Settings: AAMAAABkAAQCAAAAAAIAAAAA|Content-Length: 19|"
        "Content-Type: application/x-www-form-urlencoded",
        BODY,
    ),
    "curl --http2, expecting 100": (
        "User-Agent: curl/7.88.1|Connection: Upgrade, HTTP2-Settings|Upgrade: h2c|"
        "HTTP2-Settings: AAMAAABkAAQCAAAAAAIAAAAA|Expect: 100-continue|"
        "Content-Type: application/json|Accept: application/json|Content-Length: 19",
        BODY,
    ),
    "Node fetch": (
        "connection: keep-alive|Content-Type: application/json|accept: */*|accept-language: *|"
        "sec-fetch-mode: cors|user-agent: node|accept-encoding: gzip, deflate|content-length: 19",
        BODY,
    ),
    "Node http.request": ("Connection: keep-alive|Transfer-Encoding: chunked", CHUNKS),
}


def head(line, headers):
    return "\r\n".join(
        [f"{line} HTTP/1.1", "Host: 127.0.0.1", *headers.split("|"), "\r\n"]
    ).encode()


@pytest.fixture
def exchange(server):
    """Send each part in a packet of its own, on one connection, and read the answer."""
    with socket.create_connection(("127.0.0.1", server.port), PATIENCE) as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

        def send(*parts):
            for part in parts:
                connection.sendall(part)
                time.sleep(0.01)
            answer = http.client.HTTPResponse(connection)
            answer.begin()
            return httpx.Response(answer.status, headers=answer.getheaders(), content=answer.read())

        yield send


@pytest.mark.parametrize("name", CLIENTS)
def test_a_clients_body_is_read_however_it_is_cut_into_packets(name, exchange, client, path):
    headers, body = CLIENTS[name]
    start = head(f"POST {path}/decisions", headers)
    cuts = [[start + body], [start, body], [start[:-9], start[-9:] + body[:7], body[7:]]]
    assert [exchange(*parts).json().get("arm") for parts in cuts] == ["c"] * 3
    assert client.get(path).json()["decisions"] == 3


def test_any_other_offer_to_upgrade_is_declined_too(exchange, path):
    headers = "Connection: Upgrade|Upgrade: websocket|Content-Length: 19"
    assert exchange(head(f"POST {path}/decisions", headers) + BODY).json()["arm"] == "c"


@pytest.mark.parametrize("size", [70_000, 20_000_000])
@pytest.mark.parametrize("place", ["value", "lines", "url", "trailer"])
def test_too_much_outside_the_body_is_refused(place, size, exchange, client, path):
    line, filler = f"POST {path}/decisions", "x" * size
    parts = {
        "value": [head(line, f"Cookie: {filler}")],
        "lines": [head(line, "|".join(["Cookie: xxxxxxxx"] * (size // 16)))],
        "url": [head(f"{line}?{filler}", "Accept: */*")],
        "trailer": [
            head(line, "Transfer-Encoding: chunked") + CHUNKS[:-2],
            f"Cookie: {filler}\r\n\r\n".encode(),
        ],
    }[place]
    assert "over 65,536 bytes" in refusal(exchange(*parts), 431)
    assert client.get(path).json()["decisions"] == 0


def test_the_bound_is_for_each_request_and_not_for_bodies(exchange, path):
    body = BODY + b" " * 500_000
    headers = f"Cookie: {'x' * 60_000}|Content-Length: {len(body)}"
    for _ in range(3):
        assert exchange(head(f"POST {path}/decisions", headers), body).json()["arm"] == "c"


@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        (b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", "do not force HTTP/2"),
        (b"\x16\x03\x01\x02\x00\x01", "Use http://"),
        (head("CONNECT localhost:1", "Accept: */*"), "not a proxy"),
    ],
)
def test_another_protocol_gets_a_problem(sent, cause, exchange):
    assert cause in refusal(exchange(sent), 400)


def test_head_is_get_without_the_body(client, path):
    for target in (path, f"{path}/log", "/v1/bandits", "/healthz", "/openapi.json", f"{path}x"):
        got, headed = client.get(target), client.head(target)
        assert (headed.status_code, headed.content) == (got.status_code, b"")
        for name in ("content-type", "content-length"):
            assert headed.headers.get(name) == got.headers.get(name)
    assert client.head(f"{path}/decisions").headers["Allow"] == "POST"
    assert {"GET", "HEAD", "PUT"} <= set(client.post(path).headers["Allow"].split(", "))


def test_a_query_that_would_be_ignored_is_refused(client, path):
    assert "Did you mean 'format'?" in refusal(client.get(f"{path}/log?fromat=parquet"), 422)
    assert "JSON body" in refusal(client.post(f"{path}/decisions?eligible=c"), 422)
    assert "repeated" in refusal(client.get("/v1/bandits?limit=1&limit=2"), 422)
    assert "leave it out" in refusal(client.get(f"{path}?verbose"), 422)
    assert client.get(path).json()["decisions"] == 0
    assert client.get("/healthz?from=balancer").status_code == 200


def test_a_program_can_tell_problems_apart(client, path):
    answers = {
        "no-route": client.get("/v2/bandits"),
        "not-found": client.get(f"{path}x"),
        "wrong-method": client.get(f"{path}/decisions"),
        "malformed-request": client.post(f"{path}/decisions", content="{"),
        "invalid-value": client.post(f"{path}/decisions/batch", json={"count": -1}),
        "conflict": client.put(path, json={"policy": "greedy"}),
        "foreign-request": client.get(path, headers={"Origin": "null"}),
    }
    for kind, answer in answers.items():
        assert answer.json()["type"] == f"urn:rotting:problem:{kind}"

"""Requests as they are on the wire, from clients that offer to switch to HTTP/2."""

import json
import socket
import time
from http.client import HTTPResponse
from urllib.parse import urlsplit

import pytest


def offering_h2c(name, chunked, connection="Upgrade, HTTP2-Settings"):
    body = json.dumps({"experiment": name}).encode()
    framing = "Transfer-Encoding: chunked" if chunked else f"Content-Length: {len(body)}"
    head = f"POST /act HTTP/1.1\r\nHost: localhost\r\nConnection: {connection}\r\nUpgrade: h2c\r\n"
    head += f"HTTP2-Settings: AAEAAEAA\r\n{framing}\r\n\r\n"
    return head.encode(), b"%x\r\n%b\r\n0\r\n\r\n" % (len(body), body) if chunked else body


def answer(connection):
    with HTTPResponse(connection) as response:
        response.begin()
        return response.status, response.read()


@pytest.fixture
def connection(sqlite_api):
    address = urlsplit(sqlite_api.url)
    with socket.create_connection((address.hostname, address.port), timeout=30) as opened:
        opened.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        yield opened


@pytest.mark.parametrize("chunked", [False, True])
def test_the_offer_is_ignored_and_the_body_read_on_a_kept_connection(
    sqlite_api, connection, chunked
):
    name = sqlite_api.create()
    head, body = offering_h2c(name, chunked)
    last = b"".join(offering_h2c(name, chunked, "Upgrade, close"))
    for pieces in (
        [head + body],
        [head, body],
        [head[:70], head[70:] + body[:5], body[5:]],
        [last],
    ):
        for piece in pieces:
            connection.sendall(piece)
            time.sleep(0.02)
        status, text = answer(connection)
        assert (status, json.loads(text)["probability"]) == (200, 0.5)
    assert connection.recv(1) == b""
    assert sqlite_api.report(name)["decisions"] == 4
    assert "upgrade request" not in sqlite_api.server.log()


def test_pipelined_offers_are_each_answered(sqlite_api, connection):
    name = sqlite_api.create()
    first, last = offering_h2c(name, False), offering_h2c(name, True, "Upgrade, close")
    connection.sendall(b"".join([*first, *first, *last]))
    with connection.makefile("rb") as stream:
        assert stream.read().count(b"HTTP/1.1 200 OK") == 3


@pytest.mark.parametrize("start", [b"CONNECT localhost:1 HTTP/1.1", b"nonsense"])
def test_what_is_no_request_for_a_route_is_refused(connection, start):
    connection.sendall(start + b"\r\nHost: localhost\r\n\r\n")
    assert answer(connection)[0] == 400

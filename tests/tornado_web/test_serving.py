"""Serving Googol to others: HTTPS, idle connections, a reverse proxy, and a gateway that is down."""

import socket
import ssl
from contextlib import ExitStack, suppress

import httpx
import pytest

from rmi.tokens import read_token
from tests.processes import free_port, googol
from tests.tornado_web.clients import client, nginx, strict_web_node, web_node, websocket, write_certificate

POST_BEGUN = b"POST /signin HTTP/1.1\r\nHost: localhost\r\nContent-Length: 900\r\n\r\nt"


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    return write_certificate(tmp_path_factory.mktemp("tls"))


@pytest.fixture(scope="module")
def public(up, zoo, certificate):
    """A second web server of the cluster, public and on HTTPS."""
    port = free_port()
    base = f"https://localhost:{port}"
    with web_node(up.data, port, "--public-url", base, "--cert", certificate[0], "--cert-key", certificate[1]) as node:
        node.base, node.tls = base, ssl.create_default_context(cafile=certificate[0])
        yield node


async def test_signing_in_and_the_socket_work_over_https(up, public, zoo):
    with client(public.base, verify=public.tls) as visitor:
        reply = visitor.post("/signin", data={"token": read_token(up.data, "admin")})
        assert "Secure" in reply.headers["Set-Cookie"]
        assert visitor.get("/status").status_code == 200
    async with websocket(public.base, ssl=public.tls, headers=up.bearer()) as admin:
        await admin.send(action="crawl", url=zoo.url())
        assert len((await admin.until("done"))[-1]["pages"]) == 28


@pytest.mark.parametrize("sent", [b"", b"GET /search?words=a HTTP/1.1\r\nX-Slow: 1", POST_BEGUN])
def test_idle_and_dripping_connections_make_room_for_new_ones(up, zoo, sent):
    port = free_port()
    with strict_web_node(up.data, port, CONNECTIONS=20), ExitStack() as opened:
        idle = []
        for _ in range(60):
            idle.append(opened.enter_context(socket.create_connection(("127.0.0.1", port), 60)))
            idle[-1].sendall(sent)
        with client(f"http://127.0.0.1:{port}") as visitor:
            assert visitor.get("/search?words=otter").json()["total"] == 25
        with suppress(ConnectionResetError):
            assert idle[0].recv(1) == b""


def test_a_connection_that_brings_no_request_is_closed(up):
    port = free_port()
    with strict_web_node(up.data, port, IDLE_SECONDS=0.2), socket.create_connection(("127.0.0.1", port), 60) as idle:
        assert idle.recv(1) == b""


async def test_it_works_below_a_path_of_a_reverse_proxy(up, zoo, tmp_path):
    port, front = free_port(), free_port()
    base = f"http://127.0.0.1:{front}/find"
    with (
        web_node(up.data, port, "--public-url", base),
        nginx(tmp_path, front, f"http://127.0.0.1:{port}", "/find/"),
        httpx.Client(
            headers={"Origin": f"http://127.0.0.1:{front}"}, follow_redirects=True, trust_env=False
        ) as visitor,
    ):
        assert visitor.get(f"{base}/status").url.path == "/find/signin"
        assert (
            visitor.post(f"{base}/signin", data={"token": read_token(up.data, "admin"), "next": "status"}).url.path
            == "/find/status"
        )
        assert f"{base}/?words=" in visitor.get(f"{base}/opensearch.xml").text
        headers = {"Origin": visitor.headers["Origin"], "Cookie": "=".join(*visitor.cookies.items())}
        async with websocket(base, headers=headers) as live:
            await live.send(action="subscribe", topic="status")
            assert (await live.next())["pages"] == 27


async def test_without_a_gateway_every_answer_says_so(tmp_path):
    port = free_port()
    base, admin = f"http://127.0.0.1:{port}", {"Authorization": "Bearer chosen"}
    with web_node(tmp_path, port, GOOGOL_ADMIN_TOKEN="chosen"), client(base, headers=admin) as http:
        for path in ("/health", "/search?words=a", "/api/v1/status"):
            reply = http.get(path)
            assert (reply.status_code, reply.json()["error"]["code"]) == (503, "unavailable_gateway")
        page = http.get("/?words=otter")
        assert page.status_code == 503 and 'value="otter"' in page.text
        assert str(tmp_path) in page.text
        for path in ("/?words=otter", "/search?words=otter", "/health", "/backlinks?url=a.test"):
            assert str(tmp_path) not in http.get(path, headers={"Authorization": "None"}).text
        assert "googol_gateway_up 0" in http.get("/metrics").text
        async with websocket(base, headers=admin) as live:
            await live.send(action="subscribe", topic="status")
            assert (await live.next())["code"] == "unavailable_gateway"
        async with websocket(base) as guest:
            await guest.send(action="search", words="otter")
            refusal = await guest.next()
            assert refusal["code"] == "unavailable_gateway" and str(tmp_path) not in refusal["message"]


def test_what_stops_the_server_is_reported_without_a_traceback(up, certificate):
    for flags, cause in [
        (["--port", up.web.rpartition(":")[2]], "already in use"),
        (["--port", 0, "--cert", certificate[0]], "no certificate with its own key"),
        (["--port", 0, "--public-url", "search.example.org"], "whole address"),
    ]:
        result = googol("node", "web", "--data", up.data, *flags)
        assert result.returncode == 2 and cause in result.stderr and "Traceback" not in result.stderr

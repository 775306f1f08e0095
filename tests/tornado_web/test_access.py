"""Who may do what on the web: roles, tokens, sign-in links and sessions."""

import os
import re
import time

import aiohttp
import httpx
import pytest

from rmi import tokens
from rmi.errors import Forbidden
from rmi.limits import web as limits
from rmi.searches import SearchRequest
from rmi.tokens import read_token, sign_in_link
from tests.processes import Up, free_port, googol
from tests.tornado_web.clients import client, nginx, strict_web_node, web_node, websocket
from tornado_web.access import Role, restrict_call
from tornado_web.live import SIGNED_OUT
from tornado_web.routes import ROUTES

OPEN_TO_GUESTS = {
    *("/", "/search", "/backlinks", "/outlinks", "/api/v1/suggest", "/api/v1/backlinks", "/api/v1/outlinks"),
    *(
        "/health",
        "/ws",
        "/openapi.json",
        "/opensearch.xml",
        "/signin",
        "/signout",
        "/widget.js",
        "/api/v1/beacon",
        "/api/v1/page",
    ),
}
ADMIN_ACTIONS = [
    {"action": "subscribe", "topic": "status"},
    {"action": "crawl", "url": "http://127.0.0.1:9/"},
    {"action": "watch", "crawl": 1},
]


def allowed_paths(visitor):
    """The routes that neither refuse the visitor nor send it to sign in."""
    allowed = set()
    for route in ROUTES:
        method = "get" if route.path == "/signin" else route.method
        reply = visitor.request(method, route.path.format(crawl=999))
        if reply.status_code == 403:
            assert "googol token" in reply.text
        elif not reply.headers.get("Location", "").startswith("./signin"):
            allowed.add(route.path)
    return allowed


def sign_in(visitor, data, role="admin"):
    """Returns the session's cookie as a header."""
    reply = visitor.post("/signin", data={"token": read_token(data, role)})
    return {"Cookie": reply.headers["Set-Cookie"].partition(";")[0]}


def is_admin(base, headers):
    return httpx.get(f"{base}/api/v1/status", headers=headers, trust_env=False).status_code != 403


@pytest.mark.parametrize(
    "headers", [{}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer"}, {"Cookie": 'a="\\777; =;['}]
)
def test_a_caller_on_loopback_with_no_token_is_a_guest(up, headers):
    with client(up.web, headers=headers) as visitor:
        assert allowed_paths(visitor) == OPEN_TO_GUESTS
        assert visitor.get("/crawl?id=1").headers["Location"] == "./signin?next=crawl%3Fid%3D1"


def test_the_reader_token_adds_only_ai_answers_and_the_admin_token_everything(up, http):
    with client(up.web, headers=up.bearer("reader")) as reader:
        assert allowed_paths(reader) == OPEN_TO_GUESTS | {"/api/v1/ask"}
    assert allowed_paths(http) == {route.path for route in ROUTES}


async def test_a_plain_nginx_makes_nobody_an_admin(up, zoo, tmp_path):
    port = free_port()
    base = f"http://127.0.0.1:{port}"
    with nginx(tmp_path, port, up.web), client(base) as visitor:
        assert visitor.get("/search?words=otter").json()["total"] == 25
        assert allowed_paths(visitor) == OPEN_TO_GUESTS
        for headers in ({}, up.bearer("reader")):
            async with websocket(base, headers=headers) as socket:
                for action in ADMIN_ACTIONS:
                    await socket.send(**action)
                    assert (await socket.next())["code"] == "forbidden"
        async with websocket(base, headers=up.bearer()) as socket:
            await socket.send(**ADMIN_ACTIONS[0])
            assert len((await socket.next())["crawls"]) == 1


def test_a_route_cannot_forget_that_its_caller_is_a_guest():
    assert restrict_call(Role.GUEST, "search", (SearchRequest("a"),), {})[0][0].guest
    assert restrict_call(Role.GUEST, "page", ("url",), {"guest": False}) == (("url",), {"guest": True})
    assert restrict_call(Role.READER, "page", ("url",), {}) == (("url",), {})
    for method in ("status", "why", "export_pages", "hackernews"):
        with pytest.raises(Forbidden):
            restrict_call(Role.READER, method, (), {})


@pytest.mark.parametrize("path", ["/", "/search?words=otter", "/crawl", "/ws", "/nothing"])
def test_a_name_that_could_be_rebound_is_refused_to_guests(guest, http, path):
    for host in ("rebound.example", "127.0.0.1.rebound.example"):
        assert guest.get(path, headers={"Host": host}).status_code == 403
        assert http.get(path, headers={"Host": host}).status_code != 403
    assert guest.get(path, headers={"Host": "localhost:9999"}).status_code != 403


def test_nothing_that_needed_a_token_is_cached(up, http, guest, zoo):
    with client(up.web, headers=up.bearer("reader")) as reader:
        replies = [reader.get(path) for path in ("/?words=otter", "/search?words=otter", "/api/v1/suggest?words=o")]
    replies += [http.get(path) for path in ("/", "/crawl", "/status", "/api/v1/status", "/metrics", "/why")]
    assert {reply.headers["Cache-Control"] for reply in [*replies, guest.get("/signin")]} == {"no-store"}


async def test_signing_out_ends_the_session_and_closes_its_sockets_only(up, guest):
    assert guest.post("/signin", data={"token": "wröng"}).status_code == 403
    reply = guest.post("/signin", data={"token": read_token(up.data, "admin"), "next": "//other.example/"})
    assert reply.headers["Location"] == "./"
    assert all(flag in reply.headers["Set-Cookie"] for flag in ("HttpOnly", "SameSite=Lax"))
    with client(up.web) as colleague:
        ours, theirs = sign_in(guest, up.data), sign_in(colleague, up.data)
    async with websocket(up.web, headers=ours) as socket, websocket(up.web, headers=theirs) as other:
        await socket.drained()
        guest.post("/signout")
        closing = await socket.connection.receive(60)
        assert (closing.type, closing.data) == (aiohttp.WSMsgType.CLOSE, SIGNED_OUT)
        assert await other.drained() == []
    assert not is_admin(up.web, ours) and is_admin(up.web, theirs)


def test_another_site_cannot_use_a_session(up, guest):
    sign_in(guest, up.data)
    xsrf = re.search(r'name="xsrf" content="(\w+)"', guest.get("/").text)[1]
    for given, status in [("", 403), ("0" * 32, 403), (xsrf, 404)]:
        reply = guest.post("/pause", data={"id": 999, "_xsrf": given}, headers={"Origin": "http://127.0.0.1:1"})
        assert reply.status_code == status


def test_a_session_survives_a_restart_but_not_a_new_token_or_its_age(tmp_path):
    port = free_port()
    base = f"http://127.0.0.1:{port}"
    with web_node(tmp_path, port), client(base) as visitor:
        visitor.get("/signin")
        session = sign_in(visitor, tmp_path)
    with web_node(tmp_path, port, GOOGOL_ADMIN_TOKEN="another"):
        assert not is_admin(base, session)
        assert "GOOGOL_ADMIN_TOKEN" in googol("token", "--data", tmp_path).stderr
    with web_node(tmp_path, port):
        assert is_admin(base, session)
        (file,) = (tmp_path / "sessions").iterdir()
        assert session["Cookie"].partition("=")[2] not in file.name
        os.utime(file, (0, time.time() - limits.SESSION_DAYS * 86_400 - 1))
        assert not is_admin(base, session)


def test_readers_sessions_are_bounded_and_never_push_out_an_admins(up):
    port = free_port()
    base = f"http://127.0.0.1:{port}"
    with strict_web_node(up.data, port, SESSIONS=2):
        for role in ("admin", *["reader"] * 4):
            with client(base) as visitor:
                session = sign_in(visitor, up.data, role)
            if role == "admin":
                admin = session
        assert is_admin(base, admin)
        assert len(list((up.data / "sessions").glob("reader-*"))) == 2


def test_up_prints_no_secret_into_a_pipe_and_a_link_works_once(up, tmp_path):
    with Up(tmp_path / "data", "--replicas", 1, "--downloaders", 1) as other, client(other.web) as browser:
        printed = other.process.stdout.readline()
        assert printed == "For a link that signs you in, run: googol token --link\n"
        link = other.json("token", "--link")["link"]
        assert other.run("token", "--link", "--reader").returncode == 2
        for role, flags in [("admin", []), ("reader", ["--reader"])]:
            token = other.run("token", *flags).stdout.strip()
            assert token == read_token(other.data, role)
            assert (other.data / f"{role}.token").stat().st_mode & 0o777 == 0o600

        assert browser.get(link.replace(other.web, up.web)).headers["Location"] == "./signin?link=expired"
        browser.head(link)
        assert browser.get(link).headers["Location"] == "./"
        assert "has expired" in httpx.get(link, follow_redirects=True, trust_env=False).text

        # Both clusters are on one host, and so share the browser's cookies.
        browser.post(f"{up.web}/signin", data={"token": read_token(up.data, "admin")})
        assert browser.get(f"{up.web}/status").is_success and browser.get("/status").is_success
        browser.post(f"{up.web}/signout")
        assert browser.get("/status").is_success


def test_an_old_or_altered_link_signs_nobody_in(up, guest, monkeypatch):
    fresh = sign_in_link(up.cluster).partition("=")[2]
    monkeypatch.setattr(tokens, "SIGN_IN_LINK_SECONDS", -1)
    for code in (sign_in_link(up.cluster).partition("=")[2], f"f{fresh}", "../x", "é-é", "-"):
        assert "Set-Cookie" not in guest.get("/signin", params={"code": code}).headers
    assert "Set-Cookie" in guest.get("/signin", params={"code": fresh}).headers


def test_token_mistakes_are_named(tmp_path):
    assert "There is no admin token" in googol("token", "--data", tmp_path / "mistyped").stderr
    same = {"GOOGOL_ADMIN_TOKEN": "same", "GOOGOL_READER_TOKEN": "same"}
    result = googol("node", "web", "--port", 0, "--data", tmp_path, env=same)
    assert result.returncode == 2 and "are the same" in result.stderr

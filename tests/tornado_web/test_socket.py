import asyncio
import itertools
import json
import os
import signal
from contextlib import AsyncExitStack, ExitStack

import aiohttp
import httpx
import pytest

from rmi.limits import web as limits
from tests.processes import finished, free_port, until
from tests.site import html
from tests.tornado_web.clients import deaf_socket, frames_of, gated_site, send_frame, strict_web_node, websocket

pytestmark = pytest.mark.own_cluster


def admin_socket(up):
    return websocket(up.web, headers=up.bearer())


def titles(messages):
    return [message["title"] for message in messages if message["type"] == "page"]


def has_search(words):
    return lambda status: words in [top["query"] for top in status["top_searches"]]


async def test_status_comes_at_once_then_on_change_and_not_otherwise(up, http):
    async with admin_socket(up) as socket:
        await socket.send(action="subscribe", topic="status")
        messages = [await socket.next()]
        assert messages[0].keys() == {"type", *http.get("/api/v1/status").json()}
        http.get("/search?words=first")
        messages += await socket.until("status", has_search("first"))
        messages += await socket.drained()
        assert all(before != after for before, after in itertools.pairwise(messages))

        await socket.send(action="unsubscribe", topic="status")
        await socket.drained()
        async with admin_socket(up) as other:
            await other.send(action="subscribe", topic="status")
            http.get("/search?words=second")
            await other.until("status", has_search("second"))
        assert await socket.drained() == []


@pytest.mark.slow
async def test_five_hundred_sockets_hear_of_a_change(up, http):
    admin = up.bearer()
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session, AsyncExitStack() as stack:
        sockets = [
            await stack.enter_async_context(session.ws_connect(f"{up.web}/ws", headers=admin)) for _ in range(500)
        ]
        for socket in sockets:
            await socket.send_json({"action": "subscribe", "topic": "status"})
        http.get("/search?words=crowd")
        for socket in sockets:
            while not has_search("crowd")(await socket.receive_json(timeout=60)):
                pass
        assert "googol_websockets 500" in http.get("/metrics").text


async def test_a_crawl_is_streamed_joined_and_then_served_from_storage(up, serve):
    site = gated_site(serve)
    site.pages["/"] = html("First", '<img src="/logo.png">', ["/second", "https://outside.invalid/"])
    async with admin_socket(up) as first, admin_socket(up) as second:
        await first.send(action="crawl", url=site.url())
        early = [await first.next(), await first.next()]
        assert early[0] == {
            "type": "page",
            "url": site.url(),
            "status": 200,
            "title": "First",
            "links": {"internal": [site.url("/second")], "external": ["https://outside.invalid/"]},
            "assets": [site.url("/logo.png")],
            "state": "indexed",
        }
        await second.send(action="crawl", url=site.url())
        assert [await second.next(), await second.next()] == early
        site.gate.set()
        late = await first.until("done")
        assert titles(late) == ["Third", "Fourth"]
        assert await second.until("done") == late
        assert [{"type": "page"} | page for page in late[-1]["pages"]] == early + late[:-1]
        chain = [site.url(path) for path in ("/", "/second", "/third", "/fourth", "/")]
        assert late[-1]["edges"] == [chain[step : step + 2] for step in range(4)]

        requests = len(site.requests)
        await first.send(action="crawl", url=site.url())
        assert await first.until("done") == early + late
        assert len(site.requests) == requests and site.hits("/") == 1

        await first.send(action="watch", crawl=late[-1]["crawl"]["id"], links=False)
        assert (await first.until("done"))[-1]["edges"] == late[-1]["edges"][:3]


async def test_no_page_follows_a_stop_or_another_crawl(up, serve):
    gated, other = gated_site(serve), serve({"/": html("Other", "another site")})
    async with admin_socket(up) as stopped, admin_socket(up) as replaced, admin_socket(up) as witness:
        for socket in (stopped, replaced, witness):
            await socket.send(action="crawl", url=gated.url())
            await socket.until("page", lambda page: page["title"] == "Second")
        await stopped.send(action="stop")
        assert await stopped.next() == {"type": "stopped"}
        await replaced.send(action="crawl", url=other.url())
        assert titles(await replaced.until("done")) == ["Other"]
        gated.gate.set()
        await witness.until("done")
        assert await stopped.drained() == await replaced.drained() == []


async def test_a_bad_message_gets_an_error_and_the_socket_stays_open(up):
    bad = {
        "hello": "invalid_request",
        "[1]": "invalid_request",
        '{"action": ["crawl"]}': "invalid_request",
        '{"action": "subscribe", "topic": "weather"}': "invalid_request",
        '{"action": "crawl"}': "invalid_url",
        '{"action": "crawl", "url": "mailto:me"}': "invalid_url",
        '{"action": "watch", "crawl": 999}': "not_found",
    }
    async with admin_socket(up) as socket:
        for text, code in bad.items():
            await socket.connection.send_str(text)
            error = await socket.next()
            assert (error["type"], error["code"], bool(error["message"])) == ("error", code, True)
        await socket.connection.send_bytes(b"\xff")
        assert (await socket.next())["type"] == "error"
        await socket.connection.send_str(" " * (limits.MESSAGE_BYTES + 1))
        assert (await socket.connection.receive(60)).type != aiohttp.WSMsgType.TEXT


async def test_another_site_cannot_open_the_socket(up):
    with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
        async with websocket(up.web, origin="http://other.example"):
            pass


def dense_site(serve, pages):
    """Each page links to all but the home page, by long URLs."""
    paths = [f"/{'long' * 200}{number}" for number in range(pages)]
    return serve({path: html(f"Page {number}", f"word{number}", paths) for number, path in enumerate(["/", *paths])})


async def test_readers_that_stall_delay_nobody_and_a_large_map_arrives_whole(up, http, serve):
    site = dense_site(serve, 60)
    crawl = http.post("/enqueue", json={"url": site.url()}).json()["id"]
    with ExitStack() as stalled:
        for _ in range(limits.WATCH_THREADS + 1):
            stalled.enter_context(deaf_socket(up.web, up.bearer(), action="watch", crawl=crawl))
        await asyncio.to_thread(finished, up.gateway, crawl)
        async with admin_socket(up) as socket:
            await socket.send(action="crawl", url=site.url())
            done = (await socket.until("done"))[-1]
        assert (len(done["pages"]), len(done["edges"])) == (61, 60 + 60 * 59)
        assert http.get("/search?words=word7").json()["total"] == 1


@pytest.mark.slow
async def test_a_socket_past_the_limit_is_refused_until_a_stalled_one_is_dropped(up, serve):
    crawl, port = up.crawl(dense_site(serve, 60).url()), free_port()
    base = f"http://127.0.0.1:{port}"
    with (
        strict_web_node(up.data, port, SOCKETS=1, STALL_SECONDS=0.1),
        deaf_socket(base, up.bearer(), action="stop") as deaf,
    ):
        with pytest.raises(aiohttp.WSServerHandshakeError, match="503"):
            async with websocket(base, headers=up.bearer()):
                pass
        send_frame(deaf, action="watch", crawl=crawl.id)
        until(lambda: "googol_websockets 0" in httpx.get(f"{base}/metrics", headers=up.bearer(), trust_env=False).text)
        async with websocket(base, headers=up.bearer()) as socket:
            assert await socket.drained() == []


async def test_a_site_map_that_has_begun_is_finished_before_any_other_message(up, serve):
    crawl = up.crawl(dense_site(serve, 60).url())
    with deaf_socket(up.web, up.bearer(), action="watch", crawl=crawl.id) as connection:
        connection.settimeout(60)
        frames = frames_of(connection)
        begun = next(data for final, data in frames if not final)
        send_frame(connection, action="stop")
        rest = b"".join(data for _, data in itertools.takewhile(lambda frame: not frame[0], frames))
        assert len(json.loads(begun + rest)["edges"]) == 60 * 60
        assert next(frames) == (True, b'{"type":"stopped"}')


async def test_a_socket_outlives_the_gateway_and_misses_no_page(up, serve):
    site = gated_site(serve)
    async with admin_socket(up) as pages, admin_socket(up) as status:
        await status.send(action="subscribe", topic="status")
        gateway = (await status.next())["gateway"]["pid"]
        await pages.send(action="crawl", url=site.url())
        await pages.until("page", lambda page: page["title"] == "Second")
        os.kill(gateway, signal.SIGKILL)
        site.gate.set()
        assert titles(await pages.until("done")) == ["Third", "Fourth"]
        await status.until("status", lambda now: now["gateway"]["pid"] != gateway and now["healthy"])

import asyncio
import gzip
import threading
import tracemalloc
import zlib

import brotli
import pytest
import zstandard

from nodes.crawling.fetch import connections
from nodes.crawling.fetch.content_encoding import TooLarge, decompress
from nodes.crawling.fetch.fetcher import Fetcher
from nodes.crawling.fetch.host_slots import HostSlots
from rmi.limits import fetching as limits
from rmi.visits import Access, Fetched, Redirected, Returned, Unchanged
from tests.nodes.crawling.conftest import LOOPBACK
from tests.processes import free_port
from tests.site import Reply, html, redirect

PAGE = html("Title", " ".join(f"word{number}" for number in range(9000))).encode()
HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
CODINGS = [
    ("gzip", gzip.compress),
    ("gzip", lambda body: gzip.compress(body[:99]) + gzip.compress(body[99:])),
    ("deflate", zlib.compress),
    ("deflate", lambda body: zlib.compress(body, wbits=-15)),
    ("br", lambda body: brotli.compress(body, quality=1)),
    ("zstd", zstandard.compress),
    ("gzip, zstd", lambda body: zstandard.compress(gzip.compress(body))),
]


def raw(answer):
    return lambda handler: handler.wfile.write(answer) and None


@pytest.mark.parametrize(("coding", "compress"), CODINGS)
async def test_codings_whole_and_cut_short(read, coding, compress):
    whole = await read(Reply(compress(PAGE), headers={"Content-Encoding": coding}))
    assert whole.page.document.text.endswith("word8999")
    cut = await read(Reply(compress(PAGE)[:-20], headers={"Content-Encoding": coding}))
    assert (cut.visit.outcome.reason, cut.page) == ("truncated", None)


@pytest.mark.parametrize(("coding", "compress"), [CODINGS[0], *CODINGS[4:6]])
def test_a_small_body_that_inflates_hugely_stops_at_the_limit(coding, compress):
    bomb = compress(bytes(96 * 2**20))
    tracemalloc.start()
    try:
        with pytest.raises(TooLarge):
            decompress(bomb, coding, 2**20)
        assert tracemalloc.get_traced_memory()[1] < 64 * 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (HEAD + b"Content-Length: 500\r\n\r\n<p>short", "truncated"),
        (HEAD + b"Transfer-Encoding: chunked\r\n\r\n8\r\n<p>short\r\n", "truncated"),
        (HEAD + b"Content-Length: 9999999999\r\n\r\n", "too_large"),
        (HEAD + b"\r\n" + b" " * (limits.PAGE_BYTES + 1), "too_large"),
        (HEAD + b"Content-Length: 0\r\n\r\n", "empty"),
        (b"220 mail server ready\r\n\r\n", "bad_answer"),
        (b"", "unreachable"),
        (b"HTTP/1.1 302 Found\r\nLocation: mailto:a@b.org\r\n\r\n", "bad_redirect"),
        (b"HTTP/1.1 302 Found\r\n\r\n", "bad_redirect"),
        (b"HTTP/1.1 304 Not Modified\r\n\r\n", "http_304"),
        (b"HTTP/1.1 404 N\xe3o encontrado\r\n\r\n", "http_404"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_broken_answer_has_its_reason_and_is_never_indexed(read, answer, reason):
    visited = await read(raw(answer))
    assert (visited.visit.outcome.reason, visited.page) == (reason, None)


async def test_an_endless_drip_and_a_silent_server_end_in_time(read, monkeypatch):
    done = threading.Event()

    def drip(handler):
        handler.wfile.write(HEAD + b"\r\n")
        while not done.wait(0.01):
            handler.wfile.write(b"x")

    monkeypatch.setattr(limits, "FETCH_SECONDS", 0.2)
    dripped = (await read(drip)).visit.outcome
    monkeypatch.setattr(limits, "FETCH_SECONDS", 30)
    monkeypatch.setattr(limits, "SILENCE_SECONDS", 0.1)
    silent = (await read(lambda handler: done.wait(30) and None)).visit.outcome
    done.set()
    assert (dripped.reason, silent.reason, silent.transient) == ("timeout", "timeout", True)


async def test_an_unwanted_type_is_skipped_before_its_body(read):
    outcome = (
        await read(raw(b"HTTP/1.1 200 OK\r\nContent-Type: video/mp4\r\nContent-Length: 999\r\n\r\n"))
    ).visit.outcome
    assert (outcome.reason, outcome.status) == ("content_type", 200)
    assert "video/mp4" in outcome.detail


@pytest.mark.parametrize(
    ("status", "headers", "transient", "pause"),
    [
        (404, {}, False, None),
        (500, {}, True, None),
        (429, {"Retry-After": "7"}, True, 7),
        (429, {"Retry-After": "soon"}, True, None),
        (503, {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}, True, limits.PAUSE_SECONDS),
        (503, {"Retry-After": "Thu, 01 Jan 2015 00:00:00 GMT"}, True, 0),
    ],
)
async def test_statuses(read, status, headers, transient, pause):
    outcome = (await read(Reply("", status, headers))).visit.outcome
    assert (outcome.reason, outcome.transient, outcome.retry_after) == (f"http_{status}", transient, pause)


async def test_hosts_that_cannot_be_reached(visit, serve, monkeypatch):
    assert (await visit(f"http://127.0.0.1:{free_port()}/")).visit.outcome.reason == "unreachable"
    assert (await visit(serve().url().replace("http", "https"))).visit.outcome.reason == "unreachable"
    monkeypatch.setattr("socket.getaddrinfo", unknown_name)
    assert (await visit("http://site.test/")).visit.outcome.reason == "dns"


def unknown_name(*arguments):
    raise connections.socket.gaierror(connections.socket.EAI_NONAME, "unknown")


async def test_a_redirect_is_reported_unless_it_only_respells_the_url(read):
    moved = await read(raw("HTTP/1.1 302 Found\r\nLocation: ../é#top\r\n\r\n".encode()))
    assert moved.visit.outcome == Redirected(302, read.site.url("/%C3%A9"))
    read.site.pages["/dir/page?PHPSESSID=1"] = html("In session")
    assert (await read(redirect("?PHPSESSID=1"))).page.url == read.site.url("/dir/page")
    assert (await read(redirect("page"))).visit.outcome.reason == "redirect_loop"


async def test_a_redirect_that_only_sets_a_cookie_is_let_through(read):
    def gate(handler):
        return html("In") if handler.headers["Cookie"] == "seen=1" else Reply("", 302, cookie)

    cookie = {"Location": "page", "Set-Cookie": "seen=1; Path=/"}
    assert (await read(gate)).visit.outcome.title == "In"
    await read(html("Next"), "/next")
    assert read.site.requests[-1].headers["Cookie"] is None


async def test_a_conditional_request(read):
    first = (await read(html("Same"))).visit.outcome
    assert (await read(html("Same"), etag=first.etag)).visit.outcome == Unchanged()
    assert isinstance((await read(html("Changed"), etag=first.etag)).visit.outcome, Fetched)
    assert "Googol" in read.site.requests[0].headers["User-Agent"]


async def test_headers_stay_with_their_origin(serve):
    other = serve({"/": "elsewhere"})
    own = serve({"/": redirect(other.url())})
    async with Fetcher() as fetcher:
        access = Access(own.origin, (("Authorization", "hunter2"),), LOOPBACK.networks)
        assert (await fetcher.fetch(own.url(), access, follow=True)).body == b"elsewhere"
    assert [site.requests[0].headers["Authorization"] for site in (own, other)] == ["hunter2", None]


async def test_the_guard_covers_names_redirects_and_open_connections(serve):
    site = serve({"/": "inside", "/out": redirect("http://127.0.0.2:9/")})
    async with Fetcher() as fetcher:
        assert (await fetcher.fetch(site.url(), LOOPBACK)).status == 200
        refused = [
            await fetcher.fetch(site.url()),
            await fetcher.fetch(f"http://localhost:{site.port}/"),
            await fetcher.fetch(site.url("/out"), LOOPBACK, follow=True),
        ]
        assert (await fetcher.fetch(f"http://localhost:{site.port}/", LOOPBACK)).status == 200
    assert [outcome.reason for outcome in refused] == ["private_address"] * 3
    assert "--allow-network 127.0.0.2" in refused[2].detail
    assert site.hits("/") == 2


async def test_proxy_variables(serve, monkeypatch):
    proxy, direct = serve({"http://site.test/": "proxied"}), serve({"/": "direct"})
    monkeypatch.setenv("http_proxy", f"ann:hunter2@{proxy.host}:{proxy.port}")
    monkeypatch.setenv("https_proxy", "socks5://ann:hunter2@127.0.0.1:1")
    monkeypatch.setenv("no_proxy", ".exempt.test")
    monkeypatch.setattr("socket.getaddrinfo", unknown_name)
    async with Fetcher() as fetcher:
        assert (await fetcher.fetch("http://site.test/")).body == b"proxied"
        assert (await fetcher.fetch(direct.url(), LOOPBACK)).body == b"direct"
        assert (await fetcher.fetch("http://www.exempt.test/")).reason == "dns"
        unusable = await fetcher.fetch("https://site.test/")
        monkeypatch.setattr("socket.getaddrinfo", lambda *arguments: [(2, 1, 6, "", ("127.0.0.2", 0))])
        assert (await fetcher.fetch("http://inner.test/")).reason == "private_address"
    assert "HTTPS_PROXY" in unusable.detail and "hunter2" not in unusable.detail
    assert [request.headers["Proxy-Authorization"] for request in proxy.requests] == ["Basic YW5uOmh1bnRlcjI="]


async def test_a_dead_proxy_is_not_blamed_on_the_site(monkeypatch):
    monkeypatch.setattr("socket.getaddrinfo", unknown_name)
    for proxy in (f"http://127.0.0.1:{free_port()}", "http://proxy.test"):
        monkeypatch.setenv("http_proxy", proxy)
        async with Fetcher() as fetcher:
            assert "through the proxy" in (await fetcher.fetch("http://site.test/")).detail


async def test_no_more_requests_are_open_than_the_task_allows(serve, visit):
    pair, connections = threading.Barrier(2), set()

    def answer(handler):
        connections.add(handler.client_address)
        pair.wait(30)
        return html(handler.path)

    site = serve(default=answer)
    visits = await asyncio.gather(*(visit(site.url(f"/{number}"), connections=2) for number in range(12)))
    assert all(visited.page for visited in visits)
    assert len(connections) == 2


@pytest.mark.parametrize("reply", [Reply("", 429, {"Retry-After": "5"}), Reply("", 503), raw(b"")])
async def test_tasks_that_wait_for_a_host_are_returned_after_a_transient_failure(serve, visit, reply):
    site = serve(default=reply)
    first, *others = await asyncio.gather(*(visit(site.url(f"/{number}")) for number in range(5)))
    assert first.visit.outcome.transient
    assert [visited.visit.outcome for visited in others] == [Returned()] * 4
    assert len(site.requests) == 1


async def test_each_task_waits_by_its_own_limit_on_connections():
    slots = HostSlots()
    assert await slots.acquire("a", 1) and await slots.acquire("a", 2)
    alone, after = (asyncio.ensure_future(slots.acquire("a", connections)) for connections in (1, 2))
    await asyncio.wait([alone, after], timeout=0)
    slots.release("a")
    await asyncio.wait([alone, after], timeout=0)
    assert not alone.done()
    slots.release("a")
    assert await alone and await after

"""Every feature timed through each of its interfaces, on a cluster that has one finished crawl.

Each runs once, so no cache helps it. `home` is the crawl's start URL, which every page links to.
"""

import asyncio
import json
from collections.abc import Callable
from functools import partial
from urllib.parse import urlencode

import msgspec
from tornado.httpclient import HTTPRequest
from tornado.websocket import websocket_connect

from benchmarks.cluster import Up
from benchmarks.load import request, send
from benchmarks.processes import timed
from benchmarks.report import Figures, until_failure
from benchmarks.trials import search_request
from rmi.searches import SearchRequest

_MAP_WITH_LINKS_PAGES = 200_000
"""The WebSocket's last message repeats the whole map. With links, that of a larger site is gigabytes."""

_Work = Callable[[], object]


class _Message(msgspec.Struct):
    """Only the type is decoded, so that a large message costs the benchmark little."""

    type: str


def time_features(cluster: Up, home: str, leaf: str, new_query: Callable[[], str]) -> Figures:
    """The features whose answer is small at any size."""
    gateway, command, get = cluster.gateway, partial(_command, cluster), partial(_get, cluster)
    yield from _time_each(
        {
            "search, Python": lambda: gateway.search(SearchRequest(new_query())),
            "search, HTTP": lambda: send(cluster.port, [search_request(new_query())]),
            "search, result page": get("/", words=new_query()),
            "search, command": command("search", new_query()),
            "suggest, Python": lambda: gateway.suggest(new_query()[:-2]),
            "backlinks of the home page, Python": lambda: gateway.backlinks(home),
            "backlinks of the home page, HTTP": get("/api/v1/backlinks", url=home, page=2),
            "outlinks, Python": lambda: gateway.outlinks(leaf),
            "outlinks, HTTP": get("/api/v1/outlinks", url=leaf),
            "outlinks, command": command("outlinks", leaf),
            "why, Python": lambda: gateway.why(leaf),
            "why, command": command("why", leaf),
            "status, Python": gateway.status,
            "status, HTTP": get("/api/v1/status", admin=True),
            "status, WebSocket": _socket(cluster, "status", action="subscribe", topic="status"),
            "status, command": command("status"),
        }
    )


def time_lists(cluster: Up, home: str) -> Figures:
    """The features whose answer grows with the site."""
    crawl = cluster.gateway.crawl(home)
    links = crawl.indexed <= _MAP_WITH_LINKS_PAGES
    site_map = f"site map {'with' if links else 'without'} links, WebSocket"
    yield from _time_each(
        {
            "all backlinks of the home page, command": _command(cluster, "backlinks", home, "--json"),
            "a crawl's URLs, Python": lambda: cluster.gateway.crawl_urls(home),
            "a crawl's URLs, HTTP": _get(cluster, f"/api/v1/links/{crawl.id}", admin=True),
            "every page of the site map, Python": lambda: _read_pages(cluster, home),
            site_map: _socket(cluster, "done", action="watch", crawl=crawl.id, links=links),
        }
    )


def _time_each(features: dict[str, _Work]) -> Figures:
    def measure(label: str) -> Figures:
        yield f"{label}, ms", timed(features[label]) * 1000

    for label in features:
        yield from until_failure(label, measure(label))


def _command(cluster: Up, *arguments: object) -> _Work:
    return partial(cluster.run, *arguments)


def _get(cluster: Up, path: str, admin: bool = False, **query: object) -> _Work:
    return partial(send, cluster.port, [request(f"{path}?{urlencode(query)}", token=cluster.token if admin else None)])


def _read_pages(cluster: Up, home: str) -> None:
    feed = cluster.gateway.pages(home)
    while not feed.done:
        feed = cluster.gateway.pages(home, feed.cursor)


def _socket(cluster: Up, awaited: str, **message: object) -> _Work:
    handshake = HTTPRequest(f"ws://127.0.0.1:{cluster.port}/ws", headers={"Authorization": f"Bearer {cluster.token}"})

    async def exchange() -> None:
        socket = await websocket_connect(handshake, max_message_size=2**31)
        await socket.write_message(json.dumps(message))
        while answer := await socket.read_message():
            if (kind := msgspec.json.decode(answer, type=_Message).type) == awaited:
                socket.close()
                return
            if kind == "error":
                break
        raise RuntimeError(f"The WebSocket failed on {message}: {answer!r}")

    return lambda: asyncio.run(exchange())

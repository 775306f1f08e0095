"""Every feature timed through each of its interfaces, on a cluster that holds one finished crawl."""

import asyncio
import json
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from urllib.parse import urlencode

from tornado.websocket import websocket_connect

from benchmarks.cluster import GOOGOL, Up
from benchmarks.console import time_console
from benchmarks.load import request, send
from benchmarks.processes import environment, timed
from benchmarks.trials import search_request
from rmi.crawls import SiteMap
from rmi.searches import SearchRequest

Figures = Iterator[tuple[str, float]]
EXPORT = "export.jsonl"


def time_features(cluster: Up, home: str, leaf: str, new_query: Callable[[], str]) -> Figures:
    """`home` is the start URL, which every page links to. Each feature runs once, so no cache helps it."""
    gateway, crawl = cluster.gateway, cluster.gateway.crawl(home)

    def command(*arguments: object) -> Callable[[], object]:
        return partial(run_command, cluster, *arguments)

    def get(path: str, **query: object) -> Callable[[], object]:
        return partial(send, cluster.port, [request(f"{path}?{urlencode(query)}")])

    features: dict[str, Callable[[], object]] = {
        "search, Python": lambda: gateway.search(SearchRequest(new_query())),
        "search, HTTP": lambda: send(cluster.port, [search_request(new_query())]),
        "search, result page": get("/", words=new_query()),
        "search, command": command("search", new_query()),
        "suggest, Python": lambda: gateway.suggest(new_query()[:-2]),
        "backlinks of the home page, Python": lambda: gateway.backlinks(home),
        "backlinks of the home page, HTTP": get("/api/v1/backlinks", url=home, page=2),
        "backlinks of the home page, all of them, command": command("backlinks", home, "--json"),
        "outlinks, Python": lambda: gateway.outlinks(leaf),
        "outlinks, HTTP": get("/api/v1/outlinks", url=leaf),
        "outlinks, command": command("outlinks", leaf),
        "why, Python": lambda: gateway.why(leaf),
        "why, command": command("why", leaf),
        "status, Python": gateway.status,
        "status, HTTP": get("/api/v1/status"),
        "status, WebSocket": lambda: asyncio.run(_ask(cluster, "status", action="subscribe", topic="status")),
        "status, command": command("status"),
        "a crawl's URLs, Python": lambda: gateway.crawl_urls(home),
        "a crawl's URLs, HTTP": get(f"/api/v1/links/{crawl.id}"),
        "site map, Python": lambda: _site_map(cluster, home),
        "site map, WebSocket": lambda: asyncio.run(_ask(cluster, "done", action="crawl", url=home)),
        "export, command": command("export", cluster.data / EXPORT),
    }
    for label, work in features.items():
        yield f"{label}, ms", timed(work) * 1000
    for feature, seconds in time_console(cluster, home, leaf, new_query()):
        yield f"{feature}, console, ms", seconds * 1000


def run_command(cluster: Up, *arguments: object) -> None:
    env = environment(GOOGOL_DATA=str(cluster.data))
    subprocess.run([*GOOGOL, *map(str, arguments)], env=env, stdout=subprocess.DEVNULL, check=True)


def _site_map(cluster: Up, home: str) -> SiteMap:
    feeds = [cluster.gateway.pages(home)]
    while not feeds[-1].done:
        feeds.append(cluster.gateway.pages(home, feeds[-1].cursor))
    return SiteMap.of(page for feed in feeds for page in feed.pages)


async def _ask(cluster: Up, awaited: str, **message: str) -> None:
    socket = await websocket_connect(f"ws://127.0.0.1:{cluster.port}/ws", max_message_size=2**31)
    await socket.write_message(json.dumps(message))
    while (kind := json.loads(answer := await socket.read_message() or '{"type": "error"}')["type"]) != awaited:
        if kind == "error":
            raise SystemExit(f"The WebSocket failed on {message}: {answer!r}")
    socket.close()

"""One side's turn: crawl the sites, then answer the queries."""

import json
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import urlencode

from benchmarks.cluster import CRAWL_SETTINGS, Up, up
from benchmarks.load import request, send
from benchmarks.network import SITE_ADDRESS
from benchmarks.peers.engine import Engine
from benchmarks.processes import Memory, peak_memory, ticks
from benchmarks.report import percentile
from benchmarks.sites import Site

CLIENTS = 16


@dataclass(frozen=True)
class Workload:
    warm_up: list[str]
    one_client: list[str]
    many_clients: list[str]


@dataclass
class Trial:
    pages: set[str] = field(default_factory=set)
    figures: dict[str, float] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    """Googol's state for each requested URL that it did not index."""


def search_request(words: str, **parameters: object) -> bytes:
    return request("/search?" + urlencode({"words": words, **parameters}))


def try_googol(
    sites: list[Site], workload: Workload | None, *flags: object, searched: bool = False, model: str = ""
) -> Trial:
    """With `searched`, one client searches ten times a second throughout the crawl."""
    with up(*flags, model=model) as cluster:
        trial = Trial()
        with peak_memory(cluster.pid) as memory:
            crawls = [cluster.gateway.enqueue(site.start, CRAWL_SETTINGS).id for site in sites]
            searchable = _follow_crawls(cluster, searched)
            requests = _requests(sites)
            if workload:
                trial.figures |= _search(cluster.port, workload, search_request, _results)
        trial.pages = {url for crawl in crawls for url in cluster.gateway.crawl_urls(str(crawl))}
        trial.left_out = {url: cluster.gateway.why(url).state for url in requests.keys() - trial.pages}
        trial.figures |= _totals(searchable[-1][0] - min(requests.values()), cluster.seconds_to_start, memory)
        trial.figures["disk"] = cluster.replica_bytes() / 1e3 / len(trial.pages)
        if searched:
            fetched = [requests[url] for url in trial.pages & requests.keys()]
            trial.figures["lag"] = percentile(_lags(fetched, searchable), 0.99)
        return trial


def try_peer(engine: Engine, sites: list[Site], workload: Workload) -> Trial:
    """Scrapy's own memory and start-up are left out, in the peer's favour."""
    engine.empty()
    with peak_memory(engine.pid) as memory:
        pages = engine.crawl([site.start for site in sites])
        seconds = time.time() - min(_requests(sites).values())
        figures = _search(engine.port, workload, engine.search, engine.results)
    return Trial(pages, figures | _totals(seconds, engine.seconds_to_start, memory))


def _follow_crawls(cluster: Up, searched: bool) -> list[tuple[float, int]]:
    """Moments, each with how many pages a search then found, until every replica has committed every crawl."""
    searchable = []
    every_page = search_request(f"site:{SITE_ADDRESS}", sort="links")
    for _ in ticks(0.1 if searched else 0.05):
        status = cluster.gateway.status()
        found = json.loads(send(cluster.port, [every_page]).answers[0])["total"] if searched else 0
        searchable.append((time.time(), found))
        if all(crawl.state == "done" for crawl in status.crawls):
            break
    return searchable


def _lags(fetched: list[float], searchable: list[tuple[float, int]]) -> list[float]:
    """Pages are indexed in about the order of their fetching, so the nth is searchable once n pages are."""
    lags, moment = [], 0
    for count, when in enumerate(sorted(fetched), 1):
        while searchable[moment][1] < count and moment < len(searchable) - 1:
            moment += 1
        lags.append(searchable[moment][0] - when)
    return lags


def _search(
    port: int, workload: Workload, ask: Callable[[str], bytes], results: Callable[[bytes], int]
) -> dict[str, float]:
    send(port, list(map(ask, workload.warm_up)), CLIENTS)
    alone = send(port, list(map(ask, workload.one_client)))
    return {
        "median": statistics.median(alone.milliseconds),
        "p99": percentile(alone.milliseconds, 0.99),
        "results": statistics.mean(map(results, alone.answers)),
        "rate": send(port, list(map(ask, workload.many_clients)), CLIENTS).rate,
    }


def _totals(crawl_seconds: float, start_seconds: float, memory: Memory) -> dict[str, float]:
    return {"crawl": crawl_seconds, "start": start_seconds, "rss": memory.resident, "pss": memory.proportional}


def _results(answer: bytes) -> int:
    return len(json.loads(answer)["results"])


def _requests(sites: list[Site]) -> dict[str, float]:
    return {url: when for site in sites for url, when in site.requests().items()}

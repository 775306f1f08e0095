"""How Googol's figures move as a site grows, and how long each feature takes at each size."""

import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import click
import psutil

from benchmarks.cluster import Up, up
from benchmarks.generated import Language, path_of, write_lists, write_site
from benchmarks.load import send
from benchmarks.processes import Memory, cpu_seconds, peak_memory, timed, until
from benchmarks.report import figure, percentile, print_machine, print_table, say
from benchmarks.sites import Site, serve_folder
from benchmarks.trials import search_request
from benchmarks.width import EXPORT, Figures, run_command, time_features
from rmi.limits.cluster import REST_URLS
from rmi.status import Status

_SEARCHES_OF_A_KIND = 200
_IDLE_SECONDS = 10


@click.command(context_settings={"show_default": True})
@click.option("--pages", "sizes", multiple=True, default=[20_000, 200_000], type=click.IntRange(1000))
@click.option("--queued", default=2_000_000, type=click.IntRange(0), help="URLs for the gateway to hold. 0 skips it.")
def main(sizes: list[int], queued: int) -> None:
    """Crawl a generated site of each size into a cluster of its own, and time what can be done with it."""
    print_machine()
    language = Language()
    columns = [_gather(_measure_site(pages, language)) for pages in sizes]
    rows = [[label, *(figure(column[label]) for column in columns)] for label in columns[0]]
    print_table(["", *(f"{pages:,} pages" for pages in sizes)], rows)
    if queued:
        figures = _gather(_measure_frontier(queued, language))
        print_table(["a full frontier", ""], [[label, figure(value)] for label, value in figures.items()])


def _gather(figures: Figures) -> dict[str, float]:
    gathered = {}
    for label, value in figures:
        say(f"  {label}: {figure(value)}")
        gathered[label] = value
    return gathered


def _measure_site(pages: int, language: Language) -> Figures:
    say(f"A site of {pages:,} pages")
    with tempfile.TemporaryDirectory(prefix="googol-growth-") as scratch:
        folder, data = Path(scratch, "site"), Path(scratch, "data")
        write_site(folder, pages, language)
        with serve_folder(folder) as site:
            with up(data=data) as cluster:
                with peak_memory(cluster.pid) as memory:
                    yield from _crawl(cluster, site, pages, language)
                    yield from _search(cluster, language)
                yield "peak memory of all processes, shared pages counted once, MB", memory.proportional
                yield "an index on disk, MB", cluster.gateway.status().barrels[0].size_bytes / 1e6
                yield "idle, % of a core", _idle(cluster)
                leaf = site.origin + path_of(pages - 1)
                yield from time_features(cluster, site.start, leaf, lambda: language.phrase(2, 2))
                yield "recrawl, command, s", timed(lambda: run_command(cluster, "recrawl", site.start, "--wait"))
            with up(data=data) as cluster:
                yield "start until healthy, s", cluster.seconds_to_start
                replica = cluster.gateway.status().barrels[-1].name
            shutil.rmtree(data / "barrels" / replica)
            with up(data=data) as cluster:
                copying = timed(lambda: _until_holding(cluster, pages))
                yield (
                    "a start, until a wiped replica has copied the other, s",
                    cluster.seconds_to_start + copying,
                )
                yield "forget, command, ms", timed(lambda: run_command(cluster, "forget", site.start)) * 1000
                yield "then until every replica is empty, s", timed(lambda: _until_holding(cluster, 0))
                yield "import, command, s", timed(lambda: run_command(cluster, "import", data / EXPORT))


def _crawl(cluster: Up, site: Site, pages: int, language: Language) -> Figures:
    """Searches ten times a second, from when the resting barrels have nearly as much to commit as they ever do."""
    searches: list[float] = []
    waking = REST_URLS * 0.8 if pages > 2 * REST_URLS else 0
    progress = [(time.perf_counter(), 0)]
    cluster.gateway.enqueue(site.start)
    while not _holds(status := cluster.gateway.status(), pages):
        if (crawl := status.crawls[0]).state == "done" and crawl.indexed != pages:
            raise SystemExit(f"The crawl ended without the site's {pages:,} pages: {crawl}")
        progress.append((time.perf_counter(), min(barrel.pages for barrel in status.barrels)))
        if progress[-1][1] >= waking:
            searches += send(cluster.port, [search_request(language.phrase(1, 3))]).milliseconds
        time.sleep(0.1)
    progress.append((time.perf_counter(), pages))

    def rate(first: float, last: float) -> float:
        began, before = next(point for point in progress if point[1] >= first * pages)
        ended, after = next((p for p in progress if p[1] >= last * pages and p[1] > before), progress[-1])
        return (after - before) / (ended - began) if ended > began else float("nan")

    yield "pages a second", rate(0, 1)
    # From the first searchable page, or the wait for it would make the early rate look low and the late one good.
    yield "pages a second, first fifth", rate(1 / pages, 0.2)
    yield "pages a second, last fifth", rate(0.8, 1)
    yield "the search that wakes a resting barrel, ms", searches[0]
    yield "search during the crawl, median, ms", statistics.median(searches)
    yield "search during the crawl, 99th percentile, ms", percentile(searches, 0.99)


def _search(cluster: Up, language: Language) -> Figures:
    def common() -> str:
        return " ".join(language.random.sample(language.words[:30], language.random.randint(1, 3)))

    kinds: dict[str, tuple[Callable[[], str], dict[str, object]]] = {
        "running text": (lambda: language.phrase(1, 3), {}),
        "common words": (common, {}),
        "common words, sort=links": (common, {"sort": "links"}),
        "common words, page 100": (common, {"page": 100}),
        "a phrase of common words": (lambda: f'"{common()}"', {}),
        "a mistyped word": (language.mistyped, {}),
    }
    asked: set[str] = set()
    for kind, (draw, parameters) in kinds.items():
        requests: list[bytes] = []
        while len(requests) < _SEARCHES_OF_A_KIND:
            if (words := draw()) not in asked:
                asked.add(words)
                requests.append(search_request(words, **parameters))
        yield f"search for {kind}, 99th percentile, ms", percentile(send(cluster.port, requests).milliseconds, 0.99)


def _idle(cluster: Up) -> float:
    before = cpu_seconds(cluster.pid)
    time.sleep(_IDLE_SECONDS)
    return (cpu_seconds(cluster.pid) - before) / _IDLE_SECONDS * 100


def _holds(status: Status, pages: int) -> bool:
    return all(barrel.state == "ready" and barrel.pages == pages for barrel in status.barrels)


def _until_holding(cluster: Up, pages: int) -> None:
    until(lambda: _holds(cluster.gateway.status(), pages), pause=0.1)


def _measure_frontier(urls: int, language: Language) -> Figures:
    say(f"A frontier of {urls:,} URLs")
    with tempfile.TemporaryDirectory(prefix="googol-growth-") as scratch:
        write_lists(Path(scratch), urls, language)
        with serve_folder(Path(scratch)) as site, up() as cluster:
            gateway, memory = cluster.gateway, Memory()
            gateway.enqueue(site.start)
            until(lambda: (crawl := gateway.crawl(site.start)).queued >= urls or crawl.failed or crawl.state == "done")
            gateway.pause(site.start)
            until(lambda: not any(barrel.lag for barrel in gateway.status().barrels))
            yield "URLs queued", gateway.crawl(site.start).queued
            memory.sample(killed := gateway.status().gateway.pid)
            yield "the gateway's memory, MB", memory.resident
            psutil.Process(killed).kill()
            yield "kill -9 until healthy again, s", timed(lambda: until(lambda: _replaced(gateway.status(), killed)))
            yield "URLs queued then", gateway.crawl(site.start).queued
            memory = Memory()
            memory.sample(gateway.status().gateway.pid)
            yield "the gateway's memory then, MB", memory.resident


def _replaced(status: Status, gateway_pid: int) -> bool:
    return status.healthy and status.gateway.pid != gateway_pid


if __name__ == "__main__":
    main()

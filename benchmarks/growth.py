"""How Googol's figures change as a site grows, and how long each feature takes at each size."""

import math
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import click
import psutil

from benchmarks.cluster import CRAWL_SETTINGS, Up, up
from benchmarks.console import time_console
from benchmarks.generated import Language, path_of, write_lists, write_site
from benchmarks.load import send
from benchmarks.network import SITE_ADDRESS, enter_namespace
from benchmarks.processes import Memory, cpu_seconds, peak_memory, ticks, timed, until
from benchmarks.report import Figures, figure, percentile, print_machine, print_table, say, until_failure
from benchmarks.sites import Site, serve_folder
from benchmarks.trials import search_request
from benchmarks.vectors import store_random_vectors
from benchmarks.width import time_features, time_lists
from nodes.searching.vectors.store import VECTORS
from rmi.status import Status

_SEARCHES_OF_A_KIND = 200
_IDLE_SECONDS = 10
_PROGRESS_SECONDS = 60
_SITE_PORT = 8000
"""Fixed, so that a kept index still matches its site's URLs. The namespace is ours alone, so the port is free."""


@dataclass(frozen=True)
class _Run:
    """One generated site, and the data folder that it is crawled into."""

    site: Site
    pages: int
    language: Language
    folder: Path

    @property
    def data(self) -> Path:
        return self.folder / "data"

    @property
    def indexed_marker(self) -> Path:
        """Exists while the data folder has the whole site."""
        return self.folder / "indexed"

    @property
    def leaf(self) -> str:
        return self.site.origin + path_of(self.pages - 1)

    def query(self) -> str:
        return self.language.phrase(2, 2)


def _crawl(run: _Run) -> Figures:
    run.indexed_marker.unlink(missing_ok=True)
    shutil.rmtree(run.data, ignore_errors=True)
    with up(data=run.data) as cluster:
        with peak_memory(cluster.pid) as memory:
            yield from _crawl_while_searching(run, cluster)
        run.indexed_marker.touch()
        yield "peak memory of all processes in the crawl, shared pages counted once, MB", memory.proportional
        yield "one replica on disk, MB", (size := cluster.replica_bytes()) / 1e6
        yield "the same, kB a page", size / 1e3 / run.pages


def _crawl_while_searching(run: _Run, cluster: Up) -> Figures:
    searches: list[float] = []
    progress = [(time.perf_counter(), 0)]
    """Moments, each with the pages that every replica could search by then."""
    cluster.gateway.enqueue(run.site.start, CRAWL_SETTINGS)
    for tick in ticks(0.1):
        status = cluster.gateway.status()
        progress.append((time.perf_counter(), min(barrel.pages for barrel in status.barrels)))
        if (crawl := status.crawls[0]).state == "done" and crawl.indexed != run.pages:
            raise SystemExit(f"The crawl ended without the site's {run.pages:,} pages: {crawl}")
        if crawl.state == "done" and _all_have(status, run.pages):
            break
        searches += send(cluster.port, [search_request(run.language.phrase(1, 3))]).milliseconds
        if tick % (10 * _PROGRESS_SECONDS) == 0:
            say(f"  {progress[-1][1]:,} pages after {progress[-1][0] - progress[0][0]:.0f} s")

    def rate(first: float, last: float) -> float:
        began, before = next(point for point in progress if point[1] >= first * run.pages)
        ended, after = next((p for p in progress if p[1] >= last * run.pages and p[1] > before), progress[-1])
        return (after - before) / (ended - began)

    yield "crawl, pages a second", rate(0, 1)
    if len({pages for _, pages in progress}) > 10:
        # From the first searchable page, or the wait for it would make the early rate look low.
        yield "the same in its first fifth", rate(1 / run.pages, 0.2)
        yield "the same in its last fifth", rate(0.8, 1)
    yield "search during the crawl, median, ms", statistics.median(searches)
    yield "search during the crawl, 99th percentile, ms", percentile(searches, 0.99)


def _search(run: _Run, cluster: Up) -> Figures:
    language = run.language

    def common() -> str:
        return " ".join(language.random.sample(language.words[:30], language.random.randint(1, 3)))

    kinds: dict[str, tuple[Callable[[], str], dict[str, object]]] = {
        "running text": (lambda: language.phrase(1, 3), {}),
        "common words": (common, {}),
        "common words, sort=links": (common, {"sort": "links"}),
        "common words, sort=date": (common, {"sort": "date"}),
        "common words, with facets": (common, {"facets": 1}),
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


def _idle(run: _Run, cluster: Up) -> Figures:
    before = cpu_seconds(cluster.pid)
    time.sleep(_IDLE_SECONDS)
    yield "idle, % of a core", (cpu_seconds(cluster.pid) - before) / _IDLE_SECONDS * 100


def _recrawl(run: _Run, cluster: Up) -> Figures:
    yield "recrawl with nothing changed, s", timed(lambda: cluster.run("recrawl", run.site.start, "--wait"))


def _transfer(run: _Run, cluster: Up) -> Figures:
    with tempfile.TemporaryDirectory(dir=run.folder) as scratch:
        file = Path(scratch, "pages.jsonl")
        yield "export, s", timed(lambda: cluster.run("export", file))
        with up(data=Path(scratch, "data"), model="off") as empty:
            seconds = timed(lambda: empty.run("import", file)) + _seconds_until_all_have(empty, run.pages)
        yield "import into an empty cluster, s", seconds
        yield "import, pages a second", run.pages / seconds


def _questions(run: _Run) -> Figures:
    store_random_vectors(run.data, [run.site.origin + path_of(number) for number in range(run.pages)])
    with up(data=run.data) as cluster:
        _seconds_until_all_have(cluster, run.pages)
        cluster.wait_for_vectors()
        requests = [search_request(f"how do I {run.language.phrase(3, 8)}?") for _ in range(_SEARCHES_OF_A_KIND)]
        milliseconds = send(cluster.port, requests).milliseconds
        yield "a question, median, ms", statistics.median(milliseconds)
        yield "a question, 99th percentile, ms", percentile(milliseconds, 0.99)
    for file in run.data.glob(f"barrels/*/index/*/{VECTORS}*"):
        file.unlink()


def _copy(run: _Run) -> Figures:
    shutil.rmtree(max((run.data / "barrels").iterdir()))
    with up(data=run.data, model="off") as cluster:
        seconds = cluster.seconds_to_start + _seconds_until_all_have(cluster, run.pages)
        yield "start until a wiped replica has copied the other, s", seconds


def _forget(run: _Run) -> Figures:
    with up(data=run.data, model="off") as cluster:
        _seconds_until_all_have(cluster, run.pages)
        run.indexed_marker.unlink()
        seconds = timed(lambda: cluster.run("forget", run.site.start))
        yield "forget, command, s", seconds
        yield "forget until every replica is empty, s", seconds + _seconds_until_all_have(cluster, 0)


_SHARING_A_CLUSTER: dict[str, Callable[[_Run, Up], Figures]] = {
    "search": _search,
    "idle": _idle,
    "features": lambda run, cluster: time_features(cluster, run.site.start, run.leaf, run.query),
    "lists": lambda run, cluster: time_lists(cluster, run.site.start),
    "console": lambda run, cluster: time_console(cluster, run.site.start, run.leaf, run.query()),
    "recrawl": _recrawl,
    "transfer": _transfer,
}
_WITH_OWN_CLUSTER = {"questions": _questions, "copy": _copy, "forget": _forget}
_PARTS = ["crawl", *_SHARING_A_CLUSTER, *_WITH_OWN_CLUSTER, "frontier"]


@click.command(context_settings={"show_default": True})
@click.option("--pages", "sizes", multiple=True, default=[20_000, 200_000], type=click.IntRange(1000))
@click.option("--part", "parts", multiple=True, type=click.Choice(_PARTS), help="Run only these parts. [default: all]")
@click.option("--queued", default=2_000_000, type=click.IntRange(1), help="URLs to queue in the part `frontier`.")
@click.option(
    "--keep",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keep each site and its index in this folder, so that a later run can leave out the part `crawl`.",
)
def main(sizes: tuple[int, ...], parts: tuple[str, ...], queued: int, keep: Path | None) -> None:
    """Crawl a generated site of each size into a cluster of its own, and time what can be done with it."""
    enter_namespace()
    print_machine()
    chosen = set(parts or _PARTS)
    columns = []
    if chosen != {"frontier"}:
        columns = [_gather(_measure_site(pages, chosen, keep)) for pages in sizes]
        labels = dict.fromkeys(label for column in columns for label in column)
        rows = [[label, *(figure(column[label]) if label in column else "" for column in columns)] for label in labels]
        print_table(["", *(f"{pages:,} pages" for pages in sizes)], rows)
    if "frontier" in chosen:
        columns.append(figures := _gather(until_failure("frontier", _measure_frontier(queued))))
        print_table(["a full frontier", ""], [[label, figure(value)] for label, value in figures.items()])
    sys.exit(any(math.isnan(value) for column in columns for value in column.values()))


def _gather(figures: Iterable[tuple[str, float]]) -> dict[str, float]:
    gathered = {}
    for label, value in figures:
        say(f"  {label}: {figure(value)}")
        gathered[label] = value
    return gathered


def _measure_site(pages: int, parts: set[str], keep: Path | None) -> Figures:
    say(f"A site of {pages:,} pages")
    with tempfile.TemporaryDirectory(prefix="googol-growth-") as scratch:
        folder = (keep or Path(scratch)).absolute() / f"{pages}-pages"
        if not (folder / "written").exists():
            write_site(folder / "site", pages, Language())
            (folder / "written").touch()
        with serve_folder(folder / "site", host=SITE_ADDRESS, port=_SITE_PORT, logged=False) as site:
            run = _Run(site, pages, Language(), folder)
            if "crawl" in parts or not run.indexed_marker.exists():
                yield from until_failure("crawl", _crawl(run))
            if not run.indexed_marker.exists():
                return
            with up(data=run.data, model="off") as cluster:
                yield "start until healthy, s", cluster.seconds_to_start + _seconds_until_all_have(cluster, pages)
                for name, shared in _SHARING_A_CLUSTER.items():
                    if name in parts:
                        yield from until_failure(name, shared(run, cluster))
            for name, own in _WITH_OWN_CLUSTER.items():
                if name in parts:
                    yield from until_failure(name, own(run))


def _all_have(status: Status, pages: int) -> bool:
    return all(barrel.state == "ready" and barrel.pages == pages for barrel in status.barrels)


def _seconds_until_all_have(cluster: Up, pages: int) -> float:
    return timed(lambda: until(lambda: _all_have(cluster.gateway.status(), pages), pause=0.1))


def _measure_frontier(urls: int) -> Figures:
    say(f"A frontier of {urls:,} URLs")
    with tempfile.TemporaryDirectory(prefix="googol-growth-") as scratch:
        write_lists(Path(scratch), urls, Language())
        with serve_folder(Path(scratch), host=SITE_ADDRESS, logged=False) as site, up(model="off") as cluster:
            gateway = cluster.gateway
            gateway.enqueue(site.start, CRAWL_SETTINGS)
            until(lambda: (crawl := gateway.crawl(site.start)).queued >= urls or crawl.failed or crawl.state == "done")
            gateway.pause(site.start)
            until(lambda: not any(barrel.lag for barrel in gateway.status().barrels))
            yield "URLs queued", gateway.crawl(site.start).queued
            yield "the gateway's memory, MB", _resident(killed := gateway.status().gateway.pid)
            psutil.Process(killed).kill()
            yield "kill -9 until healthy again, s", timed(lambda: until(lambda: _replaced(gateway.status(), killed)))
            yield "URLs queued then", gateway.crawl(site.start).queued
            yield "the gateway's memory then, MB", _resident(gateway.status().gateway.pid)


def _resident(pid: int) -> float:
    memory = Memory()
    memory.sample(pid)
    return memory.resident


def _replaced(status: Status, gateway_pid: int) -> bool:
    return status.healthy and status.gateway.pid != gateway_pid


if __name__ == "__main__":
    main()

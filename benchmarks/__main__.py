"""Googol and its peers, side by side on the same sites and queries."""

from collections import Counter, defaultdict
from contextlib import ExitStack

import click

from benchmarks.network import SITE_ADDRESS, enter_namespace
from benchmarks.peers import meilisearch, opensearch
from benchmarks.queries import Queries
from benchmarks.report import print_machine, print_table, ratios, say, spread
from benchmarks.sites import PACKAGES, serve_package
from benchmarks.trials import CLIENTS, Trial, Workload, try_googol, try_peer

_SITES = ["python3.11-doc", "linux-doc-6.1", "cppreference-doc-en-html"]
_PEERS = ["OpenSearch", "Meilisearch"]
_GOOGOL, _ONE_REPLICA, _SEARCHED = "Googol", "Googol with one replica", "Googol searched as it crawls"
_NO_MODEL = "Googol without the embedding model"
_WARM_UP_ROUNDS = 3

# What is measured, which of Googol's trials and figures shows it, and the target.
_ROWS = [
    ("crawl until searchable, pages a second, one replica", _ONE_REPLICA, "pace", "2x"),
    ("the default two replicas", _GOOGOL, "pace", "1.6x"),
    ("the same, searched ten times a second meanwhile (the peers are not)", _SEARCHED, "pace", "1.4x"),
    ("keyword search over HTTP, median, ms", _GOOGOL, "median", "1.5x"),
    (f"searches a second from {CLIENTS} clients", _GOOGOL, "rate", "1.5x"),
    ("keyword search over HTTP, 99th percentile, ms", _GOOGOL, "p99", "2x"),
    ("peak memory of all processes, shared pages counted once, MB", _GOOGOL, "pss", ""),
    ("the same without the embedding model, MB", _NO_MODEL, "pss", "under 500"),
    ("crawl without the embedding model, two replicas", _NO_MODEL, "pace", ""),
    ("keyword search without the embedding model, median, ms", _NO_MODEL, "median", ""),
    ("one replica on disk without vectors, kB a page", _NO_MODEL, "disk", "under 6"),
    ("start until healthy, s", _GOOGOL, "start", "under 3"),
    ("a fetched page until searchable, 99th percentile, s", _SEARCHED, "lag", "under 2"),
]
_MORE_IS_BETTER = {"pace", "rate"}


@click.command(context_settings={"show_default": True})
@click.option("--runs", default=3, type=click.IntRange(1), help="How often each side takes its turn.")
@click.option("--sites", multiple=True, default=_SITES, type=click.Choice(list(PACKAGES)), help="Once for each site.")
@click.option("--queries", "count", default=2000, type=click.IntRange(1), help="For one client, and again for many.")
@click.option("--opensearch", "opensearch_path", envvar="OPENSEARCH_BIN", metavar="PROGRAM", show_envvar=True)
@click.option(
    "--meilisearch", "meilisearch_path", envvar="MEILISEARCH_BIN", metavar="PROGRAM", show_envvar=True, help="Optional."
)
@click.option("--no-peers", is_flag=True, help="Measure only Googol.")
def main(
    runs: int, sites: list[str], count: int, opensearch_path: str | None, meilisearch_path: str | None, no_peers: bool
) -> None:
    """Crawl Debian's documentation sites with Googol, and with Scrapy into each engine. Then search them."""
    enter_namespace()
    launcher = None if no_peers else opensearch.find(opensearch_path)
    binary = meilisearch.find(meilisearch_path) if meilisearch_path and not no_peers else None
    print_machine()
    trials: dict[str, list[Trial]] = defaultdict(list)
    with ExitStack() as stack:
        served = [stack.enter_context(serve_package(package, host=SITE_ADDRESS)) for package in sites]
        queries = Queries([site.folder for site in served])
        # Untimed, so that the files and Googol's bytecode are cached.
        try_googol(served, Workload(*[queries.take(1)] * 3))
        if launcher:
            say("Warming OpenSearch up")
            # One JVM serves every run, so that each finds its code compiled.
            warm = stack.enter_context(opensearch.start(launcher))
            try_peer(warm, served, Workload(queries.take(count * _WARM_UP_ROUNDS), queries.take(1), queries.take(1)))
        for run in range(1, runs + 1):
            workload = Workload(queries.take(count // 5), queries.take(count), queries.take(count))
            say(f"Run {run}: Googol")
            trials[_GOOGOL].append(try_googol(served, workload))
            trials[_ONE_REPLICA].append(try_googol(served, None, "--replicas", 1))
            trials[_SEARCHED].append(try_googol(served, None, searched=True))
            trials[_NO_MODEL].append(try_googol(served, workload, model="off"))
            if launcher:
                say(f"Run {run}: Scrapy and OpenSearch")
                trials["OpenSearch"].append(try_peer(warm, served, workload))
            if binary:
                say(f"Run {run}: Scrapy and Meilisearch")
                with meilisearch.start(binary) as engine:
                    trials["Meilisearch"].append(try_peer(engine, served, workload))
    _print_figures(trials, [peer for peer in _PEERS if peer in trials])
    _print_pages(trials)


def _print_figures(trials: dict[str, list[Trial]], peers: list[str]) -> None:
    # Every side is credited with the same number of pages, so that a ratio of rates is a ratio of times.
    pages = len(trials[_GOOGOL][0].pages)
    for turns in trials.values():
        for trial in turns:
            trial.figures["pace"] = pages / trial.figures["crawl"]

    def figures(side: str, key: str) -> list[float]:
        return [trial.figures[key] for trial in trials[side] if key in trial.figures]

    rows = []
    for label, side, key, target in _ROWS:
        ours = figures(side, key)
        row = [label, spread(ours)]
        for theirs in (figures(peer, key) for peer in peers):
            lead = ratios(ours, theirs) if key in _MORE_IS_BETTER else ratios(theirs, ours)
            row += [spread(theirs), spread(lead, "x")]
        rows.append([*row, target])
    print_table(["", _GOOGOL, *(title for peer in peers for title in (peer, "Googol's lead")), "target"], rows)
    shown = ", ".join(f"{side} {spread(figures(side, 'results'))}" for side in [_GOOGOL, *peers])
    print(f"\nMedians of {len(trials[_GOOGOL])} runs, with the least and the greatest. Results for a search: {shown}.")


def _print_pages(trials: dict[str, list[Trial]]) -> None:
    """Compares every trial's pages with those of Googol's first. A duplicate is the same page under another URL."""
    first = trials[_GOOGOL][0]
    print(f"\nGoogol indexed {len(first.pages):,} pages.")
    for side, turns in trials.items():
        for pages in {frozenset(trial.pages) for trial in turns} - {frozenset(first.pages)}:
            states = {url: first.left_out.get(url, "not requested") for url in sorted(pages - first.pages)}
            print(f"{side} ended with {len(pages):,}.")
            for state, count in Counter(states.values()).items():
                example = next(url for url in states if states[url] == state)
                print(f"- {count:,} more that Googol has as '{state}', such as {example}")
            if missing := first.pages - pages:
                print(f"- {len(missing):,} fewer, such as {min(missing)}")


if __name__ == "__main__":
    main()

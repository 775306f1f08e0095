"""The most pages a second that one gateway takes, when its downloaders cost nothing."""

import os
import random
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import click

from benchmarks.cluster import GOOGOL
from benchmarks.processes import cpu_seconds, running, until
from benchmarks.report import figure, print_machine, print_table
from rmi.client import connect
from rmi.discovery import Cluster
from rmi.pages import PackedPage, page_id
from rmi.visits import Fetched, Outcome, RobotsFile, SitemapFile, Task, Visit, Worker

_CHILDREN = 10
_REPORT_PAGES = 128


@click.command(context_settings={"show_default": True})
@click.option("--pages", default=50_000, type=click.IntRange(1000))
@click.option("--links", default=100, type=click.IntRange(0), help="On each page, beside those to its children.")
@click.option("--page-bytes", default=15_000, type=click.IntRange(0), help="Of each page in the journal.")
def main(pages: int, links: int, page_bytes: int) -> None:
    """Answer a gateway's leases with made-up pages. Nothing is fetched, and no barrel takes the journal."""
    print_machine()
    urls = [f"http://127.0.0.1:9/manual/chapter-{number // 100}/section-{number}.html" for number in range(pages)]
    numbers = {url: number for number, url in enumerate(urls)}
    urls[0] = "http://127.0.0.1:9/manual/"
    page, chance = PackedPage(b"", os.urandom(page_bytes)), random.Random(0)

    def outcome(task: Task) -> Outcome:
        if task.kind != "page":
            return RobotsFile("") if task.kind == "robots" else SitemapFile([], [])
        number = numbers.get(task.url, 0)
        first = chance.randrange(number + 1)
        found = urls[number * _CHILDREN + 1 : (number + 1) * _CHILDREN + 1]
        return Fetched(200, "A title", found + urls[first : min(first + links, number)], [], [], page_id(task.url))

    with tempfile.TemporaryDirectory(prefix="googol-gateway-") as data, ExitStack() as nodes:
        for role in ("nameserver", "gateway"):
            command = [*GOOGOL, "node", role, "--port", 0, "--data", data]
            nodes.enter_context(running(command, stdout=subprocess.DEVNULL))
        gateway, worker = connect(Cluster(Path(data))), Worker("made-up", os.getpid(), "run")
        pid = until(gateway.status).gateway.pid
        began, busy, done = time.perf_counter(), cpu_seconds(pid), 0
        gateway.enqueue(urls[0])
        while done < pages:
            tasks = gateway.lease(worker, _REPORT_PAGES, [])
            visits = [Visit(task.crawl, task.round, task.url, task.kind, outcome(task), page=page) for task in tasks]
            gateway.report(worker, visits)
            done += sum(task.kind == "page" for task in tasks)
        rows = {
            "pages a second": pages / (time.perf_counter() - began),
            "the gateway's CPU for each page, ms": (cpu_seconds(pid) - busy) / pages * 1000,
        }
    print_table([f"{pages:,} pages", ""], [[label, figure(value)] for label, value in rows.items()])


if __name__ == "__main__":
    main()

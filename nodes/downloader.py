"""The downloader process: leases URLs from the gateway, fetches, parses and analyses them, and reports the outcomes.

It stores nothing. An outcome stays in memory until the gateway has acknowledged it.
"""

import asyncio
import faulthandler
import os
import queue
import secrets
import threading
import time
from collections import Counter
from pathlib import Path

import uvloop
from msgspec.structs import replace

from nodes.crawling.fetch.fetcher import Fetcher
from nodes.crawling.pipeline.processor import PageProcessor
from nodes.runtime.process import ListenAddress, Ready, critical_thread, listen, with_retries
from nodes.searching.indexer import pack
from rmi import tuning
from rmi.client import connect
from rmi.contracts import Downloader, Gateway
from rmi.discovery import Cluster
from rmi.limits import cluster as limits
from rmi.stubs import servant_for
from rmi.visits import Fetched, SitemapFile, Task, Visit, Worker

# A larger page is analysed in a thread, so that other hosts' answers are not kept waiting.
_INLINE_CHARACTERS = 2**20
_BATCHING_SECONDS = 0.2
_SMALLEST_LEASE = 32


def run(cluster: Cluster, place: ListenAddress, name: str, ready: Ready) -> None:
    # When the cores are busy, searches and indexing come before fetching more.
    os.nice(5)
    tuning.tune(tuning.DOWNLOADER)
    downloader = _Downloader(
        connect(cluster, limits.NODE_CALL_SECONDS), Worker(name, os.getpid(), secrets.token_hex(8))
    )
    listener, address = listen(cluster, place)
    listener.serve(f"googol.downloader.{name}", servant_for(Downloader))
    cluster.announce(f"googol.downloader.{name}", address)
    ready(address)
    uvloop.run(downloader.run(cluster.data))


class _Downloader:
    """The event loop processes pages. Pyro's calls block, so one thread leases and another reports."""

    def __init__(self, gateway: Gateway, worker: Worker) -> None:
        self._gateway = gateway
        self._worker = worker
        self._ahead = False
        """The latest URLs were leased ahead, so their host does not wait for a report and reports can be batched."""
        self._leased: Counter[str] = Counter()
        self._has_room = threading.Condition()
        self._finished: queue.SimpleQueue[Visit] = queue.SimpleQueue()

    async def run(self, data: Path) -> None:
        loop = asyncio.get_running_loop()
        async with Fetcher() as fetcher, PageProcessor(fetcher, data=data) as processor, asyncio.TaskGroup() as running:

            async def process(task: Task) -> None:
                processed = await processor.visit(task)
                visit, page = processed.visit, processed.page
                if page and page.document:
                    inline = len(page.document.text) <= _INLINE_CHARACTERS
                    visit = replace(visit, page=pack(page) if inline else await asyncio.to_thread(pack, page))
                self._finished.put(visit)

            def start(tasks: list[Task]) -> None:
                for task in tasks:
                    running.create_task(process(task))

            critical_thread(lambda: loop.call_soon_threadsafe(start, with_retries(self._lease)))
            critical_thread(self._report)
            while True:
                # This timer runs outside Python, so it also ends a process that is stuck in a C library.
                faulthandler.dump_traceback_later(limits.STUCK_SECONDS, exit=True)
                await asyncio.sleep(limits.STUCK_SECONDS / 10)

    def _lease(self) -> list[Task]:
        with self._has_room:
            self._has_room.wait_for(lambda: len(self._leased) <= limits.DOWNLOADER_TASKS - _SMALLEST_LEASE, 1.0)
            leased = list(self._leased)
        if tasks := self._gateway.lease(self._worker, limits.DOWNLOADER_TASKS - len(leased), leased):
            self._ahead = any(task.ahead for task in tasks)
            with self._has_room:
                self._leased.update(task.url for task in tasks)
        return tasks

    def _report(self) -> None:
        visits = self._next_batch()
        with_retries(lambda: self._gateway.report(self._worker, visits))
        with self._has_room:
            self._leased -= Counter(visit.url for visit in visits)
            self._has_room.notify()

    def _next_batch(self) -> list[Visit]:
        """Waits a moment for more while many URLs are leased, since each report costs the gateway a write to disk."""
        batch = [self._finished.get()]
        size = _size(batch[0])
        deadline = time.monotonic() + _BATCHING_SECONDS
        while len(batch) < limits.LEASE_TASKS and size < limits.REPORT_BYTES:
            if not self._finished.empty():
                batch.append(self._finished.get())
                size += _size(batch[-1])
            elif self._ahead and len(self._leased) > 2 * len(batch) and time.monotonic() < deadline:
                # Blocking on the queue would take the interpreter lock from the event loop at every page.
                time.sleep(_BATCHING_SECONDS / 8)
            else:
                break
        return batch


def _size(visit: Visit) -> int:
    """Roughly, in bytes."""
    if isinstance(visit.outcome, SitemapFile):
        return sum(map(len, visit.outcome.pages))
    links = visit.outcome.links if isinstance(visit.outcome, Fetched) else ()
    return sum(map(len, links)) + (len(visit.page.text) + len(visit.page.links) if visit.page else 0)

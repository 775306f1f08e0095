"""A downloader: leases URLs, visits them, and reports. It keeps what it holds until the gateway has stored it."""

import asyncio
import faulthandler
import os
import queue
import secrets
import threading
import time
from collections import Counter
from typing import NamedTuple

import uvloop
from msgspec.structs import replace

from nodes.crawling.pipeline.processor import PageProcessor, Processed
from nodes.runtime.process import ListenAddress, Ready, critical_thread, listen, with_retries
from nodes.searching.indexer import pack
from rmi import tuning
from rmi.client import connect
from rmi.contracts import Downloader, Gateway
from rmi.discovery import Cluster
from rmi.limits import cluster as limits
from rmi.stubs import servant_for
from rmi.visits import Fetched, SitemapFile, Task, Visit, Worker

_REPORT_PAGES = 128
_REPORT_CHARACTERS = 8 * 2**20
# A larger page is analysed in a thread, so that other hosts' answers are not kept waiting.
_INLINE_CHARACTERS = 2**20
_GATHER_SECONDS = 0.2
_LEASE_AT_LEAST = 32


def run(cluster: Cluster, place: ListenAddress, name: str, ready: Ready) -> None:
    # Searches and indexing come before fetching more, when the cores are short.
    os.nice(5)
    tuning.tune(tuning.DOWNLOADER)
    work = _Work(connect(cluster, limits.NODE_CALL_SECONDS), Worker(name, os.getpid(), secrets.token_hex(8)))
    listener, address = listen(cluster, place)
    listener.serve(f"googol.downloader.{name}", servant_for(Downloader, work))
    cluster.announce(f"googol.downloader.{name}", address)
    ready(address)
    uvloop.run(work.run())


class _Finished(NamedTuple):
    visit: Visit
    characters: int


class _Work:
    """The loop fetches, extracts and analyses. Pyro's calls block, so one thread leases and another reports."""

    def __init__(self, gateway: Gateway, worker: Worker) -> None:
        self._gateway = gateway
        self._worker = worker
        self._ahead = False
        """URLs are leased ahead of their turn, as a loopback host's are. No host then waits for a report."""
        self._held: Counter[str] = Counter()
        self._room = threading.Condition()
        self._finished: queue.SimpleQueue[_Finished] = queue.SimpleQueue()

    def holding(self) -> list[str]:
        with self._room:
            return list(self._held)

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        async with PageProcessor() as processor, asyncio.TaskGroup() as visits:

            async def visit(task: Task) -> None:
                visited = await processor.visit(task)
                size, analysed = _characters(visited), None
                if visited.page and size > _INLINE_CHARACTERS:
                    analysed = await asyncio.to_thread(pack, visited.page)
                elif visited.page:
                    analysed = pack(visited.page)
                self._finished.put(_Finished(replace(visited.visit, page=analysed), size))

            def begin(tasks: list[Task]) -> None:
                for task in tasks:
                    visits.create_task(visit(task))

            critical_thread(lambda: loop.call_soon_threadsafe(begin, self._lease()))
            critical_thread(self._report)
            while True:
                # This timer runs outside Python, so it also ends a process that is stuck in a C library.
                faulthandler.dump_traceback_later(limits.STUCK_SECONDS, exit=True)
                await asyncio.sleep(limits.STUCK_SECONDS / 10)

    def _lease(self) -> list[Task]:
        def ask() -> list[Task]:
            with self._room:
                self._room.wait_for(lambda: len(self._held) <= limits.DOWNLOADER_TASKS - _LEASE_AT_LEAST, 1.0)
                held = list(self._held)
            return self._gateway.lease(self._worker, limits.DOWNLOADER_TASKS - len(held), held)

        tasks = with_retries(ask)
        if tasks:
            self._ahead = any(task.ahead for task in tasks)
        with self._room:
            self._held.update(task.url for task in tasks)
        return tasks

    def _report(self) -> None:
        batch = self._next_batch()
        visits = [finished.visit for finished in batch]
        with_retries(lambda: self._gateway.report(self._worker, visits))
        with self._room:
            self._held -= Counter(visit.url for visit in visits)
            self._room.notify()

    def _next_batch(self) -> list[_Finished]:
        """Waits a moment for more while much is in hand, since each report costs the gateway a write to disk."""
        batch = [self._finished.get()]
        size = batch[0].characters
        deadline = time.monotonic() + _GATHER_SECONDS
        while len(batch) < _REPORT_PAGES and size < _REPORT_CHARACTERS:
            if not self._finished.empty():
                batch.append(self._finished.get())
                size += batch[-1].characters
            elif self._ahead and len(self._held) > 2 * len(batch) and time.monotonic() < deadline:
                # Waiting on the queue would take the interpreter from the loop at every page.
                time.sleep(_GATHER_SECONDS / 8)
            else:
                break
        return batch


def _characters(visited: Processed) -> int:
    outcome, page = visited.visit.outcome, visited.page
    if isinstance(outcome, SitemapFile):
        return sum(map(len, outcome.pages))
    links = sum(map(len, outcome.links)) if isinstance(outcome, Fetched) else 0
    return links + (len(page.document.text) if page and page.document else 0)

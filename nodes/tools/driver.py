"""Drives the cluster's frontier in a site tool's own process."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import Any

from nodes.crawling.frontier import CrawlView, Frontier, UrlEntry
from nodes.crawling.urls import host_of
from nodes.tools.run import Run
from rmi.limits import tools as limits
from rmi.visits import Failed, Redirected, Returned, SignedIn, SignedOut, Skipped, Task, Visit

_log = logging.getLogger(__name__)

_WORKER = "site tool"

ANSWERED = "answered"
"""The reason code of a listed URL that was fetched as wanted. It is reported as skipped, so nothing is kept of it."""

Step = Callable[[Task], Awaitable[Visit]]
EntryChanges = list[tuple[UrlEntry, list[str]]]
"""URLs whose entry changed, each with the entry that it got."""


async def drive(
    frontier: Frontier,
    crawl: CrawlView,
    step: Step,
    on_change: Callable[[EntryChanges], None],
    most: int = limits.OPEN_REQUESTS,
) -> None:
    """Runs the crawl's tasks, `most` at a time, until it ends. `on_change` is called often, and may add URLs."""
    running: set[asyncio.Future[Visit]] = set()
    ended: list[asyncio.Future[Visit]] = []
    wake = asyncio.Event()

    def on_end(visiting: asyncio.Future[Visit]) -> None:
        ended.append(visiting)
        wake.set()

    try:
        while True:
            wake.clear()
            visits = [done.result() for done in ended]
            running.difference_update(ended)
            ended.clear()
            if _log.isEnabledFor(logging.INFO):
                _log_visits(visits)
            frontier.report(_WORKER, visits)
            for task in frontier.lease(_WORKER, most - len(running)):
                running.add(visiting := asyncio.ensure_future(step(task)))
                visiting.add_done_callback(on_end)
            on_change(frontier.take_changes().entries.get(crawl.id, []))
            while changes := frontier.take_changes().entries.get(crawl.id):
                on_change(changes)
            if crawl.ended:
                return
            due = frontier.next_due() if len(running) < most else None
            alarm = None if due is None else asyncio.get_running_loop().call_later(due, wake.set)
            await wake.wait()
            if alarm:
                alarm.cancel()
    finally:
        for unfinished in running:
            unfinished.cancel()
        await asyncio.gather(*running, return_exceptions=True)


def track(run: Run[Any], crawls: list[CrawlView]) -> None:
    """Shows the crawls' progress as the run's."""
    run.done = sum(len(crawl.arrivals) for crawl in crawls)
    run.total = run.done + sum(crawl.queued for crawl in crawls)
    run.note = crawls[-1].waiting_for


def without_long_pauses(step: Step) -> Step:
    """For other people's hosts: one that asks for a long pause gets no more requests, so it delays no result."""
    given_up: dict[str, Failed] = {}

    async def bounded_step(task: Task) -> Visit:
        host = host_of(task.url)
        if host not in given_up:
            outcome = (visit := await step(task)).outcome
            if not isinstance(outcome, Failed) or (outcome.retry_after or 0) <= limits.WAIT_SECONDS:
                return visit
            given_up[host] = Failed("paused", f"{host} asks for a pause of {outcome.retry_after:,.0f} seconds.")
        return Visit(task.crawl, task.round, task.url, task.kind, given_up[host])

    return bounded_step


def _log_visits(visits: list[Visit]) -> None:
    for visit in visits:
        match outcome := visit.outcome:
            case Returned():
                continue
            case SignedIn() | SignedOut():
                remark = "  Signed in." if isinstance(outcome, SignedIn) else "  The session has ended."
            case Redirected():
                remark = f" -> {outcome.target}"
            case Failed() | Skipped():
                remark = f"  {outcome.detail}".rstrip()
            case _:
                remark = ""
        _log.info("%s %s%s", getattr(outcome, "status", None) or "  -", visit.url, remark)

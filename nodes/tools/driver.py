"""The cluster's planner, driven in one process."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import Any

from nodes.crawling.frontier.frontier import Planner
from nodes.crawling.frontier.state import Crawl, Entry
from nodes.crawling.urls import host_of
from nodes.tools.run import Run
from rmi.limits import tools as limits
from rmi.visits import Failed, Redirected, Returned, Skipped, Task, Visit

_log = logging.getLogger(__name__)

_HOLDER = "site tool"

ANSWERED = "answered"
"""The reason in the entry of a picked URL that gave what was wanted. It is reported as skipped, so nothing is kept."""

HANG_UP = ("Connection", "close")
"""For a host that gets few requests: idle connections to thousands of them would use up the process's files."""

Step = Callable[[Task], Awaitable[Visit]]
Changes = list[tuple[Entry, list[str]]]
"""URLs whose entry changed, each with the entry that it got."""


async def drive(
    planner: Planner, crawl: Crawl, step: Step, heed: Callable[[Changes], None], most: int = limits.OPEN_REQUESTS
) -> None:
    """Does the crawl's tasks, `most` at a time, until it ends. `heed` is called at each turn, and may pick more."""
    running: set[asyncio.Future[Visit]] = set()
    ended: list[asyncio.Future[Visit]] = []
    news = asyncio.Event()

    def on_end(visiting: asyncio.Future[Visit]) -> None:
        ended.append(visiting)
        news.set()

    try:
        while True:
            news.clear()
            visits = [done.result() for done in ended]
            running.difference_update(ended)
            ended.clear()
            if _log.isEnabledFor(logging.INFO):
                _log_visits(visits)
            planner.report(_HOLDER, visits)
            for task in planner.lease(_HOLDER, most - len(running)):
                running.add(visiting := asyncio.ensure_future(step(task)))
                visiting.add_done_callback(on_end)
            while True:
                changes, crawl.unsaved = crawl.unsaved, []
                heed(changes)
                if not crawl.unsaved:
                    break
            if crawl.brief.ended_at is not None:
                return
            due = planner.next_due() if len(running) < most else None
            alarm = None if due is None else asyncio.get_running_loop().call_later(due, news.set)
            await news.wait()
            if alarm:
                alarm.cancel()
    finally:
        for unfinished in running:
            unfinished.cancel()
        await asyncio.gather(*running, return_exceptions=True)


def track(run: Run[Any], crawls: list[Crawl]) -> None:
    """Shows the crawls' progress as the run's."""
    run.done = sum(len(crawl.visited) for crawl in crawls)
    run.total = run.done + sum(crawl.queued for crawl in crawls)
    run.note = crawls[-1].trouble


def impatient(step: Step) -> Step:
    """For other people's hosts: one that asks for a long pause is asked no more, and holds up no result."""
    given_up: dict[str, Failed] = {}

    async def impatient_step(task: Task) -> Visit:
        host = host_of(task.url)
        if host not in given_up:
            outcome = (visit := await step(task)).outcome
            if not isinstance(outcome, Failed) or (outcome.retry_after or 0) <= limits.WAIT_SECONDS:
                return visit
            given_up[host] = Failed("paused", f"{host} asks to be left alone for {outcome.retry_after:,.0f} seconds.")
        return Visit(task.crawl, task.round, task.url, task.kind, given_up[host])

    return impatient_step


def _log_visits(visits: list[Visit]) -> None:
    for visit in visits:
        match outcome := visit.outcome:
            case Returned():
                continue
            case Redirected():
                remark = f" -> {outcome.target}"
            case Failed() | Skipped():
                remark = f"  {outcome.detail}".rstrip()
            case _:
                remark = ""
        _log.info("%s %s%s", getattr(outcome, "status", None) or "  -", visit.url, remark)

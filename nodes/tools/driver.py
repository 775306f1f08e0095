"""The cluster's planner, driven in one process."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import Any

from nodes.crawling.crawl import Crawl, Entry
from nodes.crawling.planner import Planner
from nodes.tools.run import Run
from rmi.limits import tools as limits
from rmi.visits import Failed, Redirected, Returned, Skipped, Task, Visit

_log = logging.getLogger(__name__)

_HOLDER = "site tool"

ANSWERED = "answered"
"""The reason in the entry of a picked URL that gave what was wanted. It is reported as skipped, so nothing is kept."""

Step = Callable[[Task], Awaitable[Visit]]
Changes = list[tuple[Entry, list[str]]]
"""URLs whose entry changed, each with the entry that it got."""


async def drive(
    planner: Planner,
    crawl: Crawl,
    step: Step,
    heed: Callable[[Changes], None],
    run: Run[Any],
    most: int = limits.OPEN_REQUESTS,
) -> None:
    """Does the crawl's tasks, `most` at a time, until it ends. `heed` hears of every change, and may pick more URLs."""
    running: set[asyncio.Future[Visit]] = set()
    ended: list[asyncio.Future[Visit]] = []
    news = asyncio.Event()
    done_before = run.done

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
            while changes := crawl.unsaved:
                crawl.unsaved = []
                heed(changes)
            run.done = done_before + len(crawl.visited)
            run.total, run.note = run.done + crawl.queued, crawl.trouble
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

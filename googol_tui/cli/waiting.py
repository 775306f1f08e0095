"""Waiting for crawls, and telling what holds them up."""

import re
import time
from collections.abc import Iterable, Iterator

from googol_tui import wording
from googol_tui.cli.output import progress, tell
from rmi.backoff import Backoff
from rmi.contracts import Gateway
from rmi.crawls import CrawlInfo
from rmi.errors import GatewayUnavailable
from rmi.limits import console as limits

_SECONDS_FOR_EACH_CRAWL = 0.0002


def tell_note(crawl: CrawlInfo) -> None:
    if crawl.note:
        tell(f"Crawl {crawl.id}: {crawl.note}")


class Notes:
    def __init__(self) -> None:
        self._told: set[tuple[int, str]] = set()

    def untold(self, crawls: Iterable[CrawlInfo]) -> Iterator[CrawlInfo]:
        """The crawls whose note is new. A note whose count has moved on is still the same note."""
        for crawl in crawls:
            if crawl.note and (gist := (crawl.id, re.sub(r"[\d,]+", "", crawl.note))) not in self._told:
                self._told.add(gist)
                yield crawl


def wait_for(gateway: Gateway, crawls: list[CrawlInfo]) -> list[CrawlInfo]:
    """Blocks until the crawls are done, through restarts of the gateway, and tells each of their notes once."""
    latest = {crawl.id: crawl for crawl in crawls}
    notes = Notes()
    with progress("Crawling") as bar:
        while True:
            for crawl in notes.untold(latest.values()):
                tell_note(crawl)
            unfinished = [crawl for crawl in latest.values() if crawl.state != "done"]
            if not unfinished:
                return [latest[crawl.id] for crawl in crawls]
            detail = wording.crawl_counts(unfinished[0])
            if len(latest) > 1:
                detail = f"{len(latest) - len(unfinished):,} of {len(latest):,} crawls done"
            bar.update(*wording.crawl_progress(*latest.values()), detail)
            latest |= _news(gateway, [crawl.id for crawl in unfinished])


def _news(gateway: Gateway, ids: list[int]) -> dict[int, CrawlInfo]:
    backoff, deadline = Backoff(), None
    while True:
        try:
            news = {ids[0]: gateway.watch_crawl(str(ids[0]))}
            if others := set(ids[1:]):
                # The status of thousands of crawls is work for the gateway, so it is not asked for in a tight loop.
                time.sleep(len(others) * _SECONDS_FOR_EACH_CRAWL)
                news |= {crawl.id: crawl for crawl in gateway.status().crawls if crawl.id in others}
            return news
        except GatewayUnavailable:
            if deadline is None:
                deadline = time.monotonic() + limits.GATEWAY_ABSENT_SECONDS
                tell("The gateway is away. Waiting for it to return; nothing is lost.")
            if time.monotonic() > deadline:
                raise
            time.sleep(backoff.next())

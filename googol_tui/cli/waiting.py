"""Follows crawls from a command: waits for them to finish, and reports their notes and health as those change."""

import re
import time
from collections.abc import Callable

from googol_tui import wording
from googol_tui.cli.output import print_notice, progress
from googol_tui.cli.tables import crawl_line, note_lines
from rmi.backoff import Backoff
from rmi.client import status_changes
from rmi.contracts import Gateway
from rmi.crawls import CrawlInfo
from rmi.errors import GatewayUnavailable
from rmi.limits import console as limits
from rmi.status import Status

_SECONDS_FOR_EACH_CRAWL = 0.0002


class _Notes:
    """Reports each note once. Notes that differ only in a number count as the same."""

    def __init__(self, report: Callable[[str], None]) -> None:
        self._report = report
        self._seen: set[tuple[int, str]] = set()

    def report_if_new(self, crawl: CrawlInfo) -> None:
        lines = note_lines(crawl)
        if (key := (crawl.id, re.sub(r"[\d,]+", "", "".join(lines)))) not in self._seen:
            self._seen.add(key)
            for line in lines:
                self._report(line)


def wait_for(gateway: Gateway, crawls: list[CrawlInfo]) -> list[CrawlInfo]:
    """Blocks until the crawls have finished, through restarts of the gateway, and prints their notes meanwhile."""
    latest = {crawl.id: crawl for crawl in crawls}
    notes = _Notes(print_notice)
    with progress("Crawling") as bar:
        while True:
            for crawl in latest.values():
                notes.report_if_new(crawl)
            unfinished = [crawl for crawl in latest.values() if crawl.state != "done"]
            if not unfinished:
                return [latest[crawl.id] for crawl in crawls]
            detail = wording.crawl_counts(unfinished[0])
            if len(latest) > 1:
                detail = f"{len(latest) - len(unfinished):,} of {len(latest):,} crawls finished"
            bar.update(*wording.crawl_progress(*latest.values()), detail)
            latest |= _poll(gateway, [crawl.id for crawl in unfinished])


def _poll(gateway: Gateway, ids: list[int]) -> dict[int, CrawlInfo]:
    backoff, deadline = Backoff(), None
    while True:
        try:
            updated = {ids[0]: gateway.watch_crawl(str(ids[0]))}
            if others := set(ids[1:]):
                # The status of thousands of crawls is costly for the gateway, so the pause grows with their number.
                time.sleep(len(others) * _SECONDS_FOR_EACH_CRAWL)
                updated |= {crawl.id: crawl for crawl in gateway.status().crawls if crawl.id in others}
            return updated
        except GatewayUnavailable:
            if deadline is None:
                deadline = time.monotonic() + limits.GATEWAY_ABSENT_SECONDS
                print_notice("The gateway is away. Waiting for it to return; nothing is lost.")
            if time.monotonic() > deadline:
                raise
            time.sleep(backoff.next())


def report_for_ever(gateway: Gateway, started: list[CrawlInfo], report: Callable[[str], None]) -> None:
    """For `up --headless`: reports the started crawls until they finish, and any crawl whose health changes."""
    unfinished = {crawl.id for crawl in started}
    notes = _Notes(report)
    unhealthy: dict[int, tuple[str, str | None]] = {}
    for status in status_changes(gateway):
        if not isinstance(status, Status):
            continue
        for crawl in status.crawls:
            if crawl.state != "done":
                if crawl.id in unfinished:
                    notes.report_if_new(crawl)
                continue
            before = unhealthy.pop(crawl.id, None)
            if crawl.health != "ok":
                unhealthy[crawl.id] = crawl.health, crawl.cause
            if crawl.id in unfinished or unhealthy.get(crawl.id) != before:
                unfinished.discard(crawl.id)
                for line in (crawl_line(crawl), *note_lines(crawl)):
                    report(line)
        time.sleep(limits.HEADLESS_REPORT_SECONDS + len(status.crawls) * _SECONDS_FOR_EACH_CRAWL)

"""The console's notifications: for failed calls, finished crawls and restarted barrels."""

from collections.abc import Iterator
from typing import NamedTuple

from textual.widget import Widget

from rmi.crawls import CrawlInfo
from rmi.errors import GoogolError
from rmi.sizes import counted
from rmi.status import Status


class Notice(NamedTuple):
    title: str
    message: str
    warning: bool = False


def notify_failure(widget: Widget, error: GoogolError) -> None:
    widget.notify(str(error), severity="error")


def crawl_notice(crawl: CrawlInfo) -> Notice:
    if crawl.changes:
        return Notice("Settings changed", " ".join(crawl.changes))
    titles = {
        "running": "Crawling",
        "paused": "Paused",
        "done": f"Done: {counted(crawl.indexed, 'page')}",
        "attention": "A crawl needs attention",
        "failed": "A crawl failed",
    }
    return Notice(titles[crawl.shown_state], crawl.note or crawl.url, warning=crawl.health != "ok")


def change_notices(before: Status, after: Status) -> Iterator[Notice]:
    running = {crawl.id for crawl in before.crawls if crawl.state == "running"}
    # Only the last crawl to end is announced, or a list of a thousand URLs would flood the screen.
    if len(running) == 1:
        yield from (crawl_notice(crawl) for crawl in after.crawls if crawl.id in running and crawl.state == "done")
    # `googol up` may replace a barrel before it was ever seen offline.
    pids = {barrel.name: barrel.pid for barrel in before.barrels if barrel.online}
    for barrel in after.barrels:
        if barrel.online and pids.get(barrel.name, barrel.pid) != barrel.pid:
            yield Notice("A barrel was restarted", f"{barrel.name} went offline, and is back.", warning=True)

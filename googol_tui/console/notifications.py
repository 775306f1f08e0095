"""What is worth a notice: a call that failed, and some changes from one status to the next."""

from collections.abc import Iterator
from typing import NamedTuple

from textual.widget import Widget

from googol_tui.wording import counted, plain
from rmi.crawls import CrawlInfo
from rmi.errors import GoogolError
from rmi.status import Status


class Notice(NamedTuple):
    title: str
    message: str
    warning: bool = False


def tell_failure(widget: Widget, error: GoogolError) -> None:
    widget.notify(plain(str(error)), severity="error", markup=False)


def crawl_notice(crawl: CrawlInfo) -> Notice:
    done = crawl.state == "done"
    title = f"Done: {counted(crawl.indexed, 'page')}" if done else "Crawling"
    return Notice(title, plain(crawl.note or crawl.url), warning=done and not crawl.indexed)


def news(before: Status, after: Status) -> Iterator[Notice]:
    running = {crawl.id for crawl in before.crawls if crawl.state == "running"}
    # Only the last crawl to end: a list of a thousand URLs would bury the screen in notices.
    if len(running) == 1:
        yield from (crawl_notice(crawl) for crawl in after.crawls if crawl.id in running and crawl.state == "done")
    # `googol up` may replace a barrel before it was ever seen offline.
    pids = {barrel.name: barrel.pid for barrel in before.barrels if barrel.online}
    for barrel in after.barrels:
        if barrel.online and pids.get(barrel.name, barrel.pid) != barrel.pid:
            yield Notice("A barrel was restarted", plain(f"{barrel.name} went offline, and is back."), warning=True)

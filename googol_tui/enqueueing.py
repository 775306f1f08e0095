"""Starting a crawl from a command or the console, and telling the user which settings that changed."""

from typing import NamedTuple

from rmi.contracts import Gateway
from rmi.crawl_settings import SettingsChange
from rmi.crawls import CrawlInfo


class Enqueued(NamedTuple):
    crawl: CrawlInfo
    changes: list[str]
    """If the crawl existed before, one sentence for each setting that changed."""


def enqueue(gateway: Gateway, url: str, change: SettingsChange, reset: bool = False) -> Enqueued:
    crawl = gateway.enqueue(url, change.settings, reset, change.clear)
    return Enqueued(crawl, crawl.changes)

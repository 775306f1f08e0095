"""Starting a crawl from a command or the console, and telling the user which settings that changed."""

from contextlib import suppress
from typing import NamedTuple

from rmi.contracts import Gateway
from rmi.crawl_settings import SETTINGS, SettingsChange
from rmi.crawls import CrawlInfo
from rmi.errors import NotFound


class Enqueued(NamedTuple):
    crawl: CrawlInfo
    changes: list[str]
    """If the crawl existed before, one sentence for each setting that changed."""


def enqueue(gateway: Gateway, url: str, change: SettingsChange, reset: bool = False) -> Enqueued:
    before = None
    if reset or change != SettingsChange():
        with suppress(NotFound):
            before = gateway.crawl(url)
    crawl = gateway.enqueue(url, change.settings, reset, change.clear)
    return Enqueued(crawl, _differences(before, crawl) if before and before.id == crawl.id else [])


def _differences(before: CrawlInfo, after: CrawlInfo) -> list[str]:
    sentences = []
    for setting in SETTINGS.values():
        prefix = f"{setting.flag} "
        old, new = ([f.removeprefix(prefix) for f in c.flags if f.startswith(prefix)] for c in (before, after))
        if sorted(old) != sorted(new):
            default = "none" if setting.repeated else setting.default or "the default"
            sentences.append(f"{setting.flag} changed from {' '.join(old) or default} to {' '.join(new) or default}.")
        elif (setting.flag in before.flags) != (setting.flag in after.flags):
            sentences.append(f"{setting.flag} is now {'on' if setting.flag in after.flags else 'off'}.")
    if before.visibility != after.visibility:
        sentences.append(f"Its pages are now {after.visibility}.")
    return sentences

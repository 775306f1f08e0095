"""Declaring all the crawls that a cluster should have, as a sites file does."""

from typing import Literal

from msgspec import Struct

from rmi.crawl_settings import CrawlSettings


class Site(Struct, frozen=True):
    url: str
    """As typed."""
    settings: CrawlSettings = CrawlSettings()
    """All of them. A secret may be masked, as `crawl_settings` gives it, and is then kept."""


class SiteChange(Struct, frozen=True):
    action: Literal["add", "change", "keep", "forget", "unlisted"]
    """`unlisted`: the crawl was not declared, and stays because nothing is pruned."""
    url: str
    crawl: int | None
    """Its id. None for one that a dry run would add."""
    changes: list[str] = []
    """For `change`, a sentence for each setting."""

"""A request for a crawl, checked and made ready before it reaches the planner."""

from msgspec import Struct
from msgspec.structs import replace

from nodes.crawling.settings import access_for, check_settings
from nodes.crawling.urls import parse_typed
from rmi.crawls import CrawlSettings
from rmi.visits import Access


class Order(Struct, frozen=True):
    url: str
    settings: CrawlSettings
    access: Access
    try_http: bool = False

    @classmethod
    def of(cls, typed: str, settings: CrawlSettings | None = None) -> "Order":
        """May wait for DNS. Raises InvalidURL or InvalidRequest."""
        start = parse_typed(typed)
        settings = settings or CrawlSettings()
        if start.credentials:
            settings = replace(settings, headers=(*settings.headers, f"Authorization: {start.credentials}"))
        check_settings(settings)
        return cls(start.url, settings, access_for(start.url, settings), start.guessed_https)


def spellings(typed: str) -> list[str]:
    """The URLs that a typed one may mean: with no scheme, https and then http."""
    start = parse_typed(typed)
    return [start.url, over_http(start.url)] if start.guessed_https else [start.url]


def over_http(url: str) -> str:
    return "http:" + url.partition(":")[2]

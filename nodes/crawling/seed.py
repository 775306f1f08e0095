"""The seed of a crawl: its start URL and settings, validated before they reach the frontier."""

from msgspec import Struct
from msgspec.structs import replace

from nodes.crawling.settings import access_for, check_settings, private_if_secret
from nodes.crawling.urls import parse_typed
from rmi.crawl_edits import masked, unmasked
from rmi.crawl_settings import CrawlSettings, merge_settings
from rmi.visits import Access


class Seed(Struct, frozen=True):
    url: str
    settings: CrawlSettings
    access: Access
    try_http: bool = False
    """No scheme was typed, so http is tried if https fails."""
    whole: bool = False
    """The settings replace an existing crawl's, even if they are the defaults."""

    @property
    def spellings(self) -> list[str]:
        return [self.url, over_http(self.url)] if self.try_http else [self.url]

    def on_top_of(self, url: str, earlier: CrawlSettings, clear: tuple[str, ...] = ()) -> "Seed":
        """The seed for an existing crawl. Settings that were not given stay, so adding one never drops a login."""
        settings = unmasked(merge_settings(masked(earlier), self.settings, clear), earlier)
        return replace(Seed.of(url, settings), whole=True)

    @classmethod
    def of(cls, typed: str, settings: CrawlSettings | None = None, partial: bool = False) -> "Seed":
        """May wait for DNS. Raises InvalidURL or InvalidRequest. A `partial` seed is only for `on_top_of`."""
        start = parse_typed(typed)
        settings = settings or CrawlSettings()
        if start.credentials:
            settings = replace(settings, headers=(*settings.headers, f"Authorization: {start.credentials}"))
        check_settings(settings, partial)
        if not partial:
            settings = private_if_secret(start.url, settings)
        return cls(start.url, settings, access_for(start.url, settings), start.guessed_https)


def spellings(typed: str) -> list[str]:
    """The URLs that a typed one may mean: with no scheme, https and then http."""
    start = parse_typed(typed)
    return [start.url, over_http(start.url)] if start.guessed_https else [start.url]


def over_http(url: str) -> str:
    return "http:" + url.partition(":")[2]


def other_slash(url: str) -> str:
    """The URL with its trailing slash added or removed, since users type either form."""
    return url[:-1] if url.endswith("/") and url.count("/") > 3 else f"{url}/"

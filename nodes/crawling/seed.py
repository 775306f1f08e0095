"""A request for a crawl, checked and made ready before it reaches the planner."""

import shlex
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict, replace

from nodes.crawling.settings import access_for, check_settings
from nodes.crawling.urls import parse_typed
from rmi.crawls import CrawlSettings
from rmi.visits import Access


class Seed(Struct, frozen=True):
    url: str
    settings: CrawlSettings
    access: Access
    try_http: bool = False
    whole: bool = False
    """The settings replace an existing crawl's, even if they are the defaults."""

    @property
    def spellings(self) -> list[str]:
        return [self.url, over_http(self.url)] if self.try_http else [self.url]

    def on_top_of(self, url: str, earlier: CrawlSettings, clear: tuple[str, ...] = ()) -> "Seed":
        """For a crawl that exists: a flag that was not given stays, so that adding one never drops a login."""
        earlier = CrawlSettings(**{name: value for name, value in given(earlier).items() if name not in clear})
        named = {_name(header) for header in self.settings.headers}
        headers = (*(header for header in earlier.headers if _name(header) not in named), *self.settings.headers)
        merged = replace(earlier, **given(self.settings) | {"headers": headers})
        return replace(Seed.of(url, merged), whole=True)

    @classmethod
    def of(cls, typed: str, settings: CrawlSettings | None = None) -> "Seed":
        """May wait for DNS. Raises InvalidURL or InvalidRequest."""
        start = parse_typed(typed)
        settings = settings or CrawlSettings()
        if start.credentials:
            settings = replace(settings, headers=(*settings.headers, f"Authorization: {start.credentials}"))
        check_settings(settings)
        return cls(start.url, settings, access_for(start.url, settings), start.guessed_https)


def given(settings: CrawlSettings) -> dict[str, Any]:
    """The settings that are not the defaults."""
    defaults = asdict(CrawlSettings())
    return {name: value for name, value in asdict(settings).items() if value != defaults[name]}


def flags_of(settings: CrawlSettings) -> list[str]:
    """As they would be typed, but with no header's value."""
    flags = []
    for name, value in given(settings).items():
        for one in value if isinstance(value, tuple) else [value]:
            if name == "headers":
                flags.append(f"--header '{one.partition(':')[0]}: …'")
            else:
                shown = f"{one:.10g}{'s' * (name == 'every')}" if isinstance(one, float) else shlex.quote(str(one))
                flags.append(f"--{name.replace('_', '-')} {shown}")
    return flags


def _name(header: str) -> str:
    return header.partition(":")[0].strip().lower()


def spellings(typed: str) -> list[str]:
    """The URLs that a typed one may mean: with no scheme, https and then http."""
    start = parse_typed(typed)
    return [start.url, over_http(start.url)] if start.guessed_https else [start.url]


def over_http(url: str) -> str:
    return "http:" + url.partition(":")[2]


def other_slash(url: str) -> str:
    """The same URL with a closing slash added or dropped, which people leave out and add freely."""
    return url[:-1] if url.endswith("/") and url.count("/") > 3 else f"{url}/"

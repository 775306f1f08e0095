"""Reads a request for a crawl, from a JSON body, a socket's message or the crawl form."""

from collections.abc import Callable
from typing import NamedTuple

import msgspec

from rmi.crawl_settings import SETTINGS, CrawlSettings, read_form, read_settings
from rmi.errors import InvalidRequest, InvalidURL


class CrawlRequest(NamedTuple):
    """The arguments of the gateway's `enqueue`."""

    url: str
    settings: CrawlSettings | None
    reset: bool
    clear: tuple[str, ...]


def read_crawl_request(fields: dict[str, object]) -> CrawlRequest:
    """For the API. A key whose value is null or empty text counts as not given."""
    given = {name: value for name, value in fields.items() if value not in (None, "")}
    url, unset = given.pop("url", None), given.pop("unset", [])
    if not isinstance(url, str):
        raise InvalidURL('Give the address to crawl as text, such as {"url": "https://example.org/docs/"}.')
    try:
        reset = msgspec.convert(given.pop("reset", False), bool, strict=False)
        names = msgspec.convert([unset] if isinstance(unset, str) else unset, list[str])
    except msgspec.ValidationError:
        raise InvalidRequest("reset must be true or false, and unset a list of settings' names.") from None
    settings, clear = read_settings(given, names, name_of=lambda setting: setting.name)
    return CrawlRequest(url, settings, reset, clear)


def read_crawl_form(typed: Callable[[str], str]) -> CrawlRequest:
    """For the crawl form. `typed` gives the text of a field, by its name."""
    if not (url := typed("url")):
        raise InvalidURL("Type the address of a site.")
    settings, clear = read_form({name: typed(name) for name in SETTINGS})
    return CrawlRequest(url, settings, False, clear)

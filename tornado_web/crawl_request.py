"""A request for a crawl, as a JSON body, a form or a socket's message spells it."""

import msgspec

from rmi.crawls import CrawlSettings
from rmi.durations import parse_duration
from rmi.errors import InvalidRequest, InvalidURL

_LISTS = ("include", "exclude", "headers", "allow_network")


def read_crawl_request(fields: dict[str, object]) -> tuple[str, CrawlSettings | None, bool]:
    """The arguments of the gateway's `enqueue`."""
    given = {name.replace("-", "_"): value for name, value in fields.items() if value not in (None, "", [])}
    url, reset = given.pop("url", None), given.pop("reset", False)
    if not isinstance(url, str):
        raise InvalidURL('Give the address to crawl as text, such as {"url": "https://example.org/docs/"}.')
    if "header" in given and "headers" not in given:
        given["headers"] = given.pop("header")
    if unknown := sorted(given.keys() - CrawlSettings.__struct_fields__):
        known = ", ".join(CrawlSettings.__struct_fields__)
        raise InvalidRequest(f"{unknown[0]!r} is not a crawl setting. These are: {known}.")
    if isinstance(headers := given.get("headers"), dict):
        given["headers"] = [f"{name}: {value}" for name, value in headers.items()]
    if isinstance(every := given.get("every"), str):
        given["every"] = parse_duration(every)
    for name in _LISTS:
        if isinstance(given.get(name), str):
            given[name] = [given[name]]
    try:
        settings = msgspec.convert(given, CrawlSettings, strict=False) if given else None
        return url, settings, msgspec.convert(reset, bool, strict=False)
    except msgspec.ValidationError as error:
        raise InvalidRequest(f"A crawl setting is wrong: {error}.") from error

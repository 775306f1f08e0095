"""Resolves the hrefs of a document of any format to normalised URLs. It runs in downloaders and site tools."""

import contextlib
import functools
import re
import string
from collections.abc import Iterable
from urllib.parse import quote

from nodes.crawling.urls import folder_of, normalize, page_url
from rmi.hash_routes import ROUTE_MARKS

_CACHED_CHARACTERS = 400
_BARE_URL = re.compile(r"""https?://(?:[^\s<>"`()\[\]{}|\\]|\([^\s<>"()]*\))+""")


class LinkResolver:
    def __init__(self, url: str, base: str | None = None, charset: str = "utf-8") -> None:
        """`base` is the href of the document's `base` element."""
        self.url = url
        self._base = (base and normalize(base, url)) or url
        self._folder = folder_of(self._base)
        self._charset = charset

    def resolve(self, hrefs: Iterable[str]) -> list[str | None]:
        """A URL for each href, or None for one that is not http or https."""
        base, folder, charset = self._base, self._folder, self._charset
        longest = _CACHED_CHARACTERS - len(base)
        # The pages of a folder share their menus, so an href with a path is resolved, and cached, against the folder.
        return [
            (_resolve_cached if len(href) <= longest else _resolve)(
                href, base if href[:1] <= " " or href[0] == "?" or href[-1] == ":" else folder, charset
            )
            for href in [href.partition("#")[0] for href in hrefs]
        ]

    def targets(self, hrefs: Iterable[str]) -> list[str]:
        """The distinct URLs other than the document's own, in order."""
        urls = dict.fromkeys(filter(None, self.resolve(filter(None, dict.fromkeys(hrefs)))))
        urls.pop(self.url, None)
        return list(urls)

    def target(self, href: str) -> str | None:
        """None for an empty href, and for the document's own URL."""
        return next(iter(self.targets([href])), None) if href else None


class RouteResolver(LinkResolver):
    """Keeps hash routes. Any other bare fragment stays on the page, whose own URL may have a route."""

    def resolve(self, hrefs: Iterable[str]) -> list[str | None]:
        return [
            self.url if href.startswith("#") and not href.startswith(ROUTE_MARKS) else page_url(href, self._base)
            for href in map(str.strip, hrefs)
        ]


def _resolve(href: str, base: str, charset: str) -> str | None:
    if "?" in href and not href.isascii() and not charset.lower().startswith("utf"):
        # Browsers send a query in the charset of the page that has the link.
        path, _, query = href.strip().partition("?")
        with contextlib.suppress(LookupError):
            href = f"{path}?{quote(query, string.punctuation, charset, 'xmlcharrefreplace')}"
    return normalize(href, base)


_resolve_cached = functools.lru_cache(maxsize=2**15)(_resolve)


def bare_urls(text: str) -> list[str]:
    """The URLs that are written out in plain text, without the punctuation that follows them."""
    return [url.rstrip(".,;:!?'*_") for url in _BARE_URL.findall(text)]

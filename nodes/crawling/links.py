"""Resolves the hrefs of a document of any format to normalised URLs. It runs in downloaders and site tools."""

import contextlib
import re
import string
from collections.abc import Iterable
from urllib.parse import quote

from nodes.crawling.urls import folder_of, normalize, page_url
from rmi.hash_routes import ROUTE_MARKS

_CACHE_BYTES = 8 * 2**20
_ENTRY_BYTES = 150
"""Roughly what an entry of the cache takes beside its characters."""
_NO_PATH = re.compile(r"[\0- ]*+(?:[a-z\s]++:)?[\0- ]*+(?:\?|$)", re.I)
"""Such an href, as `?page=2`, is relative to the page itself and not to its folder."""
_BARE_URL = re.compile(r"""https?://(?:[^\s<>"`()\[\]{}|\\]|\([^\s<>"()]*\))+""")


class _FolderCache:
    """The pages of a folder share their menus, so hrefs are cached by the folder that they are resolved against."""

    def __init__(self) -> None:
        self._folders: dict[tuple[str, str], dict[str, str]] = {}
        self._bytes = 0

    def of(self, folder: str, charset: str) -> dict[str, str]:
        """The folder's URLs by href. A full cache starts again."""
        if self._bytes > _CACHE_BYTES:
            self._folders, self._bytes = {}, 0
        if (folder, charset) not in self._folders:
            self._bytes += _ENTRY_BYTES + len(folder)
        return self._folders.setdefault((folder, charset), {})

    def add(self, urls: dict[str, str], href: str, url: str) -> None:
        if self._bytes <= _CACHE_BYTES:
            urls[href] = url
            self._bytes += _ENTRY_BYTES + len(href) + len(url)


_cache = _FolderCache()


class LinkResolver:
    def __init__(self, url: str, base: str | None = None, charset: str = "utf-8") -> None:
        """`base` is the href of the document's `base` element."""
        self.url = url
        self._base = (base and normalize(base, url)) or url
        self._charset = charset
        self._known = _cache.of(folder_of(self._base), charset)
        self._own_url = normalize(self._base)

    def resolve(self, hrefs: Iterable[str]) -> list[str | None]:
        """A URL for each href, or None for one that is not http or https."""
        known = self._known.get
        return [known(href) or self._resolve_new(href.partition("#")[0]) for href in hrefs]

    def _resolve_new(self, href: str) -> str | None:
        if not href:
            return self._own_url
        if url := self._known.get(href):
            return url
        url = _resolve(href, self._base, self._charset)
        if url and not _NO_PATH.match(href):
            _cache.add(self._known, href, url)
        return url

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


def bare_urls(text: str) -> list[str]:
    """The URLs that are written out in plain text, without the punctuation that follows them."""
    return [url.rstrip(".,;:!?'*_") for url in _BARE_URL.findall(text)]

"""What an HTML page refers to, and what it asks of crawlers."""

import functools
import re
import string
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import quote, unquote

from lxml import etree

from nodes.crawling.html.tree import Element
from nodes.crawling.policy.robots import AGENT
from nodes.crawling.urls import folder_of, normalize

_IDS = etree.XPath(".//@id", smart_strings=False)
_NAMES = etree.XPath("descendant::a/@name", smart_strings=False)

_ASSET_ATTRIBUTES = {
    "img": ("src",),
    "script": ("src",),
    "source": ("src",),
    "video": ("src", "poster"),
    "audio": ("src",),
    "track": ("src",),
    "embed": ("src",),
    "object": ("data",),
}
REFERRING_TAGS = ("a", "area", "link", "meta", "base", "frame", "iframe", *_ASSET_ATTRIBUTES)
_ASSET_RELATIONS = frozenset({"stylesheet", "icon", "apple-touch-icon", "manifest", "preload", "modulepreload"})
_SRCSET_URL = re.compile(r"[\s,]*(\S*[^\s,])(?:,|\s[^,]*|$)")
_OTHER_SCHEME = re.compile(r"\s*(?!https?:)[a-z][a-z\d+.-]*:", re.I)
_CACHED_CHARACTERS = 400


class LinkResolver:
    """Turns a page's hrefs into normalised URLs. Pages of one folder share their menus, and so a cache."""

    def __init__(self, base: str, charset: str = "utf-8") -> None:
        self._base = base
        self._folder = folder_of(base)
        self._charset = charset
        self._longest_cached = _CACHED_CHARACTERS - len(self._folder)

    def __call__(self, href: str) -> str | None:
        return self.without_fragment(href.partition("#")[0])

    def without_fragment(self, href: str) -> str | None:
        if "?" in href and not href.isascii() and not self._charset.startswith("utf"):
            href = self._in_own_charset(href)
        if len(href) <= self._longest_cached:
            url = _in_folder(href, self._folder)
            # An href that leads from the folder to the folder may have no path, and then means the page's own.
            if url != self._folder and not ("?" in href and url and url.startswith(f"{self._folder}?")):
                return url
        return normalize(href, self._base)

    def _in_own_charset(self, href: str) -> str:
        """Browsers send a query in the charset of the page that holds the link."""
        path, _, query = href.strip().partition("?")
        return f"{path}?{quote(query, string.punctuation, self._charset, 'xmlcharrefreplace')}"


_in_folder = functools.lru_cache(maxsize=2**14)(normalize)


@dataclass(slots=True)
class References:
    """URLs as the page writes them."""

    links: list[str]
    nofollow: list[str] = field(default_factory=list)
    assets: list[str] = field(default_factory=list)
    base: str | None = None
    canonical: str | None = None
    refresh: str | None = None
    """The content of a meta refresh."""
    robots: list[str] = field(default_factory=list)
    """The contents of the meta elements that address Googol."""


class Inspection(NamedTuple):
    """What a link check needs beyond a page's links."""

    fragments: list[tuple[str, str]]
    """Distinct pairs of a target, which may be the page itself, and a fragment with its escapes decoded."""
    ids: frozenset[str]
    """The fragments that lead somewhere in this page."""
    malformed: list[str]
    """References that are meant for the web but are no URL, as they are written."""


def find_references(root: Element) -> References:
    found = References([])
    for element in root.iter(*REFERRING_TAGS):
        tag = element.tag
        if tag == "a" or tag == "area":
            if href := element.get("href"):
                relation = element.get("rel")
                (found.nofollow if relation and "nofollow" in relation.lower() else found.links).append(href)
        elif tag == "link":
            _add_link_element(found, element)
        elif tag == "meta":
            _add_meta(found, element)
        elif tag == "base":
            found.base = element.get("href") if found.base is None else found.base
        elif tag in ("frame", "iframe"):
            found.links.append(element.get("src", ""))
        else:
            found.assets += filter(None, map(element.get, _ASSET_ATTRIBUTES[str(tag)]))
            if srcset := element.get("srcset"):
                found.assets += _SRCSET_URL.findall(" ".join(srcset.replace(",,", ",").split()).strip(", "))
    return found


def _add_link_element(found: References, element: Element) -> None:
    relations = element.get("rel", "").lower().split()
    if not (href := element.get("href")):
        return
    if not _ASSET_RELATIONS.isdisjoint(relations):
        found.assets.append(href)
    elif "canonical" in relations:
        found.canonical = found.canonical or href
    elif "next" in relations or "prev" in relations or ("alternate" in relations and element.get("hreflang")):
        found.links.append(href)


def _add_meta(found: References, element: Element) -> None:
    if element.get("name", "").strip().lower() in ("robots", AGENT.lower()):
        found.robots.append(element.get("content", ""))
    elif element.get("http-equiv", "").lower() == "refresh" and next(element.iterancestors("noscript"), None) is None:
        found.refresh = found.refresh or element.get("content")


def resolve_all(hrefs: list[str], resolve: LinkResolver, own: str) -> dict[str, None]:
    """The distinct URLs other than `own`, in order."""
    distinct = dict.fromkeys([href.partition("#")[0] for href in hrefs if href])
    urls = dict.fromkeys(filter(None, map(resolve.without_fragment, distinct)))
    urls.pop(own, None)
    return urls


def ids_in(element: Element) -> list[str]:
    ids: list[str] = _IDS(element)
    return ids


def inspect_page(root: Element, found: References, resolve: LinkResolver) -> Inspection:
    fragments: dict[tuple[str, str], None] = {}
    malformed = []
    links = dict.fromkeys(found.links + found.nofollow)
    for href in links | dict.fromkeys(found.assets):
        target = resolve(href)
        if target is None and not _OTHER_SCHEME.match(href):
            malformed.append(href)
        elif target and href in links and (fragment := href.partition("#")[2].strip()):
            fragments[target, unquote(fragment)] = None
    ids = ids_in(root) + _NAMES(root)
    return Inspection(list(fragments), frozenset(ids + [unquote(name) for name in ids if "%" in name]), malformed)

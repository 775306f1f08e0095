"""Parses a sitemap in any of the standard's forms: XML, an index, RSS, Atom or a list of lines, gzipped or not.

It runs in downloaders and site tools.
"""

import re

from nodes.crawling.fetch import errors
from nodes.crawling.fetch.content_encoding import GZIP_MAGIC, Damaged, TooLarge, decompress
from nodes.crawling.text import decode
from nodes.crawling.urls import page_url
from rmi.limits.fetching import SITEMAP_BYTES, SITEMAP_TAGS, SITEMAP_URLS
from rmi.visits import Failed, SitemapFile, Skipped

_BARE_AMPERSAND = re.compile(r"(<!\[CDATA\[[^<]*)|&(?!#?\w{1,10};)")


def parse_sitemap(url: str, body: bytes) -> SitemapFile | Failed | Skipped:
    try:
        body = decompress(body, "gzip", SITEMAP_BYTES) if body.startswith(GZIP_MAGIC) else body
    except TooLarge:
        return errors.too_large(SITEMAP_BYTES, None)
    except Damaged:
        return errors.truncated(None)
    if body.count(b"<") > SITEMAP_TAGS:
        return Failed("too_large", f"The sitemap has more than the limit of {SITEMAP_TAGS:,} tags.")
    text = decode(body).lstrip()
    pages, sitemaps = _xml_entries(text) if text.startswith("<") else (re.findall(r"(?im)^[ \t]*https?://.*", text), [])
    if len(pages) + len(sitemaps) > SITEMAP_URLS:
        return Failed("too_large", f"The sitemap has more than the limit of {SITEMAP_URLS:,} URLs.")
    found = SitemapFile(_resolved(pages, url), _resolved(sitemaps, url), url)
    return found if found.pages or found.sitemaps else Skipped("not_a_sitemap", "It is not a sitemap, or lists no URL.")


def _xml_entries(text: str) -> tuple[list[str], list[str]]:
    """The pages and the sitemaps. Any namespace will do, but `image:loc` and its like are not in their entry's."""
    from parsel import Selector

    tree = Selector(_BARE_AMPERSAND.sub(lambda found: found[1] or "&amp;", text), type="xml")

    def locations(entry: str, child: str, value: str = "text()[normalize-space()][1]") -> list[str]:
        own_child = f"*[local-name() = '{child}' and namespace-uri() = namespace-uri(..)]"
        return tree.xpath(f"/descendant::*[local-name() = '{entry}']/{own_child}/{value}").getall()

    atom = locations("entry", "link", "self::*[not(@rel) or @rel = 'alternate']/@href")
    return locations("url", "loc") + locations("item", "link") + atom, locations("sitemap", "loc")


def _resolved(locations: list[str], base: str) -> list[str]:
    return list(dict.fromkeys(filter(None, (page_url(location, base) for location in locations if location))))

"""Reads a sitemap in any of the standard's forms: XML, an index, RSS, Atom or a list of lines, gzipped or not."""

import codecs
import io
import re
from collections.abc import Iterator
from itertools import islice

from lxml import etree

from nodes.crawling.fetch import errors as faults
from nodes.crawling.fetch.content_encoding import GZIP_MAGIC, Damaged, TooLarge, inflate
from nodes.crawling.urls import normalize
from rmi.limits.fetching import SITEMAP_BYTES, SITEMAP_URLS
from rmi.visits import Failed, SitemapFile, Skipped

_BARE_AMPERSAND = re.compile(rb"(<!\[CDATA\[[^<]*)|&(?!#?\w{1,10};)")
_ENTRIES = {"url": "loc", "sitemap": "loc", "item": "link", "entry": "link"}


def read_sitemap(url: str, body: bytes) -> SitemapFile | Failed | Skipped:
    try:
        body = inflate(body, "gzip", SITEMAP_BYTES) if body.startswith(GZIP_MAGIC) else body
    except TooLarge:
        return faults.too_large(SITEMAP_BYTES, None)
    except Damaged:
        return faults.cut_short(None)
    body = body.removeprefix(codecs.BOM_UTF8).lstrip()
    is_xml = body.startswith((b"<", codecs.BOM_UTF16_LE + b"<", codecs.BOM_UTF16_BE + b"\0<"))
    entries = list(islice(_xml_entries(body) if is_xml else _lines(body), SITEMAP_URLS + 1))
    if len(entries) > SITEMAP_URLS:
        return Failed("too_large", f"The sitemap has more than the limit of {SITEMAP_URLS:,} URLs.")
    pages: dict[str, None] = {}
    sitemaps: dict[str, None] = {}
    for kind, location in entries:
        if location.strip() and (target := normalize(location, url)):
            (sitemaps if kind == "sitemap" else pages)[target] = None
    if not pages and not sitemaps:
        return Skipped("not_a_sitemap", "It is not a sitemap, or it lists no URL.")
    return SitemapFile(list(pages), list(sitemaps))


def _xml_entries(body: bytes) -> Iterator[tuple[str, str]]:
    """Any namespace will do. `image:loc` and its like lie in another than their entry's, and are passed over."""
    if b"&" in body and body.startswith(b"<"):
        body = _BARE_AMPERSAND.sub(lambda found: found[1] or b"&amp;", body)
    tags = [f"{{*}}{name}" for name in _ENTRIES]
    try:
        for _, entry in etree.iterparse(io.BytesIO(body), tag=tags, recover=True, resolve_entities=False):
            kind = str(entry.tag).rpartition("}")[2]
            for location in entry.iterchildren(str(entry.tag).removesuffix(kind) + _ENTRIES[kind]):
                if location.get("rel", "alternate") == "alternate":
                    yield kind, location.get("href") or location.text or ""
            entry.clear()
    except etree.XMLSyntaxError:
        return


def _lines(body: bytes) -> Iterator[tuple[str, str]]:
    for line in body.decode(errors="replace").splitlines():
        if line.lstrip()[:8].lower().startswith(("http://", "https://")):
            yield "url", line

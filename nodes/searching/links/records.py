"""A page's links as the link graph indexes them. Made in downloaders and the gateway, and in barrels to re-index."""

import struct
from collections.abc import Iterable
from itertools import repeat
from operator import add, itemgetter, rshift
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct
from xxhash import xxh3_64_intdigest

from nodes.searching.analysis.schema import name_tags, site_tags, tokenized_lines
from rmi.codec import compress, decompress
from rmi.pages import StoredPage

_TARGET_DIGITS = 6
TARGET_MASK = 16**_TARGET_DIGITS - 1
"""The bits of a target's id in an anchor token. Merging costs by the character, and a collision only nudges a score."""
_TARGET_END = itemgetter(slice(-_TARGET_DIGITS, None))
_PAGE = msgspec.msgpack.Decoder(StoredPage)


class LinkRecord(Struct, frozen=True, array_like=True, gc=False):
    targets: str
    """The id token of each URL that the page links to."""
    anchor_texts: str
    """For each anchor text, one token: its hash, then the end of its target's id token."""
    hub: bool
    """The page's text is mostly links, as in a table of contents."""
    stored: bytes
    """The page without its document, variant and audience."""
    anchor_words: str = ""
    """For each word of an anchor text, the token `word=TARGET`, with its target's id token."""
    sites: str = ""
    """For an alias, the tags under which `site:` finds its URL."""


def id_token(page: int) -> str:
    return f"{page:016x}"


def id_tokens(urls: Iterable[str]) -> str:
    """`id_token(page_id(url))` for each URL, with spaces between, and without a Python call for each."""
    ids = list(map(rshift, map(xxh3_64_intdigest, map(str.encode, urls)), repeat(1)))
    return struct.pack(f">{len(ids)}Q", *ids).hex(" ", 8)


def targets_of(page: StoredPage) -> str:
    links = dict.fromkeys(page.links)
    links.pop(page.url, None)
    return id_tokens(links)


def is_hub(page: StoredPage) -> bool:
    linked = "".join([text for _, text in page.link_texts])
    return page.document is not None and 2 * len(linked) > len(page.document.text)


def link_record(page: StoredPage, hub: bool) -> LinkRecord:
    urls, texts = zip(*page.link_texts, strict=True) if page.link_texts else ((), ())
    lines, targets = tokenized_lines(texts), id_tokens(urls).split()
    anchor_texts = " ".join(map(add, name_tags("anchor text", lines), map(_TARGET_END, targets)))
    words = map(add, map(" ".join, map(str.split, lines.split("\n"))), repeat(" "))
    anchor_words = "".join(map(str.replace, words, repeat(" "), map("={} ".format, targets)))
    stored = compress(StoredPage(page.url, None, page.links, page.link_texts, page.alias_of))
    sites = " ".join(site_tags(urlsplit(page.url))) if page.alias_of else ""
    return LinkRecord(targets_of(page), anchor_texts, hub, stored, anchor_words, sites)


def stored_links(blob: bytes) -> StoredPage:
    return decompress(blob, _PAGE)

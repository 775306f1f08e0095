"""A page's links as the link graph indexes them. Made in downloaders and the gateway, and in barrels to re-index."""

import struct
from binascii import a2b_base64, b2a_base64
from collections.abc import Collection, Iterable, Sequence
from itertools import repeat
from operator import add, itemgetter, rshift
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct
from xxhash import xxh3_64_intdigest

from nodes.searching.analysis.schema import name_tags, site_tags, tokenized_lines
from rmi.codec import compress, decompress
from rmi.pages import StoredPage

ID_DIGITS = 11
"""An id's token is the id in base 64. Indexing and merging cost by the character, so hexadecimal would be slower."""
FIRST_DIGITS = "ABCDEFGH"
"""Every id token begins with one of these, since an id has 63 bits."""
_END_DIGITS = 4
END_MASK = 64**_END_DIGITS - 1
"""The bits of a target's id that an anchor text's token has. A collision only nudges a score."""
_TOKEN_END = itemgetter(slice(-_END_DIGITS, None))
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


def _tokens_of(ids: Sequence[int]) -> str:
    # After a zero byte, an id makes twelve digits. The first is always zero, which leaves room for a space.
    digits = bytearray(b2a_base64(struct.pack(">" + "xQ" * len(ids), *ids), newline=False))
    digits[:: ID_DIGITS + 1] = b" " * len(ids)
    return digits[1:].decode()


def id_token(page: int) -> str:
    return _tokens_of([page])


def id_tokens(urls: Iterable[str]) -> str:
    """`id_token(page_id(url))` for each URL, with spaces between, and without a Python call for each."""
    return _tokens_of(list(map(rshift, map(xxh3_64_intdigest, map(str.encode, urls)), repeat(1))))


def ids_of(tokens: Collection[str]) -> list[int]:
    """The inverse of `id_token`. The end of a token gives the masked id."""
    digits = "".join(map(str.rjust, tokens, repeat(ID_DIGITS + 1), repeat("A")))
    return [page for (page,) in struct.iter_unpack(">xQ", a2b_base64(digits))]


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
    anchor_texts = " ".join(map(add, name_tags("anchor text", lines), map(_TOKEN_END, targets)))
    words = map(add, map(" ".join, map(str.split, lines.split("\n"))), repeat(" "))
    anchor_words = "".join(map(str.replace, words, repeat(" "), map("={} ".format, targets)))
    stored = compress(StoredPage(page.url, None, page.links, page.link_texts, page.alias_of))
    sites = " ".join(site_tags(urlsplit(page.url))) if page.alias_of else ""
    return LinkRecord(targets_of(page), anchor_texts, hub, stored, anchor_words, sites)


def stored_links(blob: bytes) -> StoredPage:
    return decompress(blob, _PAGE)

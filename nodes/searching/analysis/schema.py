"""The fields that the engines index, and how a document fills them. Runs in downloaders, and in barrels to re-index.

Tokens are stored in the index, so changing these rules needs a new format version.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate, repeat
from typing import Literal, get_args
from urllib.parse import SplitResult, unquote, urlsplit

from msgspec import Struct
from xxhash import xxh32_hexdigest

from nodes.searching.analysis import stemming
from nodes.searching.analysis.compounds import camel_lines, chunks_of, compounds
from nodes.searching.analysis.tokenizer import tokenize
from nodes.searching.stored.format import decode, encode
from rmi.documents import Document
from rmi.pages import page_id

Field = Literal["text", "title", "headings", "terms", "url", "compounds", "spellings", "tags"]
PROSE: tuple[Field, ...] = ("text", "title", "headings", "terms", "url")
"""Folded words with their positions. `text` includes the title, and decides what matches."""
SETS: tuple[Field, ...] = ("compounds", "spellings", "tags")
"""Tokens without positions. `tags` has the page's filters and the hashes of its names."""

Filter = Literal["site", "type", "language"]
Name = Literal["anchor text", "title", "heading", "typed heading", "term", "id", "member"]
"""A short text that counts when the query is all of it. The order is stored."""

GAP = "|"
"""No word gives this token, so no phrase matches across it. Every prose field has it."""
_SEEDS = {kind: seed for seed, kind in enumerate(get_args(Name))}
_TITLE_PARTS = re.compile(r"\s[-–—|·•»:]+\s")
_NUMBERING = re.compile(r"\n(?:[A-Za-z][. ](?=\d))?(?:\d+[.) \xa0] *)+(?=[^\d\s])")
_ARGUMENTS = re.compile(r"\((?<=[^\n]\().*")
_has_word = re.compile(r"[^\W\d_]{3}").search
"""False for generated ids such as `id-1.9.3`."""
_PORT = re.compile(r":\d+$")
_LONGEST_TAG = 300
_CACHED_FOLDERS = 256


class AnalyzedPage(Struct, frozen=True, array_like=True, gc=False):
    """One page, ready for an engine, which only splits each field at white space."""

    id: int
    fields: dict[str, str]
    stored: bytes


def tag(kind: Filter, value: str) -> str:
    return f"{kind}={value[:_LONGEST_TAG]}"


def name_tags(kind: Name, lines: str) -> list[str]:
    """A token for each line, however its words are spaced. Hashed, since a rare collision only nudges a score."""
    # 0xFF is a safe separator, as it never occurs in UTF-8.
    keys = b" ".join(f"\n{lines}\n".encode().replace(b"\n", b" \xff ").split()).split(b"\xff")[1:-1]
    return list(map(xxh32_hexdigest, keys, repeat(_SEEDS[kind])))


def anchor_hashes(texts: Iterable[str]) -> list[str]:
    """Each anchor text as one token, whatever its case and punctuation."""
    return name_tags("anchor text", tokenize("\n".join(map(str.replace, texts, repeat("\n"), repeat(" ")))))


def unnumbered(lines: str) -> str:
    """Removes the section number from the start of each line."""
    return _NUMBERING.sub("\n", "\n" + lines)[1:]


def typed_keys(lines: str) -> str:
    return lines.casefold().replace("\xa0", " ")


def id_keys(lines: str) -> str:
    return (lines + "\n").casefold().replace("::", ".").replace("()\n", "\n").replace(" ", "")[:-1]


def site_tag(host: str, path: str = "") -> str:
    return tag("site", "+".join((host + unquote(path).rstrip("/")).lower().split()))


def _site_tags(parts: SplitResult) -> list[str]:
    """Each name under which `site:` finds the URL: its host and the domains above, and each folder of its path."""
    hosts, tags = _folder_tags(parts.netloc, parts.path.rpartition("/")[0])
    paths = [parts.path]
    if parts.fragment:
        # A hash route continues the path.
        paths += accumulate(f"{parts.path}#{parts.fragment.partition('?')[0]}".split("/"), "{}/{}".format)
    return list(dict.fromkeys(tags + [site_tag(host, path) for host in hosts for path in paths]))


@lru_cache(_CACHED_FOLDERS)
def _folder_tags(netloc: str, folder: str) -> tuple[set[str], list[str]]:
    hosts = {netloc, _PORT.sub("", netloc), netloc.removeprefix("www.")}
    labels, steps = _PORT.sub("", netloc).split("."), folder.split("/")
    domains = [site_tag(".".join(labels[start:])) for start in range(1, len(labels))]
    folders = ["/".join(steps[:stop]) for stop in range(1, len(steps) + 1)]
    return hosts, domains + [site_tag(host, path) for host in hosts for path in folders]


def _id_tags(ids: str) -> list[str]:
    """An id such as `module.Class.method` is also found by its last part or two."""
    keys = id_keys(ids).split()
    endings = [key.rsplit(".", 2)[-2:] for key in keys if "." in key]
    # An id with many hyphens is a heading's slug, and adds nothing to the heading.
    names = [key for key in keys if key.count("-") < 3] + list(map(".".join, endings))
    return name_tags("id", "\n".join(names)) + name_tags("member", "\n".join([member for _, member in endings]))


def _lines_field(lines: str) -> str:
    """No phrase matches from one line into the next."""
    parts = "" if lines.islower() else camel_lines(lines.encode().split())
    return tokenize(f"{lines}\n{parts}").replace("\n", f" {GAP} ")


def fields_of(url: str, document: Document) -> dict[str, str]:
    language, parts, title = stemming.stemmer_for(document.language), urlsplit(url), document.title
    chunks, spellings = chunks_of(f"{title} {document.text}"), set[str]()
    camel = tokenize(camel_lines(chunks), spellings).replace("\n", f" {GAP} ")
    text = f"{tokenize(title, spellings)} {GAP} {tokenize(document.text, spellings)} {GAP} {camel}"
    entries = stemming.accent_entries(spellings) if spellings else []
    if language != stemming.ENGLISH:
        spellings.update(filter(str.isascii, text.split()))
    entries += stemming.stem_entries(language, spellings) if spellings else []

    headings, ids = "\n".join(document.headings), "\n".join(filter(_has_word, document.ids))
    terms = _ARGUMENTS.sub("", "\n".join(document.terms))
    titles = unnumbered("\n".join({title, _TITLE_PARTS.split(title, 1)[0], *document.headings[:1]}))
    all_headings = f"{titles}\n{unnumbered(headings)}"
    tags = [
        tag("type", document.type),
        tag("language", language),
        *_site_tags(parts),
        *name_tags("title", tokenize(titles)),
        *name_tags("heading", tokenize(all_headings)),
        *name_tags("typed heading", typed_keys(all_headings)),
        *(name_tags("term", tokenize(unnumbered(terms))) if terms else ()),
        *(_id_tags(ids) if ids else ()),
    ]
    return {
        "text": text,
        "title": _lines_field(title),
        "headings": _lines_field(headings),
        "terms": _lines_field(f"{terms}\n{ids}" if terms else ids),
        "url": _lines_field(unquote(f"{parts.path} {parts.query} {parts.fragment}")),
        "compounds": " ".join(compounds(chunks)),
        "spellings": " ".join(entries),
        "tags": " ".join(tags),
    }


def analyze(url: str, document: Document) -> AnalyzedPage:
    return AnalyzedPage(page_id(url), fields_of(url, document), encode(url, document))


def reanalyze(blob: bytes) -> AnalyzedPage:
    """Analyses a page of the document store again."""
    return analyze(*decode(blob))

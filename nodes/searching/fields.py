"""A page as the engines index it: the fields, and the tokens that are not plain words. Stored, like `words`."""

from collections.abc import Iterable
from typing import Literal
from urllib.parse import unquote, urlsplit

import regex
from msgspec import Struct

from nodes.searching import words
from nodes.searching.analysis import FORMS, PARTS, STEMS, Analyzer, Memo
from rmi.pages import Document

Field = Literal["text", "title", "headings", "terms", "url", "forms", "tags"]
PROSE: tuple[Field, ...] = ("text", "title", "headings", "terms", "url")
"""Stems with their positions."""
SETS: tuple[Field, ...] = ("forms", "tags")
"""Tokens that a page has or lacks. `forms` holds its words unstemmed; `tags` what it is and what it names."""

Tag = Literal["site", "type", "language", "title", "heading", "term", "id"]

GAP = "|"
"""No word gives this token, so no phrase matches across it. Every field of prose holds it."""
_GAP = GAP + " "
_TITLE_PARTS = regex.compile(r"\s+[-–—|·•»:]+\s+")
_NUMBERING = regex.compile(r"^(?:\d+|[A-Z](?=\.))(?:\.\d+)*[.)]?\s+")
_LONGEST_TAG = 300


class Entry(Struct, frozen=True, array_like=True, gc=False):
    """One page, ready for an engine."""

    id: int
    language: str
    fields: dict[str, str]
    stored: bytes


def tag(kind: Tag, value: str) -> str:
    return f"{kind}={value[:_LONGEST_TAG]}"


def _label(text: str) -> str:
    return "_".join(map(words.fold, words.split(text[:_LONGEST_TAG])))


label = Memo(_label).__getitem__
"""A whole heading or link text as one token, whatever its case and punctuation."""


def site_tag(host: str, path: str = "") -> str:
    return tag("site", "+".join((host + unquote(path).rstrip("/")).lower().split()))


def _site_tags(url: str) -> list[str]:
    """Each name under which `site:` finds the URL: its host and the domains above, and each folder of its path."""
    parts = urlsplit(url)
    host = parts.netloc.removesuffix(f":{parts.port}")
    labels, steps = host.split("."), parts.path.split("/")
    hosts = {parts.netloc, host, parts.netloc.removeprefix("www.")}
    tags = [site_tag(".".join(labels[start:])) for start in range(1, len(labels))]
    return tags + [site_tag(name, "/".join(steps[:stop])) for name in hosts for stop in range(1, len(steps) + 1)]


def _lines(analyzer: Analyzer, lines: Iterable[str]) -> str:
    tokens = [list(map(analyzer.chunk, line.split())) for line in lines]
    return _GAP.join(["".join(map(STEMS, line)) + "".join(map(PARTS, line)) for line in tokens]) + _GAP


def _name_tags(analyzer: Analyzer, document: Document) -> list[str]:
    titles = {document.title, _TITLE_PARTS.split(document.title)[0], *document.headings[:1]}
    tags = [tag("title", label(_NUMBERING.sub("", title))) for title in titles]
    tags += [tag("heading", label(_NUMBERING.sub("", heading))) for heading in document.headings]
    tags += [tag("term", label(term.partition("(")[0])) for term in document.terms]
    for name in document.ids:
        tags += [tag("id", form) for form in words.compounds(name) or [label(name)]]
    return tags


def fields_of(url: str, document: Document, analyzer: Analyzer, stems: str, chunks: set[str]) -> dict[str, str]:
    """`stems` and `chunks` are those of the page's text. The `text` field takes in the title, and decides matches."""
    named = " ".join([document.title, *document.headings[:1]])
    distinct = list(map(analyzer.chunk, chunks.union(named.split())))
    title = _lines(analyzer, [document.title])
    parts = urlsplit(url)
    tags = [tag("type", document.type), tag("language", analyzer.language), *_site_tags(url)]
    return {
        "text": title + _GAP.join([stems, *sorted(set(map(PARTS, distinct)) - {""})]),
        "title": title,
        "headings": _lines(analyzer, document.headings),
        "terms": _lines(analyzer, [*document.terms, *document.ids]),
        "url": _lines(analyzer, [unquote(f"{parts.path} {parts.query}")]),
        "forms": "".join(map(FORMS, distinct)),
        "tags": " ".join(tags + _name_tags(analyzer, document)),
    }

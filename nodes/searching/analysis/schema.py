"""A page as the engines index it: the fields, and the tokens that are not plain words. Stored, like `words`."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Literal
from urllib.parse import SplitResult, unquote, urlsplit

from msgspec import Struct
from xxhash import xxh32_hexdigest

from nodes.searching.analysis import tokenizer
from nodes.searching.analysis.analyzer import END, FORMS, PARTS, STEMS, Analyzer, Memo, Tokens
from rmi.documents import Document

Field = Literal["text", "title", "headings", "terms", "url", "forms", "tags"]
PROSE: tuple[Field, ...] = ("text", "title", "headings", "terms", "url")
"""Stems with their positions."""
SETS: tuple[Field, ...] = ("forms", "tags")
"""Tokens that a page has or lacks. `forms` holds its words unstemmed; `tags` what it is and what it names."""

Filter = Literal["site", "type", "language"]
Name = Literal["link", "title", "heading", "typed", "term", "id", "member"]

GAP = "|"
"""No word gives this token, so no phrase matches across it. Every field of prose holds it."""
_GAP = GAP + " "
_TITLE_PARTS = re.compile(r"\s+[-–—|·•»:]+\s+")
_NUMBERING = re.compile(r"^(?:[A-Za-z][. ](?=\d))?(?:\d+[.)\s]\s*)+(?=[^\d\s])")
_is_worded = re.compile(r"[^\W\d_]{3}").search
"""Generated ids such as `id-1.9.3` say nothing."""
_PORT = re.compile(r":\d+$")
_LONGEST_TAG = 300
_CACHED_FOLDERS = 256


class AnalyzedPage(Struct, frozen=True, array_like=True, gc=False):
    """One page, ready for an engine."""

    id: int
    language: str
    fields: dict[str, str]
    stored: bytes


def tag(kind: Filter, value: str) -> str:
    return f"{kind}={value[:_LONGEST_TAG]}"


def name_tag(kind: Name, key: str) -> str:
    """Hashed, since an engine pays for each byte of a new token, and a rare collision only nudges a score."""
    return xxh32_hexdigest(f"{kind}={key}".encode())


def _label(text: str) -> str:
    text = text[:_LONGEST_TAG]
    return name_tag(
        "link",
        " ".join(tokenizer.split(text.lower()) if text.isascii() else map(tokenizer.fold, tokenizer.split(text))),
    )


label = Memo(_label).__getitem__
"""A whole link text as one token, whatever its case and punctuation."""


def site_tag(host: str, path: str = "") -> str:
    return tag("site", "+".join((host + unquote(path).rstrip("/")).lower().split()))


def _site_tags(parts: SplitResult) -> list[str]:
    """Each name under which `site:` finds the URL: its host and the domains above, and each folder of its path."""
    return [
        *_folder_tags(parts.netloc, parts.path.rpartition("/")[0]),
        *[site_tag(name, parts.path) for name in _names(parts.netloc)],
    ]


@lru_cache(_CACHED_FOLDERS)
def _folder_tags(netloc: str, folder: str) -> list[str]:
    labels, steps = _PORT.sub("", netloc).split("."), folder.split("/")
    domains = [site_tag(".".join(labels[start:])) for start in range(1, len(labels))]
    folders = ["/".join(steps[:stop]) for stop in range(1, len(steps) + 1)]
    return domains + [site_tag(name, path) for name in _names(netloc) for path in folders]


def _names(netloc: str) -> set[str]:
    return {netloc, _PORT.sub("", netloc), netloc.removeprefix("www.")}


def stems_key(stems: str) -> str:
    """A whole line, without the number of its section."""
    return _NUMBERING.sub("", stems, 1).strip()


def typed_key(text: str) -> str:
    return " ".join(_NUMBERING.sub("", text, 1).casefold().split())


def id_key(name: str) -> str:
    return "".join(name.casefold().replace("::", ".").removesuffix("()").split())


def _lines(analyzer: Analyzer, lines: Iterable[str]) -> tuple[str, list[str]]:
    """The field that holds the lines, and the stems of each."""
    tokens = analyzer.tokens(lines)
    stems = "".join(map(STEMS, tokens)).split(END)[:-1]
    return _GAP.join([*stems, "".join(map(PARTS, tokens))]) + _GAP * (not stems), stems


def _id_tags(ids: list[str]) -> Iterator[str]:
    """An id such as `module.Class.method` is also asked for by its last part or two."""
    for key in map(id_key, ids):
        # A heading's slug says what the heading does.
        if key.count("-") < 3:
            yield name_tag("id", key)
        if "." in key:
            *_, owner, name = key.split(".")
            yield from (name_tag("id", f"{owner}.{name}"), name_tag("member", name))


def fields_of(url: str, document: Document, analyzer: Analyzer, tokens: list[Tokens]) -> dict[str, str]:
    """`tokens` are those of the page's text. The `text` field takes in the title, and decides what matches."""
    every = tokens + analyzer.tokens([document.title])
    parts, ids = urlsplit(url), list(filter(_is_worded, document.ids))
    title, _ = _lines(analyzer, [document.title])
    headings, heading_stems = _lines(analyzer, document.headings)
    terms, term_stems = _lines(analyzer, [term.partition("(")[0] or term for term in document.terms])
    titles = list({document.title, _TITLE_PARTS.split(document.title)[0], *document.headings[:1]})
    _, title_stems = _lines(analyzer, titles)
    text = "".join(map(STEMS, tokens)).replace(END, "")
    tags = [
        tag("type", document.type),
        tag("language", analyzer.language),
        *_site_tags(parts),
        *[name_tag("title", stems_key(stems)) for stems in title_stems],
        *[name_tag("heading", stems_key(stems)) for stems in title_stems + heading_stems],
        *[name_tag("typed", typed_key(heading)) for heading in titles + document.headings],
        *[name_tag("term", stems_key(stems)) for stems in term_stems],
        *_id_tags(ids),
    ]
    return {
        "text": _GAP.join([title + text, *sorted(set(filter(None, map(PARTS, every))))]),
        "title": title,
        "headings": headings,
        "terms": terms + _lines(analyzer, ids)[0],
        "url": _lines(analyzer, [unquote(f"{parts.path} {parts.query}").replace("/", " ")])[0],
        "forms": "".join(set(map(FORMS, every))),
        "tags": " ".join(tags),
    }

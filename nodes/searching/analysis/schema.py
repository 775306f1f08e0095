"""The fields that the engines index, and how a document fills them. Runs in downloaders, and in barrels to re-index.

Tokens are stored in the index, so changing these rules needs a new format version.
"""

import re
from collections.abc import Iterable
from datetime import date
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

Field = Literal["text", "title", "headings", "terms", "url", "compounds", "spellings", "tags", "facets", "described"]
PROSE: tuple[Field, ...] = ("text", "title", "headings", "terms", "url")
"""Folded words with their positions. `text` decides what matches, so it includes the title and the metadata."""
SETS: tuple[Field, ...] = ("compounds", "spellings", "tags", "facets", "described")
"""Tokens without positions. `tags` has the page's filters and the hashes of its names.

`described` has each word that only the page's description has: bare, and as `word=HASH` with the description's hash.
"""

Filter = Literal["site", "type", "lang", "language"]
"""`lang` is the language that the page declares, and `language` the stemmer that it gets."""
Name = Literal["anchor text", "title", "heading", "typed heading", "term", "id", "member", "title ending"]
"""A short text that counts when the query is all of it. The order is stored."""

DESCRIBED = "described"
"""The tag of the pages that have tokens in that field."""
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
_ID_BITS_IN_DATE = 41
_FILE_NAME = re.compile(r"(?:index|default)\.\w+|(.*?)(?:\.[a-zA-Z]\w{1,4})?", re.S)


class AnalyzedPage(Struct, frozen=True, array_like=True, gc=False):
    """One page, ready for an engine, which only splits each field at white space."""

    id: int
    fields: dict[str, str]
    stored: bytes
    date: int = 0
    """See `date_key`."""


def date_key(day: str, page: int = 0) -> int:
    """Orders pages by their ISO date, undated ones lowest, and then by id."""
    return (date.fromisoformat(day).toordinal() if day else 0) << _ID_BITS_IN_DATE | page >> 63 - _ID_BITS_IN_DATE


def day_of(key: int) -> int:
    """The ordinal of a date key's day."""
    return key >> _ID_BITS_IN_DATE


def facet_token(host: str, document: Document) -> str:
    """One token for all four facets, so that one pass over the matches counts them."""
    return "|".join((host[:_LONGEST_TAG], document.type, document.language, document.date[:4]))


def title_endings(title: str) -> list[tuple[str, str]]:
    """The ways to cut the title into a beginning and an ending that may be the site's name, the longer ending first."""
    return [(title[: cut.start()], title[cut.end() :]) for cut in list(_TITLE_PARTS.finditer(title))[-2:]]


def ending_tag(host: str, ending: str) -> str:
    return name_tags("title ending", f"{host} {ending}")[0]


def tag(kind: Filter, value: str) -> str:
    return f"{kind}={value[:_LONGEST_TAG]}"


def name_tags(kind: Name, lines: str) -> list[str]:
    """A token for each line, however its words are spaced. Hashed, since a rare collision only nudges a score."""
    # 0xFF is a safe separator, as it never occurs in UTF-8.
    keys = b" ".join(f"\n{lines}\n".encode().replace(b"\n", b" \xff ").split()).split(b"\xff")[1:-1]
    return list(map(xxh32_hexdigest, keys, repeat(_SEEDS[kind])))


def tokenized_lines(texts: Iterable[str]) -> str:
    """The tokens of each text on a line of their own."""
    return tokenize("\n".join(map(str.replace, texts, repeat("\n"), repeat(" "))))


def unnumbered(lines: str) -> str:
    """Removes the section number from the start of each line."""
    return _NUMBERING.sub("\n", "\n" + lines)[1:]


def typed_keys(lines: str) -> str:
    return lines.casefold().replace("\xa0", " ")


def id_keys(lines: str) -> str:
    return (lines + "\n").casefold().replace("::", ".").replace("()\n", "\n").replace(" ", "")[:-1]


def id_spellings(typed: str) -> list[str]:
    """The keys of the ids that a query may name: `asyncio gather` names `asyncio.gather` too."""
    return list(dict.fromkeys([id_keys(typed), id_keys(".".join(typed.split()))]))


def site_tag(host: str, path: str = "") -> str:
    return tag("site", "+".join((host + unquote(path).rstrip("/")).lower().split()))


def site_tags(parts: SplitResult) -> list[str]:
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


def _file_name(path: str) -> str:
    """The last step of the path without its extension, with a line for its parts if it is in camel case."""
    found = _FILE_NAME.fullmatch(unquote(path.rstrip("/").rpartition("/")[2]))
    name = (found and found[1]) or ""
    return name if name.islower() else f"{name}\n{camel_lines(name.encode().split())}"


def _words_beyond(tokens: str, text: str) -> list[str]:
    """The distinct tokens that the text lacks."""
    spaced = f" {text} ".replace("\n", " ")
    return [token for token in dict.fromkeys(tokens.split()) if f" {token} " not in spaced]


def _described_field(words: list[str], description: str) -> str:
    digest = xxh32_hexdigest(description.encode()) if words else ""
    return " ".join([f"{word} {word}={digest}" for word in words])


def fields_of(url: str, document: Document) -> dict[str, str]:
    language, parts, title = stemming.stemmer_for(document.language), urlsplit(url), document.title
    chunks, spellings = chunks_of(f"{title} {document.text}"), set[str]()
    camel = tokenize(camel_lines(chunks), spellings).replace("\n", f" {GAP} ")
    labels = tokenize("\n".join([_file_name(parts.path), *document.tags, *document.keywords]), spellings)
    text = f" {GAP} ".join([tokenize(title, spellings), tokenize(document.text, spellings), camel, *labels.split("\n")])
    described = _words_beyond(tokenize(document.description, spellings), text) if document.description else []
    text = f" {GAP} ".join([text, *described])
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
        tag("lang", document.language),
        *([DESCRIBED] if described else ()),
        *site_tags(parts),
        *[ending_tag(parts.netloc, ending) for _, ending in title_endings(title)],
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
        "terms": _lines_field("\n".join(filter(None, (terms, ids, *document.tags)))),
        "url": _lines_field(unquote(f"{parts.path} {parts.query} {parts.fragment}")),
        "compounds": " ".join(compounds(chunks)),
        "spellings": " ".join(entries),
        "tags": " ".join(tags),
        "facets": facet_token(parts.netloc, document),
        "described": _described_field(described, document.description),
    }


def analyze(url: str, document: Document) -> AnalyzedPage:
    page = page_id(url)
    return AnalyzedPage(page, fields_of(url, document), encode(url, document), date_key(document.date, page))


def reanalyze(blob: bytes) -> AnalyzedPage:
    """Analyses a page of the document store again."""
    return analyze(*decode(blob))

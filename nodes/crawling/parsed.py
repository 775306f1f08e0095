"""The input and the output of every format's parser. Both can be encoded, so that a parser can run in a subprocess."""

from msgspec import Struct

from rmi.documents import Document
from rmi.visits import Failed, ParseOptions, Skipped


class Source(Struct, frozen=True):
    url: str
    body: bytes
    charset: str | None = None
    """The label in the Content-Type header, if the WHATWG Encoding Standard knows it."""
    filename: str = ""
    """The name in the Content-Disposition header."""
    options: ParseOptions = ParseOptions()
    with_text: bool = True
    """When false, only the title and the references are needed."""
    inspect: bool = False
    """Whether to gather an Inspection."""
    rendered: bool = False
    """The body is what a browser made of the page."""


class References(Struct):
    """The URLs that a document refers to: normalised, distinct, in order, and never its own."""

    links: list[str] = []
    nofollow: list[str] = []
    assets: list[str] = []
    canonical: str | None = None
    redirect: str | None = None
    """Where a refresh with a short wait leads."""


class Inspection(Struct, frozen=True):
    """What a link check needs beyond a page's references."""

    fragments: list[tuple[str, str]]
    """Distinct pairs of a target, which may be the page itself, and a fragment with its escapes decoded."""
    ids: frozenset[str]
    """The fragments that lead somewhere in this page."""
    malformed: list[str]
    """References that are meant for the web but are not URLs, as they are written."""


class ParsedDocument(Struct, tag=True, array_like=True):
    document: Document
    """Its title is empty when the page gives none. Its text may be empty unless `Source.with_text` is set."""
    references: References
    link_texts: list[tuple[str, str]] = []
    """Distinct pairs of a normalised URL and the anchor text of a link to it in the main content."""
    robots: list[str] = []
    """The contents of the robots meta elements that address Googol."""
    needs_javascript: bool = False
    """It is only a placeholder that scripts would fill."""
    inspection: Inspection | None = None
    may_need_javascript: bool = False
    """It has a little text of its own, and signs that scripts would add more."""
    why_empty: str = ""
    """For a page that needs JavaScript, a sentence on why running it did not help, or was not possible."""


ParseResult = ParsedDocument | Failed | Skipped

DAMAGED = Failed("unreadable", "The file is damaged and cannot be read.")

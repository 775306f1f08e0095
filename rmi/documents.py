"""The content of a page, whatever its format."""

from typing import Literal

from msgspec import Struct

DocumentType = Literal["html", "pdf", "text", "markdown"]


class Document(Struct, frozen=True, omit_defaults=True):
    """What a page says. No string holds a control character other than the line feeds of `text`."""

    title: str
    text: str
    """The main content, headings included, one block to a line."""
    type: DocumentType = "html"
    language: str = ""
    """The primary subtag that the page declares, in lower case."""
    headings: list[str] = []
    terms: list[str] = []
    """What the page defines: `dt`, `dfn` and the like."""
    ids: list[str] = []
    """Element ids within the main content."""
    anchors: list[tuple[int, str]] = []
    """Where sections begin: a character offset into `text` and the URL fragment that leads there, ascending."""

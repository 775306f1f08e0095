"""The content of a page, whatever its format. Downloaders make it, and barrels store it."""

from msgspec import Struct
from msgspec.structs import force_setattr

# The codes of `Document.layout`. The digits 1 to 6 are headings of that level.
PARAGRAPH = "p"
TERM = "t"
QUOTATION = "q"
BULLETED = "uvw"
"""An item of a bulleted list, at the first, the second or any deeper level."""
NUMBERED = "UVW"
"""The same for a numbered list."""
ROW = "r"
"""The first cell of a table row. An empty cell is an empty line, and is left out at the end of a row."""
CELL = "d"
"""A further cell of the row."""
CODE = "c"
"""The first line of preformatted text."""
CONTINUATION = "+"
"""A further line of the heading, term, list item, cell or preformatted text above."""

LAYOUT_CODES = f"123456{PARAGRAPH}{TERM}{QUOTATION}{BULLETED}{NUMBERED}{ROW}{CELL}{CODE}{CONTINUATION}"

TYPE_ALIASES = {"htm": "html", "text": "txt", "markdown": "md"}
"""Other names for a `Document.type`. Release 1 stored and exported the last two."""


class Document(Struct, frozen=True, omit_defaults=True):
    """A page's text and metadata. No string has a control character other than the line feeds of `text`."""

    title: str
    text: str
    """The main content, headings included, one block to a line. Preformatted text keeps its lines and indentation."""
    type: str = "html"
    """Its format's usual extension, such as `html`, `pdf`, `docx` or `md`."""
    language: str = ""
    """The primary subtag that the page declares, in lower case."""
    headings: list[str] = []
    terms: list[str] = []
    """What the page defines: `dt`, `dfn` and the like."""
    ids: list[str] = []
    """Element ids within the main content."""
    anchors: list[tuple[int, str]] = []
    """Where sections begin: a character offset into `text` and the URL fragment that leads there, ascending."""
    layout: str = ""
    """One of LAYOUT_CODES for each line of `text`. Lines past its end are paragraphs."""
    date: str = ""
    """The date that the page declares, as YYYY-MM-DD: that of publication, or else of the last change."""
    description: str = ""
    keywords: list[str] = []
    tags: list[str] = []

    def __post_init__(self) -> None:
        if self.type in TYPE_ALIASES:
            force_setattr(self, "type", TYPE_ALIASES[self.type])


class IndexedPage(Struct, frozen=True):
    url: str
    """The page's own URL, whichever spelling or alias it was asked for by."""
    document: Document

"""What reading a body gives, whatever its type."""

from msgspec import Struct

from nodes.crawling.html.links import Inspection, LinkResolver, References
from rmi.documents import Document


class ParsedDocument(Struct):
    document: Document
    """Its title is empty when the page gives none, and so is its text when that was not asked for."""
    references: References
    resolve: LinkResolver
    link_texts: list[tuple[str, str]] = []
    """Pairs of a normalised URL and the text of a link to it in the main content."""
    needs_javascript: bool = False
    inspection: Inspection | None = None

"""What the gateway asks of a barrel's index."""

from typing import Protocol

from rmi.pages import Document
from rmi.searches import LinkList


class BarrelQueries(Protocol):
    """Every barrel holds the whole link graph, and the text of its own partition."""

    def backlinks(self, url: str, page: int) -> LinkList: ...

    def outlinks(self, url: str, page: int) -> LinkList: ...

    def document(self, url: str) -> Document | None:
        """The page that the URL names or is an alias of, if this partition holds its text."""

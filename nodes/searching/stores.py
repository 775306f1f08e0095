"""What one caller's queries read in a barrel: the text index, the link graph, the stored pages and the vectors."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

from ada_url import URL

from nodes.searching.engines.base import Engine, Searcher, StoredText
from nodes.searching.keys import FOR_GUESTS, FOR_READERS
from nodes.searching.links.view import LinkView
from nodes.searching.previews import Previews
from nodes.searching.query.vocabulary import Vocabulary
from nodes.searching.vectors.store import VectorStore
from rmi.hash_routes import route_of, without_fragment
from rmi.limits import searching as limits

_CACHED_SITES = 16


class Stores:
    """Made anew after each commit. Everything here shows only what guests, or else readers, may see."""

    def __init__(self, text: Searcher, links: LinkView, engine: Engine, vectors: VectorStore, guest: bool) -> None:
        self.text, self.links, self.vectors, self.guest = text, links, vectors, guest
        self.pages = len(links.inbound)
        self.vocabulary = Vocabulary(text)
        self._aliases_on = lru_cache(_CACHED_SITES)(lambda tag: links.aliases_on(tag, limits.FILTERED_ALIASES))

        def read(ids: Sequence[int]) -> list[StoredText]:
            return engine.stored(ids, FOR_GUESTS if guest else FOR_READERS) if ids else []

        # Not a method: a reference cycle would keep the cache until the next garbage collection.
        self.read, self.previews = read, Previews(read)

    def page_at(self, typed: str) -> int | None:
        """The id of the page at an address as it was typed, if there is one."""
        for scheme in [""] if "://" in typed else ["https://", "http://"]:
            with suppress(ValueError):
                href = URL(scheme + typed).href
                url = without_fragment(href) + route_of(href)
                for spelling in (url, url[:-1] if url.endswith("/") else url + "/"):
                    if self.links.has_page(spelling):
                        return self.links.resolve(spelling)
        return None

    def aliases_on(self, site_tag: str) -> dict[int, int]:
        return self._aliases_on(site_tag)

    def linked_with(self, words: list[tuple[list[str], int]]) -> list[int]:
        return self.links.linked_with(words, limits.ANCHOR_WORD_TARGETS)

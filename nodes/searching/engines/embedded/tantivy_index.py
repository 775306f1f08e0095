"""A tantivy index in a folder. Both the embedded engine and the link graph have one."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import tantivy
from tantivy import Query

from nodes.searching.engines.embedded.errors import LISTING, verify
from rmi.errors import CorruptIndex

TOKENIZER = "whitespace"


class Segments:
    """Documents with an `id`, beside the fields that the builder already has."""

    def __init__(self, folder: Path, builder: tantivy.SchemaBuilder, heap_bytes: int, new: bool) -> None:
        builder.add_integer_field("id", indexed=True, fast=True)
        self.schema = builder.build()
        self._folder = folder
        if new:
            folder.mkdir(parents=True, exist_ok=True)
        elif not (folder / LISTING).is_file():
            raise CorruptIndex(f"The index in {folder} is missing.")
        else:
            verify(folder)
        self._index = tantivy.Index(self.schema, str(folder))
        self._writer = self._index.writer(heap_bytes, 1)
        # What was dropped uncommitted may hold the last room on a full disk.
        with suppress(ValueError):
            self._writer.garbage_collect_files()
        self._changed = False

    @property
    def searcher(self) -> tantivy.Searcher:
        """Sees the last commit. A merge brings a new one, so keep it in a variable across calls that pass addresses."""
        return self._index.searcher()

    def put(self, page: int, document: tantivy.Document) -> None:
        self.delete(page)
        document.add_integer("id", page)
        self._writer.add_document(document)

    def delete(self, page: int) -> None:
        self._writer.delete_documents_by_term("id", page)
        self._changed = True

    def commit(self) -> None:
        if self._changed:
            self._writer.commit()
            self._index.reload()
            self._changed = False

    def clear(self) -> None:
        self._writer.rollback()
        self._writer.delete_all_documents()
        self._changed = True
        self.commit()

    def close(self) -> None:
        """Drops what is not committed, and frees the folder's lock."""
        with suppress(AttributeError):
            del self._writer

    def among(self, ids: Sequence[int]) -> Query:
        return Query.term_set_query(self.schema, "id", ids)

    def count(self, query: Query) -> int:
        return total(self.searcher.search(query, 1))

    def size_bytes(self) -> int:
        size = 0
        for file in os.scandir(self._folder):
            with suppress(FileNotFoundError):  # A merge took it.
                size += file.stat().st_size
        return size


def total(result: tantivy.SearchResult) -> int:
    return result.count  # type: ignore[attr-defined,no-any-return]


def integers(searcher: tantivy.Searcher, field: str, addresses: list[tantivy.DocAddress]) -> list[int]:
    return searcher.fast_field_values(field, addresses)  # type: ignore[return-value]

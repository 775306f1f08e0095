"""A tantivy index in a folder: a tier of the embedded engine, or the link graph. Runs in barrels."""

import json
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import tantivy
from tantivy import DocAddress, Occur, Query

from nodes.searching.engines.embedded.errors import META
from rmi.limits import searching as limits

TOKENIZER = "whitespace"
_KEYS_AT_ONCE = 256
_FEW_TERMS = 100
# tantivy's merge policy merges the segments of up to this many documents once it has this many of them.
_SMALL_SEGMENT, _MERGE_FACTOR = 10_000, 8
_FRAGMENTED_SEGMENTS, _FRAGMENTED_DOCUMENTS = 3, 1000


class TantivyIndex:
    """Documents with a page's `id` and a variant's unique `key`, beside the fields that the builder already has."""

    def __init__(self, folder: Path, builder: tantivy.SchemaBuilder, heap_bytes: int) -> None:
        builder.add_integer_field("id", indexed=True, fast=True)
        builder.add_integer_field("key", indexed=True, fast=True)
        self.schema = builder.build()
        self._folder, self._heap_bytes = folder, heap_bytes
        folder.mkdir(parents=True, exist_ok=True)
        self._index = tantivy.Index(self.schema, str(folder))
        self._writer = self._index.writer(heap_bytes, 1)
        # Files of an uncommitted segment may occupy the last free space on a full disk.
        with suppress(ValueError):
            self._writer.garbage_collect_files()
        self._changed = False
        self.commits = 0
        """Rises once `searcher` sees a new commit."""

    @property
    def searcher(self) -> tantivy.Searcher:
        """Sees the last commit. A merge brings a new one, so keep it in a variable across calls that pass addresses."""
        return self._index.searcher()

    def put(self, key: int, page: int, document: tantivy.Document) -> None:
        document.add_integer("key", key)
        document.add_integer("id", page)
        self._writer.delete_documents_by_term("key", key)
        self._writer.add_document(document)
        self._changed = True

    def delete(self, key: int) -> None:
        if self._changed or self.searcher.doc_freq("key", key):
            self._writer.delete_documents_by_term("key", key)
            self._changed = True

    def commit(self) -> None:
        if self._changed:
            self._writer.commit()
            self._index.reload()
            self._changed = False
            self.commits += 1

    def compact(self, rewrite: Callable[[int], None]) -> None:
        """Starts a background merge of the small segments, since a query looks each of its terms up in each segment.

        The Python binding cannot force a merge. So `rewrite` indexes a few documents again, each into a segment of its
        own, until the merge policy sees enough of them.
        """
        searcher, segments = self._numbered_segments()
        sizes = [segment["max_doc"] for segment in segments.values()]
        small = [size for size in sizes if size <= _SMALL_SEGMENT]
        if _FRAGMENTED_SEGMENTS <= len(small) < _MERGE_FACTOR and sum(small) >= _FRAGMENTED_DOCUMENTS:
            keys = self._live_keys(searcher, sizes.index(max(small)), range(max(small)))
            for key in keys[: _MERGE_FACTOR - len(small)]:
                rewrite(key)
                self.commit()

    def purge(self, rewrite: Callable[[int], None], commit: Callable[[], None]) -> Iterator[None]:
        """Drops every segment that contains deleted documents, by having `rewrite` index its other documents again.

        The Python binding cannot force a merge. The second pass catches the output of a merge that was already
        running, into which deleted documents are carried over.
        """
        stale: set[str] = set()
        for _ in range(2):
            deadline = time.monotonic() + limits.PURGE_STEP_SECONDS
            for key in self._keys_beside_deletions(stale):
                rewrite(key)
                if time.monotonic() >= deadline:
                    commit()
                    yield
                    deadline = time.monotonic() + limits.PURGE_STEP_SECONDS
            commit()
            yield
        # A merge that is still reading a dropped segment keeps its files.
        self._writer.garbage_collect_files()
        while stale.intersection(name.partition(".")[0] for name in os.listdir(self._folder)):
            time.sleep(limits.PURGE_STEP_SECONDS)
            yield
            self._writer.garbage_collect_files()

    def _keys_beside_deletions(self, stale: set[str]) -> Iterator[int]:
        """Adds the names of the segments that it goes through to `stale`."""
        searcher, segments = self._numbered_segments()
        for number, (name, segment) in enumerate(segments.items()):
            if segment["deletes"]:
                stale.add(name)
                for first in range(0, segment["max_doc"], _KEYS_AT_ONCE):
                    if name not in self._segments():
                        break
                    yield from self._live_keys(searcher, number, range(segment["max_doc"])[first:][:_KEYS_AT_ONCE])

    def _live_keys(self, searcher: tantivy.Searcher, segment: int, documents: range) -> list[int]:
        keys = integers(searcher, "key", [DocAddress(segment, one) for one in documents])
        live = searcher.search(any_of(self.schema, "key", keys), len(keys)).hits
        return integers(searcher, "key", [hit[1] for hit in live if hit[1].segment_ord == segment])

    def _numbered_segments(self) -> tuple[tantivy.Searcher, dict[str, Any]]:
        """A searcher numbers its segments in the listed order, unless a merge ended in between."""
        segments = None
        while segments != (listed := self._segments()):
            segments = listed
            self._index.reload()
            searcher = self.searcher
        return searcher, listed

    def _segments(self) -> dict[str, Any]:
        listed = json.loads((self._folder / META).read_bytes())["segments"]
        return {segment["segment_id"].replace("-", ""): segment for segment in listed}

    def clear(self) -> None:
        """Waits for running merges, which would otherwise leave files behind."""
        self._writer.wait_merging_threads()
        self._writer = self._index.writer(self._heap_bytes, 1)
        self._writer.delete_all_documents()
        self._changed = True
        self.commit()
        self._writer.garbage_collect_files()

    def close(self) -> None:
        """Drops what is not committed, and frees the folder's lock."""
        with suppress(AttributeError):
            del self._writer


def any_of(schema: tantivy.Schema, field: str, values: Sequence[int] | Sequence[str]) -> Query:
    """Gives no meaningful scores. A set query first builds an automaton, which costs as much as a hundred terms."""
    if len(values) > _FEW_TERMS:
        return Query.term_set_query(schema, field, values)
    return Query.boolean_query([(Occur.Should, Query.term_query(schema, field, value, "basic")) for value in values])


def count(searcher: tantivy.Searcher, query: Query) -> int:
    return total(searcher.search(query, 1))


def total(result: tantivy.SearchResult) -> int:
    return result.count  # type: ignore[attr-defined,no-any-return]


def integers(searcher: tantivy.Searcher, field: str, addresses: list[DocAddress]) -> list[int]:
    return searcher.fast_field_values(field, addresses)  # type: ignore[return-value]


def in_file_order(result: tantivy.SearchResult) -> list[DocAddress]:
    """The order in which stored fields are quickest to read."""
    return sorted((hit[1] for hit in result.hits), key=lambda address: (address.segment_ord, address.doc))


def folder_bytes(folder: Path) -> int:
    size = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):  # A merge removed it.
                size += os.stat(os.path.join(parent, name)).st_size
    return size

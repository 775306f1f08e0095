"""The default engine: a tantivy index for each tier and a SQLite document store, in the barrel's own folder."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

import tantivy

from nodes.searching.analysis.schema import PROSE, SETS, reanalyze
from nodes.searching.engines.base import GUESTS_ONLY, TIER_OF, TIERS, StoredText, Tier, Write
from nodes.searching.engines.embedded.docstore import DOCSTORE, DocumentStore
from nodes.searching.engines.embedded.searcher import EmbeddedSearcher
from nodes.searching.engines.embedded.tantivy_index import TOKENIZER, TantivyIndex
from rmi.journal import Position
from rmi.limits import searching as limits
from rmi.pages import Audience

NAME = "tantivy"


def _schema() -> tantivy.SchemaBuilder:
    builder = tantivy.SchemaBuilder()
    for field in PROSE:
        builder.add_text_field(field, tokenizer_name=TOKENIZER)
    for field in SETS:
        builder.add_text_field(field, tokenizer_name=TOKENIZER, index_option="basic")
    builder.add_integer_field("date", fast=True)
    return builder


class Embedded:
    def __init__(self, folder: Path, new: bool) -> None:
        with ExitStack() as opened:
            self._tiers = {
                tier: opened.enter_context(closing(TantivyIndex(folder / tier, _schema(), limits.TEXT_HEAP_BYTES)))
                for tier in TIERS
            }
            self.store = opened.enter_context(closing(DocumentStore(folder / DOCSTORE, new)))
            self._opened = opened.pop_all()

    def has_commit(self, receipt: str) -> bool:
        return True

    def join(self, start: Position, goes_on: Callable[[Position], bool]) -> None:
        """No other barrel writes to this index, so there is nothing to agree on."""

    def write(self, writes: Sequence[Write], seq: int) -> None:
        pages = [StoredText(one.key, one.page.id, one.audience, one.page.stored) for one in writes if one.page]
        self.store.write(pages, [one.key for one in writes if not one.page])
        for write in writes:
            for tier in TIERS:
                self._index(tier, write)

    def _index(self, tier: Tier, write: Write) -> None:
        if write.page is None or TIER_OF.get(write.audience) != tier:
            self._tiers[tier].delete(write.key)
            return
        document = tantivy.Document()
        for field, tokens in write.page.fields.items():
            document.add_text(field, tokens)
        document.add_integer("date", write.page.date)
        if write.audience == "guests":
            document.add_text("tags", GUESTS_ONLY)
        self._tiers[tier].put(write.key, write.page.id, document)

    def latest(self, keys: Sequence[int]) -> Iterator[StoredText]:
        return filter(None, map(self.store.latest, keys))

    def commit(self, position: Position) -> str:
        self.store.commit()
        for index in self._tiers.values():
            index.commit()
        return ""

    def compact(self) -> None:
        for tier, index in self._tiers.items():
            index.compact(partial(self._rewrite, tier))

    def purge(self) -> Iterator[None]:
        yield from self.store.purge()
        for tier, index in self._tiers.items():
            yield from index.purge(partial(self._rewrite, tier), index.commit)

    def _rewrite(self, tier: Tier, key: int) -> None:
        text = self.store.latest(key)
        self._index(tier, Write(key, text.audience, reanalyze(text.blob)) if text else Write(key))

    def clear(self) -> None:
        for index in self._tiers.values():
            index.clear()
        self.store.clear()

    def close(self) -> None:
        self._opened.close()

    def remote_bytes(self) -> int:
        return 0

    def searcher(self, tier: Tier) -> EmbeddedSearcher:
        return EmbeddedSearcher(self._tiers[tier])

    def stored(self, ids: Sequence[int], audiences: Collection[Audience]) -> list[StoredText]:
        return self.store.read(ids, audiences)

"""Migrates the gateway's store from data format 1. The frontier reads that format's crawls as they are."""

import logging

from msgspec import Struct, msgpack

from nodes.gateway.journal import Extent, entry_key
from nodes.gateway.store import Store
from nodes.searching.indexer import operation_for
from nodes.searching.stored.format1 import journaled_pages
from rmi.journal import Alias, Change, Operation, Remove

log = logging.getLogger(__name__)


class _Entry(Struct, array_like=True):
    pages: tuple[bytes, list[bytes]] | None
    kept: list[str]
    aliases: list[tuple[str, str]]
    removed: list[str]


def migrate(store: Store) -> None:
    """Converts one journal entry in each transaction, so it goes on where it stopped after a kill or a full disk."""
    if (metadata := store.get("charter")) is None:
        return
    extent = store.load("journal", Extent) or Extent()
    for seq in range(extent.trimmed + 1, extent.last + 1):
        if (stored := store.get(f"journal:{seq}")) is None:
            continue
        if (seq - extent.trimmed) % 100 == 1:
            log.warning("Converting the journal to data format 2: %d entries are left.", extent.last - seq + 1)
        store[entry_key(seq)] = encoded = msgpack.encode(Change(seq, _operations(msgpack.decode(stored, type=_Entry))))
        del store[f"journal:{seq}"]
        extent.size_bytes += len(encoded) - len(stored)
        store.save("journal", extent)
        store.commit()
    # One row had what is now the cluster's row and the frontier's. Each ignores the other's keys.
    store["cluster"] = store["frontier"] = metadata
    del store["charter"]
    store.commit()


def _operations(entry: _Entry) -> list[Operation]:
    kept = set(entry.kept)
    pages = {page.url: page for page in (journaled_pages(*entry.pages) if entry.pages else ()) if page.url in kept}
    return [
        *map(operation_for, pages.values()),
        *(Alias(url, 0, "everyone", target) for url, target in entry.aliases),
        *(Remove(url, 0) for url in entry.removed),
    ]

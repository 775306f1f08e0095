"""Finds the pages that are still to be embedded. Runs in barrels.

Nothing is queued as pages arrive. The backlog is whatever the index has and the vector store lacks, so it is right
after a restart, a restore, a migration or a change of model.
"""

from collections.abc import Iterable

from nodes.searching.stores import Stores
from rmi.limits import searching as limits
from rmi.vectors import Unembedded

_LISTED_PAGES = 10_000
"""Comparing the two takes a pass over all pages, so it lists many at once."""


class Backlog:
    def __init__(self) -> None:
        self._listed: dict[bool, list[int]] = {True: [], False: []}
        """Page ids for guests and for readers, the next last."""

    def take(self, model: str, skip: list[int], views: Iterable[Stores]) -> list[Unembedded]:
        """Some variants that lack the model's vectors. `skip` has the keys of those that are on their way."""
        for stores in views:
            listed, vectors = self._listed[stores.guest], stores.vectors
            if not listed:
                listed += vectors.lacking(model, list(stores.links.inbound), stores.guest, _LISTED_PAGES)[::-1]
            while ids := listed[-limits.EMBEDDING_BATCH_PAGES :]:
                del listed[-limits.EMBEDDING_BATCH_PAGES :]
                done = {key for key, page in vectors.stored(ids, fresh=True).items() if page.model == model}.union(skip)
                if texts := [text for text in stores.read(ids) if text.key not in done]:
                    earlier = vectors.stored(ids, fresh=False)
                    return [Unembedded(text.key, text.id, text.blob, earlier.get(text.key)) for text in texts]
        return []

"""How a barrel recovers when the journal cannot bring it up to date: by copying a peer, or by reconciling.

The peer goes on indexing during a copy. Replaying the journal afterwards applies what the copy missed.
"""

import logging
import shutil
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from nodes.runtime.process import with_retries
from nodes.searching.index import Index
from nodes.searching.indexer import change_for
from nodes.searching.snapshot import copy_index
from rmi.contracts import Gateway
from rmi.errors import GoogolError, Unavailable
from rmi.journal import JoinPlan, Position
from rmi.limits import cluster as limits
from rmi.pages import PageChunk, StoredPage, every_chunk

log = logging.getLogger(__name__)


def copy_files(gateway: Gateway, plan: JoinPlan, folder: Path) -> bool:
    """Copies an embedded peer's files, which is much faster than indexing. A failure leaves no folder."""
    assert plan.peer is not None
    copied = False
    try:
        copied = copy_index(partial(gateway.copy_snapshot, plan.peer), folder, plan.position)
    except Unavailable:
        raise
    except GoogolError as error:
        log.warning("Cannot copy the files of %s, so its pages are indexed again. %s", plan.peer, error)
    finally:
        if not copied:
            shutil.rmtree(folder, ignore_errors=True)
    return copied


def copy_pages(gateway: Gateway, plan: JoinPlan, index: Index, on_progress: Callable[[], None]) -> None:
    """Indexes a peer's pages. This works between any two engines."""
    assert plan.peer is not None
    committed = time.monotonic()
    for chunk in every_chunk(partial(gateway.copy_pages, plan.peer)):
        index.apply(change_for(chunk.pages))
        if time.monotonic() - committed > limits.LONGEST_COMMIT_SECONDS:
            index.commit(Position())
            committed = time.monotonic()
            on_progress()


def reconcile(gateway: Gateway, name: str, index: Index, with_text: bool) -> None:
    """Sends the gateway every page that the index has. The corrections come back through the journal."""
    log.warning("This index and the gateway's state are not of the same moment. Comparing their pages.")
    after = -1
    for chunk in every_chunk(index.read_pages):
        pages = chunk.pages if with_text else list(map(_without_content, chunk.pages))
        if not with_retries(partial(gateway.reconcile, name, after, PageChunk(pages, chunk.after))):
            return
        after = chunk.after or 0


def _without_content(page: StoredPage) -> StoredPage:
    return replace(page, document=None, links=[], link_texts=[], vectors=None)

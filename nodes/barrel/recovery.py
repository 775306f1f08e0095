"""How a barrel comes by pages that the journal no longer holds, and hands back those that it never held.

The peer goes on indexing through a copy. The journal then evens out what was missed.
"""

import logging
import shutil
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from nodes.runtime.process import with_retries
from nodes.searching.engines.embedded.snapshot import copy_index
from nodes.searching.index import Index
from nodes.searching.indexer import operation_for
from rmi.contracts import Gateway
from rmi.errors import GoogolError, Unavailable
from rmi.journal import Change, JoinPlan, Position
from rmi.limits import cluster as limits
from rmi.pages import every_chunk, partition_of

log = logging.getLogger(__name__)


def copy_files(gateway: Gateway, admission: JoinPlan, folder: Path) -> bool:
    """The quick way, between embedded barrels. Unless it succeeds, it leaves no folder."""
    assert admission.peer is not None
    copied = False
    try:
        copied = copy_index(partial(gateway.copy_snapshot, admission.peer), folder, admission.position)
    except Unavailable:
        raise
    except GoogolError as error:
        log.warning("Cannot copy the files of %s, so its pages are indexed anew. %s", admission.peer, error)
    finally:
        if not copied:
            shutil.rmtree(folder, ignore_errors=True)
    return copied


def copy_pages(gateway: Gateway, admission: JoinPlan, partition: int, index: Index, tell: Callable[[], None]) -> None:
    """The way between any two engines. `tell` is called as the index grows."""
    assert admission.peer is not None
    committed = time.monotonic()
    for chunk in every_chunk(partial(gateway.copy_pages, admission.peer)):
        index.apply(Change(0, list(map(operation_for, chunk.pages))))
        if time.monotonic() - committed > 3 * limits.COMMIT_SECONDS:
            index.commit(Position())
            committed = time.monotonic()
            tell()


def give_pages(gateway: Gateway, admission: JoinPlan, partition: int, index: Index) -> None:
    log.warning("The gateway's journal is not the one that this index came from. Handing the pages back.")
    for chunk in every_chunk(index.read_pages):
        own = [page for page in chunk.pages if partition_of(page.url, admission.partitions) == partition]
        with_retries(partial(gateway.import_pages, own, False))

"""Puts the gateway together and runs it."""

import contextlib
import gc
import sys
import threading
import time

from nodes.gateway.crawl_service import CrawlDesk
from nodes.gateway.job_service import JobDesk
from nodes.gateway.lease_service import Workers
from nodes.gateway.membership import Roster
from nodes.gateway.replication_service import BarrelDesk
from nodes.gateway.routing import Router
from nodes.gateway.search_service import SearchDesk
from nodes.gateway.state import Ledger
from nodes.gateway.status_service import Overview
from nodes.gateway.store import Store
from nodes.gateway.top_searches import TopSearches
from nodes.runtime.data_dir import claim
from nodes.runtime.process import FAREWELLS, Place, Ready, listen, vital_thread
from nodes.runtime.tuning import keep_lean
from rmi.contracts import Barrel, Gateway
from rmi.discovery import GATEWAY_NAME, Cluster
from rmi.errors import BarrelsUnavailable, StorageFailed
from rmi.journal import BarrelState
from rmi.pool import Line
from rmi.stubs import servant_for, stub_for

_TIDY_SECONDS = 0.5
_SAVE_SEARCHES_SECONDS = 0.1


def run(cluster: Cluster, place: Place, partitions: int | None, ready: Ready) -> None:
    claim(cluster, "gateway")
    # A search must not wait long behind a thread that is filing a report.
    sys.setswitchinterval(0.001)
    keep_lean(arenas=1)
    listener, address = listen(cluster, place)
    store = Store(cluster.data / "gateway")
    ledger = Ledger(store, partitions)
    # The collector would walk millions of queued URLs again and again, and find nothing to free.
    gc.freeze()
    roster = Roster(store, ledger.journal, ledger.partitions, lambda state, seconds: _dial(cluster, state, seconds))
    workers = Workers(ledger)
    top = TopSearches(store)
    searches = SearchDesk(Router(roster, ledger.partitions), top)
    crawls = CrawlDesk(ledger, roster, workers)
    overview = Overview(address, ledger, roster, workers, crawls, searches, top)
    desks = (searches, crawls, workers, overview, BarrelDesk(ledger, roster), JobDesk(cluster, crawls, searches))
    listener.serve(GATEWAY_NAME, servant_for(Gateway, *desks))
    with contextlib.suppress(OSError):
        cluster.publish("gateway", address)
    cluster.announce(GATEWAY_NAME, address)
    ready(address)

    def tidy() -> None:
        with ledger.lock:
            revision, problem = ledger.revision, store.problem
            workers.expire()
            crawls.recrawl_those_due()
            roster.tidy()
            top.save()
            ledger.stage()
            with contextlib.suppress(StorageFailed):
                ledger.commit()
            if ledger.revision != revision or store.problem != problem:
                ledger.lock.notify_all()
        time.sleep(_SAVE_SEARCHES_SECONDS)
        top.unsaved.wait(_TIDY_SECONDS)

    def save_searches() -> None:
        with contextlib.suppress(StorageFailed), ledger.writing():
            top.save()

    FAREWELLS.append(save_searches)
    vital_thread(tidy)
    threading.Event().wait()


def _dial(cluster: Cluster, state: BarrelState, seconds: float) -> Barrel:
    def unavailable(address: str, cause: str) -> BarrelsUnavailable:
        return BarrelsUnavailable(f"Cannot reach the barrel {state.name} at {address}: {cause}.")

    line = Line(f"googol.barrel.{state.name}", lambda: state.address, cluster.context, unavailable, seconds)
    return stub_for(Barrel, line)  # type: ignore[type-abstract]

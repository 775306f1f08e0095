"""Starts the gateway process: builds its services, and runs their periodic maintenance."""

import contextlib
import threading
import time
from collections.abc import Callable
from functools import partial

from nodes.gateway.backup_service import BackupService
from nodes.gateway.crawl_service import CrawlService
from nodes.gateway.curation_service import CurationService
from nodes.gateway.embedding_service import EmbeddingService, Pace
from nodes.gateway.job_service import JobService
from nodes.gateway.lease_service import LeaseService
from nodes.gateway.membership import Membership
from nodes.gateway.replication_service import ReplicationService
from nodes.gateway.routing import Router
from nodes.gateway.search_context import SearchContexts
from nodes.gateway.search_log import SearchLog
from nodes.gateway.search_service import SearchService
from nodes.gateway.sites_service import SitesService
from nodes.gateway.state import GatewayState
from nodes.gateway.status_service import StatusService
from nodes.gateway.store import Store
from nodes.runtime.data_dir import claim
from nodes.runtime.process import SHUTDOWN_HOOKS, ListenAddress, Ready, critical_thread, listen
from rmi import tuning
from rmi.contracts import Barrel, Gateway
from rmi.discovery import GATEWAY_NAME, Cluster
from rmi.errors import BarrelsUnavailable, StorageFailed
from rmi.journal import BarrelState
from rmi.pool import ConnectionPool
from rmi.stubs import servant_for, stub_for

_MAINTENANCE_SECONDS = 0.5
_SAVE_SEARCHES_SECONDS = 0.1


def run(cluster: Cluster, place: ListenAddress, partitions: int | None, ready: Ready) -> None:
    claim(cluster, "gateway")
    tuning.tune(tuning.GATEWAY)
    listener, address = listen(cluster, place)
    store = Store(cluster.data / "gateway")
    state = GatewayState(store, partitions)
    # The collector would walk millions of queued URLs again and again, and find nothing to free.
    tuning.freeze_heap()
    membership = Membership(store, state.journal, state.partitions, partial(_barrel_client, cluster))
    leases = LeaseService(state)
    log = SearchLog(store)
    curation = CurationService(state)
    embedding = EmbeddingService(cluster, state, membership)
    contexts = SearchContexts(state, membership, curation, embedding)
    searches = SearchService(Router(membership, state.partitions), log, contexts)
    crawls = CrawlService(state, membership, leases)
    statuses = StatusService(address, state, membership, leases, crawls, searches, log, embedding)
    backups = BackupService(cluster, state, membership, searches)
    replication, jobs = ReplicationService(state, membership), JobService(cluster, crawls, searches)
    services = (
        searches,
        log,
        curation,
        crawls,
        SitesService(state, crawls),
        leases,
        statuses,
        backups,
        replication,
        jobs,
    )
    listener.serve(GATEWAY_NAME, servant_for(Gateway, *services))
    with contextlib.suppress(OSError):
        cluster.publish("gateway", address)
    cluster.announce(GATEWAY_NAME, address)
    ready(address)

    def maintain() -> None:
        backups.expire()
        with state.lock:
            problem = store.problem
            leases.expire()
            state.frontier.start_due_crawls()
            membership.trim_and_save()
            log.save()
            state.stage()
            with contextlib.suppress(StorageFailed):
                state.commit()
            if store.problem != problem:
                state.lock.notify_all()
        time.sleep(_SAVE_SEARCHES_SECONDS)
        log.unsaved.wait(_MAINTENANCE_SECONDS)

    def save_searches() -> None:
        with contextlib.suppress(StorageFailed), state.writing():
            log.save()

    SHUTDOWN_HOOKS.append(save_searches)
    critical_thread(maintain)
    if embedding.enabled:
        critical_thread(partial(embedding.step, Pace(lambda: leases.fetched + searches.answered)))
    threading.Event().wait()


def _barrel_client(cluster: Cluster, state: BarrelState, seconds: float, alive: Callable[[], bool]) -> Barrel:
    def unavailable(address: str, cause: str) -> BarrelsUnavailable:
        return BarrelsUnavailable(f"Cannot reach the barrel {state.name} at {address}: {cause}.")

    name = f"googol.barrel.{state.name}"
    pool = ConnectionPool(name, lambda: state.address, cluster.context, unavailable, seconds, alive)
    return stub_for(Barrel, pool)  # type: ignore[type-abstract]

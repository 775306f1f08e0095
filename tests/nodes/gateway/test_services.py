"""The gateway's services in this process, for states that real nodes would take gigabytes or a name server to reach."""

import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace

from nodes.crawling.seed import Seed
from nodes.gateway.crawl_service import CrawlService
from nodes.gateway.job_service import JobService
from nodes.gateway.lease_service import LeaseService
from nodes.gateway.membership import Membership
from nodes.gateway.replication_service import ReplicationService
from nodes.gateway.state import GatewayState
from nodes.gateway.store import Store
from rmi.crawls import CrawlSettings
from rmi.discovery import Cluster
from rmi.documents import Document
from rmi.errors import BarrelsUnavailable, Busy, GoogolError
from rmi.jobs import Progress
from rmi.journal import Alias, BarrelState, Position, Put, Remove
from rmi.limits import cluster as limits
from rmi.pages import PageChunk, StoredPage
from rmi.visits import Worker
from tests.processes import until

H = "http://h.test/"


class Services:
    def __init__(self, folder):
        self.state = GatewayState(Store(folder), 1)
        membership = Membership(self.state.store, self.state.journal, 1, lambda *_: None)
        self.crawls = CrawlService(self.state, membership, LeaseService(self.state))
        self.barrels = ReplicationService(self.state, membership)

    def admit(self, position, name="a"):
        return self.barrels.admit(BarrelState(name, "", 1, name, 0, 1, position, 0, 0, ""))


@pytest.fixture
def services(tmp_path):
    return Services(tmp_path)


def stored(name):
    return StoredPage(f"{H}{name}", Document(name, "text"))


def test_a_lost_index_gets_its_aliases_back_and_a_paused_crawl_stays_paused(services):
    journal = services.state.journal
    services.crawls.import_pages([stored("new"), StoredPage(f"{H}old", alias_of=f"{H}new")])
    services.crawls.pause("1")
    services.admit(Position(journal.epoch, journal.head))
    assert services.admit(Position()).action == "reconcile"
    assert services.barrels.reconcile("a", -1, PageChunk([], None))
    run = services.barrels.follow(0, services.admit(Position()).position, 0, 0)
    operations = [operation for change in run.changes for operation in change.operations]
    assert set(operations) == {Alias(f"{H}old", 0, "everyone", f"{H}new"), Remove(f"{H}new", 0)}
    assert (services.crawls.crawl("1").state, services.crawls.why(f"{H}new").state) == ("paused", "queued")


def test_a_foreign_barrel_waits_for_the_peer_that_has_what_came_since(services, monkeypatch):
    journal = services.state.journal
    services.crawls.import_pages([stored("since")])
    services.admit(Position(journal.epoch, journal.head))
    monkeypatch.setattr(limits, "OFFLINE_SECONDS", 0)
    services.admit(Position("lost", 7), "b")
    services.barrels.reconcile("b", -1, PageChunk([], None))
    assert services.admit(Position("lost", 7), "b").action == "wait"
    assert services.crawls.why(f"{H}since").state == "indexed"


def test_a_foreign_barrel_may_contribute_more_than_fits_in_the_journal(services, monkeypatch):
    monkeypatch.setattr(limits, "JOURNAL_BYTES", 1)
    services.admit(Position("lost", 7))
    assert not services.barrels.reconcile("a", 5, PageChunk([stored("out of order")], None))
    assert services.barrels.reconcile("a", -1, PageChunk([stored("a")], 5))
    assert services.barrels.reconcile("a", 5, PageChunk([stored("b")], None))
    assert services.crawls.crawl("1").indexed == 2
    with pytest.raises(Busy):
        services.crawls.import_pages([stored("c")])


def test_a_restored_gateway_does_not_publish_what_a_newer_barrel_keeps_private(services):
    journal = services.state.journal
    services.crawls.import_pages([stored("page")])
    services.admit(Position(journal.epoch, journal.head))
    services.admit(Position("newer", 7))
    services.barrels.reconcile("a", -1, PageChunk([replace(stored("page"), audience="readers")], None))
    run = services.barrels.follow(0, services.admit(Position("newer", 7)).position, 0, 0)
    operations = [operation for change in run.changes for operation in change.operations]
    assert [(type(one), one.audience) for one in operations] == [(Put, "readers")]


def test_forget_does_not_succeed_while_a_barrel_still_shows_the_pages(services, monkeypatch):
    monkeypatch.setattr(limits, "OFFLINE_SECONDS", 3600)
    monkeypatch.setattr(limits, "REMOVAL_SECONDS", 0)
    journal = services.state.journal
    services.crawls.import_pages([stored("page")])
    services.admit(Position(journal.epoch, journal.head))
    with pytest.raises(BarrelsUnavailable, match="until a has removed them"):
        services.crawls.forget("1")
    assert services.crawls.infos() == []
    services.admit(Position(journal.epoch, journal.head))
    services.crawls.wait_for_removals()


@pytest.mark.parametrize(
    ("first", "later", "networks"),
    [
        (["93.184.216.34"], ["10.0.0.2"], {"10.9.9.9/32"}),
        (["10.0.0.1"], [], {"10.9.9.9/32", "10.0.0.1/32"}),
        (["10.0.0.1"], ["10.0.0.2"], {"10.9.9.9/32", "10.0.0.1/32", "10.0.0.2/32"}),
    ],
)
def test_a_recrawl_lets_only_a_private_host_move_to_a_private_address(services, monkeypatch, first, later, networks):
    answers = iter([first, later])
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: [(0, (address, 0)) for address in next(answers)])
    services.crawls.enqueue(H, CrawlSettings(allow_network=("10.9.9.9",)))
    services.crawls.recrawl("1")
    assert set(services.state.frontier.crawls[1].record.access.networks) == networks


def test_a_barrel_is_offline_once_the_connection_of_its_last_heartbeat_closes(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "OFFLINE_SECONDS", 3600)
    state = GatewayState(Store(tmp_path), 1)
    membership = Membership(state.store, state.journal, 1, lambda *_: None)
    earlier, last = (BarrelState("a", "", 1, "a", 0, 1, Position(), 0, 0, "") for _ in "12")
    for state in (earlier, last):
        membership.heartbeat(state)
    membership.disconnected(earlier)
    assert membership.missing() == []
    membership.disconnected(last)
    assert membership.missing() == [0]


def test_the_waiting_call_of_a_downloader_that_was_replaced_leases_nothing(tmp_path):
    state = GatewayState(Store(tmp_path), 1)
    leases = LeaseService(state)
    with ThreadPoolExecutor(1) as thread:
        orphaned = thread.submit(leases.lease, Worker("d", 1, "dead"), 10, [])
        until(leases.statuses)
        leases.lease(Worker("d", 2, "new"), 0, [])
        with state.writing() as frontier:
            frontier.start(Seed.of("127.0.0.1:9"))
        assert orphaned.result() == []
    assert leases.lease(Worker("d", 2, "new"), 10, [])


def test_a_job_that_a_library_ends_with_a_panic_fails(tmp_path, monkeypatch):
    class Panic(BaseException):
        pass

    def stories(*_):
        yield Progress("Reading", 0, 1)
        raise Panic

    monkeypatch.setattr("nodes.assist.hackernews.index_stories", stories)
    jobs = JobService(Cluster(tmp_path), None, None)
    job = jobs.hackernews("otter", None, ())
    with pytest.raises(GoogolError, match="Panic"):
        jobs.follow_job(job, jobs.follow_job(job, 0).cursor)

"""The gateway's services in this process, for states that real nodes would take gigabytes or a name server to reach."""

import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from nodes.crawling.seed import Seed
from nodes.gateway.crawl_service import CrawlService
from nodes.gateway.lease_service import LeaseService
from nodes.gateway.membership import Membership
from nodes.gateway.replication_service import ReplicationService
from nodes.gateway.state import GatewayState
from nodes.gateway.store import Store
from rmi.crawls import CrawlSettings
from rmi.documents import Document
from rmi.errors import Busy
from rmi.journal import BarrelState, Position
from rmi.limits import cluster as limits
from rmi.pages import StoredPage
from rmi.visits import Worker
from tests.processes import until

H = "http://h.test/"


class Services:
    def __init__(self, folder):
        self.state = GatewayState(Store(folder), 1)
        membership = Membership(self.state.store, self.state.journal, 1, lambda *_: None)
        self.crawls = CrawlService(self.state, membership, LeaseService(self.state))
        self.barrels = ReplicationService(self.state, membership)

    def admit(self, position, name="a", given=False):
        return self.barrels.admit(BarrelState(name, "", 1, name, 0, 1, position, 0, 0, ""), given)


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
    run = services.barrels.follow(0, services.admit(Position()).position, False)
    assert [(op.url, op.target) for change in run.changes for op in change.operations] == [(f"{H}old", f"{H}new")]
    assert services.crawls.crawl("1").state == "paused"


def test_a_barrel_of_a_lost_journal_waits_for_the_peer_that_has_what_came_since(services, monkeypatch):
    journal = services.state.journal
    services.crawls.import_pages([stored("since")])
    services.admit(Position(journal.epoch, journal.head))
    monkeypatch.setattr(limits, "OFFLINE_SECONDS", 0)
    assert services.admit(Position("lost", 7), "b", given=True).action == "wait"


def test_a_barrel_may_give_back_more_than_the_journal_holds(services, monkeypatch):
    monkeypatch.setattr(limits, "JOURNAL_BYTES", 1)
    for name in "ab":
        services.crawls.import_pages([stored(name)], replace=False)
    assert services.crawls.crawl("1").indexed == 2
    with pytest.raises(Busy):
        services.crawls.import_pages([stored("c")])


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
    assert set(services.state.planner.crawls[1].brief.access.networks) == networks


def test_a_barrel_is_offline_once_the_connection_of_its_last_heartbeat_closes(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "OFFLINE_SECONDS", 3600)
    state = GatewayState(Store(tmp_path), 1)
    membership = Membership(state.store, state.journal, 1, lambda *_: None)
    earlier, last = (BarrelState("a", "", 1, "a", 0, 1, Position(), 0, 0, "") for _ in "12")
    for state in (earlier, last):
        membership.heartbeat(state)
    membership.hang_up(earlier)
    assert membership.missing() == []
    membership.hang_up(last)
    assert membership.missing() == [0]


def test_the_waiting_call_of_a_downloader_that_was_replaced_leases_nothing(tmp_path):
    state = GatewayState(Store(tmp_path), 1)
    leases = LeaseService(state)
    with ThreadPoolExecutor(1) as thread:
        orphaned = thread.submit(leases.lease, Worker("d", 1, "dead"), 10, [])
        until(leases.statuses)
        leases.lease(Worker("d", 2, "new"), 0, [])
        with state.writing() as planner:
            planner.start(Seed.of("127.0.0.1:9"))
        assert orphaned.result() == []
    assert leases.lease(Worker("d", 2, "new"), 10, [])


def test_a_restarted_gateway_lets_no_barrel_rest_on_a_crawl_that_has_ended(services, tmp_path):
    services.crawls.import_pages([stored("ended")])
    restarted = Services(tmp_path)
    run = restarted.barrels.follow(0, restarted.admit(Position()).position, False)
    assert run.awaited == run.position.seq == 1


def test_of_two_waiting_downloaders_the_one_with_less_in_hand_is_served_first(services, monkeypatch):
    monkeypatch.setattr("nodes.gateway.lease_service._GRAIN_SECONDS", 60)
    leases = LeaseService(services.state)
    busy, idle = Worker("busy", 1, "busy"), Worker("idle", 2, "idle")
    assert not leases.lease(idle, 0, [])
    services.crawls.enqueue("http://127.0.0.1:9/", None)
    with ThreadPoolExecutor(1) as pool:
        later = pool.submit(leases.lease, busy, 10, [f"{H}in-hand"])
        until(lambda: len(leases.statuses()) == 2)
        assert len(leases.lease(idle, 10, [])) == 1
        monkeypatch.undo()
        services.crawls.pause("1")
        assert not later.result()

"""Which replica a query goes to."""

import pytest

from nodes.gateway.journal import Journal
from nodes.gateway.membership import Membership
from nodes.gateway.routing import Router
from nodes.gateway.store import Store
from rmi.journal import BarrelState, Position
from rmi.limits import cluster as limits


@pytest.fixture
def membership(tmp_path, monkeypatch):
    """Two replicas that stay online. The client of each is only its name."""
    monkeypatch.setattr(limits, "OFFLINE_SECONDS", 3600)
    store = Store(tmp_path)
    membership = Membership(store, Journal(store), 1, lambda state, *_: state.name)
    for name in "ab":
        membership.heartbeat(BarrelState(name, "", 1, name, 0, 1, Position(), 0, 0, ""))
    return membership


@pytest.fixture
def router(membership):
    return Router(membership, 1)


def asked(route):
    return route.ask(lambda _, barrel: barrel)[0]


def next_queries(router, count):
    return [asked(router.route()) for _ in range(count)]


def test_a_replica_is_passed_over_for_as_long_as_it_runs_a_query(router):
    busy, meanwhile = router.route().ask(lambda _, barrel: (barrel, next_queries(router, 4)))[0]
    assert busy not in meanwhile
    assert sorted(next_queries(router, 2)) == ["a", "b"]


@pytest.mark.parametrize(("more", "fewer"), ["ab", "ba"])
def test_of_busy_replicas_the_one_with_the_fewest_queries_is_asked(router, membership, more, fewer):
    membership.named(more).running |= {1, 2}
    membership.named(fewer).running |= {3}
    assert next_queries(router, 4) == [fewer] * 4


def test_idle_replicas_take_turns_and_have_even_shares(router):
    names = next_queries(router, 1000)
    assert names[:10] in (["a", "b"] * 5, ["b", "a"] * 5)
    # They differ by at most one turn, of up to 32 queries.
    assert abs(names.count("a") - names.count("b")) <= 32


@pytest.mark.parametrize("preferred", ["a", "b"])
def test_a_preferred_replica_is_asked_though_it_is_busier_and_out_of_turn(router, membership, preferred):
    membership.named(preferred).running.add(1)
    for _ in range(2):
        route = router.route()
        route.chosen[0] = preferred
        assert asked(route) == preferred

"""Slow queries and floods of them, against real barrels whose searches a test can block."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from itertools import islice

import httpx
import pytest

from rmi.client import connect
from rmi.errors import Busy
from rmi.limits import cluster as limits
from rmi.searches import SearchRequest
from tests.cluster.nodes import Nodes
from tests.processes import crawled, environment, free_port, until, with_limits
from tests.site import Site, html
from tests.tornado_web.clients import listening

HEAVY = " ".join(["otter"] * 99 + ["slow"])
ADMITTED = limits.HEAVY_QUERY_SLOTS + limits.WAITING_HEAVY_QUERIES
LONG = 120
PATIENT = dict.fromkeys(["QUEUE_SECONDS", "OFFLINE_SECONDS", "LAST_REPLICA_SECONDS", "SLOW_QUERY_SECONDS"], LONG)
"""Limits that a busy machine would reach while a test holds the gate shut."""
SLOW_BARREL = """
import sys, urllib.request
from nodes.searching.index import Index
from googol_tui.cli.main import main

search = Index.search
gate = urllib.request.Request(sys.argv[1], headers={"Barrel": sys.argv[sys.argv.index("--name") + 1]})

def gated_search(index, query, *arguments):
    if "slow" in repr(query):
        urllib.request.urlopen(gate).close()
    return search(index, query, *arguments)

Index.search = gated_search
sys.argv[1:] = sys.argv[sys.argv.index("node") :]
main()
"""
"""A barrel that requests the given URL, and gives its name, during each search for the word `slow`."""


def run_gateway(nodes, replica_seconds):
    """Starts the gateway with that REPLICA_SECONDS, unless it is running so."""
    if "gateway" in nodes.processes:
        if nodes.replica_seconds == replica_seconds:
            return
        nodes.kill("gateway")
    program = with_limits("cluster", REPLICA_SECONDS=replica_seconds, **PATIENT)
    nodes.start("gateway", "gateway", "--partitions", 1, program=program)
    nodes.replica_seconds, nodes.gateway = replica_seconds, connect(nodes.cluster)
    nodes.await_ready("a", "b")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Nodes(tmp_path_factory.mktemp("overload") / "data") as nodes:
        nodes.gate = threading.Event()
        nodes.site = Site({"/": html("Otter", "A slow otter."), "/gate": lambda _: nodes.gate.wait(60) and "open"})
        for name in "ab":
            nodes.barrel(name, prefix=[sys.executable, "-c", SLOW_BARREL, nodes.site.url("/gate")])
        nodes.start("downloader", "downloader", "--name", "downloader")
        nodes.start("nameserver", "nameserver", "--port", 0)
        run_gateway(nodes, limits.REPLICA_SECONDS)
        crawled(nodes.gateway, nodes.site.url())
        yield nodes
        nodes.site.close()


@pytest.fixture
def threads(cluster):
    cluster.gate.clear()
    cluster.site.requests.clear()
    with ThreadPoolExecutor(64) as pool:
        yield pool
        cluster.gate.set()


@pytest.mark.slow
def test_a_slow_query_on_a_live_barrel_is_not_sent_again(cluster, threads):
    run_gateway(cluster, replica_seconds := 5)
    slow = threads.submit(cluster.gateway.search, SearchRequest("slow otter"))
    until(lambda: cluster.site.hits("/gate"))
    with pytest.raises(TimeoutError):
        slow.result(2 * replica_seconds)
    cluster.gate.set()
    assert slow.result().total == 1 and cluster.site.hits("/gate") == 1


def test_a_query_leaves_a_barrel_that_freezes_while_it_runs(cluster, threads):
    run_gateway(cluster, limits.REPLICA_SECONDS)
    slow = threads.submit(cluster.gateway.search, SearchRequest("slow otter"))
    until(lambda: cluster.site.hits("/gate"))
    cluster.pause(asked := cluster.site.requests[0].headers["Barrel"])
    try:
        until(lambda: cluster.site.hits("/gate") == 2, "the other replica to be asked")
        cluster.gate.set()
        assert slow.result().total == 1
    finally:
        cluster.resume(asked)


def test_the_gateway_refuses_excess_heavy_queries_and_answers_plain_ones_meanwhile(cluster, threads):
    run_gateway(cluster, LONG)
    flood = [threads.submit(cluster.gateway.search, SearchRequest(HEAVY)) for _ in range(64)]
    assert all(isinstance(call.exception(), Busy) for call in islice(as_completed(flood), 64 - ADMITTED))
    assert cluster.gateway.search(SearchRequest("otter")).total == 1
    assert cluster.site.hits("/gate") <= limits.HEAVY_QUERY_SLOTS
    cluster.gate.set()
    assert sum(call.exception() is None for call in flood) == ADMITTED


def test_the_web_server_does_the_same_for_guests_of_one_address(cluster, threads):
    run_gateway(cluster, LONG)
    port = free_port()
    web = [*with_limits("cluster", **PATIENT), "node", "web", "--data", cluster.data, "--port", port]
    with (
        listening(web, port, env=environment()),
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as guest,
    ):
        flood = [threads.submit(guest.get, ("/search", "/")[n % 2], params={"words": HEAVY}) for n in range(64)]
        for call in islice(as_completed(flood), 64 - ADMITTED):
            reply = call.result()
            assert (reply.status_code, reply.headers["Retry-After"]) == (503, "1")
            assert reply.url.path == "/" or reply.json()["error"]["code"] == "busy"
        assert guest.get("/search?words=otter").json()["total"] == 1
        cluster.gate.set()
        assert sum(call.result().is_success for call in flood) == ADMITTED

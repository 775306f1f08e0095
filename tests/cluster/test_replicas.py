"""Barrels die, hang, lose their disks and return."""

import shutil

import pytest

from rmi.errors import BarrelsUnavailable
from rmi.searches import SearchRequest
from tests.cluster.nodes import tree_site
from tests.processes import crawled, finished, googol, until
from tests.site import html

COMMON = SearchRequest("common")


def test_searches_outlive_any_one_replica_and_pages_wait_for_the_last(nodes, serve):
    nodes.start_all({"a": 0, "b": 0})
    gateway = nodes.gateway
    site = serve(tree_site(30)[0])
    crawled(gateway, site.url())

    def each_has_answered_three():
        assert gateway.search(COMMON).total == 30
        return all(barrel.searches >= 3 for barrel in nodes.barrels().values())

    until(each_has_answered_three, "the replicas to share the searches")

    nodes.pause("a")
    assert [gateway.search(COMMON).total for _ in range(4)] == [30] * 4
    nodes.resume("a")
    nodes.kill("b")
    assert [gateway.search(COMMON).total for _ in range(4)] == [30] * 4

    nodes.kill("a")
    for call in (lambda: gateway.search(COMMON), lambda: gateway.backlinks(site.url())):
        with pytest.raises(BarrelsUnavailable):
            call()
    later = gateway.enqueue(serve({"/": html("Later", "common")}).url()).id
    until(lambda: gateway.crawl(str(later)).indexed and not gateway.status().healthy)
    assert gateway.crawl(str(later)).state == "running"
    nodes.kill("gateway")
    nodes.start("gateway")
    nodes.start("a")
    finished(gateway, later)
    assert gateway.search(COMMON).total == 31

    nodes.start("b")
    while nodes.barrels()["b"].state != "ready":
        assert gateway.search(COMMON).total == 31
    nodes.await_ready("a", "b")
    assert nodes.contents("a") == nodes.contents("b")
    assert "Copying" not in nodes.log("b")


@pytest.mark.slow
def test_a_new_wiped_or_corrupt_barrel_copies_a_peer(nodes, serve):
    nodes.start_all({"a": 0, "wiped": 0, "corrupt": 0})
    crawled(nodes.gateway, serve(tree_site(40)[0]).url())
    nodes.kill("wiped", "corrupt")
    shutil.rmtree(nodes.data / "barrels/wiped")
    largest = max(nodes.data.glob("barrels/corrupt/index/*/public/*"), key=lambda file: file.stat().st_size)
    largest.write_bytes(largest.read_bytes()[:100])
    crawl = nodes.gateway.enqueue(serve(tree_site(300)[0]).url())
    nodes.start("wiped")
    nodes.start("corrupt")
    nodes.barrel("new")
    finished(nodes.gateway, crawl.id)
    nodes.await_ready("a", "wiped", "corrupt", "new")
    whole = nodes.contents("a")
    assert len(whole) == 340
    for name in ("wiped", "corrupt", "new"):
        assert nodes.contents(name) == whole
    assert "set aside" in nodes.log("corrupt")


@pytest.mark.slow
def test_a_partition_that_lost_its_only_replica_is_fetched_again(nodes, serve):
    nodes.start_all({"a": 0})
    crawled(nodes.gateway, serve(tree_site(20)[0]).url())
    nodes.kill("a")
    shutil.rmtree(nodes.data / "barrels/a")
    nodes.start("a")
    until(lambda: nodes.gateway.search(COMMON).total == 20)


def test_partitions_answer_as_one_index_does_and_say_when_one_is_down(nodes, serve):
    nodes.start_all({"a": 0, "b": 1, "c": 2}, partitions=3)
    gateway = nodes.gateway
    pages, inbound = tree_site(45)
    site = serve(pages)
    crawled(gateway, site.url())
    for sort in ("relevance", "links"):
        found = [r for n in range(1, 7) for r in gateway.search(SearchRequest("common", n, sort)).results]
        assert sorted(r.url for r in found) == sorted(map(site.url, pages))
    assert [r.inbound_links for r in found] == sorted(map(len, inbound.values()), reverse=True)
    assert set(gateway.backlinks(site.url("/p4")).urls) == set(map(site.url, inbound["/p4"]))
    lost = nodes.barrels()["c"].pages
    assert 0 < lost < 45

    nodes.kill("c")
    reply = gateway.search(COMMON)
    assert (reply.partial, reply.total) == (True, 45 - lost)
    told = googol("search", "common", "--data", nodes.data)
    assert "some pages may be missing" in told.stderr

    misfit = googol("node", "barrel", "--partition", 3, "--data", nodes.data)
    assert misfit.returncode == 2 and "the cluster has 3" in misfit.stderr
    nodes.kill("gateway")
    other = googol("node", "gateway", "--partitions", 2, "--data", nodes.data)
    assert other.returncode == 2 and "--partitions 3" in other.stderr

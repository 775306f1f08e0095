"""The gateway and the name server go away."""

import shutil
import threading

from rmi.client import connect
from rmi.discovery import Cluster
from rmi.searches import SearchRequest
from tests.cluster.nodes import tree_site
from tests.processes import crawled, finished, until
from tests.site import html

COMMON = SearchRequest("common")


def test_a_downloader_keeps_its_pages_while_the_gateway_is_down(nodes, serve):
    nodes.start_all({"a": 0})
    gate = threading.Event()
    site = serve({"/": html("Home", links=["/slow"]), "/slow": lambda _: gate.wait(60) and html("Slow", "common")})
    crawl = nodes.gateway.enqueue(site.url())
    until(lambda: site.hits("/slow"))
    nodes.kill("gateway", "nameserver")
    gate.set()
    nodes.start("gateway")
    assert finished(nodes.gateway, crawl.id).indexed == 2
    assert nodes.gateway.search(COMMON).total == 1
    assert site.hits("/") == 1

    nodes.start("nameserver")

    def found_by_name():
        address = (nodes.data / "nameserver.address").read_text()
        return connect(Cluster(nodes.data / "elsewhere", address, nodes.cluster.key)).status()

    until(found_by_name, "the gateway to register again")


def test_a_gateway_that_lost_its_disk_or_came_from_a_backup_keeps_the_barrels_pages(nodes, serve):
    nodes.start_all({"a": 0, "b": 0})
    gateway, folder = nodes.gateway, nodes.data / "gateway"
    pages, inbound = tree_site(25)
    site = serve(pages)
    crawled(gateway, site.url())
    nodes.kill("b")
    crawled(gateway, serve({"/": html("Only on a", "common")}).url())
    nodes.kill("gateway", "a")
    shutil.rmtree(folder)

    # The barrel that knows less comes first, and must not make the other forget.
    nodes.start("gateway")
    nodes.start("b")
    until(lambda: gateway.search(COMMON).total == 25)
    nodes.start("a")
    crawled(gateway, serve({"/": html("New", "common")}).url())
    until(lambda: [barrel.pages for barrel in nodes.barrels().values()] == [27, 27])
    nodes.await_ready("a", "b")
    assert nodes.contents("a") == nodes.contents("b")
    assert gateway.backlinks(site.url("/p1")).total == len(inbound["/p1"])

    nodes.kill("gateway")
    shutil.copytree(folder, nodes.data / "backup")
    nodes.start("gateway")
    until(gateway.status)
    crawled(gateway, serve({"/": html("After the backup", "common")}).url())
    nodes.kill("gateway")
    shutil.rmtree(folder)
    (nodes.data / "backup").rename(folder)
    nodes.start("gateway")
    until(lambda: sum(crawl.indexed for crawl in gateway.status().crawls) == 28)
    nodes.await_ready("a", "b")
    assert gateway.search(COMMON).total == 28

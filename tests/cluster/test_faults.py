"""Random nodes are killed and paused at random moments of a crawl, and of a recrawl in which the site misbehaves.

GOOGOL_FAULT_SEEDS sets how many seeds run.
"""

import os
import random
import threading

import pytest

from rmi.crawls import CrawlSettings
from rmi.pages import partition_of
from rmi.searches import SearchRequest
from tests.cluster.nodes import tree_site
from tests.cluster.outages import OUTAGES
from tests.processes import finished, until

PAGES = 400
BARRELS = {"a0": 0, "b0": 0, "a1": 1, "b1": 1}


class GatedSite:
    """Answers only so many more requests, so that every fault falls inside the round."""

    def __init__(self, pages):
        self.pages = pages
        self.answered = 0
        self.allowed = 0
        self.outage = None
        self.outage_from = 0
        self._changed = threading.Condition()

    def allow(self, count):
        with self._changed:
            self.allowed = count
            self._changed.notify_all()

    def __call__(self, request):
        with self._changed:
            self._changed.wait_for(lambda: self.answered < self.allowed)
            self.answered += 1
        return self.outage(request) if self.outage and self.answered > self.outage_from else self.pages[request.path]


def inject_faults(nodes, gate, rng, count):
    everyone, repairs = sorted(nodes.processes), []
    for moment in sorted(rng.sample(range(PAGES - 60), count)):
        gate.allow(moment + rng.randint(1, 20))
        until(lambda: gate.answered >= moment, "the crawl to go on")  # noqa: B023
        while repairs:
            repairs.pop()()
        for name in sorted({rng.choice([*everyone, "gateway"]) for _ in range(rng.randint(1, 2))}):
            kills = rng.random() < 0.7
            (nodes.kill if kills else nodes.pause)(name)
            repairs.append(lambda name=name, kills=kills: (nodes.start if kills else nodes.resume)(name))
            # Without these the crawl could not reach the next moment.
            if name in ("gateway", "downloader0") or (name == "downloader1" and moment < 30):
                repairs.pop()()
    while repairs:
        repairs.pop()()
    gate.allow(10 * PAGES)


def assert_whole(nodes, site, inbound, crawl):
    gateway, urls = nodes.gateway, set(map(site.url, inbound))
    done = finished(gateway, crawl)
    nodes.await_ready(*BARRELS)
    assert (done.indexed, done.failed, done.queued) == (PAGES, 0, 0)
    assert set(gateway.crawl_urls(str(crawl))) == urls
    for partition in (0, 1):
        stored = nodes.contents(f"a{partition}")
        assert stored == nodes.contents(f"b{partition}")
        assert {page.url for page in stored if page.document} == {u for u in urls if partition_of(u, 2) == partition}
    for _ in "ab":
        numbers = range(1, PAGES // 10 + 2)
        found = [result for n in numbers for result in gateway.search(SearchRequest("common", n, "links")).results]
        assert len(found) == PAGES
        assert {r.url: r.inbound_links for r in found} == {site.url(path): len(inbound[path]) for path in inbound}
    return done


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(int(os.environ.get("GOOGOL_FAULT_SEEDS", "4"))))
def test_nothing_is_lost_or_doubled(nodes, serve, seed):
    rng = random.Random(seed)
    pages, inbound = tree_site(PAGES)
    gate = GatedSite(pages)
    site = serve(dict.fromkeys(pages, gate))
    nodes.start_all(BARRELS, partitions=2, downloaders=2)
    crawl = nodes.gateway.enqueue(site.url(), CrawlSettings(render="never")).id
    inject_faults(nodes, gate, rng, 8)
    assert assert_whole(nodes, site, inbound, crawl).health == "ok"

    gate.answered = gate.allowed = 0
    gate.outage, gate.outage_from = rng.choice(list(OUTAGES.values())), rng.randrange(PAGES * 6 // 10)
    nodes.gateway.recrawl(str(crawl))
    inject_faults(nodes, gate, rng, 4)
    assert assert_whole(nodes, site, inbound, crawl).health == "attention"

    gate.outage = None
    nodes.gateway.recrawl(str(crawl))
    assert assert_whole(nodes, site, inbound, crawl).health == "ok"

"""Random nodes are killed and paused at random moments of a crawl. GOOGOL_FAULT_SEEDS sets how many seeds run."""

import os
import random
import threading

import pytest

from rmi.pages import partition_of
from rmi.searches import SearchRequest
from tests.cluster.nodes import tree_site
from tests.processes import finished, until

PAGES = 400
BARRELS = {"a0": 0, "b0": 0, "a1": 1, "b1": 1}


class Turnstile:
    """Lets the site answer only so many more requests, so that every fault falls inside the crawl."""

    def __init__(self, pages):
        self.pages = pages
        self.passed = 0
        self.allowed = 0
        self._turn = threading.Condition()

    def allow(self, count):
        with self._turn:
            self.allowed = count
            self._turn.notify_all()

    def __call__(self, request):
        with self._turn:
            self._turn.wait_for(lambda: self.passed < self.allowed)
            self.passed += 1
        return self.pages[request.path]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(int(os.environ.get("GOOGOL_FAULT_SEEDS", "4"))))
def test_nothing_is_lost_or_doubled(nodes, serve, seed):
    rng = random.Random(seed)
    pages, inbound = tree_site(PAGES)
    turnstile = Turnstile(pages)
    site = serve(dict.fromkeys(pages, turnstile))
    nodes.start_all(BARRELS, partitions=2, downloaders=2)
    gateway = nodes.gateway
    crawl = gateway.enqueue(site.url())

    everyone = sorted(nodes.processes)
    mend = []
    for moment in sorted(rng.sample(range(PAGES - 60), 8)):
        turnstile.allow(moment + rng.randint(1, 20))
        until(lambda: turnstile.passed >= moment, "the crawl to go on")  # noqa: B023
        while mend:
            mend.pop()()
        for name in {rng.choice([*everyone, "gateway"]) for _ in range(rng.randint(1, 2))}:
            kills = rng.random() < 0.7
            (nodes.kill if kills else nodes.pause)(name)
            mend.append(lambda name=name, kills=kills: (nodes.start if kills else nodes.resume)(name))
            # Without these the crawl could not reach the next moment.
            if name in ("gateway", "downloader0") or (name == "downloader1" and moment < 30):
                mend.pop()()
    while mend:
        mend.pop()()
    turnstile.allow(10 * PAGES)

    done = finished(gateway, crawl.id)
    nodes.await_ready(*BARRELS)
    urls = set(map(site.url, pages))
    assert (done.indexed, done.failed, done.queued) == (PAGES, 0, 0)
    assert set(gateway.crawl_urls(str(crawl.id))) == urls
    for partition in (0, 1):
        held = nodes.contents(f"a{partition}")
        assert held == nodes.contents(f"b{partition}")
        assert {page.url for page in held if page.document} == {u for u in urls if partition_of(u, 2) == partition}
    for _ in "ab":
        found = [
            r for n in range(1, PAGES // 10 + 2) for r in gateway.search(SearchRequest("common", n, "links")).results
        ]
        assert len(found) == PAGES
        assert {r.url: r.inbound_links for r in found} == {site.url(path): len(inbound[path]) for path in pages}

"""A barrel that nobody searches commits seldom, and no search can tell."""

import threading

import pytest

from nodes.barrel.commit_policy import Cadence
from rmi.journal import Change, JournalRun, Position
from rmi.limits import cluster as limits
from rmi.searches import SearchRequest
from tests.cluster.nodes import tree_site
from tests.processes import crawled, finished, until
from tests.site import html


@pytest.fixture
def stalled(nodes, serve):
    """A crawl that has 29 pages, and waits for its last."""
    nodes.start_all({"a": 0, "b": 0})
    pages, gate = tree_site(30)[0], threading.Event()
    site = serve(pages | {"/p29": lambda request: gate.wait(60) and pages[request.path]})
    crawl = nodes.gateway.enqueue(site.url())
    until(lambda: [(barrel.pages, barrel.lag) for barrel in nodes.barrels().values()] == [(29, 0)] * 2)
    yield crawl, gate
    gate.set()


def test_the_first_search_finds_every_page_that_the_status_counts(nodes, stalled):
    assert [nodes.gateway.search(SearchRequest("common")).total for _ in range(3)] == [29] * 3


def test_the_pages_of_a_resting_barrel_outlive_it(nodes, stalled):
    crawl, gate = stalled
    nodes.kill("a", "b")
    nodes.start("a")
    gate.set()
    finished(nodes.gateway, crawl.id)
    assert nodes.gateway.search(SearchRequest("common")).total == 30


def test_a_crawl_ends_and_is_forgotten_while_another_goes_on(nodes, serve, stalled):
    other = serve({"/": html("Other", "walrus")}).url()
    crawled(nodes.gateway, other)
    assert nodes.gateway.search(SearchRequest("walrus")).total == 1
    nodes.gateway.forget(other)
    assert nodes.gateway.search(SearchRequest("walrus")).total == 0


def run(urls=1, size=0, more=True, awaited=0):
    return JournalRun([Change(1, [None] * urls)], Position("epoch", 1), more, awaited)


@pytest.mark.parametrize(
    ("asked", "waited", "later", "due"),
    [
        (False, 0, run(more=False), True),
        (True, limits.COMMIT_SECONDS / 2, run(), False),
        (True, limits.COMMIT_SECONDS, run(), True),
        (False, limits.COMMIT_SECONDS, run(), False),
        (False, limits.COMMIT_SECONDS, run(awaited=1), True),
        (False, limits.COMMIT_SECONDS, run(urls=limits.REST_URLS), True),
        (False, limits.REST_SECONDS, run(), True),
    ],
)
def test_when_a_commit_is_due(asked, waited, later, due):
    now = 0
    cadence = Cadence(lambda: now)
    if asked:
        cadence.before_query()
    assert not cadence.is_due(run(), 0)
    now = waited
    assert cadence.is_due(later, 0) == due

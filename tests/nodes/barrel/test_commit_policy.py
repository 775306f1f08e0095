"""A barrel commits soon in a slow crawl, and less often in a fast one."""

import threading

import pytest

from nodes.barrel.commit_policy import CommitPolicy
from rmi.journal import Change, Remove
from rmi.limits import cluster as limits
from rmi.searches import SearchRequest
from tests.cluster.nodes import tree_site
from tests.processes import until
from tests.site import html


def test_pages_are_searchable_and_crawls_end_while_another_crawl_goes_on(up, serve):
    pages, gate = tree_site(30)[0], threading.Event()
    up.gateway.enqueue(serve(pages | {"/p29": lambda request: gate.wait(60) and pages[request.path]}).url())
    until(lambda: up.gateway.search(SearchRequest("common")).total == 29)
    other = serve({"/": html("Other", "walrus")}).url()
    up.crawl(other)
    assert up.gateway.search(SearchRequest("walrus")).total == 1
    up.gateway.forget(other)
    assert up.gateway.search(SearchRequest("walrus")).total == 0
    gate.set()


@pytest.mark.parametrize(
    ("backlog", "interval"),
    [
        (0, limits.COMMIT_SECONDS),
        (limits.COMMIT_BACKLOG_PAGES, 2 * limits.COMMIT_SECONDS),
        (100 * limits.COMMIT_BACKLOG_PAGES, limits.LONGEST_COMMIT_SECONDS),
    ],
)
def test_the_interval_grows_with_the_backlog(backlog, interval):
    now = 10
    policy = CommitPolicy(lambda: now)
    assert policy.seconds_left() is None
    policy.applied(Change(1, []))
    now += 0.5
    policy.applied(Change(2, [Remove("url", 0)] * backlog))
    assert policy.seconds_left() == interval - 0.5
    policy.committed()
    assert policy.seconds_left() is None

from contextlib import closing

import pytest

from tests.site import Site, html
from tests.tornado_web.clients import client

HOSTILE = '<img src=x onerror=alert(1)> & "quotes"'


@pytest.fixture(scope="module")
def zoo(up):
    """A crawled site: a home page, 25 pages about otters of which each links to the first, and one odd page."""
    otters = [f"/otter{number}" for number in range(25)]
    pages = {
        path: html(f"Otter {number}", f"The otter number{number} swims in the river.", ["/otter0"])
        for number, path in enumerate(otters)
    }
    escaped = HOSTILE.replace("&", "&amp;").replace("<", "&lt;")
    pages["/odd"] = html(escaped, f"🦊🦊 {escaped} said the weasel.", ["/missing"])
    pages["/"] = html("Zoo", "Welcome.", [*otters, "/odd"])
    with closing(Site(pages)) as site:
        site.crawl = up.crawl(site.url())
        yield site


@pytest.fixture(scope="module")
def http(up):
    """A client with the admin token."""
    with client(up.web, headers=up.bearer()) as admin:
        yield admin


@pytest.fixture
def guest(up):
    """A client with no token, which keeps cookies."""
    with client(up.web) as visitor:
        yield visitor

"""Reading a crawl's pages for its site map."""

import pytest

from rmi.errors import InvalidRequest
from rmi.limits import web as limits
from tests.processes import finished, until
from tests.site import html
from tornado_web.site_map import StoredPages


def test_pages_that_were_read_already_give_the_same_map(up, zoo):
    fresh, replayed = (StoredPages(up.gateway, str(zoo.crawl.id)) for _ in range(2))
    end = replayed.read_next().cursor
    assert replayed.site_map(end, True, zoo.crawl.url) == fresh.site_map(end, True, zoo.crawl.url)
    edges = replayed.site_map(end, False, zoo.crawl.url).edges
    assert len(edges) == 27 and edges[-1] == (zoo.url("/odd"), zoo.url("/missing"))


def test_past_the_limit_pages_still_come_and_the_map_is_refused(up, zoo, monkeypatch):
    monkeypatch.setattr(limits, "SITE_MAP_LINKS", 10)
    stored = StoredPages(up.gateway, str(zoo.crawl.id))
    assert len(stored.read_next().pages) == 28
    with pytest.raises(InvalidRequest, match="over 10 links"):
        stored.site_map(28, True, zoo.crawl.url)


def test_after_a_recrawl_the_map_is_still_rooted_at_the_start(up, serve):
    def home(handler):
        until(lambda: site.hits("/") == 1 or up.gateway.crawl(site.url()).visited, "the other page to be reported")
        return html("Home", links=["/a"])

    site = serve({"/": home, "/a": html("A", links=["/"])})
    crawl = finished(up.gateway, up.gateway.recrawl(str(up.crawl(site.url()).id)).id)
    stored = StoredPages(up.gateway, str(crawl.id))
    assert stored.read_next().pages[0].url == site.url("/a")
    assert stored.site_map(2, False, crawl.url).edges == [(site.url(), site.url("/a"))]
    up.gateway.forget(str(crawl.id))

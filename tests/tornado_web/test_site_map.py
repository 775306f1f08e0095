"""Reading a crawl's pages for its site map."""

import json
import tracemalloc

import pytest

from rmi.crawls import CrawledPage, PageLinks
from rmi.errors import InvalidRequest
from rmi.limits import web as limits
from tests.processes import finished, until
from tests.site import html
from tornado_web.site_map import DoneMessage, StoredPages


def site_map(stored, end, links, crawl):
    return json.loads(b"".join(DoneMessage(stored.up_to(end), links, crawl)))


def test_pages_that_were_read_already_give_the_same_map(up, zoo):
    fresh, replayed = (StoredPages(up.gateway, str(zoo.crawl.id)) for _ in range(2))
    end = replayed.read_next().cursor
    assert site_map(replayed, end, True, zoo.crawl) == site_map(fresh, end, True, zoo.crawl)
    edges = site_map(replayed, end, False, zoo.crawl)["edges"]
    assert len(edges) == 27 and edges[-1] == [zoo.url("/odd"), zoo.url("/missing")]


def test_a_map_is_never_held_whole(zoo):
    urls = [zoo.url(f"/{'long' * 50}{number}") for number in range(400)]
    pages = [CrawledPage(url, 200, "", PageLinks(urls, []), []) for url in urls]
    tracemalloc.start()
    sent = sum(map(len, DoneMessage(pages, True, zoo.crawl)))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 8e6 < 100e6 < sent


def test_past_the_limit_pages_still_come_and_the_map_is_refused(up, zoo, monkeypatch):
    monkeypatch.setattr(limits, "SITE_MAP_LINKS", 10)
    stored = StoredPages(up.gateway, str(zoo.crawl.id))
    assert len(stored.read_next().pages) == 28
    with pytest.raises(InvalidRequest, match="over 10 links"):
        stored.up_to(28)


def test_after_a_recrawl_the_map_is_still_rooted_at_the_start(up, serve):
    def home(handler):
        until(lambda: site.hits("/") == 1 or up.gateway.crawl(site.url()).visited, "the other page to be reported")
        return html("Home", links=["/a"])

    site = serve({"/": home, "/a": html("A", links=["/"])})
    crawl = finished(up.gateway, up.gateway.recrawl(str(up.crawl(site.url()).id)).id)
    stored = StoredPages(up.gateway, str(crawl.id))
    assert stored.read_next().pages[0].url == site.url("/a")
    assert site_map(stored, 2, False, crawl)["edges"] == [[site.url(), site.url("/a")]]
    up.gateway.forget(str(crawl.id))

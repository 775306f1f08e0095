"""A site misbehaves during a crawl, and the index keeps its pages."""

import secrets
import threading

import pytest

from rmi.crawls import CrawlSettings
from rmi.searches import SearchRequest
from tests.cluster.nodes import tree_site, word
from tests.cluster.outages import OUTAGES
from tests.marks import slow_but_the_first
from tests.processes import crawled, finished, until
from tests.site import Reply, html

PAGES = 40


def total(gateway, site, words="common"):
    return gateway.search(SearchRequest(f'"{words}" site:{site.host}:{site.port}')).total


@pytest.mark.parametrize("outage", slow_but_the_first(OUTAGES))
def test_an_outage_is_held_back_and_a_healthy_round_clears_it(up, serve, outage):
    pages = tree_site(PAGES)[0]
    site = serve(pages)
    # test_javascript.py has the same with a browser.
    crawl = up.crawl(site.url(), CrawlSettings(render="never")).id
    site.pages = dict.fromkeys(pages, OUTAGES[outage])
    info = finished(up.gateway, up.gateway.recrawl(str(crawl)).id)
    assert (info.health, info.held, total(up.gateway, site)) == ("attention", PAGES, PAGES)
    assert info.cause and set(info.sample_urls) < set(map(site.url, pages))
    assert len(up.gateway.outcomes(str(crawl), "indexed", "held")) == PAGES

    site.pages = pages
    info = finished(up.gateway, up.gateway.recrawl(str(crawl)).id)
    assert (info.health, info.held, total(up.gateway, site)) == ("ok", 0, PAGES)


def test_accepted_removals_a_true_rewrite_and_one_forbidden_page_arrive(up, serve):
    site = serve(tree_site(PAGES)[0])
    crawl = str(up.crawl(site.url()).id)

    def recrawl(accept=False):
        return finished(up.gateway, up.gateway.recrawl(crawl, accept).id).health

    site.pages["/p39"] = Reply("", 403)
    assert (recrawl(), total(up.gateway, site)) == ("ok", PAGES - 1)
    site.pages |= {f"/p{number}": Reply("", 404) for number in range(20, PAGES)}
    assert (recrawl(), total(up.gateway, site)) == ("attention", PAGES - 1)
    assert (recrawl(accept=True), total(up.gateway, site)) == ("ok", 20)
    for path in ["/", *(f"/p{number}" for number in range(1, 20))]:
        site.pages[path] = html("New", " ".join(["fresh", *(secrets.token_hex(4) for _ in range(20))]))
    assert (recrawl(), total(up.gateway, site), total(up.gateway, site, "fresh")) == ("ok", 0, 20)


@pytest.mark.slow
def test_a_login_that_expires_in_mid_round_loses_nothing_through_a_restart(nodes, serve):
    nodes.start_all({"a": 0})
    pages, gate = tree_site(PAGES)[0], threading.Event()
    site = serve(pages)
    crawl = crawled(nodes.gateway, site.url(), CrawlSettings(headers=("Cookie: session=1",))).id
    site.requests.clear()

    def expiring(request):
        if len(site.requests) > PAGES * 0.8:
            gate.wait(60)
        return pages[request.path] if len(site.requests) < PAGES * 0.6 else OUTAGES["login form"](request)

    site.pages = dict.fromkeys(pages, expiring)
    nodes.gateway.recrawl(str(crawl))
    until(lambda: nodes.gateway.outcomes(str(crawl), "indexed", "pending"))
    nodes.kill("gateway")
    nodes.start("gateway")
    gate.set()
    assert finished(nodes.gateway, crawl).health == "attention"
    assert total(nodes.gateway, site) == PAGES and total(nodes.gateway, site, word(PAGES - 1)) == 1


@pytest.mark.slow
def test_a_host_that_keeps_failing_is_paused_and_the_crawl_goes_on(up, serve):
    pages, back = tree_site(300)[0], threading.Event()

    def failing(request):
        return pages[request.path] if len(site.requests) < 10 or back.is_set() else Reply("", 503)

    site = serve(dict.fromkeys(pages, failing))
    crawl = str(up.gateway.enqueue(site.url()).id)
    until(lambda: "keeps failing" in (up.gateway.crawl(crawl).note or ""))
    before = len(site.requests)
    until(lambda: len(site.requests) >= before + 2)
    assert len({request.path for request in site.requests[before:]}) == 1 and before < 40
    back.set()
    info = finished(up.gateway, crawl)
    assert (info.indexed, info.failed, info.health) == (300, 0, "ok")


@pytest.mark.slow
def test_what_failed_for_a_passing_reason_is_tried_again_by_itself(up, serve):
    site = serve({"/": html("Home", links=["late"]), "/late": Reply("", 500)})
    info = up.crawl(site.url())
    assert (info.failed, bool(info.next_run)) == (1, True)
    site.pages["/late"] = html("Late", "common")
    until(lambda: total(up.gateway, site), seconds=120)


def test_noindex_that_arrives_with_a_304_removes_the_page(up, serve):
    site = serve(tree_site(10)[0])
    crawl = up.crawl(site.url()).id
    site.pages["/p9"] = Reply(status=304, headers={"X-Robots-Tag": "noindex"})
    assert finished(up.gateway, up.gateway.recrawl(str(crawl)).id).indexed == total(up.gateway, site) == 9

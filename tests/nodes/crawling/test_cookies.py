"""A crawl's cookies, through a cluster with two downloaders and through the site tools."""

import itertools

import pytest

from nodes.tools.broken import broken
from nodes.tools.walk import crawl
from rmi.crawls import CrawlSettings, SiteMap
from tests.login_site import cookie
from tests.processes import Up, finished
from tests.site import Reply, html, redirect

PATHS = [f"/docs/p{number}" for number in range(20)]


@pytest.fixture(scope="module")
def up(tmp_path_factory):
    with Up(tmp_path_factory.mktemp("data"), "--downloaders", 2) as running:
        yield running


def gated(serve, gate, open_start):
    """Without its cookie, a page redirects to a gate, which sets the cookie and redirects back."""

    def answer(handler):
        path, _, query = handler.path.partition("?")
        if path.endswith("/begin"):
            return Reply("", 302, {"Location": query[3:] or PATHS[0], "Set-Cookie": "seen=1; Path=/"})
        if not path.startswith("/docs/") or path.endswith(".xml"):
            return Reply("", 404)
        if cookie(handler, "seen") or (open_start and path == "/docs/"):
            return html(path, links=PATHS)
        return redirect(gate.format(path), 302)

    return serve(default=answer)


GATES = [("/begin?to={}", False), ("/docs/begin?to={}", True), ("/docs/begin", True)]


@pytest.mark.parametrize(("gate", "open_start"), GATES)
def test_pages_behind_a_cookie_gate_are_indexed_round_after_round(up, serve, gate, open_start):
    site = gated(serve, gate, open_start)
    first = up.crawl(site.url("/docs/"))
    again = finished(up.gateway, up.gateway.recrawl(str(first.id)).id)
    assert [(info.indexed, info.failed, info.health) for info in (first, again)] == [(21, 0, "ok")] * 2


@pytest.mark.parametrize(("gate", "open_start"), GATES)
def test_site_tools_pass_a_cookie_gate(serve, gate, open_start):
    site = gated(serve, gate, open_start)
    assert list(broken(site.url("/docs/"))) == []
    assert [page.status for page in SiteMap.of(crawl(site.url("/docs/"))).pages].count(200) == 21


def test_a_loop_that_sets_cookies_is_still_a_loop(up, serve):
    counter = itertools.count()

    def to(target):
        return lambda handler: Reply("", 302, {"Location": target, "Set-Cookie": f"n={next(counter)}"})

    site = serve({"/": html("Home", links=["a"]), "/a": to("/b"), "/b": to("/a")})
    assert [(counted.reason, counted.count) for counted in up.crawl(site.url()).reasons] == [("redirect_loop", 2)]
    assert len(site.requests) < 20


def test_the_start_pages_cookie_opens_the_rest_for_its_own_crawl_alone(up, serve):
    site = serve(default=lambda handler: html(handler.path) if cookie(handler, "k") else Reply("", 403))
    site.pages["/docs/"] = Reply(html("Home", links=PATHS), headers={"Set-Cookie": "k=v; Path=/"})
    first = up.crawl(site.url("/docs/"))
    again = finished(up.gateway, up.gateway.recrawl(str(first.id)).id)
    assert [(info.indexed, info.failed) for info in (first, again)] == [(21, 0)] * 2
    assert up.crawl(site.url("/other/")).cause == "http_403"


def test_a_cookie_that_changes_with_each_page_is_never_sent_stale(up, serve):
    latest = [None]

    def answer(handler):
        if cookie(handler, "turn") != latest[0]:
            return Reply("", 403)
        latest[0] = str(len(site.requests))
        return Reply(html(handler.path, links=PATHS), headers={"Set-Cookie": f"turn={latest[0]}; Path=/"})

    site = serve(default=answer)
    assert up.crawl(site.url("/docs/"), CrawlSettings(connections=1)).indexed == 21

"""The real web's faults, through a running cluster."""

import gzip
import re

import pytest

from rmi.crawls import CrawlSettings
from rmi.searches import SearchRequest
from tests.processes import finished, free_port
from tests.site import Reply, html, redirect


@pytest.fixture
def found(up):
    """The paths of a site's pages that a search finds."""

    def search(site, words):
        reply = up.gateway.search(SearchRequest(f'"{words}"'))
        return {hit.url.removeprefix(site.origin) for hit in reply.results if hit.url.startswith(site.url())}

    return search


def why(up, site, path):
    answer = up.gateway.why(site.url(path))
    return answer.state, answer.reason


def robots(rules):
    return Reply(f"User-agent: *\n{rules}", type="text/plain")


def test_redirects(up, serve, found):
    other = serve(default=html("Other"))
    site = serve(
        {
            "/docs": redirect("/docs/"),
            "/docs/": html("Home", links=["old", "loop", "refresh", "away", "/blog"]),
            "/docs/old": redirect("new/page", 302),
            "/docs/new/page": html("Moved", links=["sibling"]),
            "/docs/new/sibling": html("Sibling", "aardvark"),
            "/docs/loop": redirect("pool"),
            "/docs/pool": redirect("loop"),
            "/docs/refresh": '<meta http-equiv="refresh" content="0; url=fresh">',
            "/docs/fresh": html("Fresh", "aardvark too"),
            "/docs/away": redirect(other.url()),
        }
    )
    assert up.crawl(site.url("/docs")).indexed == 4
    assert found(site, "aardvark") == {"/docs/new/sibling", "/docs/fresh"}
    assert why(up, site, "/docs/refresh")[0] == "redirected"
    assert why(up, site, "/docs/loop")[0] == "failed"
    assert "--scope" in why(up, site, "/docs/away")[1]
    assert (other.requests, site.hits("/blog")) == ([], 0)


def test_a_start_that_redirects_to_another_site_says_so(up, serve):
    other = serve(default=html("Other"))
    crawl = up.crawl(serve({"/": redirect(other.url())}).url())
    assert (crawl.indexed, other.requests) == (0, [])
    assert other.url() in crawl.note


def test_a_start_with_no_slash_is_a_folder_or_a_page_by_its_links(up, serve):
    site = serve(default=lambda handler: html(handler.path, links=["/docs/a", "/wiki/Other", "/pricing"]))
    assert set(up.gateway.crawl_urls(str(up.crawl(site.url("/docs")).id))) == {site.url("/docs"), site.url("/docs/a")}
    assert up.crawl(site.url("/wiki/Home")).indexed == 2
    assert site.hits("/pricing") == 0


def test_a_dead_site_says_why_at_once(up):
    assert "refused the connection" in up.crawl(f"127.0.0.1:{free_port()}").note


def test_robots_and_directives(up, serve, found):
    site = serve(
        {
            "/robots.txt": Reply("\ufeffUser-agent: *\nDisallow: /private\nAllow: /private/open$", type="text/plain"),
            "/": html("Home", links=["private/a", "private/open", "hub", "end"]),
            "/private/open": html("Open", "badger"),
            "/hub": Reply(html("Hub", "badger", ["leaf"]), headers={"X-Robots-Tag": "noindex"}),
            "/leaf": html("Leaf", "badger"),
            "/end": '<meta name=robots content=nofollow><p>badger <a href="never">x</a>',
        }
    )
    up.crawl(site.url())
    assert found(site, "badger") == {"/private/open", "/leaf", "/end"}
    assert site.hits("/private/a") == site.hits("/never") == 0
    assert "Disallow: /private" in why(up, site, "/private/a")[1]
    assert "X-Robots-Tag" in why(up, site, "/hub")[1]


def test_ignoring_robots_holds_for_the_crawls_own_site_alone_and_can_be_undone(up, serve, found):
    forbidding = robots("Disallow: /\nCrawl-delay: 60\nSitemap: /map")
    other = serve({"/robots.txt": robots("Disallow: /a")}, Reply(html("Other"), headers={"X-Robots-Tag": "noindex"}))
    hidden = "<meta name=robots content=none><p>ibis {0} <a rel=nofollow href=/{0}x>x</a>"
    site = serve(
        {
            "/robots.txt": forbidding,
            "/": html("Home", links=["meta", "header", other.url("/a"), other.url("/b")]),
            "/meta": hidden.format("meta"),
            "/header": Reply(html("Header", "ibis", ["headerx"]), headers={"X-Robots-Tag": "none"}),
        }
        | {path: html(path, "ibis") for path in ("/metax", "/headerx", "/listed")}
    )
    site.pages["/map"] = Reply(site.url("/listed"), type="text/plain")
    crawl = up.crawl(site.url(), CrawlSettings(scope="web", ignore_robots=True))
    site.pages["/robots.txt"] = Reply("", 503)
    assert finished(up.gateway, up.gateway.recrawl(str(crawl.id)).id).health == "ok"
    assert found(site, "ibis") == {"/meta", "/metax", "/header", "/headerx", "/listed"}
    assert (other.hits("/a"), why(up, other, "/b")[0]) == (0, "skipped")

    site.pages["/robots.txt"] = robots("Disallow: /")
    up.gateway.enqueue(site.url(), None, False, ("ignore_robots",))
    assert (finished(up.gateway, crawl.id).held, found(site, "ibis")) == (0, set())


def test_a_robots_header_takes_effect_and_ends_though_the_page_is_unchanged(up, serve, found):
    headers = {}

    def page(handler):
        return Reply(html("Page", "jackal"), 304 if handler.headers["If-None-Match"] else 200, headers | {"ETag": "1"})

    site = serve({"/": html("Home", links=["a"]), "/a": page})
    crawl = up.crawl(site.url()).id
    for rules, results in (("noindex", set()), ("noindex", set()), (None, {"/a"})):
        headers["X-Robots-Tag"] = rules
        finished(up.gateway, up.gateway.recrawl(str(crawl)).id)
        assert found(site, "jackal") == results


def test_a_sitemap_index_may_redirect_to_another_host_and_a_missing_part_is_reported(up, serve):
    store = serve()
    site = serve({"/": html("Home"), "/a": html("A"), "/sitemap.xml": redirect(store.url("/index"))})
    parts = "".join(f"<sitemap><loc>{store.url(path)}</loc></sitemap>" for path in ("/one", "/two"))
    store.pages |= {"/index": f"<sitemapindex>{parts}</sitemapindex>", "/one": site.url("/a")}
    crawl = up.crawl(site.url())
    assert (crawl.indexed, crawl.next_run) == (2, None)
    assert f"{store.url('/two')} could not be read" in crawl.note


def test_nothing_is_fetched_until_robots_txt_answers(up, serve):
    answers = iter([Reply("busy", 503), robots("")])
    site = serve({"/robots.txt": lambda handler: next(answers), "/": html("Home")})
    assert up.crawl(site.url()).indexed == 1
    assert [request.path for request in site.requests[:3]] == ["/robots.txt", "/robots.txt", "/"]


def test_sitemaps_bring_pages_that_nothing_links_to(up, serve, found):
    site = serve(default=lambda handler: html(handler.path, "cheetah"))

    def listing(kind, *paths):
        return "<all>" + "".join(f"<{kind}><loc>{site.url(path)}</loc></{kind}>" for path in paths) + "</all>"

    site.pages |= {
        "/robots.txt": robots(f"Sitemap: {site.url('/index.xml')}"),
        "/index.xml": listing("sitemap", "/index.xml", "/part.xml.gz"),
        "/part.xml.gz": Reply(gzip.compress(listing("url", "/docs/one", "/shop").encode()), type="application/gzip"),
        "/sitemap.xml": listing("url", "/docs/two"),
    }
    up.crawl(site.url("/docs/"))
    assert found(site, "cheetah") == {"/docs/", "/docs/one", "/docs/two"}


def test_a_rate_limit_pauses_the_host_and_loses_nothing(up, serve):
    answers = iter([Reply("", 429, {"Retry-After": "1"}), html("Later")])
    site = serve({"/": html("Home", links=["a"]), "/a": lambda handler: next(answers)})
    crawl = up.crawl(site.url())
    assert (crawl.indexed, crawl.failed) == (2, 0)
    refused, served = (request.time for request in site.requests if request.path == "/a")
    assert served - refused >= 1


def calendar(handler):
    year = int(re.search(r"\d+", handler.path)[0])
    return html(f"Events in {year}", "None planned.", [f"/calendar/{year + 1}"])


def catch_all(handler):
    return html("Home", "dingo", ["/real", "www.example.com/", "about/"])


def shop(handler):
    query = handler.path.partition("?")[2]
    more = [f"/shop?{query}&{name}={value}" for name in ("colour", "size") for value in ("red", "big")]
    return html("Shop", f"Hats filtered by {query}", more)


@pytest.mark.parametrize(("route", "entry"), [(calendar, "/calendar/2024"), (catch_all, "/x/"), (shop, "/shop?all=1")])
def test_a_trap_ends_says_so_and_leaves_the_real_pages(up, serve, found, route, entry):
    pages = {"/": html("Home", "dingo", [entry, "/real", "/real"]), "/real": html("Real", "dingo")}
    site = serve(pages | dict.fromkeys(["/robots.txt", "/sitemap.xml"], Reply("", 404)), default=route)
    assert "trap" in up.crawl(site.url()).note
    assert found(site, "dingo") == {"/", "/real"}
    assert len(site.requests) < 400


def test_a_gallery_whose_pages_read_alike_is_no_trap(up, serve):
    pages = {f"/?page={n}": html("Gallery", links=[f"/photo{n}", f"/?page={(n + 1) % 20}"]) for n in range(20)}
    site = serve(pages | {f"/photo{n}": html(f"Photo {n}") for n in range(20)})
    assert up.crawl(site.url("/?page=0")).indexed == 21


def test_duplicates_are_one_result_with_the_links_of_all(up, serve, found):
    preface = html("Preface", "echidna")
    site = serve(
        {
            "/": html("Home", links=["a", "b", "c", "foreign"]),
            "/a": html("A", links=["/preface?utm_source=a#top"]),
            "/b": html("B", links=["/preface/"]),
            "/c": html("C", links=["/print"]),
            "/preface": preface,
            "/preface/": preface,
            "/print": "<link rel=canonical href=/preface><p>echidna, for printing",
            "/foreign": "<link rel=canonical href=file:///doc.html><p>echidna abroad",
        }
    )
    up.crawl(site.url())
    assert found(site, "echidna") == {"/preface", "/foreign"}
    assert set(up.gateway.backlinks(site.url("/preface")).urls) == {site.url(path) for path in ("/a", "/b", "/c")}
    assert why(up, site, "/preface/")[0] == "duplicate"


@pytest.mark.parametrize("start", ["/", "/reversed"])
def test_a_page_with_text_of_its_own_is_not_folded_into_its_canonical_url(up, serve, found, start):
    article = " ".join(f"paragraph{number}" for number in range(300))
    texts = {
        "/list?page=2": f"{article} koala",
        "/list/page/3/": f"{article} koala bear",
        "/list/older": "koala " + article.replace("paragraph", "section"),
        "/list?all": f"{article} koala {article.replace('paragraph', 'chapter')}",
        "/list?print": f"Printed today. {article} koala",
    }
    site = serve({path: html("List", f"<link rel=canonical href=/list>{text}") for path, text in texts.items()})
    site.pages |= {"/list": html("List", article, texts), "/": html("Home", links=["list"])}
    site.pages["/reversed"] = html("Home", links=texts)
    up.crawl(site.url(start), CrawlSettings(scope="host"))
    assert found(site, "koala") == set(texts) - {"/list?print"}


def test_a_recrawl_follows_the_site_and_outlasts_its_fall(up, serve, found):
    names = ["same", "edited", "gone", "hidden"]
    site = serve({"/": html("Home", links=names)} | {f"/{name}": html(name, "ferret") for name in names})
    crawl = up.crawl(site.url()).id

    def recrawl():
        site.requests.clear()
        up.gateway.recrawl(str(crawl))
        return finished(up.gateway, crawl)

    recrawl()
    assert [request.status for request in site.requests if request.path in site.pages] == [304] * 5
    site.pages |= {
        "/edited": html("edited", "gecko", ["new"]),
        "/new": html("new", "gecko"),
        "/gone": Reply("", 410),
        "/hidden": "<meta name=robots content=noindex><p>ferret",
    }
    recrawl()
    assert (found(site, "ferret"), found(site, "gecko")) == ({"/same"}, {"/edited", "/new"})
    site.close()
    assert recrawl().indexed == 4
    assert found(site, "ferret") == {"/same"}


def test_a_login_stays_with_its_origin_and_is_never_shown(up, serve, found):
    other = serve(default=html("Other"))

    def members(handler):
        known = (handler.headers["Authorization"], handler.headers["X-Key"]) == ("Basic YW5uOmh1bnRlcjI=", "hunter2")
        return html("Members", "heron", [other.url()]) if known else Reply("", 401)

    site = serve({"/": members})
    up.crawl(site.url().replace("://", "://ann:hunter2@"), CrawlSettings(scope="web", headers=("X-Key: hunter2",)))
    assert found(site, "heron") == {"/"}
    assert other.hits("/") == 1
    assert not any(request.headers["Authorization"] or request.headers["X-Key"] for request in other.requests)
    assert not re.search("hunter2|YW5u", repr([up.gateway.status(), up.gateway.why(site.url())]))


def test_no_link_redirect_or_sitemap_leads_to_another_private_address(up, serve, second_loopback):
    inner = serve(default=html("Inner"), host=second_loopback)
    pages = {
        "/robots.txt": robots(f"Sitemap: {inner.url('/map')}"),
        "/": html("Home", links=[inner.url("/linked"), "hop"]),
        "/hop": redirect(inner.url("/hopped")),
    }
    up.crawl(serve(pages).url(), CrawlSettings(scope="web"))
    assert inner.requests == []
    assert f"--allow-network {second_loopback}" in why(up, inner, "/linked")[1]
    up.crawl(serve(pages).url(), CrawlSettings(scope="web", allow_network=(second_loopback,)))
    assert inner.hits("/linked") == inner.hits("/hopped") == 1


def test_every_page_that_is_left_out_has_its_reason(up, serve):
    pages = {
        "/film": Reply("x", type="video/mp4"),
        "/app": "<div id=root></div><script src=app.js></script>",
        "/huge": Reply("", headers={"Content-Length": 2**40}),
        "/missing": Reply("", 404),
        "/draft": html("Draft"),
        "/one": html("One", links=["two"]),
    }
    site = serve(pages | {"/": html("Home", links=pages)})
    crawl = up.crawl(site.url(), CrawlSettings(depth=1, exclude=("/draft",), render="never"))
    reasons = {"content_type", "javascript", "too_large", "http_404", "excluded", "depth"}
    assert {counted.reason: counted.count for counted in crawl.reasons} == dict.fromkeys(reasons, 1)
    assert all(up.gateway.why(site.url(path)).found_on == site.url() for path in pages)

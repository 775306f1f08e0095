import gzip

import pytest

from nodes.crawling.policy.robots import Robots
from rmi.limits.fetching import CRAWL_DELAY_SECONDS, ROBOTS_BYTES
from rmi.visits import RobotsFile, SitemapFile
from tests.site import Reply, redirect


@pytest.mark.parametrize(
    ("text", "forbidden", "allowed"),
    [
        ("\ufeffUser-agent: *\nDisallow: /a", "/a", "/b"),
        ("User-agent: *\rDisallow: /*.pdf$ # no\r", "/x/y.pdf", "/x/y.pdf?z"),
        ("User-agent: *\r\nDisallow: /\r\nAllow: /docs/\r\n", "/a", "/docs/a"),
        ("User-agent: *\nDisallow: /a\nAllow: /a\nDisallow: /b", "/b", "/a"),
        ("User-agent: *\nDisallow: /a\n\nUSER-AGENT: googol/1.0\nDisallow: /b", "/b", "/a"),
        ("User-agent: Go\nUser-agent: Googlebot\nDisallow: /\nUser-agent: *\nDisallow: /b", "/b", "/a"),
        ("User-agent: Googol\nDisallow: /a\nUser-agent: x\nDisallow: /\nUser-agent: Googol\nDisallow: /b", "/b", "/c"),
        ("User-agent: x\n\nUser-agent: *\nDisallow: /é", "/%C3%A9", "/e"),
        ("User-agent: *\nDisallow: /*?", "/a?b", "/a"),
        ("User-agent: *\nCrawl-delay: 1\n\nUser-agent: x\nDisallow: /\nUser-agent: *\nDisallow: /a", "/a", "/b"),
        ("User-agent: *\nAllow: /*?p=\nDisallow: /admin/", "/admin/x?p=2", "/x?p=2"),
        ("User-agent: *\nDisallow: /*?\nAllow: /en/", "/de/a?b", "/en/a?b"),
        ("User-agent: Googol\nUnknown: x\nCrawl-delay: 1\nUser-agent: x\nDisallow: /a", "/a", "/b"),
        ("User-agent: *\nDisallow: /\nUser-agent: Googol\nDisallow:\nDisallow: /a%2fb", "/a%2Fb", "/a/b"),
        ("User-agent: *\nDisallow: /%7Ea$b%2A", "/~a$b*", "/~a$bc"),
        ("User-agent: *\nDisallow: /" + "*a" * 50 + "$", "/" + "a" * 50, "/" + "a" * 999 + "b"),
    ],
)
def test_rules(text, forbidden, allowed):
    robots = Robots(text)
    assert robots.refusal(f"http://a.org{forbidden}").reason == "robots"
    assert robots.refusal(f"http://a.org{allowed}") is None


def test_the_refusal_quotes_the_rule_that_decided():
    robots = Robots("User-agent: *\nDisallow: /a\nAllow: /a/b\nDisallow: /a/b/*?c=")
    assert '"Disallow: /a/b/*?c="' in robots.refusal("http://a.org/a/b/x?c=1").detail


def test_delay_and_sitemaps():
    robots = Robots("Sitemap: http://a.org/s.xml\nUser-agent: *\nCrawl-delay: 86400")
    assert (robots.delay, robots.sitemaps) == (CRAWL_DELAY_SECONDS, ["http://a.org/s.xml"])
    assert Robots("User-agent: *\nCrawl-delay: nan").delay is None


@pytest.mark.parametrize("reply", [Reply("x", 404), Reply("x", 403), redirect("/robots.txt"), redirect("//127.0.0.2/")])
async def test_an_unavailable_file_allows_everything(read, reply):
    assert (await read(reply, "/robots.txt", kind="robots")).visit.outcome == RobotsFile("")


@pytest.mark.parametrize("status", [429, 500, 503])
async def test_an_unreachable_file_is_tried_again(read, status):
    assert (await read(Reply("x", status), "/robots.txt", kind="robots")).visit.outcome.transient


async def test_the_file_is_read_through_redirects_and_cut_at_a_whole_line(read):
    read.site.pages["/moved"] = "User-agent: *\n" + "Disallow: /private/\n" * 40_000
    text = (await read(redirect("/moved"), "/robots.txt", kind="robots")).visit.outcome.text
    assert ROBOTS_BYTES - 30 < len(text) <= ROBOTS_BYTES
    assert text.endswith("Disallow: /private/")


async def test_rules_are_utf8_whatever_else_the_file_holds(read):
    body = b"# caf\xe9\nUser-agent: *\nDisallow: /" + "é".encode()
    text = (await read(Reply(body, type="text/plain"), "/robots.txt", kind="robots")).visit.outcome.text
    assert Robots(text).refusal("http://a.org/%C3%A9")


URLSET = """<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:image="http://www.google.com/schemas/sitemap-image/1.1">
<url><image:image><image:loc>http://a.org/i.png</image:loc></image:image><loc>
  http://a.org/one </loc></url><url><loc>http://a.org/two?a=1&amp;b=2</loc></url></urlset>"""
TWO = "http://a.org/two?a=1&b=2"


@pytest.mark.parametrize(
    "body",
    [
        URLSET,
        gzip.compress(URLSET.encode()),
        "\ufeff\n\n" + URLSET,
        URLSET.replace("UTF-8", "UTF-16").encode("utf-16"),
        URLSET.replace("www.sitemaps.org/schemas/sitemap/0.9", "www.google.com/schemas/sitemap/0.84"),
        URLSET.replace("&amp;", "&"),
        f"<urlset><url><loc>http://a.org/one</loc></url><url><loc><![CDATA[{TWO}]]></loc></url></urlset>",
        f"\ufeffhttp://a.org/one\r\n\r\n{TWO}\r\n",
        f"<rss><channel><item><link>http://a.org/one</link></item><item><link>{TWO}</link></item></channel></rss>",
        f'<feed xmlns="urn:a"><entry><link href="http://a.org/one"/></entry><entry><link href="{TWO}"/></entry></feed>',
    ],
    ids=lambda body: str(len(body)),
)
async def test_every_form_of_sitemap(read, body):
    visited = await read(Reply(body, type="application/x-gzip"), "/sitemap.xml.gz", kind="sitemap")
    assert visited.visit.outcome == SitemapFile(["http://a.org/one", TWO], [], visited.visit.url)


async def test_an_index_of_sitemaps_and_a_page_that_is_none(read):
    index = await read("<sitemapindex><sitemap><loc>/a.xml</loc></sitemap></sitemapindex>", kind="sitemap")
    assert index.visit.outcome == SitemapFile([], [read.site.url("/a.xml")], index.visit.url)
    assert (await read("<!doctype html><p>Welcome", kind="sitemap")).visit.outcome.reason == "not_a_sitemap"


async def test_a_sitemap_cannot_pull_in_a_file(read, tmp_path):
    (tmp_path / "own").write_text("private")
    body = f'<!DOCTYPE u [<!ENTITY e SYSTEM "{tmp_path}/own">]><urlset><url><loc>http://a.org/&e;</loc></url></urlset>'
    assert "private" not in repr((await read(body, kind="sitemap")).visit.outcome)

import pytest
from hypothesis import given, settings

from nodes.crawling.policy.robots import Robots
from nodes.crawling.policy.scope import CrawlScope
from nodes.crawling.urls import folder_of, normalize, page_url, parse_typed
from rmi.crawls import CrawlSettings
from tests.nodes.crawling.test_urls import hrefs


@pytest.mark.parametrize(
    ("written", "route"),
    [
        ("#/a/b?c=d", "#/a/b?c=d"),
        ("#!a", "#!a"),
        ("#/é %7e#part", "#/%C3%A9%20~"),
        ("#/", ""),
        ("#!/", ""),
        ("#a/", ""),
    ],
)
def test_only_a_route_stays_in_a_pages_url(written, route):
    assert page_url(written, "https://a.org/app/#/old") == parse_typed(f"a.org/app/{written}").url
    assert page_url(written, "https://a.org/app/") == f"https://a.org/app/{route}"


@settings(max_examples=300)
@given(hrefs, hrefs)
def test_a_route_has_one_spelling_and_leaves_its_document_alone(href, route):
    if url := page_url(f"{href}#/{route}", "http://example.org/a/b?c=d"):
        assert page_url(url) == url and url.isascii() and url.isprintable() and url.count("#") <= 1
        assert folder_of(url) == folder_of(normalize(url))


@pytest.mark.parametrize(
    "start", ["http://a.org/app/#/guide/intro", "http://a.org/app/index.html#/a", "http://a.org/app"]
)
def test_the_scope_is_that_of_the_document_and_globs_see_the_route(start):
    scope = CrawlScope(start, CrawlSettings(exclude=("/old",)))
    assert [scope.refusal(f"http://a.org/app{rest}") for rest in ("/", "/#/other", "#/older")] == [None] * 3
    assert [scope.refusal(f"http://a.org/{rest}").reason for rest in ("#/app/", "app/#/old/a")] == ["scope", "excluded"]


def test_robots_rules_see_no_route():
    robots = Robots("User-agent: *\nDisallow: /closed/$\nDisallow: /*?")
    assert robots.refusal("http://a.org/closed/#/a") and not robots.refusal("http://a.org/#/a?b=c")

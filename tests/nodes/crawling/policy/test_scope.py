import math

import pytest

from nodes.crawling.address_guard import may_connect
from nodes.crawling.policy.scope import CrawlScope, base_after_reading, base_after_redirect, start_moved
from nodes.crawling.settings import access_for, check_settings
from rmi.crawls import CrawlSettings
from rmi.errors import InvalidRequest


def refusal(start, url, **settings):
    return CrawlScope(start, CrawlSettings(**settings)).refusal(url)


@pytest.mark.parametrize("start", ["http://a.org/docs/", "http://a.org/docs", "https://a.org/docs/index.html?x=/y"])
def test_the_default_scope_is_the_folder_over_either_scheme(start):
    for inside in ("http://a.org/docs/a/b", "https://a.org/docs/", "http://a.org/docs"):
        assert refusal(start, inside) is None
    for outside in ("http://a.org/docs-old/", "http://a.org/", "http://a.org:81/docs/", "http://a.org.b.org/docs/"):
        assert refusal(start, outside).reason == "scope"


def test_a_refusal_names_the_scope_that_would_admit_the_url():
    start = "http://www.a.co.uk/docs/"
    for url, wider in [("http://www.a.co.uk/", "host"), ("http://b.a.co.uk/", "domain"), ("http://b.co.uk/", "web")]:
        assert f"--scope {wider} would" in refusal(start, url).detail
        assert refusal(start, url, scope=wider) is None


@pytest.mark.parametrize(
    ("start", "url"),
    [
        ("http://ann.github.io/", "http://bob.github.io/"),
        ("http://a.org/", "http://nota.org/"),
        ("http://10.0.0.1/", "http://11.0.0.1/"),
    ],
)
def test_a_domain_ends_at_its_public_suffix(start, url):
    assert refusal(start, url, scope="domain").reason == "scope"


@pytest.mark.parametrize(
    ("glob", "matched", "spared"),
    [
        ("*.pdf", "/a/b.pdf?download=1", "/a/pdf"),
        ("/private", "/private/a", "/privateer"),
        ("/blog/*", "/blog/a/b", "/old/blog/a"),
        ("blog/*", "/old/blog/a", "/weblog/a"),
        ("*/drafts/*", "/a/drafts/b", "/a/drafts.html"),
        ("http://a.org/v[12]/", "/v2/a", "/v3/a"),
        ("a.org/page?.html", "/page1.html", "/page10.html"),
        ("*?*", "/a?b", "/a"),
        ("/café/*", "/caf%C3%A9/a", "/cafe/a"),
    ],
)
def test_globs(glob, matched, spared):
    start = "http://a.org/"
    assert refusal(start, f"http://a.org{matched}", exclude=(glob,)).reason == "excluded"
    assert refusal(start, f"http://a.org{spared}", exclude=(glob,)) is None
    assert refusal(start, f"http://a.org{matched}", include=(glob,)) is None
    assert refusal(start, f"http://a.org{spared}", include=(glob,)).reason == "not_included"
    assert refusal(start, start, include=(glob,)) is None


def test_a_crawl_with_a_cookie_does_not_log_itself_out():
    for path in ("/logout", "/users/sign_out/", "/wp-login.php?action=logout&nonce=1"):
        assert refusal("http://a.org/", f"http://a.org{path}", headers=("Cookie: a=b",)).reason == "logout"
        assert refusal("http://a.org/", f"http://a.org{path}") is None
    assert refusal("http://a.org/", "http://a.org/help/logout.html", headers=("Cookie: a=b",)) is None


@pytest.mark.parametrize(
    ("target", "reason"),
    [
        ("/doku.php?id=a&do=logout&sectok=1f", "logout"),
        ("/index.php?title=Special:UserLogout&returnto=A", "logout"),
        ("/Account/LogOff", "logout"),
        ("/doku.php?id=a&do=edit", "action"),
        ("/wp-admin/post.php?post=7&_wpnonce=1f", "action"),
        ("/doku.php?id=edit&sectok=", None),
        ("/blog/how-to-logout", None),
        ("/list?action=editors", None),
    ],
)
def test_a_crawl_that_signs_in_follows_no_link_that_acts(target, reason):
    assert getattr(refusal("http://a.org/", f"http://a.org{target}", login="/in"), "reason", None) == reason


def test_a_url_past_the_limit_is_refused():
    assert refusal("http://a.org/", "http://a.org/" + "a" * 3000).reason == "url_too_long"


def test_where_a_start_may_move():
    for target in ("https://www.a.org/", "http://a.org/b", "https://a.org:8443/"):
        assert start_moved("http://a.org/", target)
    for target in ("http://b.org/", "http://a.org:81/", "https://a.org.b.org/"):
        assert not start_moved("http://a.org/", target)
    assert base_after_redirect("http://a.org/", "https://www.a.org/en/home") == "https://www.a.org/"
    assert base_after_redirect("http://a.org/docs", "http://a.org/manual/") == "http://a.org/manual/"


def test_a_start_with_nothing_below_it_is_a_page_of_its_folder():
    assert base_after_reading("http://a.org/wiki/Home", ["http://a.org/wiki/Other"]) == "http://a.org/wiki/"
    assert base_after_reading("http://a.org/docs", ["http://a.org/", "https://a.org/docs/a"]) == "http://a.org/docs"


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"depth": -1}, "--depth"),
        ({"max_pages": 0}, "--max-pages"),
        ({"delay": math.nan}, "--delay"),
        ({"every": math.nan}, "--every"),
        ({"connections": 0}, "--connections"),
        ({"include": ("",)}, "--include"),
        ({"allow_network": ("intranet",)}, "--allow-network"),
        ({"content": "div["}, "selector"),
        ({"drop": ("//div[",)}, "--drop.*XPath"),
        ({"fields": ("title=h1[",)}, "--field.*CSS"),
        ({"headers": ("Bearer hunter2",)}, "--header"),
        ({"headers": ("Cookie: hunter2\r\nHost: b",)}, "Cookie"),
    ],
)
def test_bad_settings_are_named_and_secrets_are_not(settings, named):
    with pytest.raises(InvalidRequest, match=named) as error:
        check_settings(CrawlSettings(**settings))
    assert "hunter2" not in str(error.value)


def test_a_private_start_allows_its_own_address_only():
    access = access_for("http://10.1.2.3:81/", CrawlSettings(headers=("A:  b: c",), allow_network=("192.168.1.7/24",)))
    assert (access.origin, access.headers) == ("http://10.1.2.3:81", (("A", "b: c"),))
    assert access.networks == ("10.1.2.3/32", "192.168.1.0/24")
    assert may_connect("10.1.2.3", access.networks) and may_connect("::ffff:192.168.1.9", access.networks)
    assert not may_connect("10.1.2.4", access.networks)


def test_the_guard_passes_public_addresses_only():
    private = (
        "127.0.0.1 0.0.0.0 10.0.0.1 172.16.0.1 192.168.0.1 169.254.1.1 100.64.0.1 224.0.0.1 255.255.255.255 :: ::1 "
        "fe80::1%eth0 fc00::1 fec0::1 ff0e::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:a00:1:: 2001::1 name"
    )
    assert [address for address in private.split() if may_connect(address, ())] == []
    assert all(may_connect(address, ()) for address in ("93.184.216.34", "2606:2800::1", "64:ff9b::5db8:d822"))

"""Cookies on their way from one task's responses, through the frontier's store, to another task's request."""

import httpx
import msgspec
import pytest

from nodes.crawling.fetch.cookie_jar import CookieJar
from nodes.crawling.fetch.fetcher import Fetcher
from nodes.crawling.policy.cookies import CookieStore
from nodes.crawling.urls import hostname_of
from rmi.limits import sessions as limits
from rmi.visits import Access, Cookie
from tests.nodes.crawling.conftest import LOOPBACK
from tests.site import redirect


def jar_for(store, url):
    return CookieJar(Access(cookies=store.of_host(hostname_of(url))))


def receive(store, url, *lines):
    jar = jar_for(store, url)
    jar.extract(url, httpx.Headers([(b"Set-Cookie", line.encode("latin-1")) for line in lines]))
    store.update(msgspec.msgpack.decode(msgspec.msgpack.encode(jar.changes()), type=list[Cookie]))


def sent(store, url):
    return jar_for(store, url).header(url).decode("latin-1")


@pytest.mark.parametrize(
    ("source", "line", "given", "withheld"),
    [
        ("http://a.org/", "k=v", "https://a.org:8443/x", "http://www.a.org/"),
        ("http://www.a.org/", "k=v; Domain=A.org", "http://deep.b.a.org/", "http://nota.org/"),
        ("http://a.org/docs/page", "k=v", "http://a.org/docs/more/x", "http://a.org/docsearch"),
        ("http://a.org/docs/page", "k=v; Path=nonsense", "http://a.org/docs", "http://a.org/"),
        ("http://a.org/", "k=v; Path=/app; HttpOnly; SameSite=Lax", "http://a.org/app?x", "http://a.org/"),
        ("https://a.org/", "k=v; Secure", "https://a.org/", "http://a.org/"),
        ("http://wiki/", "k=v; Domain=wiki", "http://wiki/", "http://a.wiki/"),
        ("http://localhost:81/", "k=v; Version=1", "http://localhost:81/", "http://a.localhost/"),
        ("http://[::1]:81/", "k=v", "http://[::1]:81/", "http://[::2]:81/"),
        ("http://10.0.0.1/", "k=v; Max-Age=" + "9" * 30, "http://10.0.0.1/", "http://11.0.0.1/"),
        ("http://xn--ls8h.example/", 'k="\xe9 a=b"', "http://xn--ls8h.example/", "http://example/"),
    ],
)
def test_a_cookie_goes_back_only_where_it_belongs(source, line, given, withheld):
    receive(store := CookieStore(), source, line)
    assert (sent(store, given), sent(store, withheld)) == (line.partition(";")[0], "")


@pytest.mark.parametrize(
    ("source", "line"),
    [
        ("http://a.org/", "k=v; Domain=b.org"),
        ("http://a.org/", "k=v; Domain=www.a.org"),
        ("http://a.co.uk/", "k=v; Domain=co.uk"),
        ("http://ann.github.io/", "k=v; Domain=github.io"),
        ("http://10.0.0.1/", "k=v; Domain=0.0.1"),
        ("http://a.org/", "k=v; Expires=Thu, 01 Jan 2015 00:00:00 GMT"),
        ("http://a.org/", "no value"),
        ("http://a.org/", "k=" + "v" * limits.COOKIE_BYTES),
    ],
    ids=range(8),
)
def test_a_cookie_that_must_be_ignored(source, line):
    receive(store := CookieStore(), source, line)
    assert len(store) == 0


def test_cookies_are_replaced_deleted_and_expire():
    store, url = CookieStore(), "http://a.org/docs/x"
    receive(store, url, "a=1; Path=/", "b=1; Path=/", "a=deep")
    receive(store, url, "a=2; Path=/", "b=2; Path=/", "b=; Path=/; Max-Age=0")
    store.update([Cookie("old", "1", "a.org", expires=1)])
    assert sent(store, url) == "a=deep; a=2"


def test_the_store_is_bounded_and_keeps_the_domain_in_use():
    store = CookieStore()
    for number in range(2 * limits.DOMAIN_COOKIES):
        receive(store, "http://a.org/", f"k{number}=v")
    for number in range(limits.CRAWL_COOKIES):
        store.update([Cookie("k", "v", f"host{number}.org")])
        assert len(store.of_host("a.org")) == limits.DOMAIN_COOKIES
    assert len(store) == limits.CRAWL_COOKIES


async def test_a_header_that_the_user_gave_stands_and_a_login_stays_with_its_origin(serve):
    other = serve({"/": "elsewhere"})
    site = serve({"/": redirect(other.url())})
    cookies = (Cookie("a", "site", site.host), Cookie("b", "site", site.host))
    access = Access(site.origin, (("Cookie", "a=user"),), LOOPBACK.networks, cookies, (site.origin,))
    async with Fetcher() as fetcher:
        await fetcher.fetch(site.url(), access, follow=True)
    assert [server.requests[0].headers["Cookie"] for server in (site, other)] == ["a=user; b=site", None]


@pytest.mark.parametrize("status", [302, 303, 307])
async def test_a_body_follows_only_some_redirects_and_never_to_another_origin(serve, status):
    received = []

    def answering(reply):
        def answer(handler):
            received.append((handler.command, handler.rfile.read(int(handler.headers["Content-Length"] or 0))))
            return reply

        return answer

    other = serve({"/": answering("elsewhere")})
    site = serve({"/": answering(redirect("/next", status)), "/next": answering(redirect(other.url(), status))})
    async with Fetcher() as fetcher:
        await fetcher.fetch(site.url(), LOOPBACK, follow=True, method="POST", content=b"secret")
    assert received == ([("POST", b"secret")] * 2 if status == 307 else [("POST", b"secret"), *[("GET", b"")] * 2])

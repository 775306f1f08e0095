import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nodes.crawling.links import LinkResolver
from nodes.crawling.urls import host_of, hostname_of, is_loopback, normalize, origin_of, parse_typed
from rmi.errors import InvalidURL

PIECES = [*"/.%?&=#;@:~ \\\n\té()a2E", "..", "%2e", "%7e", "%2F", "%25", "utm_x=1", ";jsessionid=1", "http:", "//"]
hrefs = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=12).map("".join)


@pytest.mark.parametrize(
    ("written", "normal"),
    [
        ("HTTP://Example.ORG:80", "http://example.org/"),
        ("https://example.org:443/a/./b/../c#part", "https://example.org/a/c"),
        ("http://user:secret@example.org/@me", "http://example.org/@me"),
        ("http://example.org/%7euser/%c3%a9/é", "http://example.org/~user/%C3%A9/%C3%A9"),
        ("http://example.org/a%2fb/100%", "http://example.org/a%2Fb/100%25"),
        ("http://example.org/Product/ABC", "http://example.org/Product/ABC"),
        ("http://example.org/a?", "http://example.org/a"),
        ("http://example.org/a?utm_source=x&b=2&fbclid=y&a=1", "http://example.org/a?b=2&a=1"),
        ("http://example.org/a;jsessionid=0A1B?PHPSESSID=x&sessionid=abc1", "http://example.org/a"),
        ("http://example.org/(S(lit3py55t21z5v55vlm25s55))/a.aspx", "http://example.org/a.aspx"),
        ("http://example.org/?sid=0123456789abcdef0123456789abcdef", "http://example.org/"),
        ("http://example.org/?sid=42&session_id=7&ref=main", "http://example.org/?sid=42&session_id=7&ref=main"),
        ("http://bücher.example/", "http://xn--bcher-kva.example/"),
        ("http://0x7f.1/", "http://127.0.0.1/"),
        (" \n http://example.org/a\nb ", "http://example.org/ab"),
        ("http://[broken", None),
        ("mailto:someone@example.org", None),
        ("file:///etc/hosts", None),
        ("relative/path", None),
        ("http://example.org/\ud800", None),
    ],
)
def test_normalisation(written, normal):
    assert normalize(written) == normal


@settings(max_examples=300)
@given(hrefs)
def test_normalising_twice_changes_nothing(href):
    if url := normalize(href, "http://example.org/a/b?c=d"):
        assert normalize(url) == url
        assert url.isascii() and url.isprintable() and " " not in url and "#" not in url
        assert "@" not in host_of(url)
        assert url.startswith(origin_of(url) + "/")


@given(hrefs, st.text(max_size=5))
def test_a_fragment_or_tracking_never_makes_another_page(href, fragment):
    url = normalize(f"http://example.org/{href}")
    assert normalize(f"{url}#{fragment}") == url
    assert normalize(f"{url}{'&' if '?' in url else '?'}utm_medium=mail") == url


@settings(max_examples=300)
@given(hrefs)
def test_the_cache_by_folder_resolves_as_the_page_itself_would(href):
    for base in ("http://example.org/a/one?x=/y", "http://example.org/a/two"):
        assert LinkResolver(base).resolve([href])[0] == normalize(href.partition("#")[0], base)


def test_parts_of_a_url():
    url = "https://[::1]:8443/a?b=http://c/"
    assert (origin_of(url), host_of(url), hostname_of(url)) == ("https://[::1]:8443", "[::1]:8443", "::1")
    assert all(map(is_loopback, ["localhost", "app.localhost", "127.8.0.1", "::1", "::ffff:7f00:1"]))
    assert not any(map(is_loopback, ["127.example.org", "localhost.example.org", "notlocalhost", "10.0.0.1"]))


@pytest.mark.parametrize(
    ("typed", "url", "guessed"),
    [
        ("example.org/docs", "https://example.org/docs", True),
        ("intranet:8080", "https://intranet:8080/", True),
        ("example.org/?next=http://other.org", "https://example.org/?next=http://other.org", True),
        ("example.org:80", "http://example.org/", False),
        (" 127.0.0.1:8000 ", "http://127.0.0.1:8000/", False),
        ("localhost:8000/a", "http://localhost:8000/a", False),
        ("HTTP://example.org", "http://example.org/", False),
    ],
)
def test_typed_urls(typed, url, guessed):
    assert parse_typed(typed) == (url, guessed, None)


def test_credentials_leave_the_url_for_a_header():
    assert parse_typed("ann:p%40ss@localhost/") == ("http://localhost/", False, "Basic YW5uOnBAc3M=")


@pytest.mark.parametrize(
    "typed",
    ["", "two words", "ftp://a.org", "mailto:a@b.org", "http://", "/etc/hosts", "42", "a..b", "http://u:hunter2@a:b/"],
)
def test_what_is_not_a_url_is_refused_without_its_password(typed):
    with pytest.raises(InvalidURL) as refusal:
        parse_typed(typed)
    assert "hunter2" not in str(refusal.value)

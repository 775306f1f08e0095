"""The cookies of one task: those that it was given, as its responses change them.

It runs in downloaders and site tools. httpx parses and writes the headers. Its default policy is Netscape's, which
sends a host's cookies to its subdomains and knows no public suffix, so the policy here is that of RFC 6265.
"""

import functools
import http.cookiejar
import urllib.request

import httpx
from msgspec.structs import replace

from nodes.crawling.policy.cookies import cookie_host, domain_matches
from nodes.crawling.urls import hostname_of, origin_of, target_of
from rmi.limits import sessions as limits
from rmi.visits import Access, Cookie

# Latin-1 maps each byte to one character, so a cookie goes back exactly as it came.
_ENCODING = "latin-1"
_LATEST_EXPIRY = 2**40


class CookieJar:
    """It costs nothing until it has a cookie."""

    def __init__(self, access: Access) -> None:
        self._given = access.cookies
        self._origins = access.login_origins
        self._changed = False

    def header(self, url: str) -> bytes:
        """The value of the Cookie header for a request. Empty for none."""
        if not (self._given or self._changed) or not self._serves(url):
            return b""
        self._cookies.set_cookie_header(request := self._request_for(url))
        return b"".join(value for _, value in request.headers.raw)

    def extract(self, url: str, headers: httpx.Headers) -> None:
        lines = [line for name, line in headers.raw if name.lower() == b"set-cookie"] if "set-cookie" in headers else []
        if not lines or not self._serves(url):
            return
        self._changed, request = True, self._request_for(url)
        # One at a time, since the jar would apply all deletions first.
        for line in lines[-limits.DOMAIN_COOKIES :]:
            response = httpx.Response(200, headers=[(b"set-cookie", line)], request=request)
            response.headers.encoding = _ENCODING
            self._cookies.extract_cookies(response)

    def all(self) -> tuple[Cookie, ...]:
        if not self._changed:
            return self._given
        return tuple(Cookie(c.name, c.value or "", c.domain, c.path, c.secure, c.expires) for c in self._cookies.jar)

    def changes(self) -> tuple[Cookie, ...]:
        """The cookies that were deleted, and those that were set to something new."""
        if not self._changed:
            return ()
        cookies = self.all()
        kept = {(cookie.domain, cookie.path, cookie.name) for cookie in cookies}
        deleted = (replace(old, expires=0) for old in self._given if (old.domain, old.path, old.name) not in kept)
        return (*deleted, *(cookie for cookie in cookies if cookie not in self._given))

    def _serves(self, url: str) -> bool:
        return not self._origins or origin_of(url) in self._origins

    def _request_for(self, url: str) -> httpx.Request:
        """A stand-in for the jar to work on."""
        self._cookies.jar.set_policy(_Policy(hostname := hostname_of(url)))
        stand_in = f"{url.partition(':')[0]}://{cookie_host(hostname)}{target_of(url)}"
        request = httpx.Request("GET", stand_in, stream=httpx.ByteStream(b""))
        request.headers.encoding = _ENCODING
        return request

    @functools.cached_property
    def _cookies(self) -> httpx.Cookies:
        cookies = httpx.Cookies()
        for given in self._given:
            cookies.set(given.name, given.value, given.domain, given.path)
        attributes = {(given.domain, given.path, given.name): (given.secure, given.expires) for given in self._given}
        for cookie in cookies.jar:
            cookie.secure, cookie.expires = attributes[cookie.domain, cookie.path, cookie.name]
        return cookies


class _Policy(http.cookiejar.DefaultCookiePolicy):
    def __init__(self, hostname: str) -> None:
        super().__init__()
        self._hostname = hostname

    def set_ok(self, cookie: http.cookiejar.Cookie, request: urllib.request.Request) -> bool:
        cookie.version, cookie.expires = 0, cookie.expires and min(cookie.expires, _LATEST_EXPIRY)
        if not cookie.path.startswith("/"):
            cookie.path = target_of(request.full_url).partition("?")[0].rpartition("/")[0] or "/"
        if cookie.value is None or len(cookie.name + cookie.value + cookie.path) > limits.COOKIE_BYTES:
            return False
        return domain_matches(self._hostname, cookie.domain)

    def domain_return_ok(self, domain: str, request: urllib.request.Request) -> bool:
        return domain_matches(self._hostname, domain)

    def return_ok(self, cookie: http.cookiejar.Cookie, request: urllib.request.Request) -> bool:
        return not cookie.is_expired() and (not cookie.secure or request.type == "https")

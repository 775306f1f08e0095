"""Decides which URLs belong to a crawl: its scope, and its include and exclude globs. Used by the frontier."""

import fnmatch
import functools
import re
from collections.abc import Callable, Iterable
from urllib.parse import unquote

from nodes.crawling.policy.logins import ACTION, LOGOUT, is_action_url, is_logout_url, sends_cookie
from nodes.crawling.urls import folder_of, host_of, hostname_of, is_address, origin_of, target_of
from rmi.crawls import CrawlSettings
from rmi.hash_routes import route_of, without_fragment
from rmi.limits.fetching import URL_CHARACTERS
from rmi.visits import Skipped

_TOO_LONG = Skipped("url_too_long", f"The URL is longer than the limit of {URL_CHARACTERS} characters.")


class CrawlScope:
    """The URLs that the settings allow, relative to `start`. The start URL itself is always in scope."""

    def __init__(self, start: str, settings: CrawlSettings) -> None:
        self._start = start
        self._kind = settings.scope
        self._host = host_of(start)
        self._folder = _scope_folder(start) if self._kind == "prefix" else "/"
        self._prefixes = tuple(f"{scheme}://{self._host}{self._folder}" for scheme in ("http", "https"))
        self._domain = domain_of(hostname_of(start)) if self._kind == "domain" else ""
        self._signs_in = bool(settings.login)
        self._has_session = sends_cookie(settings.headers) or self._signs_in
        self._include = [_Glob(glob) for glob in settings.include]
        self._exclude = [_Glob(glob) for glob in settings.exclude]

    @property
    def site(self) -> str:
        """The value of `site:` that covers the scope. Empty for the whole web."""
        return "" if self._kind == "web" else self._domain or self._host + self._folder

    def refusal(self, url: str) -> Skipped | None:
        """Why the URL is left out, or None if it is in scope."""
        if not url.startswith(self._prefixes) and url != self._start and (outside := self._outside(url)):
            return Skipped("scope", outside)
        if len(url) > URL_CHARACTERS:
            return _TOO_LONG
        if url == self._start:
            return None
        if self._has_session and is_logout_url(url):
            return LOGOUT
        if self._signs_in and is_action_url(url):
            return ACTION
        for glob in self._exclude:
            if glob.matches(url):
                return Skipped("excluded", f"It matches --exclude {glob.text!r}.")
        if self._include and not any(glob.matches(url) for glob in self._include):
            globs = ", ".join(repr(glob.text) for glob in self._include[:5])
            return Skipped("not_included", f"It matches no --include ({globs}). Add one that it matches.")
        return None

    def _outside(self, url: str) -> str | None:
        if self._kind == "web":
            return None
        if self._kind == "domain":
            if f".{hostname_of(url)}".endswith(f".{self._domain}"):
                return None
            return f"It is outside the domain {self._domain} (--scope domain). --scope web would include it."
        if host_of(url) != self._host:
            wider = "domain" if _may_share_domain(hostname_of(url), hostname_of(self._start)) else "web"
            return f"It is not on the host {self._host} (--scope {self._kind}). --scope {wider} would include it."
        if _path_of(url) + "/" == self._folder:
            return None
        return f"It is outside the folder {self._folder} (--scope prefix). --scope host would include it."


def start_moved(start: str, target: str) -> bool:
    """Whether a redirect of the start URL stays on its site: another path, https, or `www.` added or dropped."""
    if start.startswith("http:") and target.startswith("https:"):
        return hostname_of(start).removeprefix("www.") == hostname_of(target).removeprefix("www.")
    return host_of(start).removeprefix("www.") == host_of(target).removeprefix("www.")


def base_after_redirect(base: str, target: str) -> str:
    """The scope's base URL after the start redirected. A `/` that leads to `/en/home` still means the whole site."""
    folder = _scope_folder(base)
    return origin_of(target) + folder if target_of(target).startswith(folder) else target


def base_after_reading(base: str, links: Iterable[str]) -> str:
    """The scope's base URL after the start page is read.

    Until then `/docs` is assumed to be a folder. If it links to nothing below itself it is a page, like `/wiki/Home`,
    and the scope is its parent folder.
    """
    below = host_of(base) + _scope_folder(base)
    return base if any(link.partition("://")[2].startswith(below) for link in links) else folder_of(base)


def _path_of(url: str) -> str:
    return target_of(without_fragment(url)).partition("?")[0]


def _scope_folder(start: str) -> str:
    folder, _, name = _path_of(start).rpartition("/")
    is_file = not name or re.search(r"\.[A-Za-z][A-Za-z\d]{1,4}$", name)
    return f"{folder}/" if is_file else f"{folder}/{name}/"


class _Glob:
    """Matches a whole URL, its path or its hash route, with or without the query, and everything below a match."""

    def __init__(self, text: str) -> None:
        self.text = text
        # Next to a star, a question mark can only mean the start of a query.
        pattern = re.sub(r"(?<=\*)\?|\?(?=\*)", "[?]", unquote(text))
        self._on_path = pattern.startswith("/")
        starts = [pattern] if self._on_path else [pattern, f"*/{pattern}"]
        ends = ["*"] if pattern.endswith("/") else ["", "/*", "[?]*"]
        self._match = re.compile("|".join(fnmatch.translate(start + end) for start in starts for end in ends)).match

    def matches(self, url: str) -> bool:
        if "#" in url and (self.matches(without_fragment(url)) or self._match(unquote(route_of(url).lstrip("#!")))):
            return True
        return self._match(unquote(target_of(url) if self._on_path else url)) is not None


def _may_share_domain(one: str, other: str) -> bool:
    """The cheap test comes first, so that most crawls never load the list of suffixes."""
    return one.split(".")[-2:] == other.split(".")[-2:] and domain_of(one) == domain_of(other)


def domain_of(hostname: str) -> str:
    return hostname if is_address(hostname) else _private_suffix()(hostname) or hostname


@functools.cache
def _private_suffix() -> Callable[[str], str | None]:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList().privatesuffix

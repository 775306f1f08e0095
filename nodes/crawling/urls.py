"""Normalises URLs, and takes normalised ones apart without parsing them again. Every process may use it."""

import base64
import ipaddress
import re
import string
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

import ada_url

from rmi.errors import InvalidURL
from rmi.hash_routes import route_of, without_fragment
from rmi.limits.fetching import URL_CHARACTERS

_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")
_ESCAPE = re.compile(r"%([0-9A-Fa-f]{2})?")
_PATH_SESSION = re.compile(r";(?:jsessionid|phpsessid|sessionid)=[^/;]*|/\((?:[a-z]\([\w-]{20,}\))+\)(?=/)", re.I)
_TRACKING_PARAMETER = re.compile(
    r"""(?: utm_\w+ | [gd]clid | gclsrc | [gw]braid | gad_source | srsltid | fbclid | msclkid | yclid | twclid | ttclid
          | igshid | mc_[ce]id | _ga | _gl | _hsenc | _hsmi | __hs(?:tc|sc|fp) | mkt_tok | (?:pk|mtm)_campaign
          | phpsessid | jsessionid | aspsessionid\w* | cfid | cftoken | oscsid | zenid
        ) (?:=.*)?
        # These names also number stories and conference talks, so the value must look like a token.
        | sess(?:ion)?[_-]?id = (?!\d{1,8}$) .*
        | (?:sid|session) = (?!\d+$|[a-z]+$) [a-z\d]{16,}
    """,
    re.I | re.X,
)
_TYPED_SCHEME = re.compile(r"([a-z][a-z\d+.-]*)://|(https?|mailto|javascript|data|file|tel|about):(?!\d+(?:/|$))", re.I)


def normalize(url: str, base: str | None = None) -> str | None:
    """The URL as a browser resolves it, without fragment, credentials or tracking. None unless http or https."""
    try:
        href = ada_url.join_url(base, url) if base else ada_url.normalize_url(url)
    except ValueError:
        return None
    if not href.startswith(("http://", "https://")):
        return None
    href = href.partition("#")[0]
    if "?" not in href and "%" not in href and ";" not in href and "@" not in href and "/(" not in href:
        return href
    scheme, _, authority, rest = href.split("/", 3)
    path, _, query = _ESCAPE.sub(_canonical_escape, "/" + rest).partition("?")
    path, sessions = _PATH_SESSION.subn("", path)
    query = "&".join(pair for pair in query.split("&") if pair and not _TRACKING_PARAMETER.fullmatch(pair))
    href = f"{scheme}//{authority.rpartition('@')[2]}{path}{'?' if query else ''}{query}"
    # Cutting a session id out of a segment may leave a dot segment.
    return normalize(href) if sessions else href


def page_url(url: str, base: str | None = None) -> str | None:
    """As `normalize`, but a hash route stays, since it names a page of its own."""
    document = normalize(url, base)
    if document is None or "#" not in url:
        return document
    route = route_of(ada_url.join_url(document, url[url.index("#") :]))
    return document + _ESCAPE.sub(_canonical_escape, route)


def literal_url(url: str, base: str) -> str:
    """The URL as written, session id and all, but resolved and with no credentials or fragment. Empty if invalid."""
    try:
        parsed = ada_url.URL(url, base)
        parsed.username = parsed.password = parsed.hash = ""
    except ValueError:
        return ""
    return parsed.href


def _canonical_escape(escape: re.Match[str]) -> str:
    if escape[1] is None:
        return "%25"
    character = chr(int(escape[1], 16))
    return character if character in _UNRESERVED else escape[0].upper()


def origin_of(url: str) -> str:
    """`scheme://host[:port]`"""
    end = url.find("/", 8)
    return url if end < 0 else url[:end]


def host_of(url: str) -> str:
    """`host[:port]`"""
    return url.split("/", 3)[2]


def hostname_of(url: str) -> str:
    """The host with no port and no brackets."""
    host = host_of(url)
    return host[1 : host.index("]")] if host[0] == "[" else host.partition(":")[0]


def target_of(url: str) -> str:
    """The path, the query and any hash route."""
    return url[url.find("/", 8) :]


def folder_of(url: str) -> str:
    """The URL up to the last slash of its path."""
    return url[: without_fragment(url).partition("?")[0].rfind("/") + 1]


def is_address(hostname: str) -> bool:
    """Whether a normalised host name is an IP address. No domain ends in a number."""
    return ":" in hostname or hostname.rpartition(".")[2].isdigit()


def is_loopback(hostname: str) -> bool:
    if not is_address(hostname):
        return hostname.removesuffix(".").rpartition(".")[2] == "localhost"
    try:
        address = ipaddress.ip_address(hostname)
    except ValueError:
        return False
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


class TypedURL(NamedTuple):
    url: str
    guessed_https: bool
    """No scheme was typed, so http is worth a try when https fails."""
    credentials: str | None
    """The value of an Authorization header."""


def parse_typed(typed: str) -> TypedURL:
    """A URL as a person types it, with or without a scheme."""
    text = typed.strip()
    if not text:
        raise InvalidURL("The URL is empty. Give one such as https://example.org/docs/.")
    if len(text) > URL_CHARACTERS:
        raise InvalidURL(f"The URL is longer than the limit of {URL_CHARACTERS} characters.")
    scheme = _TYPED_SCHEME.match(text)
    if scheme and (name := (scheme[1] or scheme[2]).lower()) not in ("http", "https"):
        raise _invalid(text, f"only http and https can be crawled, not {name}")
    if not scheme and re.match(r"[.~\\]|/(?!/)|[A-Za-z]:\\|\d+(?:\.\d+)?$", text):
        raise _invalid(text, "it names no host")
    full = text if scheme else f"https://{text}"
    url = page_url(full)
    if url is None:
        raise _invalid(text, "its host or port is missing or malformed")
    if not re.fullmatch(r"[\w:-]+(?:\.[\w-]+)*\.?", hostname_of(url)):
        raise _invalid(text, "its host is malformed")
    guessed = not scheme
    if guessed and (is_loopback(hostname_of(url)) or host_of(url).endswith(":80")):
        url, guessed = page_url(f"http://{text}") or url, False
    return TypedURL(url, guessed, _basic_credentials(ada_url.URL(full)))


def _basic_credentials(url: ada_url.URL) -> str | None:
    if not url.username and not url.password:
        return None
    return "Basic " + base64.b64encode(unquote_to_bytes(f"{url.username}:{url.password}")).decode()


def _invalid(typed: str, cause: str) -> InvalidURL:
    shown = typed.rpartition("@")[2]
    return InvalidURL(f"{shown[:200]!r} is not a valid URL: {cause}. Write it like https://example.org/docs/.")

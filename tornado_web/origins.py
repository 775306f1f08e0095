"""Reads GOOGOL_ALLOW_ORIGINS, which names the other sites whose pages may search, in the web server."""

from contextlib import suppress
from pathlib import Path

from ada_url import URL

from rmi.errors import CannotStart
from rmi.settings import setting


def origin_of(url: str) -> str | None:
    """As a browser writes it in the Origin header. None unless the URL is a web address."""
    with suppress(ValueError):
        parsed = URL(url)
        if parsed.protocol in ("http:", "https:") and "*" not in parsed.host:
            return parsed.origin
    return None


def allowed_origins(data: Path) -> frozenset[str]:
    origins = set()
    for typed in (setting(data, "allow_origins") or "").replace(",", " ").replace(";", " ").split():
        if not (origin := origin_of(typed)):
            raise CannotStart(
                f"GOOGOL_ALLOW_ORIGINS has {typed!r}, which is not an origin. Name each site in full, with its scheme "
                "and with no *, as in https://docs.example.org,http://localhost:8000."
            )
        origins.add(origin)
    return frozenset(origins)

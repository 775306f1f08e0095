"""Decides which failures prove a link broken. Any other leaves it unchecked. It runs in the `broken` site tool."""

from nodes.crawling.frontier import UrlEntry

_ALWAYS_BROKEN = frozenset({"redirect_loop", "too_many_redirects", "bad_redirect", "invalid_url"})
# A login, a block on robots, or a request to come back later.
_INCONCLUSIVE_STATUSES = frozenset({401, 403, 407, 408, 425, 429, 503})
# Other people's sites refuse robots with every other status.
_BROKEN_EXTERNAL_STATUSES = frozenset({404, 410, 500})


def is_broken(failure: UrlEntry, own_site: bool, host_is_absent: bool) -> bool:
    """`host_is_absent` says that DNS denied the host's name or that it refused the connection. A timeout is neither."""
    if failure.reason in _ALWAYS_BROKEN:
        return True
    if failure.status is None:
        return host_is_absent and not own_site
    if own_site:
        return failure.status >= 400 and failure.status not in _INCONCLUSIVE_STATUSES
    return failure.status in _BROKEN_EXTERNAL_STATUSES


def is_valid_fragment(fragment: str, ids: frozenset[str]) -> bool:
    """Browsers know `#top` and text directives, and `#/route`, `#!route` and `#key=value` are meant for scripts."""
    name = fragment.partition(":~:")[0]
    if name in ids or f"user-content-{name}" in ids:
        return True
    return name.lower() in ("", "top") or name.startswith(("/", "!", "?")) or "=" in name

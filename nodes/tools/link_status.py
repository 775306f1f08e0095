"""Which answers show that a link is broken. Whatever may be the checker's own trouble is only not checked."""

from nodes.crawling.frontier import UrlEntry

_CERTAIN = frozenset({"redirect_loop", "too_many_redirects", "bad_redirect", "invalid_url"})
# A login, a wall against robots, or a request to come back later.
_NOT_FOR_US_NOW = frozenset({401, 403, 407, 408, 425, 429, 503})
# Other people's sites turn robots away with every other status.
_GONE_ELSEWHERE = frozenset({404, 410, 500})
# A host that refuses shares its reason code with a network that is down, and only the sentence tells them apart.
_REFUSED = "refused the connection"


def is_broken(failure: UrlEntry, own_site: bool, name_is_unknown: bool) -> bool:
    """`name_is_unknown` says that DNS denied the host's name, as against giving no answer."""
    if failure.reason in _CERTAIN:
        return True
    if failure.status is not None and own_site:
        return failure.status >= 400 and failure.status not in _NOT_FOR_US_NOW
    if failure.status is not None:
        return failure.status in _GONE_ELSEWHERE
    return not own_site and (name_is_unknown or _REFUSED in failure.detail)


def leads_somewhere(fragment: str, ids: frozenset[str]) -> bool:
    """Browsers know `#top` and text directives, and `#/route`, `#!route` and `#key=value` are meant for scripts."""
    name = fragment.partition(":~:")[0]
    if name in ids or f"user-content-{name}" in ids:
        return True
    return name.lower() in ("", "top") or name.startswith(("/", "!", "?")) or "=" in name

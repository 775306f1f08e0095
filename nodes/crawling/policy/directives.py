"""What a page asks of crawlers in its headers and meta elements. It runs in downloaders and site tools."""

import re
from typing import NamedTuple

from nodes.crawling.policy.robots import AGENT
from rmi.limits.fetching import REFRESH_SECONDS

_RULES_WITH_VALUES = ("unavailable_after", "max-snippet", "max-image-preview", "max-video-preview")
_AGENT_PREFIX = re.compile(r"\s*([a-z][\w-]*)\s*:(.*)")
_REFRESH = re.compile(r"""\s*([\d.]{1,10})[\s;,]+(?:url\s*=\s*)?(?:'([^']*)|"([^"]*)|(.+))""", re.I | re.S)


class Refresh(NamedTuple):
    href: str
    is_redirect: bool
    """Whether the wait is so short that nobody reads the page."""


def robots_rules(values: list[str]) -> set[str]:
    """Which of `noindex` and `nofollow` apply to Googol, given X-Robots-Tag values or the contents of meta elements."""
    rules: set[str] = set()
    for value in values:
        applies = True
        for rule in value.lower().split(","):
            if prefixed := _AGENT_PREFIX.match(rule):
                if prefixed[1] in _RULES_WITH_VALUES:
                    continue
                applies, rule = prefixed[1] == AGENT.lower(), prefixed[2]
            if applies:
                rules.update(rule.replace(";", " ").split())
    return {"noindex", "nofollow"} if "none" in rules else rules & {"noindex", "nofollow"}


def parse_refresh(content: str) -> Refresh | None:
    """Reads a Refresh header or meta element. None if it names no URL."""
    parts = _REFRESH.match(content)
    if not parts:
        return None
    return Refresh(parts[2] or parts[3] or parts[4] or "", int(parts[1].partition(".")[0] or 0) <= REFRESH_SECONDS)

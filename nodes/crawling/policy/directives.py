"""What a page asks of crawlers in its headers and meta elements: noindex, nofollow, refresh and canonical."""

import re

from nodes.crawling.policy.robots import AGENT

_VALUED_RULES = ("unavailable_after", "max-snippet", "max-image-preview", "max-video-preview")
_ADDRESSEE = re.compile(r"\s*([a-z][\w-]*)\s*:(.*)")
_REFRESH = re.compile(r"""\s*([\d.]{1,10})[\s;,]+(?:url\s*=\s*)?(?:'([^']*)|"([^"]*)|(.+))""", re.I | re.S)
_CANONICAL = re.compile(r"""<([^<>]*)>[^<]*?;\s*rel\s*=\s*["']?canonical\b""", re.I)


def robots_rules(values: list[str]) -> set[str]:
    """Which of `noindex` and `nofollow` hold for Googol, by lines of X-Robots-Tag or contents of meta elements."""
    rules: set[str] = set()
    for value in values:
        ours = True
        for rule in value.lower().split(","):
            if addressed := _ADDRESSEE.match(rule):
                if addressed[1] in _VALUED_RULES:
                    continue
                ours, rule = addressed[1] == AGENT.lower(), addressed[2]
            if ours:
                rules.update(rule.replace(";", " ").split())
    return {"noindex", "nofollow"} if "none" in rules else rules & {"noindex", "nofollow"}


def parse_refresh(content: str) -> tuple[int, str] | None:
    """The seconds and the href of a refresh that names one."""
    parts = _REFRESH.match(content)
    if not parts:
        return None
    return int(parts[1].partition(".")[0] or 0), parts[2] or parts[3] or parts[4] or ""


def header_canonical(link_header: str) -> str | None:
    found = _CANONICAL.search(link_header)
    return found[1] if found else None

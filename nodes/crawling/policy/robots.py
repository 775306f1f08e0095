"""One host's robots.txt (RFC 9309), as it applies to Googol. It runs in the gateway and in site tools."""

import re
import string
from typing import NamedTuple
from urllib.parse import quote, unquote

from nodes.crawling.urls import origin_of, target_of
from rmi.hash_routes import without_fragment
from rmi.limits.fetching import CRAWL_DELAY_SECONDS
from rmi.text import single_line
from rmi.visits import Skipped

AGENT = "Googol"

# A missing colon and the usual misspellings are forgiven, as Google's parser forgives them.
_LINE = re.compile(r"\s*(user[- ]?agent|allow|dis+al+[oa]w|crawl[- ]?delay|site-?map)(?:\s*:|\s)([^#]*)", re.I)
_PRODUCT_TOKEN = re.compile(r"[a-z_-]+|\*|", re.I)
_SECONDS = re.compile(r"\d+\.?\d*|\.\d+")


class _Rule(NamedTuple):
    """Of two rules that match, the greater decides."""

    octets: int
    allows: bool
    pattern: str
    pieces: list[str]
    """What stands between its wildcards."""

    @classmethod
    def parse(cls, pattern: str, allows: bool) -> "_Rule":
        if pattern.startswith(("http://", "https://")):
            pattern = "/" + "".join(pattern.split("/", 3)[3:])
        # A target is matched with a line feed at its end, which stands for `$`.
        pieces = [_comparable(piece) for piece in re.sub(r"\$\Z", "\n", pattern).split("*")]
        return cls(len(quote(pattern, string.punctuation)), allows, pattern, pieces)

    def matches(self, target: str) -> bool:
        """Takes time in proportion to the target, however many wildcards there are."""
        if not target.startswith(self.pieces[0]):
            return False
        position = len(self.pieces[0])
        for piece in self.pieces[1:]:
            if (position := target.find(piece, position)) < 0:
                return False
            position += len(piece)
        return True


class Robots:
    def __init__(self, text: str) -> None:
        self.text = text
        groups, sitemaps = _parse(text)
        lines = groups.get(AGENT.lower(), groups.get("*", []))
        rules = [_Rule.parse(value, key == "allow") for key, value in lines if value and not key.startswith("crawl")]
        self._rules = sorted(rules, reverse=True)
        self._prefixes = tuple({rule.pieces[0] for rule in rules if not rule.allows})
        delays = [float(value) for key, value in lines if key.startswith("crawl") and _SECONDS.fullmatch(value)]
        self.delay: float | None = min(max(delays, default=0), CRAWL_DELAY_SECONDS) or None
        self.sitemaps: list[str] = sitemaps
        """As the file writes them: resolve each against the file's own URL."""

    def without_rules(self) -> "Robots":
        allowing = Robots("")
        allowing.sitemaps = self.sitemaps
        return allowing

    def refusal(self, url: str) -> Skipped | None:
        """None if the URL may be fetched."""
        url = without_fragment(url)
        if not self._prefixes or not (target := _comparable(target_of(url)) + "\n").startswith(self._prefixes):
            return None
        rule = next((rule for rule in self._rules if rule.matches(target)), None)
        if rule is None or rule.allows:
            return None
        shown = single_line(rule.pattern)
        return Skipped("robots", f'{origin_of(url)}/robots.txt forbids it with the rule "Disallow: {shown}".')


def _parse(text: str) -> tuple[dict[str, list[tuple[str, str]]], list[str]]:
    """The keys and values of the groups for Googol and for `*`, and the sitemaps."""
    groups: dict[str, list[tuple[str, str]]] = {}
    sitemaps: dict[str, None] = {}
    agents: set[str] = set()
    has_rules = has_delay = False
    for raw in re.split(r"\r\n?|\n", text.removeprefix("\ufeff")):
        # Crawl-delay is not in the standard, so like any unknown line it does not end a group's list of agents. With
        # a blank line after it, though, its author plainly means a group of its own.
        has_rules = has_rules or (has_delay and not raw.strip())
        if not (line := _LINE.match(raw)):
            continue
        key, value = line[1].lower(), line[2].strip()
        if key.startswith("site"):
            sitemaps[value] = None
        elif key.startswith("user"):
            agents, has_rules, has_delay = set() if has_rules else agents, False, False
            if (token := _PRODUCT_TOKEN.findall(value)[0].lower()) in (AGENT.lower(), "*"):
                agents.add(token)
                groups.setdefault(token, [])
        else:
            has_delay = key.startswith("crawl")
            has_rules = has_rules or not has_delay
            for agent in agents:
                groups[agent].append((key, value))
    return groups, list(filter(None, sitemaps))


def _comparable(path: str) -> str:
    """Decodes percent escapes, except those of a slash and a line feed, which mean something else unescaped."""
    return unquote(re.sub("(?i)%(2f|0a)", lambda escape: f"%25{escape[1].upper()}", path)) if "%" in path else path

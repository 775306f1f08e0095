"""One host's robots.txt (RFC 9309), as it applies to Googol."""

import re
from urllib.parse import unquote

from protego import Protego
from protego._utils import _quote_path

from nodes.crawling.urls import origin_of
from rmi.limits.fetching import CRAWL_DELAY_SECONDS
from rmi.visits import Skipped

AGENT = "Googol"

_AGENT_LINE = re.compile(r"^[ \t]*user[- ]?agent[ \t]*:[ \t]*([a-z_-]+).*", re.I | re.M)


class Robots:
    def __init__(self, text: str) -> None:
        lines = text.removeprefix("\ufeff").replace("\r", "\n")
        self._parsed = Protego.parse(_AGENT_LINE.sub(_whole_token, lines))
        # protego tells only whether a URL is allowed. To name the rule, this reads its own list, most specific first.
        group = self._parsed._get_matching_rule_set(AGENT)
        self._rules = group._rules if group else []
        delay = self._parsed.crawl_delay(AGENT)
        self.delay: float | None = min(delay, CRAWL_DELAY_SECONDS) if delay else None
        self.sitemaps: list[str] = list(dict.fromkeys(self._parsed.sitemaps))
        """As the file spells them: resolve each against the file's own URL."""

    def refusal(self, url: str) -> Skipped | None:
        if not self._rules or self._parsed.can_fetch(url, AGENT):
            return None
        path = _quote_path(url)
        pattern = next(rule.value._pattern for rule in self._rules if rule.value.match(path))
        shown = "".join(filter(str.isprintable, unquote(pattern)))
        return Skipped("robots", f'{origin_of(url)}/robots.txt forbids it with the rule "Disallow: {shown}".')


def _whole_token(line: re.Match[str]) -> str:
    """protego would take a group for `Go` as ours, and miss one for `Googol/1.0`."""
    return f"User-agent: {AGENT if line[1].lower() == AGENT.lower() else 'another'}"

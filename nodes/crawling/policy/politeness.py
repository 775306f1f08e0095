"""How often one host may be asked, how many requests it gets at once, and when it counts as down."""

from math import exp

from msgspec import Struct

from nodes.crawling.policy.retries import backoff
from rmi.limits import crawls as limits
from rmi.limits.fetching import PAUSE_SECONDS

# A downloader may start a request a little after its lease, which would shorten the delay that the host sees.
_LATE_START_SECONDS = 0.025


class Politeness(Struct, frozen=True):
    """What a crawl's settings and robots.txt ask for. None means the default."""

    delay: float | None = None
    connections: int | None = None
    crawl_delay: float | None = None
    renders: bool = False
    """The crawl's pages may be rendered, which makes requests that only their downloader can space."""
    cookies_change: bool = False
    """The site changes its cookies as it is read, so a URL that was leased ahead would carry old ones."""


class Throttle:
    """One host's pace, over all crawls and downloaders, and its circuit breaker."""

    __slots__ = (
        "_answer_seconds", "_answered_at", "_backed_off_at", "_backoffs", "_delay", "_failures", "_loopback",
        "_penalty", "_rate", "down_since", "due",
    )  # fmt: skip

    def __init__(self, loopback: bool) -> None:
        self.due = 0.0
        """No request starts before this time."""
        self.down_since: float | None = None
        """When its probes began to fail."""
        self._loopback = loopback
        self._answer_seconds = 0.0
        self._answered_at = float("-inf")
        self._rate = 0.0
        """A moving average of answers a second."""
        self._delay = 0.0
        self._penalty = 0.0
        """An extra delay after a rate limit, which shrinks with each good answer."""
        self._backoffs = 0
        self._backed_off_at = float("-inf")
        self._failures = 0

    @property
    def needs_probe(self) -> bool:
        """Several requests have failed in a row. A page that is known to work shows whether the host is down."""
        return self._failures >= limits.FAILURES_BEFORE_PROBE

    def connections(self, politeness: Politeness) -> int:
        """Requests that may be open at once."""
        if self._backoffs or self.needs_probe:
            return 1
        if politeness.connections:
            return politeness.connections
        if self._answer_seconds > limits.SLOW_ANSWER_SECONDS:
            return 1
        return (
            limits.LOOPBACK_CONNECTIONS
            if self._loopback and not self.delay_for(politeness)
            else limits.HOST_CONNECTIONS
        )

    def leases_ahead(self, politeness: Politeness) -> int:
        """A host with no delay is leased one second of URLs ahead, so that it never waits for a report."""
        if self._backoffs or self.needs_probe or politeness.cookies_change or self.delay_for(politeness):
            return 0
        return min(int(self._rate), limits.HOST_LEASES)

    def start_request(self, now: float, politeness: Politeness) -> None:
        self._delay = self.delay_for(politeness)
        self.due = now + self._delay

    def pause_until(self, time: float) -> None:
        self.due = max(self.due, time)

    def answered(self, now: float, seconds: float) -> None:
        self._answer_seconds += (seconds - self._answer_seconds) * 0.25
        self._rate, self._answered_at = self._rate * exp(self._answered_at - now) + 1, now
        self._backoffs, self.down_since = 0, None
        self._failures = 0
        self._penalty = self._penalty * 0.9 if self._penalty > 0.02 else 0.0
        if self._delay:
            self.pause_until(min(now - seconds + self._delay, self.due + _LATE_START_SECONDS))

    def rate_limited(self, now: float, leased_at: float, retry_after: float | None) -> None:
        self._failures = 0
        # Requests that were open together and were refused together count once.
        if leased_at >= self._backed_off_at:
            self._backoffs, self._backed_off_at = self._backoffs + 1, now
            self._penalty = min(max(self._penalty, self._delay, 0.05) * 2, limits.RETRY_SECONDS)
        self.pause_until(now + (backoff(self._backoffs) if retry_after is None else min(retry_after, PAUSE_SECONDS)))

    def failed(self) -> None:
        self._rate = 0.0
        self._failures += 1

    def probe_failed(self, now: float) -> None:
        self._backoffs += 1
        self.pause_until(now + backoff(self._backoffs))
        if self.down_since is None:
            self.down_since = now

    def delay_for(self, politeness: Politeness) -> float:
        default = 0.0 if self._loopback else limits.HOST_DELAY_SECONDS
        return max(
            default if politeness.delay is None else politeness.delay, politeness.crawl_delay or 0, self._penalty
        )

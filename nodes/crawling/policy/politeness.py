"""How often, and how many at once, one host may be asked."""

from math import exp

from msgspec import Struct

from nodes.crawling.policy.retries import backoff
from rmi.limits import crawls as limits
from rmi.limits.fetching import PAUSE_SECONDS

# A downloader may begin a request a little after its lease, which would shorten the gap that the host sees.
_LATE_START_SECONDS = 0.025
_QUICK_SECONDS = 0.25


class Manners(Struct, frozen=True):
    """What a crawl's flags and robots.txt ask for. None leaves it to the default."""

    delay: float | None = None
    connections: int | None = None
    crawl_delay: float | None = None


class Pace:
    """One host's pace, over all crawls and downloaders."""

    __slots__ = (
        "_answer_seconds", "_answered_at", "_gap", "_loopback", "_penalty", "_rate", "_set_back_at", "_setbacks",
        "down_since", "due",
    )  # fmt: skip

    def __init__(self, loopback: bool) -> None:
        self.due = 0.0
        """No request starts before this time."""
        self.down_since: float | None = None
        self._loopback = loopback
        self._answer_seconds = _QUICK_SECONDS
        self._answered_at = float("-inf")
        self._rate = 0.0
        """Answers a second, of late."""
        self._gap = 0.0
        self._penalty = 0.0
        self._setbacks = 0
        self._set_back_at = float("-inf")

    def connections(self, manners: Manners) -> int:
        """Requests that may be open at once."""
        if self._setbacks:
            return 1
        if manners.connections:
            return manners.connections
        if self._answer_seconds > limits.SLOW_ANSWER_SECONDS:
            return 1
        return limits.LOOPBACK_CONNECTIONS if self._unhurried(manners) else limits.HOST_CONNECTIONS

    def leases(self, manners: Manners) -> int:
        """URLs that may be out at once. A quick loopback host's wait in the downloaders, a second's worth."""
        connections = self.connections(manners)
        slow = self._answer_seconds >= _QUICK_SECONDS
        if connections == 1 or manners.connections or slow or not self._unhurried(manners):
            return connections
        return min(limits.LOOPBACK_LEASES, max(connections, int(self._rate)))

    def start(self, now: float, manners: Manners) -> None:
        self._gap = self._delay(manners)
        self.due = now + self._gap

    def keep_to(self, now: float, manners: Manners) -> None:
        """Applies a Crawl-delay to the request that brought it."""
        self.due = max(self.due, now + (manners.crawl_delay or 0))

    def answered(self, now: float, seconds: float) -> None:
        self._answer_seconds += (seconds - self._answer_seconds) * 0.25
        self._rate, self._answered_at = self._rate * exp(self._answered_at - now) + 1, now
        self._setbacks = 0
        self.down_since = None
        self._penalty = self._penalty * 0.9 if self._penalty > 0.02 else 0.0
        if self._gap:
            self.due = max(self.due, min(now - seconds + self._gap, self.due + _LATE_START_SECONDS))

    def rate_limited(self, now: float, leased_at: float, retry_after: float | None) -> None:
        """Pauses the host, and keeps a wider gap afterwards that narrows with each good answer."""
        self.down_since = None
        if self._set_back(now, leased_at):
            self._penalty = min(max(self._penalty, self._gap, 0.05) * 2, limits.RETRY_SECONDS)
        pause = backoff(self._setbacks) if retry_after is None else min(retry_after, PAUSE_SECONDS)
        self.due = max(self.due, now + pause)

    def unanswered(self, now: float, leased_at: float) -> None:
        if self._set_back(now, leased_at):
            self.due = max(self.due, now + backoff(self._setbacks))
        if self.down_since is None:
            self.down_since = now

    def _set_back(self, now: float, leased_at: float) -> bool:
        """Requests that were out together and failed together count once."""
        if leased_at < self._set_back_at:
            return False
        self._setbacks += 1
        self._set_back_at = now
        return True

    def _delay(self, manners: Manners) -> float:
        usual = 0.0 if self._loopback else limits.HOST_DELAY_SECONDS
        return max(usual if manners.delay is None else manners.delay, manners.crawl_delay or 0, self._penalty)

    def _unhurried(self, manners: Manners) -> bool:
        return self._loopback and not self._delay(manners)

"""Which failures are retried, how often and how soon."""

from rmi.limits import crawls as limits
from rmi.visits import Failed, TaskKind

_NO_ANSWER = frozenset({"unreachable", "dns", "timeout"})


def is_unanswered(failure: Failed) -> bool:
    return failure.status is None and failure.reason in _NO_ANSWER


def is_rate_limit(failure: Failed) -> bool:
    return failure.status == 429 or failure.retry_after is not None


def is_gone(failure: Failed) -> bool:
    """The site says that the page does not exist, or is not for us. After any other failure it stays indexed."""
    return failure.status in (401, 403, 404, 410, 451)


def tries_for(failure: Failed, kind: TaskKind, host_has_answered: bool) -> int:
    """A mistyped host should be reported at once, while a site that has answered before gets more tries."""
    if is_rate_limit(failure) or (kind == "robots" and (host_has_answered or not is_unanswered(failure))):
        return limits.PATIENT_TRIES
    return 2 if kind != "page" or failure.reason == "timeout" else limits.FETCH_TRIES


def backoff(failures: int) -> float:
    """Seconds to wait after that many failures in a row."""
    return min(0.5 * 3.0 ** (min(failures, 10) - 1), limits.RETRY_SECONDS)


def late_retry_wait(retries: int) -> float | None:
    """Seconds from the end of a crawl until its transient failures are queued again. None after the last time."""
    if retries >= limits.LATE_RETRIES:
        return None
    return min(limits.FIRST_LATE_RETRY_SECONDS * 3.0**retries, limits.LATE_RETRY_SECONDS)

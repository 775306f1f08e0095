"""Which failures are tried again, how often and how soon."""

from rmi.limits import crawls as limits
from rmi.visits import Failed, TaskKind

_SILENCES = frozenset({"unreachable", "dns", "timeout"})


def is_silence(failure: Failed) -> bool:
    """The host did not answer at all, so its other URLs would fare no better."""
    return failure.status is None and failure.reason in _SILENCES


def is_rate_limit(failure: Failed) -> bool:
    return failure.status == 429 or failure.retry_after is not None


def is_gone(failure: Failed) -> bool:
    """The site itself says that the page is no more. Any other failure leaves an indexed page where it is."""
    return failure.status in (404, 410, 451)


def tries_for(failure: Failed, kind: TaskKind, host_was_there: bool) -> int:
    """A mistyped host should be told at once, and a site that has answered deserves patience."""
    if not failure.transient:
        return 1
    if is_rate_limit(failure) or (kind == "robots" and (host_was_there or not is_silence(failure))):
        return limits.PATIENT_TRIES
    return 2 if kind != "page" or failure.reason == "timeout" else limits.FETCH_TRIES


def backoff(failures: int) -> float:
    """Seconds to wait after that many failures in a row."""
    return min(0.5 * 3.0 ** (min(failures, 10) - 1), limits.RETRY_SECONDS)

"""The client of a cluster, for the command line, the console, the web server and users' own programs."""

import time
from collections.abc import Iterator

from rmi.backoff import Backoff
from rmi.contracts import Gateway
from rmi.discovery import Cluster
from rmi.errors import GoogolError, NotConfigured
from rmi.jobs import ChatService, JobEvent
from rmi.limits.cluster import CALL_SECONDS
from rmi.settings import setting
from rmi.status import Status
from rmi.stubs import stub_for


def connect(cluster: Cluster, seconds: float = CALL_SECONDS) -> Gateway:
    """A gateway that any number of threads may call.

    It connects on first use and again after a failure, so it outlives restarts. While the gateway cannot be reached,
    calls raise GatewayUnavailable, as does one that has no answer within `seconds`.
    """
    return stub_for(Gateway, cluster.gateway_pool(seconds))  # type: ignore[type-abstract]


def chat_service(cluster: Cluster) -> ChatService | None:
    """The chat service that this process's environment or data folder names."""
    url, model = setting(cluster.data, "ai_url"), setting(cluster.data, "ai_model")
    if url is None:
        return None
    if model is None:
        raise NotConfigured("GOOGOL_AI_URL is set but GOOGOL_AI_MODEL is not. Set it to the name of a model there.")
    return ChatService(url, model, setting(cluster.data, "ai_key"))


def hackernews_url(cluster: Cluster) -> str | None:
    """The Hacker News API that this process's environment or data folder names."""
    return setting(cluster.data, "hackernews_url")


def hackernews_networks(cluster: Cluster) -> tuple[str, ...]:
    """The private networks that this process's environment or data folder lets stories link into."""
    return tuple((setting(cluster.data, "hackernews_allow_network") or "").replace(",", " ").split())


def job_events(gateway: Gateway, job: str) -> Iterator[JobEvent]:
    """A job's events as they happen, to its end."""
    cursor, done = 0, False
    while not done:
        feed = gateway.follow_job(job, cursor)
        cursor, done = feed.cursor, feed.done
        yield from feed.events


def status_changes(gateway: Gateway) -> Iterator[Status | GoogolError | None]:
    """Follows the status for ever, through restarts of the gateway.

    Yields each new status, the error of each failed attempt, and None after each poll that saw no change. To notice a
    frozen gateway soon, pass one from `connect(cluster, STATUS_SILENCE_SECONDS)`.
    """
    version, backoff = 0, Backoff()
    while True:
        try:
            update = gateway.watch_status(version)
        except GoogolError as error:
            version = 0
            yield error
            time.sleep(backoff.next())
            continue
        backoff.reset()
        if update:
            version = update.version
        yield update.status if update else None

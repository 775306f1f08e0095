"""The way into a cluster for the command line, the console, the web server and users' own programs."""

from collections.abc import Iterator

from rmi.contracts import Gateway
from rmi.discovery import GATEWAY_NAME, Cluster
from rmi.errors import GatewayUnavailable
from rmi.jobs import JobEvent
from rmi.stubs import stub_for


def connect(cluster: Cluster) -> Gateway:
    """A gateway that any number of threads may call.

    It dials on first use and again after a failure, so it outlives restarts. While the gateway cannot be reached,
    calls raise GatewayUnavailable.
    """
    return stub_for(Gateway, cluster.line_to(GATEWAY_NAME, GatewayUnavailable))  # type: ignore[type-abstract]


def job_events(gateway: Gateway, job: str) -> Iterator[JobEvent]:
    """A job's events as they happen, to its end."""
    cursor, done = 0, False
    while not done:
        feed = gateway.follow_job(job, cursor)
        cursor, done = feed.cursor, feed.done
        yield from feed.events

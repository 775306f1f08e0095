"""Following the gateway's status through its restarts."""

import time
from collections.abc import Iterator

from rmi.backoff import Backoff
from rmi.contracts import Gateway
from rmi.errors import GoogolError
from rmi.status import Status


def status_changes(gateway: Gateway) -> Iterator[Status | GoogolError | None]:
    """Each new status, the error of each failed attempt, and None after each poll without news. It never ends."""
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

"""Calls that block, made off the UI loop."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import ParamSpec, TypeVar

from rmi.client import connect
from rmi.discovery import Cluster
from rmi.limits import console as limits

P = ParamSpec("P")
T = TypeVar("T")


class Remote:
    """The cluster, as widgets reach it: `await remote.call(remote.gateway.search, request)`.

    A worker that is cancelled never sees its answer, which is how a late answer cannot replace a newer one.
    """

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.gateway = connect(cluster)
        self._slots = asyncio.Semaphore(limits.CONSOLE_CALLS)

    async def call(self, function: Callable[P, T], *arguments: P.args, **options: P.kwargs) -> T:
        await self._slots.acquire()
        loop = asyncio.get_running_loop()
        answer: asyncio.Future[T] = loop.create_future()

        def settle(deliver: Callable[..., None], outcome: object) -> None:
            self._slots.release()
            if not answer.cancelled():
                deliver(outcome)

        def run() -> None:
            outcome: tuple[Callable[..., None], object]
            try:
                outcome = answer.set_result, function(*arguments, **options)
            except Exception as error:
                outcome = answer.set_exception, error
            with suppress(RuntimeError):  # The console has quit, and its loop is closed.
                loop.call_soon_threadsafe(settle, *outcome)

        # Not an executor: Python joins those threads at exit, so quitting would wait for a long poll to end.
        threading.Thread(target=run, daemon=True).start()
        return await answer

"""Calls that block, made off the UI loop."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from queue import SimpleQueue
from typing import Any, ParamSpec, TypeVar

from rmi.client import connect
from rmi.discovery import Cluster
from rmi.limits import console as limits

P = ParamSpec("P")
T = TypeVar("T")


class Remote:
    """The cluster, as widgets reach it: `await remote.call(remote.gateway.search, request)`.

    A worker that is cancelled never sees its answer, which is how a late answer cannot replace a newer one.

    Its threads are no executor's, which Python joins at exit, so that quitting would wait for a long poll. They never
    end: where greenlet is installed Pyro uses it, and the end of a thread then makes the UI's thread walk the heap.
    """

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.gateway = connect(cluster)
        self._calls: SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = SimpleQueue()
        self._threads = 0
        self._idle = threading.Semaphore(0)

    async def call(self, function: Callable[P, T], *arguments: P.args, **options: P.kwargs) -> T:
        return await asyncio.wrap_future(self.begin(function, *arguments, **options))

    def begin(self, function: Callable[P, T], *arguments: P.args, **options: P.kwargs) -> Future[T]:
        """For a call that is to outlive its widget."""
        answer: Future[T] = Future()
        self._calls.put((partial(function, *arguments, **options), answer))
        if not self._idle.acquire(blocking=False) and self._threads < limits.CONSOLE_CALLS:
            self._threads += 1
            threading.Thread(target=self._serve, daemon=True).start()
        return answer

    def _serve(self) -> None:
        while True:
            _settle(*self._calls.get())
            self._idle.release()


def _settle(work: Callable[[], T], answer: Future[T]) -> None:
    if answer.set_running_or_notify_cancel():
        try:
            answer.set_result(work())
        except Exception as error:
            answer.set_exception(error)

"""Blocking calls, made off the event loop."""

import asyncio
import threading
from collections.abc import Callable
from functools import partial
from queue import SimpleQueue
from typing import Any, ParamSpec, TypeVar

from rmi.errors import Busy

P = ParamSpec("P")
T = TypeVar("T")
BUSY = "The web server has too many requests waiting. Try again in a moment."


class Threads:
    """A bounded pool with a bounded queue.

    Unlike ThreadPoolExecutor's, its threads are daemons, so a long poll never holds up the end of the process.
    """

    def __init__(self, threads: int, waiting: int) -> None:
        self._most_threads = threads
        self._most_calls = threads + waiting
        self._threads = 0
        self._calls = 0
        self._queue: SimpleQueue[tuple[asyncio.Future[Any], Callable[[], Any]]] = SimpleQueue()

    def __call__(self, function: Callable[P, T], *arguments: P.args, **keywords: P.kwargs) -> asyncio.Future[T]:
        """Cancelling the future drops a call that has not begun, and the answer of one that has."""
        if self._calls >= self._most_calls:
            raise Busy(BUSY)
        self._calls += 1
        if self._threads < min(self._calls, self._most_threads):
            self._threads += 1
            threading.Thread(target=self._work, daemon=True).start()
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._queue.put((future, partial(function, *arguments, **keywords)))
        return future

    def _work(self) -> None:
        while True:
            self._run(*self._queue.get())

    def _run(self, future: asyncio.Future[T], call: Callable[[], T]) -> None:
        try:
            settle = partial(future.set_result, call()) if not future.cancelled() else None
        except Exception as error:
            settle = partial(future.set_exception, error)
        future.get_loop().call_soon_threadsafe(self._finish, future, settle)

    def _finish(self, future: asyncio.Future[T], settle: Callable[[], None] | None) -> None:
        self._calls -= 1
        if settle and not future.cancelled():
            settle()

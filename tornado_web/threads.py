"""Runs the web server's blocking calls off its event loop."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import ParamSpec, TypeVar

from rmi.admission import BUSY
from rmi.errors import Busy
from rmi.threads import Pool

P = ParamSpec("P")
T = TypeVar("T")


class Threads:
    """A bounded pool with a bounded queue."""

    def __init__(self, threads: int, waiting: int) -> None:
        self._pool = Pool(threads)
        self._max_calls = threads + waiting

    def __call__(self, function: Callable[P, T], *arguments: P.args, **keywords: P.kwargs) -> asyncio.Future[T]:
        """Cancelling the future drops a call that has not begun, and the answer of one that has."""
        if self._pool.calls >= self._max_calls:
            raise Busy(BUSY)
        return asyncio.wrap_future(self._pool.submit(partial(function, *arguments, **keywords)))

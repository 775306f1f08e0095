"""Runs blocking calls on threads, so that they never stall the UI's event loop."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import Future
from functools import partial
from itertools import islice
from typing import ParamSpec, TypeVar

from rmi.client import connect
from rmi.discovery import Cluster
from rmi.limits import console as limits
from rmi.limits.cluster import STATUS_SILENCE_SECONDS
from rmi.threads import Pool

P = ParamSpec("P")
T = TypeVar("T")


class Remote:
    """The cluster, as widgets reach it: `await remote.call(remote.gateway.search, request)`.

    A cancelled worker never sees its result, so a late result cannot replace a newer one.
    """

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.gateway = connect(cluster)
        self.watched_gateway = connect(cluster, STATUS_SILENCE_SECONDS)
        """For following the status: its calls fail soon when the gateway is frozen."""
        self._pool = Pool(limits.CONSOLE_CALLS)

    async def call(self, function: Callable[P, T], *arguments: P.args, **options: P.kwargs) -> T:
        return await asyncio.wrap_future(self.begin(function, *arguments, **options))

    async def iterate(self, items: Iterator[T]) -> AsyncIterator[T]:
        """Steps through an iterator that blocks."""
        while step := await self.call(list, islice(items, 1)):
            yield step[0]

    def begin(self, function: Callable[P, T], *arguments: P.args, **options: P.kwargs) -> Future[T]:
        """Starts a call that may outlive its widget."""
        return self._pool.submit(partial(function, *arguments, **options))

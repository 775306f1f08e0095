"""The calls to the gateway that answer a request. They wait on the event loop, which spares two thread switches."""

import asyncio
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, cast

from rmi.contracts import Gateway
from rmi.errors import Busy
from rmi.limits import web as limits
from rmi.limits.cluster import CALL_SECONDS
from rmi.pool import ConnectionPool
from rmi.stubs import method_of
from rmi.transport import BEGIN_BYTES, Connection, Unreachable
from tornado_web.threads import BUSY, Threads

P = ParamSpec("P")
T = TypeVar("T")


class Calls:
    """Only a connection that is already open is used here. Whatever may dial blocks, and is left to a thread."""

    def __init__(self, line: ConnectionPool) -> None:
        self._line = line
        self._threads = Threads(limits.CALL_THREADS, limits.WAITING_CALLS)
        self._turns = asyncio.Semaphore(limits.CALL_THREADS)
        self._calls = 0

    async def __call__(self, remote: Callable[P, T], *arguments: P.args, **keywords: P.kwargs) -> T:
        """`remote` is a method of a gateway's stub."""
        if self._calls >= limits.CALL_THREADS + limits.WAITING_CALLS:
            raise Busy(BUSY)
        method = method_of(Gateway, remote.__name__)
        self._calls += 1
        try:
            async with self._turns:
                return cast(T, method.decode(await self._send(remote.__name__, method.encode(arguments, keywords))))
        finally:
            self._calls -= 1

    async def _send(self, method: str, payload: bytes) -> Any:
        if len(payload) <= BEGIN_BYTES and (kept := self._line.borrow()):
            try:
                kept.begin(method, payload)
                answer = await _answer(kept)
            except Unreachable as error:
                if error.timed_out:
                    raise await self._threads(self._line.lost, error) from error
            else:
                self._line.give_back(kept)
                return answer
        return await self._threads(self._line, method, payload)


async def _answer(connection: Connection) -> Any:
    loop, socket = asyncio.get_running_loop(), connection.fileno()
    answer: asyncio.Future[Any] = loop.create_future()

    def collect() -> None:
        try:
            if not answer.done() and (whole := connection.collect()) is not None:
                answer.set_result(whole)
        except Exception as error:
            answer.set_exception(error)

    def give_up() -> None:
        if not answer.done():
            answer.set_exception(Unreachable(TimeoutError()))

    timer = loop.call_later(CALL_SECONDS, give_up)
    loop.add_reader(socket, collect)
    try:
        return await answer
    finally:
        loop.remove_reader(socket)
        timer.cancel()

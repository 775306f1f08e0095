"""Gateway calls from an event loop, for the web server.

They share `rmi.transport` and `rmi.pool` with the blocking client and differ only in how they wait. Waiting on the loop
saves two thread switches, which would add a quarter to the web server's CPU time for a search.
"""

import asyncio
from typing import Any

from rmi.contracts import Gateway
from rmi.pool import ConnectionPool
from rmi.stubs import method_of
from rmi.threads import Pool
from rmi.transport import Connection, Unreachable

_NONBLOCKING_BYTES = 4096
"""A request of this size fits the buffer of any idle socket, so sending it never blocks."""


class AsyncClient:
    """Uses the pool's idle connections on the loop. Connecting and large requests block, so they go to a thread."""

    def __init__(self, pool: ConnectionPool, threads: int) -> None:
        self._pool = pool
        self._threads = Pool(threads)

    async def call(self, name: str, arguments: tuple[object, ...], keywords: dict[str, object]) -> object:
        """Calls the gateway's method of that name."""
        method = method_of(Gateway, name)
        payload = method.encode(arguments, keywords)
        if len(payload) <= _NONBLOCKING_BYTES and (connection := self._pool.borrow()):
            try:
                connection.send(name, (payload,), timeout=0)
                reply = await _reply(connection, self._pool.seconds)
            except Unreachable as error:
                if error.timed_out:
                    raise await asyncio.to_thread(self._pool.failure, error) from error
            else:
                self._pool.give_back(connection)
                return method.decode(reply)
        return method.decode(await asyncio.wrap_future(self._threads.submit(lambda: self._pool(name, payload))))


async def _reply(connection: Connection, seconds: float) -> Any:
    loop, socket = asyncio.get_running_loop(), connection.fileno()
    reply: asyncio.Future[Any] = loop.create_future()

    def on_readable() -> None:
        try:
            if not reply.done() and connection.receive():
                reply.set_result(connection.result())
        except Exception as error:
            reply.set_exception(error)

    def on_timeout() -> None:
        if not reply.done():
            reply.set_exception(Unreachable(TimeoutError()))

    timer = loop.call_later(seconds, on_timeout)
    loop.add_reader(socket, on_readable)
    try:
        return await reply
    finally:
        loop.remove_reader(socket)
        timer.cancel()

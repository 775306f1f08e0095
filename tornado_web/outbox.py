"""Writing to one WebSocket. Every write is awaited, so a reader that stalls holds one message and no queue."""

import asyncio
from collections.abc import Awaitable, Iterator
from contextlib import suppress
from typing import cast

from tornado.iostream import StreamClosedError
from tornado.websocket import WebSocketClosedError, WebSocketHandler, WebSocketProtocol13

from rmi.limits import web as limits

_CONTINUATION, _TEXT = 0, 1


class Outbox:
    """Sending raises WebSocketClosedError once the socket is gone. A message that was begun is always finished."""

    def __init__(self, socket: WebSocketHandler) -> None:
        self._socket = socket
        self._turn = asyncio.Lock()

    async def send(self, message: bytes) -> None:
        async with self._turn:
            await self._taken(self._write(_TEXT, message, last=True))

    async def send_pieces(self, pieces: Iterator[bytes]) -> None:
        """Sends one message as fragments, which the client's WebSocket library joins."""
        await self._turn.acquire()
        await asyncio.shield(self._send_fragments(pieces))

    async def _send_fragments(self, pieces: Iterator[bytes]) -> None:
        try:
            with suppress(WebSocketClosedError):
                for number, piece in enumerate(pieces):
                    await self._taken(self._write(_CONTINUATION if number else _TEXT, piece, last=False))
                await self._taken(self._write(_CONTINUATION, b"", last=True))
        finally:
            self._turn.release()

    def _write(self, opcode: int, data: bytes, last: bool) -> Awaitable[None]:
        connection = cast(WebSocketProtocol13 | None, self._socket.ws_connection)
        if connection is None or connection.is_closing():
            raise WebSocketClosedError
        # Tornado has no public way to send a fragment.
        return connection._write_frame(last, opcode, data)

    async def _taken(self, write: Awaitable[None]) -> None:
        try:
            async with asyncio.timeout(limits.STALL_SECONDS):
                await write
        except TimeoutError:
            self._socket.close(1008, "The client stopped reading.")
            raise WebSocketClosedError from None
        except StreamClosedError:
            raise WebSocketClosedError from None
        # A write that the kernel takes at once never yields, and a long replay must not hold the loop.
        await asyncio.sleep(0)

"""Writing to one WebSocket. Each write waits for the last, so a reader that stalls holds one message and no queue."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from typing import cast

from tornado.websocket import WebSocketClosedError, WebSocketHandler, WebSocketProtocol13

from rmi.limits import web as limits

_CONTINUATION, _TEXT = 0, 1


class Outbox:
    """Sending raises WebSocketClosedError once the socket is gone. A message that was begun is always finished."""

    def __init__(self, socket: WebSocketHandler) -> None:
        self._socket = socket
        self._turn = asyncio.Lock()
        self._last_write: asyncio.Future[None] | None = None

    async def send(self, message: bytes) -> None:
        async with self._turn:
            await self._write(_TEXT, message, last=True)

    async def send_pieces(self, pieces: Iterator[bytes]) -> None:
        """Sends one message as fragments, which the client's WebSocket library joins."""
        await self._turn.acquire()
        await asyncio.shield(self._send_fragments(pieces))

    async def _send_fragments(self, pieces: Iterator[bytes]) -> None:
        try:
            with suppress(WebSocketClosedError):
                for number, piece in enumerate(pieces):
                    await self._write(_CONTINUATION if number else _TEXT, piece, last=False)
                await self._write(_CONTINUATION, b"", last=True)
        finally:
            self._turn.release()

    async def _write(self, opcode: int, data: bytes, last: bool) -> None:
        await self._room()
        connection = cast(WebSocketProtocol13 | None, self._socket.ws_connection)
        if connection is None or connection.is_closing():
            raise WebSocketClosedError
        # Tornado has no public way to send a fragment.
        self._last_write = connection._write_frame(last, opcode, data)

    async def _room(self) -> None:
        if self._last_write is None or self._last_write.done():
            # The kernel may take write after write at once, and a long replay must not hold the loop.
            await asyncio.sleep(0)
        elif not (await asyncio.wait([self._last_write], timeout=limits.STALL_SECONDS))[0]:
            self._socket.close(1008, "The client stopped reading.")

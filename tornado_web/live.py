"""The WebSocket, in the web server: the actions that a client may send, and the two streams that it can follow."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable
from contextlib import suppress
from functools import partial
from typing import Any

from tornado.websocket import WebSocketClosedError, WebSocketHandler

from rmi.crawls import CrawlInfo
from rmi.errors import Busy, Forbidden, GoogolError, InvalidRequest
from rmi.limits import web as limits
from tornado_web.access import Role, require
from tornado_web.crawl_request import read_crawl_request
from tornado_web.handler import Handler, json_object
from tornado_web.messages import message
from tornado_web.outbox import Outbox
from tornado_web.problems import problem_for
from tornado_web.search_request import read_search_message

SIGNED_OUT = 4401
"""The close code for a socket whose session has ended."""


class Live(Handler, WebSocketHandler):
    """Anyone may connect, so that a client without the admin token gets an error message that says what it needs."""

    def prepare(self) -> None:
        super().prepare()
        if self.request.headers.get("Upgrade", "").lower() != "websocket":
            raise InvalidRequest("This route is a WebSocket. A proxy must pass on the Upgrade and Connection headers.")
        admin = self.role is Role.ADMIN
        self._peers = self.context.admin_sockets if admin else self.context.other_sockets
        if len(self._peers) >= (limits.SOCKETS if admin else limits.GUEST_SOCKETS):
            raise Busy("The web server has too many WebSockets open. Try again later.")
        self.session = self.context.access.session(self.request)
        self._outbox = Outbox(self)
        self._streams: dict[str, asyncio.Task[None]] = {}

    def check_origin(self, origin: str) -> bool:
        if not super().check_origin(origin):
            raise Forbidden(f"A page of {origin} may not open this WebSocket.")
        return True

    def open(self, *arguments: str, **keywords: str) -> None:
        self._peers.add(self)
        self.set_nodelay(True)

    def on_close(self) -> None:
        self._peers.discard(self)
        for topic in list(self._streams):
            self._end(topic)

    def on_connection_close(self) -> None:
        if self.get_status() == 101:
            super().on_connection_close()

    def close_if_signed_out(self) -> bool:
        """Closes the socket if its session has ended since the handshake, and returns whether it did."""
        if self.session is None or self.context.access.role(self.request) is self.role:
            return False
        self.on_close()
        self.close(SIGNED_OUT, "Signed out.")
        return True

    async def send(self, message: bytes | Iterable[bytes]) -> None:
        if self.close_if_signed_out():
            raise WebSocketClosedError
        await self._outbox.send(message)

    async def on_message(self, message: str | bytes) -> None:
        """Tornado reads no further message until this returns, which slows down a client that floods."""
        if not self.close_if_signed_out():
            await self._sending_errors(partial(self._act, message))

    async def _act(self, text: str | bytes) -> None:
        fields = json_object(text)
        match fields.pop("action", None):
            case "subscribe" | "unsubscribe" if fields.get("topic") != "status":
                raise InvalidRequest('The one topic is "status".')
            case "subscribe":
                self._begin("status", partial(self.context.status_feed.relay, self.send))
            case "unsubscribe":
                self._end("status")
            case "search":
                await self.send(message("results", await self.call(self.gateway.search, read_search_message(fields))))
            case "crawl":
                require(self.role, Role.ADMIN)
                links = fields.pop("links", True) is not False
                asked = read_crawl_request(fields)
                self._end("crawl")
                self._follow(await self.call(self.gateway.enqueue, *asked), links)
            case "watch":
                if not isinstance(crawl := fields.get("crawl"), int | str):
                    raise InvalidRequest('Name the crawl by its id, as in {"action": "watch", "crawl": 1}.')
                self._end("crawl")
                self._follow(await self.call(self.gateway.crawl, str(crawl)), fields.get("links") is not False)
            case "stop":
                self._end("crawl")
                await self.send(message("stopped"))
            case _:
                raise InvalidRequest('"action" must be search, subscribe, unsubscribe, crawl, watch or stop.')

    def _follow(self, crawl: CrawlInfo, links: bool) -> None:
        self._begin("crawl", partial(self.context.crawl_feeds.relay, crawl, links, self.send))

    def _begin(self, topic: str, stream: Callable[[], Coroutine[Any, Any, None]]) -> None:
        require(self.role, Role.ADMIN)
        self._end(topic)
        if self in self._peers:
            self._streams[topic] = asyncio.create_task(self._sending_errors(stream))

    def _end(self, topic: str) -> None:
        if stream := self._streams.pop(topic, None):
            stream.cancel()

    async def _sending_errors(self, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        with suppress(WebSocketClosedError):
            try:
                await work()
            except GoogolError as error:
                await self.send(message("error", problem_for(self.role, error)))

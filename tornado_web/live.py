"""The WebSocket: what a client may ask for, and the two streams that it can have running."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial
from typing import Any

from tornado.websocket import WebSocketClosedError, WebSocketHandler

from rmi.crawls import CrawlInfo
from rmi.errors import Busy, Forbidden, GoogolError, InvalidRequest
from rmi.limits import web as limits
from tornado_web.crawl_request import read_crawl_request
from tornado_web.handler import Handler, json_object
from tornado_web.messages import error_message, message
from tornado_web.outbox import Outbox


class Live(Handler, WebSocketHandler):
    open_to_all = True
    """Anyone may connect, and is told what needs the token."""

    def prepare(self) -> None:
        super().prepare()
        if self.request.headers.get("Upgrade", "").lower() != "websocket":
            raise InvalidRequest("This route is a WebSocket. A proxy must pass on the Upgrade and Connection headers.")
        admin = self.context.trust.is_admin(self.request)
        self._peers = self.context.admin_sockets if admin else self.context.guest_sockets
        if len(self._peers) >= (limits.SOCKETS if admin else limits.GUEST_SOCKETS):
            raise Busy("The web server has too many WebSockets open. Try again later.")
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

    async def on_message(self, message: str | bytes) -> None:
        """Tornado reads no further message until this returns, so a client that floods is slowed to its own pace."""
        await self._telling_errors(partial(self._act, message))

    async def _act(self, text: str | bytes) -> None:
        fields = json_object(text)
        match fields.pop("action", None):
            case "subscribe" | "unsubscribe" if fields.get("topic") != "status":
                raise InvalidRequest('The one topic is "status".')
            case "subscribe":
                self.context.trust.check_admin(self.request)
                self._begin("status", partial(self.context.status_feed.relay, self._outbox.send))
            case "unsubscribe":
                self._end("status")
            case "crawl":
                self.context.trust.check_admin(self.request)
                links = fields.pop("links", True) is not False
                asked = read_crawl_request(fields)
                self._end("crawl")
                self._follow(await self.call(self.gateway.enqueue, *asked), links)
            case "watch":
                self.context.trust.check_admin(self.request)
                if not isinstance(crawl := fields.get("crawl"), int | str):
                    raise InvalidRequest('Name the crawl by its id, as in {"action": "watch", "crawl": 1}.')
                self._end("crawl")
                self._follow(await self.call(self.gateway.crawl, str(crawl)), fields.get("links") is not False)
            case "stop":
                self._end("crawl")
                await self._outbox.send(message("stopped"))
            case _:
                raise InvalidRequest('"action" must be subscribe, unsubscribe, crawl, watch or stop.')

    def _follow(self, crawl: CrawlInfo, links: bool) -> None:
        self._begin("crawl", partial(self.context.crawl_feeds.relay, crawl, links, self._outbox))

    def _begin(self, topic: str, stream: Callable[[], Coroutine[Any, Any, None]]) -> None:
        self._end(topic)
        if self in self._peers:
            self._streams[topic] = asyncio.create_task(self._telling_errors(stream))

    def _end(self, topic: str) -> None:
        if stream := self._streams.pop(topic, None):
            stream.cancel()

    async def _telling_errors(self, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        with suppress(WebSocketClosedError):
            try:
                await work()
            except GoogolError as error:
                await self._outbox.send(error_message(error))

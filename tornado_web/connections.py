"""The limit on HTTP connections, in the web server. Idle and slow ones are closed to make room for new ones."""

import resource
import socket
import sys
import time
from collections import OrderedDict
from contextlib import suppress
from typing import Any, cast

from tornado.http1connection import HTTP1ServerConnection
from tornado.httpserver import HTTPServer
from tornado.httputil import HTTPConnection, HTTPMessageDelegate
from tornado.ioloop import PeriodicCallback
from tornado.iostream import IOStream

from rmi.limits import web as limits

# Pythons that are built for old systems, as conda's are, lack this name.
_TCP_NOTSENT_LOWAT = getattr(socket, "TCP_NOTSENT_LOWAT", 0x201 if sys.platform == "darwin" else 25)


class BoundedServer(HTTPServer):
    """At the limit, closes the connection that has waited longest for its client. WebSockets are counted elsewhere."""

    def initialize(self, *arguments: Any, **options: Any) -> None:
        super().initialize(*arguments, **options)
        self._streams: OrderedDict[IOStream, float | None] = OrderedDict()
        """When each began to wait for its current request, oldest first. None until Tornado starts to serve it."""
        # One periodic sweep costs much less than Tornado's timer for each request.
        self.conn_params.header_timeout = None
        PeriodicCallback(self._close_expired, limits.IDLE_SECONDS * 1000 / 10).start()
        files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        self._limit = limits.CONNECTIONS if files < 0 else min(limits.CONNECTIONS, files // 2)

    def handle_stream(self, stream: IOStream, address: tuple[Any, ...]) -> None:
        if len(self._streams) >= self._limit:
            # A stream that is served, but neither reading nor writing, has a request in progress.
            idle = (old for old, since in self._streams.items() if since is None or old.reading() or old.writing())
            evicted = next(idle, stream)
            self._streams.pop(evicted, None)
            evicted.close()
            if evicted is stream:
                return
        self._streams[stream] = None
        with suppress(OSError):  # macOS refuses this on a connection that the client has already reset.
            stream.socket.setsockopt(socket.IPPROTO_TCP, _TCP_NOTSENT_LOWAT, limits.UNSENT_BYTES)
        super().handle_stream(stream, address)

    def start_request(self, server_conn: object, request_conn: HTTPConnection) -> HTTPMessageDelegate:
        if (stream := cast(HTTP1ServerConnection, server_conn).stream) in self._streams:
            self._streams[stream] = time.monotonic()
            self._streams.move_to_end(stream)
        return super().start_request(server_conn, request_conn)

    def on_close(self, server_conn: object) -> None:
        self._streams.pop(cast(HTTP1ServerConnection, server_conn).stream, None)
        super().on_close(server_conn)

    def _close_expired(self) -> None:
        deadline = time.monotonic() - limits.IDLE_SECONDS
        for stream, since in list(self._streams.items()):
            if since is not None and since < deadline and stream.reading():
                stream.close()

"""A tiny web site on loopback, built in a few lines: the one such helper of the suite."""

import sys
import threading
import time
import zlib
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def html(title, body="", links=()):
    """A page with a title, some markup and a link to each of `links`."""
    anchors = "".join(f'<li><a href="{link}">link</a></li>' for link in links)
    return (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{title}</title></head>'
        f"<body><main><p>{body}</p><ul>{anchors}</ul></main></body></html>"
    )


def pdf(stream="BT /F 12 Tf 20 200 Td (Text) Tj ET", link=""):
    """A PDF of one page, with a content stream and perhaps a link."""
    annotation = f"<</Subtype/Link/Rect[0 0 9 9]/A<</S/URI/URI({link})>>>>" if link else ""
    return (
        "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        f"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 300]/Contents 4 0 R/Annots[{annotation}]"
        "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n"
        f"4 0 obj<</Length {len(stream)}>>stream\n{stream}\nendstream endobj\ntrailer<</Root 1 0 R>>\n%%EOF"
    )


@dataclass
class Reply:
    """An answer. A 200 carries an ETag, and becomes a 304 for a request that names it."""

    body: str | bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    type: str | None = "text/html; charset=utf-8"


def redirect(target, status=301):
    return Reply(status=status, headers={"Location": target})


@dataclass
class Request:
    method: str
    path: str
    headers: object
    time: float
    status: int | None = None


class Site:
    """Serves `pages`: a path (with its query) to markup, a Reply, or a function.

    A function gets the request's handler. It returns markup or a Reply, or writes its own answer and returns None.
    `default` answers every other path. Both may be changed while the site runs.
    """

    def __init__(self, pages=None, default=None, host="127.0.0.1", port=0, tls=None):
        self.pages = dict(pages or {})
        self.default = default or Reply("not found", 404)
        self.requests = []
        self._server = _new_server(host, port)
        self._server.site = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.host, self.port = self._server.server_address[:2]
        self.origin = f"{'https' if tls else 'http'}://{self.host}:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def url(self, path="/"):
        return self.origin + path

    def hits(self, path):
        return sum(request.path == path for request in self.requests)

    def close(self):
        self._server.closed = True
        self._server.shutdown()
        self._server.server_close()


_used_ports = set()


def _new_server(host, port):
    """Port 0 is one that no site of this process has had, since a cluster would take it for that site's crawl."""
    while True:
        server = _Server((host, port), _Handler)
        if port or server.server_port not in _used_ports:
            _used_ports.add(server.server_port)
            return server
        server.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 256
    closed = False

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        site = self.server.site
        if self.server.closed:
            self.close_connection = True
            return
        request = Request(self.command, self.path, self.headers, time.monotonic())
        site.requests.append(request)
        reply = site.pages.get(self.path, site.default)
        if callable(reply):
            reply = reply(self)
        if reply is None:
            self.close_connection = True
            return
        if not isinstance(reply, Reply):
            reply = Reply(reply)
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        status, headers = reply.status, {"Content-Type": reply.type, "Content-Length": len(body)}
        if status == 200:
            headers["ETag"] = f'"{zlib.crc32(body + repr(reply.headers).encode())}"'
            if self.headers["If-None-Match"] == headers["ETag"]:
                status, body = 304, b""
        request.status = status
        self.send_response(status)
        for name, value in (headers | reply.headers).items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_HEAD = do_POST = do_PUT = do_GET

    def log_message(self, *arguments):
        pass

"""The routes that other sites' pages may call, in the web server: searching, and the widget's script."""

import functools
import gzip
import json
from pathlib import Path

from msgspec.structs import replace

from rmi.errors import Forbidden, InvalidQuery
from tornado_web.access import Role
from tornado_web.handler import Handler
from tornado_web.origins import origin_of

_WIDGET = Path(__file__).with_name("static") / "widget"
_WIDGET_CACHE_SECONDS = 3600


class _CrossOrigin(Handler):
    """Answers the origins of GOOGOL_ALLOW_ORIGINS, as guests whatever they send, and refuses all others."""

    def set_default_headers(self) -> None:
        """Also runs for an error's reply, so that an allowed page can read it."""
        super().set_default_headers()
        self.set_header("Vary", "Origin")
        if (origin := self.request.headers.get("Origin", "")) in self.settings["context"].allowed_origins:
            self.set_header("Access-Control-Allow-Origin", origin)

    def prepare(self) -> None:
        origin = self.request.headers.get("Origin")
        if origin in self.context.allowed_origins:
            self.role = Role.GUEST
        elif origin is not None and origin not in (origin_of(self.base_url), origin_of(self.request.full_url())):
            raise Forbidden(
                f"Pages of {origin} may not search here. Add that origin to GOOGOL_ALLOW_ORIGINS, or to allow_origins "
                "in googol.toml, and restart Googol."
            )
        super().prepare()

    def options(self) -> None:
        """A preflight. It allows no further header, so a page can send no token."""
        self.set_status(204)


class Search(_CrossOrigin):
    async def get(self) -> None:
        self.reply(await self.call(self.gateway.search, self.search_request()))


class Suggest(_CrossOrigin):
    """Answers in the OpenSearch suggestions format, which browsers' search bars read."""

    async def get(self) -> None:
        words = self.get_argument("words", "", strip=False)
        self.reply([words, await self.call(self.gateway.suggest, words) if words.strip() else []])


class Beacon(_CrossOrigin):
    """Tells the search log that a search made by typing is finished, that a result was opened, or both.

    It is a GET, as a search is: behind a proxy that rewrites Host, a guest's POST cannot be told from another site's.
    """

    async def get(self) -> None:
        request, events = self.search_request(), set(self.get_arguments("event"))
        if not events or not events <= {"search", "click"}:
            raise InvalidQuery("event must be search or click.")
        if self.request.method == "GET":
            if "search" in events:
                reply = await self.call(self.gateway.search, replace(request, limit=1, submitted=False))
                await self.call(self.gateway.record_search, request, reply.total)
            if "click" in events:
                await self.call(self.gateway.record_click, request)
        self.reply(None)


class WidgetScript(Handler):
    """Any page may load and read it. That is how the widget tells a refused origin from a server that is down."""

    def get(self) -> None:
        compress = "gzip" in self.request.headers.get("Accept-Encoding", "")
        self.set_header("Content-Type", "text/javascript; charset=utf-8")
        self.set_header("Cache-Control", f"public, max-age={_WIDGET_CACHE_SECONDS}")
        self.set_header("Access-Control-Allow-Origin", "*")
        self.set_header("Cross-Origin-Resource-Policy", "cross-origin")
        self.set_header("Vary", "Accept-Encoding")
        if compress:
            self.set_header("Content-Encoding", "gzip")
        self.finish(_widget_script(compress))


@functools.cache
def _widget_script(compress: bool) -> bytes:
    """The script with its style sheet, in a function so that it adds no global name to the page."""
    style, code = ((_WIDGET / name).read_text(encoding="utf-8") for name in ("widget.css", "widget.js"))
    script = f'((STYLE) => {{\n"use strict";\n{code}}})({json.dumps(style)});\n'.encode()
    return gzip.compress(script, mtime=0) if compress else script

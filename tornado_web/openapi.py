"""The rows of the route table, and the OpenAPI description that the web server makes from them."""

import asyncio
import re
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import msgspec
from tornado.web import RequestHandler

from tornado_web.access import Role
from tornado_web.handler import Handler
from tornado_web.problems import ErrorReply

_PATH_PARAMETER = re.compile(r"\{(\w+)\}")
_REQUIRED = ("words", "url")
_SCHEMES = {
    "readerToken": (Role.READER, "What `googol token --reader` prints. With it, searches also find private pages."),
    "adminToken": (Role.ADMIN, "What `googol token` prints."),
}


class Operation(NamedTuple):
    """Describes a JSON route. The schemas are made from the types."""

    summary: str
    reply: Any
    query: dict[str, Any] | None = None
    body: Any = None
    streams: bool = False
    """The response is a stream of `reply` records, one to a line."""


class Route(NamedTuple):
    path: str
    """Each `{name}` matches one segment, which is passed to the handler's method."""
    handler: type[Handler]
    needs: Role
    operation: Operation | None = None

    def rule(self) -> tuple[str, type[Handler]]:
        """For Tornado. The role goes into a subclass, because Tornado deep-copies a rule's arguments per request."""
        pattern = _PATH_PARAMETER.sub("([^/]+)", self.path.replace(".", r"\."))
        return pattern, type(self.handler.__name__, (self.handler,), {"needs": self.needs})

    @property
    def method(self) -> str:
        return "get" if self.handler.post is RequestHandler.post else "post"


def describe(routes: Sequence[Route]) -> dict[str, Any]:
    """The OpenAPI document for the routes that have an operation."""
    from importlib.metadata import version  # Slow to import, and needed only here.

    components: dict[str, Any] = {}

    def schema(kind: Any) -> dict[str, Any]:
        (made,), named = msgspec.json.schema_components([kind], ref_template="#/components/schemas/{name}")
        components.update(named)
        return made

    def content(kind: Any, streams: bool = False) -> dict[str, Any]:
        return {"application/x-ndjson" if streams else "application/json": {"schema": schema(kind)}}

    def described(route: Route, operation: Operation) -> dict[str, Any]:
        parameters = [("path", name, str) for name in _PATH_PARAMETER.findall(route.path)]
        parameters += [("query", name, kind) for name, kind in (operation.query or {}).items()]
        return {
            "summary": operation.summary,
            "security": [{name: []} for name, (role, _) in _SCHEMES.items() if Role.GUEST < route.needs <= role],
            "parameters": [
                {"name": name, "in": place, "required": place == "path" or name in _REQUIRED, "schema": schema(kind)}
                for place, name, kind in parameters
            ],
            "responses": {
                "200": {"description": operation.summary, "content": content(operation.reply, operation.streams)},
                "default": {"description": "An error", "content": content(ErrorReply)},
            },
        } | ({"requestBody": {"required": True, "content": content(operation.body)}} if operation.body else {})

    schemes = {name: {"type": "http", "scheme": "bearer", "description": text} for name, (_, text) in _SCHEMES.items()}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Googol", "version": version("googol")},
        "paths": {route.path: {route.method: described(route, route.operation)} for route in routes if route.operation},
        "components": {"schemas": components, "securitySchemes": schemes},
    }


class OpenApi(Handler):
    _document: ClassVar[asyncio.Task[dict[str, Any]] | None] = None

    async def get(self) -> None:
        if OpenApi._document is None:
            OpenApi._document = asyncio.create_task(asyncio.to_thread(describe, self.settings["routes"]))
        self.reply(await OpenApi._document | {"servers": [{"url": self.base_url}]})

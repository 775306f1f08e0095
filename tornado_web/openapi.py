"""The OpenAPI description of the JSON routes. Its schemas are made from the records that the routes send."""

import asyncio
from functools import cache
from typing import Annotated, Any, Literal, NamedTuple, TypedDict, get_args

import msgspec
from msgspec import Meta, Struct

from rmi.crawls import CrawlInfo, CrawlSettings, Why
from rmi.jobs import JobEvent
from rmi.searches import LinkList, SearchReply, Sort
from rmi.status import Status
from tornado_web.handler import ErrorReply, Handler, Problem

_Number = Annotated[int, Meta(ge=1)]
_REQUIRED = ("words", "url", "crawl")


class Health(TypedDict):
    status: Literal["healthy"]


class JobRequest(Struct):
    words: str


class JobDone(Struct, tag="done"):
    pass


class JobFailed(Problem, frozen=True, tag="error"):
    pass


class EnqueueRequest(CrawlSettings, frozen=True, kw_only=True):
    """`every` may also be text such as `12h`, and each list may be one string."""

    url: str
    reset: bool = False
    unset: tuple[str, ...] = ()


class _Route(NamedTuple):
    method: str
    path: str
    summary: str
    reply: Any
    query: dict[str, Any] | None = None
    body: Any = None
    open_to_all: bool = False


def _routes() -> list[_Route]:
    search = {"words": str, "page": _Number, "sort": Sort, "typing": bool}
    links = {"url": str, "page": _Number}
    events = JobEvent | JobDone | JobFailed
    return [
        _Route("get", "/health", "Whether a search can be answered in full", Health, open_to_all=True),
        _Route("get", "/search", "One page of results", SearchReply, search, open_to_all=True),
        _Route("get", "/api/v1/suggest", "Whole queries", tuple[str, list[str]], {"words": str}, open_to_all=True),
        _Route("get", "/api/v1/backlinks", "Pages that link to a URL", LinkList, links, open_to_all=True),
        _Route("get", "/api/v1/outlinks", "URLs that a page links to", LinkList, links, open_to_all=True),
        _Route("post", "/enqueue", "Start a crawl, or join it", CrawlInfo, body=EnqueueRequest),
        _Route("get", "/api/v1/status", "The cluster at a glance", Status),
        _Route("get", "/api/v1/why", "What became of a URL", Why, {"url": str}),
        _Route("get", "/api/v1/domains", "Each crawl's host, by its id", dict[str, str]),
        _Route("get", "/api/v1/links/{crawl}", "A crawl's indexed URLs", list[str]),
        _Route("get", "/api/v1/num/{crawl}", "How many pages a crawl has visited", int),
        _Route("get", "/api/v1/crawls/{crawl}", "One crawl", CrawlInfo),
        _Route("post", "/api/v1/ask", "An AI answer, one event to a line", events, body=JobRequest),
        _Route("post", "/api/v1/hackernews", "Index top stories, one event to a line", events, body=JobRequest),
        *(
            _Route("post", f"/api/v1/crawls/{{crawl}}/{action}", f"{action.title()} a crawl", CrawlInfo)
            for action in ("pause", "resume", "recrawl", "forget")
        ),
    ]


@cache
def description() -> dict[str, Any]:
    from importlib.metadata import version  # Slow to import, and needed only here.

    components: dict[str, Any] = {}

    def schema(kind: Any) -> dict[str, Any]:
        (made,), named = msgspec.json.schema_components([kind], ref_template="#/components/schemas/{name}")
        components.update(named)
        return made

    def content(kind: Any) -> dict[str, Any]:
        return {"application/x-ndjson" if JobDone in get_args(kind) else "application/json": {"schema": schema(kind)}}

    def operation(route: _Route) -> dict[str, Any]:
        places = [("path", "crawl", str)] if "{crawl}" in route.path else []
        places += [("query", name, kind) for name, kind in (route.query or {}).items()]
        return {
            "summary": route.summary,
            "security": [] if route.open_to_all else [{"adminToken": []}],
            "parameters": [
                {"name": name, "in": place, "required": name in _REQUIRED, "schema": schema(kind)}
                for place, name, kind in places
            ],
            "responses": {
                "200": {"description": route.summary, "content": content(route.reply)},
                "default": {"description": "An error", "content": content(ErrorReply)},
            },
        } | ({"requestBody": {"required": True, "content": content(route.body)}} if route.body else {})

    token = {"type": "http", "scheme": "bearer", "description": "Needed only on a public server."}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Googol", "version": version("googol")},
        "paths": {route.path: {route.method: operation(route)} for route in _routes()},
        "components": {"schemas": components, "securitySchemes": {"adminToken": token}},
    }


class OpenApi(Handler):
    open_to_all = True

    async def get(self) -> None:
        self.reply(await asyncio.to_thread(description) | {"servers": [{"url": self.base_url}]})

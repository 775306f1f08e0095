"""The web server's route table. It makes both the Tornado application and the OpenAPI description."""

from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from msgspec import Meta
from tornado.httputil import HTTPServerRequest
from tornado.routing import Matcher, Rule
from tornado.web import Application, StaticFileHandler

from rmi.crawls import CrawlInfo, Why
from rmi.curation import Curation, Pin
from rmi.limits import web as limits
from rmi.markdown import PageText
from rmi.queries import FILTER_KINDS
from rmi.search_log import SearchReport
from rmi.searches import LinkList, SearchReply
from rmi.status import Status
from tornado_web import admin_pages, api, crawl_pages, jobs, search_admin, search_api, search_pages, sign_in
from tornado_web.access import Role
from tornado_web.context import Context
from tornado_web.handler import TooLarge
from tornado_web.live import Live
from tornado_web.metrics import Metrics
from tornado_web.openapi import OpenApi, Operation, Route
from tornado_web.page import Missing
from tornado_web.search_request import PARAMETERS

GUEST, READER, ADMIN = Role
_Page = Annotated[int, Meta(ge=1)]
_BEACON = {"words": str, "event": list[Literal["search", "click"]]}
_LINKS = {"url": str, "page": _Page}

# fmt: off
ROUTES = [
    Route("/search", search_api.Search, GUEST, Operation("One page of results", SearchReply, PARAMETERS)),
    Route("/health", api.Health, GUEST, Operation("Whether a search can be answered in full", api.Healthy)),
    Route("/api/v1/suggest", search_api.Suggest, GUEST,
          Operation("Whole queries", tuple[str, list[str]], {"words": str})),
    Route("/api/v1/beacon", search_api.Beacon, GUEST, Operation("Log a finished search or a click", None, _BEACON)),
    Route("/api/v1/backlinks", api.Links, GUEST, Operation("Pages that link to a URL", LinkList, _LINKS)),
    Route("/api/v1/outlinks", api.Links, GUEST, Operation("URLs that a page links to", LinkList, _LINKS)),
    Route("/api/v1/page", api.Page, GUEST, Operation("A page's stored text, as Markdown", PageText, {"url": str})),
    Route("/api/v1/ask", jobs.Ask, READER,
          Operation("An AI answer", jobs.Event, dict.fromkeys(FILTER_KINDS, list[str]), jobs.JobRequest, streams=True)),
    Route("/api/v1/hackernews", jobs.HackerNews, ADMIN,
          Operation("Index top stories", jobs.Event, body=jobs.JobRequest, streams=True)),
    Route("/enqueue", api.Enqueue, ADMIN, Operation("Start a crawl, or join it", CrawlInfo, body=api.EnqueueRequest)),
    Route("/api/v1/status", api.Status, ADMIN, Operation("The cluster's status", Status)),
    Route("/api/v1/why", api.Why, ADMIN, Operation("What became of a URL", Why, {"url": str})),
    Route("/api/v1/domains", api.Domains, ADMIN, Operation("Each crawl's host, by its id", dict[str, str])),
    Route("/api/v1/links/{crawl}", api.CrawlUrls, ADMIN, Operation("A crawl's indexed URLs", list[str])),
    Route("/api/v1/num/{crawl}", api.Visited, ADMIN, Operation("How many pages a crawl has visited", int)),
    Route("/api/v1/crawls/{crawl}", api.Crawl, ADMIN, Operation("One crawl", CrawlInfo)),
    Route("/api/v1/crawls/{crawl}/pause", api.CrawlAction, ADMIN, Operation("Pause a crawl", CrawlInfo)),
    Route("/api/v1/crawls/{crawl}/resume", api.CrawlAction, ADMIN, Operation("Resume a crawl", CrawlInfo)),
    Route("/api/v1/crawls/{crawl}/recrawl", api.CrawlAction, ADMIN,
          Operation("Crawl again; with accept, apply the held changes first", CrawlInfo, {"accept": bool})),
    Route("/api/v1/crawls/{crawl}/forget", api.CrawlAction, ADMIN, Operation("Forget a crawl", CrawlInfo)),
    Route("/api/v1/searches", search_admin.Report, ADMIN,
          Operation("What people searched for", SearchReport, {"since": str, "limit": _Page})),
    Route("/api/v1/curation", search_admin.CurationList, ADMIN, Operation("The synonyms and pins", Curation)),
    *(Route(f"/api/v1/{name}/{action}", search_admin.CurationChange, ADMIN,
            Operation(f"{action.title()} {name}", Curation, body=body))
      for name, body in (("synonyms", search_admin.Synonyms), ("pins", Pin)) for action in ("add", "remove")),
    Route("/metrics", Metrics, ADMIN),
    Route("/ws", Live, GUEST),
    Route("/openapi.json", OpenApi, GUEST),
    Route("/opensearch.xml", search_pages.OpenSearchDescription, GUEST),
    Route("/widget.js", search_api.WidgetScript, GUEST),
    Route("/", search_pages.SearchPage, GUEST),
    Route("/backlinks", search_pages.LinksPage, GUEST),
    Route("/outlinks", search_pages.LinksPage, GUEST),
    Route("/signin", sign_in.SignIn, GUEST),
    Route("/signout", sign_in.SignOut, GUEST),
    Route("/crawl", crawl_pages.CrawlPage, ADMIN),
    Route("/edit", crawl_pages.EditPage, ADMIN),
    *(Route(path, crawl_pages.CrawlActionPage, ADMIN) for path in ("/pause", "/resume", "/recrawl", "/forget")),
    Route("/why", admin_pages.WhyPage, ADMIN),
    Route("/status", admin_pages.StatusPage, ADMIN),
    Route("/searches", search_admin.SearchesPage, ADMIN),
    Route("/curation", search_admin.CurationPage, ADMIN),
]
# fmt: on


class _LargeBody(Matcher):
    def match(self, request: HTTPServerRequest) -> dict[str, Any] | None:
        length = request.headers.get("Content-Length", "")
        return {} if length.isdecimal() and float(length) > limits.BODY_BYTES else None


class _StaticFile(StaticFileHandler):
    def set_extra_headers(self, path: str) -> None:
        # Scripts import each other with no version in the URL, and must not outlive an upgrade in a browser's cache.
        if "v" not in self.request.arguments:
            self.set_header("Cache-Control", "no-cache")


def application(context: Context) -> Application:
    public = urlsplit(context.public_url or "")
    return Application(
        [Rule(_LargeBody(), TooLarge), *(route.rule() for route in ROUTES)],
        default_handler_class=Missing,
        context=context,
        routes=ROUTES,
        template_path=str(Path(__file__).with_name("templates")),
        static_path=str(Path(__file__).with_name("static")),
        static_handler_class=_StaticFile,
        log_function=lambda handler: None,
        cross_origin_protection=True,
        trusted_origins=[f"{public.scheme}://{public.netloc}"] if public.netloc else [],
        websocket_max_message_size=limits.MESSAGE_BYTES,
        websocket_ping_interval=limits.PING_SECONDS,
        # A client that is busy with a large site map answers pings late. `Live.send` closes one that stops reading.
        websocket_ping_timeout=0,
    )

"""Every route, in one table."""

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from tornado.httputil import HTTPServerRequest
from tornado.routing import Matcher, Rule
from tornado.web import Application, StaticFileHandler

from rmi.limits import web as limits
from tornado_web import admin_pages, api, jobs, search_pages
from tornado_web.context import Context
from tornado_web.handler import TooLarge
from tornado_web.live import Live
from tornado_web.metrics import Metrics
from tornado_web.openapi import OpenApi
from tornado_web.page import Missing

_TEMPLATES = str(Path(__file__).with_name("templates"))
_STATIC = str(Path(__file__).with_name("static"))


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
        [
            Rule(_LargeBody(), TooLarge),
            ("/search", api.Search),
            ("/health", api.Health),
            ("/enqueue", api.Enqueue),
            ("/api/v1/suggest", api.Suggest),
            ("/api/v1/(backlinks|outlinks)", api.Links),
            ("/api/v1/status", api.Status),
            ("/api/v1/domains", api.Domains),
            ("/api/v1/links/([^/]+)", api.CrawlUrls),
            ("/api/v1/num/([^/]+)", api.Visited),
            ("/api/v1/crawls/([^/]+)", api.Crawl),
            ("/api/v1/crawls/([^/]+)/(pause|resume|recrawl|forget)", api.CrawlAction),
            ("/api/v1/why", api.Why),
            ("/api/v1/ask", jobs.Ask),
            ("/api/v1/hackernews", jobs.HackerNews),
            ("/metrics", Metrics),
            ("/ws", Live),
            ("/openapi.json", OpenApi),
            ("/opensearch.xml", search_pages.OpenSearchDescription),
            ("/", search_pages.SearchPage),
            ("/(backlinks|outlinks)", search_pages.LinksPage),
            ("/crawl", admin_pages.CrawlPage),
            ("/(pause|resume|recrawl|forget)", admin_pages.CrawlActionPage),
            ("/why", admin_pages.WhyPage),
            ("/status", admin_pages.StatusPage),
            ("/signin", admin_pages.SignIn),
            ("/signout", admin_pages.SignOut),
        ],
        default_handler_class=Missing,
        context=context,
        template_path=_TEMPLATES,
        static_path=_STATIC,
        static_handler_class=_StaticFile,
        log_function=lambda handler: None,
        cross_origin_protection=True,
        trusted_origins=[f"{public.scheme}://{public.netloc}"] if public.netloc else [],
        websocket_max_message_size=limits.MESSAGE_BYTES,
        websocket_ping_interval=limits.PING_SECONDS,
        # A client that is busy with a large site map answers late. One that has stopped reading, the outbox drops.
        websocket_ping_timeout=0,
    )

"""Every route, in one table."""

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from tornado.httputil import HTTPServerRequest
from tornado.routing import Matcher, Rule
from tornado.web import Application

from rmi.limits import web as limits
from tornado_web import api, jobs
from tornado_web.context import Context
from tornado_web.handler import TooLarge
from tornado_web.live import Live
from tornado_web.metrics import Metrics

_HERE = Path(__file__).parent


class _LargeBody(Matcher):
    def match(self, request: HTTPServerRequest) -> dict[str, Any] | None:
        length = request.headers.get("Content-Length", "")
        return {} if length.isdecimal() and float(length) > limits.BODY_BYTES else None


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
        ],
        context=context,
        template_path=_HERE / "templates",
        static_path=str(_HERE / "static"),
        log_function=lambda handler: None,
        cross_origin_protection=True,
        trusted_origins=[f"{public.scheme}://{public.netloc}"] if public.netloc else [],
        websocket_max_message_size=limits.MESSAGE_BYTES,
        websocket_ping_interval=limits.PING_SECONDS,
        # A client that is busy with a large site map answers late. One that has stopped reading, the outbox drops.
        websocket_ping_timeout=0,
    )

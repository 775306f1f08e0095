"""Decides whether an HTML page is run in a browser, and what its outcome is if so.

It runs in downloaders and site tools.
"""

import asyncio
import re
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from nodes.crawling.fetch.cookie_jar import CookieJar
from nodes.crawling.fetch.fetcher import Fetcher, FetchResult
from nodes.crawling.fetch.response import Response
from nodes.crawling.html.shells import is_search_page
from nodes.crawling.parsed import ParsedDocument
from nodes.crawling.policy.retries import is_rate_limit, is_unanswered
from nodes.crawling.render.cache import ScriptCache
from nodes.crawling.render.launch import NoBrowser
from nodes.crawling.render.pacing import Pacer
from nodes.crawling.render.renderer import Parse, Rendered, Renderer
from nodes.crawling.render.requests import Network, PageRequests, Request
from nodes.crawling.text import decode, label
from nodes.crawling.urls import host_of, page_url
from rmi.hash_routes import route_of, without_fragment
from rmi.limits.rendering import SHELL_CHARACTERS
from rmi.visits import Failed, Redirected, Skipped, Task

_SHELL = "The page is an empty shell that JavaScript fills"
_NOT_FOUND = re.compile(r"\b404\b|not found", re.I)
_QUERY = re.compile(r"\?[^#]*")
_SCRIPTED = 200
"""The status of a redirect that the page makes itself, as that of a refresh is."""


class Reading(NamedTuple):
    result: ParsedDocument | Redirected | Failed
    rendered: bool = False
    browser_problem: str = ""
    """Why it was not rendered, if it should have been."""
    denial: FetchResult | None = None
    """The answer that may have kept its content from it, for want of a login."""


def wants_browser(task: Task, parsed: ParsedDocument) -> bool:
    """`parsed` is the page as it was served."""
    if task.options.render == "never" or parsed.references.redirect:
        return False
    is_shell = parsed.needs_javascript or parsed.may_need_javascript
    return task.options.render == "always" or (is_shell and not is_search_page(task.url))


def without_validators(response: Response) -> Response:
    """They describe only the shell, and the content behind it may change while the shell does not."""
    return response.without_headers("etag", "last-modified")


class Rendering:
    def __init__(self, fetcher: Fetcher, data: Path | None) -> None:
        self._pacer = Pacer()
        self._network = Network(fetcher, self._pacer, ScriptCache())
        self._renderer = Renderer(data)

    async def close(self) -> None:
        await self._renderer.close()

    async def take_turn(self, task: Task) -> None:
        """Keeps the task's own request apart from those that the scripts of other pages make."""
        if task.delay and (host := host_of(task.url)) in self._pacer:
            await self._pacer.wait(host)
            self._pacer.start(host, task.delay)

    async def read(
        self, task: Task, response: Response, served: ParsedDocument, cookies: CookieJar, parse: Parse
    ) -> Reading:
        host, requests = host_of(task.url), PageRequests(self._network, task, cookies)
        if host not in self._pacer:
            self._pacer.start(host, task.delay)
        try:
            rendered = await self._renderer.render(task, _in_utf8(response), requests, parse)
        except NoBrowser as problem:
            if served.needs_javascript:
                served = replace(served, why_empty=f"{_SHELL}, and {problem}")
            elif task.options.render == "always":
                served = replace(served, needs_javascript=True, why_empty=f"It has --render always, but {problem}")
            return Reading(served, browser_problem=str(problem))
        # Once this page is reported, another downloader may ask the host at once.
        await asyncio.sleep(self._pacer.seconds_left(host))
        result = rendered if isinstance(rendered, Failed) else _result(task, rendered, requests.problems)
        has_content = isinstance(result, ParsedDocument) and len(result.document.text) >= SHELL_CHARACTERS
        # A page with content may well lack the right to some extra, but 401 says that nobody is signed in.
        denial = requests.denial
        return Reading(result, True, denial=None if has_content and denial and denial.status != 401 else denial)


def _in_utf8(response: Response) -> Response:
    """The browser then sees the text that Googol does, whatever it would have guessed of the charset."""
    media_type = response.media_type if "xhtml" in response.media_type else "text/html"
    headers = response.headers.copy()
    headers["content-type"] = f"{media_type}; charset=utf-8"
    body = decode(response.body or b"", response.charset, is_html=True).encode()
    return replace(response, status=200, headers=headers, body=body)


def _result(
    task: Task, rendered: Rendered, problems: list[tuple[Request, Failed | Skipped]]
) -> ParsedDocument | Redirected | Failed:
    parsed, snapshot = rendered.parsed, rendered.snapshot
    for request, problem in problems:
        if isinstance(problem, Failed) and (failure := _page_failure(task, parsed, request, problem)):
            return replace(failure, detail=_describe(request, problem))
    references, reached = parsed.references, page_url(snapshot.url) or task.url
    # An app that only adds its state to the query is still on the same page.
    if reached != task.url and (snapshot.section or _QUERY.sub("", reached) != _QUERY.sub("", task.url)):
        return Redirected(_SCRIPTED, reached)
    if rendered.navigation and (target := page_url(rendered.navigation)) and target != task.url:
        if len(parsed.document.text) < SHELL_CHARACTERS:
            return Redirected(_SCRIPTED, target)
        references = replace(references, links=list(dict.fromkeys([*references.links, target])))
    if route_of(task.url) and references.canonical == without_fragment(references.canonical or ""):
        # It is the shell's, and would fold every route into one page.
        references = replace(references, canonical=None)
    cause = f" {_describe(*min(problems, key=lambda pair: not pair[0].shared))}" if problems else ""
    why_empty = f"The page is still empty after its scripts have run.{cause}"
    return replace(parsed, references=references, why_empty=why_empty)


def _page_failure(task: Task, parsed: ParsedDocument, request: Request, failure: Failed) -> Failed | None:
    """A failed request fails its page when the page's content seems to have depended on it."""
    is_own, text = host_of(request.url) == host_of(task.url), parsed.document.text
    is_short, is_empty = len(text) < SHELL_CHARACTERS, parsed.needs_javascript
    if (is_own and is_rate_limit(failure)) or (is_short and failure.transient and (is_own or failure.status)):
        return failure
    if failure.status in (404, 410) and not request.shared and (is_empty or (is_short and _NOT_FOUND.search(text))):
        return failure
    if is_empty and is_unanswered(failure):
        # The frontier would take the failure itself for an outage of the page's own host.
        return Failed("render_request", "")
    return None


def _describe(request: Request, problem: Failed | Skipped) -> str:
    """The query is left out, since a script may have put a token there."""
    return f"It needs {label(request.url.partition('?')[0])}: {problem.detail}"

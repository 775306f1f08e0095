"""Makes one task's requests with its cookies, and notices when the crawl's session has ended.

It runs in downloaders and site tools.
"""

import asyncio
from collections.abc import Callable, Collection, Mapping
from typing import Any

from msgspec.structs import replace

from nodes.crawling.fetch.cookie_jar import CookieJar
from nodes.crawling.fetch.fetcher import BodyLimit, Fetcher, FetchResult
from nodes.crawling.fetch.response import Response
from nodes.crawling.formats.registry import HTML, XHTML, declared_format, format_of
from nodes.crawling.html.session_marks import LOGOUT_LINK, MISSING, REFUSED, SERVED, Comparison, Marks, marks_of
from nodes.crawling.policy.logins import is_login_url, without_credentials
from nodes.crawling.policy.session import url_form
from nodes.crawling.urls import origin_of
from rmi.limits.fetching import PAGE_BYTES
from rmi.visits import Failed, SessionCheck, SignedOut, Task

_TEMPORARY_REDIRECTS = (302, 303, 307)


class Visitor:
    def __init__(self, fetcher: Fetcher, task: Task) -> None:
        self.cookies = CookieJar(task.access)
        self.logout_links: Collection[str] = ()
        """Those of the page that `confirm_session` last saw."""
        self.new_check: SessionCheck | None = None
        """Set if the task was to compare its page with a guest's view, and they differ."""
        self.as_guest = False
        """See `Visit.as_guest`."""
        self._fetcher, self._task = fetcher, task

    async def fetch(self, url: str, **options: Any) -> FetchResult:
        """For the task's own request, whose time the frontier chose."""
        return await self._fetcher.fetch(url, self._task.access, cookies=self.cookies, **options)

    async def fetch_next(self, url: str, follow: Callable[[str], bool], **options: Any) -> FetchResult:
        """For any further request. It keeps the host's delay."""
        await asyncio.sleep(self._task.delay)
        return await self.fetch(url, follow=follow, **options)

    async def fetch_page(self, url: str, body: BodyLimit, headers: Mapping[str, str]) -> FetchResult:
        """A redirect to a cookie gate is followed at once. If that gives a cookie, the page is requested again."""
        response, gates = await self.fetch(url, body=body, headers=headers), self._task.cookie_gates
        if isinstance(response, Response) and response.location and url_form(response.location) in gates:
            before = self.cookies.all()
            await self.fetch_next(response.location, lambda hop: hop != url and url_form(hop) in gates, body=None)
            if self.cookies.all() != before:
                return await self.fetch_next(url, lambda hop: False, body=body, headers=headers)
        return response

    async def browse(self, url: str, **options: Any) -> FetchResult:
        """Follows the redirects that stay with the login's origins. Only HTML is downloaded."""
        origins = self._task.access.login_origins
        return await self.fetch_next(url, lambda hop: origin_of(hop) in origins, body=_html_only, **options)

    async def compare(self, url: str, member: frozenset[str], check: SessionCheck) -> Comparison:
        """Requests a page that the session has read, as a guest."""
        if SERVED not in member:
            return Comparison(url, member, member)
        page = Comparison(url, member, guest := await self._guests_marks(url, check))
        if page.differs and (again := await self._guests_marks(url, check)) != guest:
            # Its texts change by themselves, so only those that a guest saw twice are evidence.
            return Comparison(url, member & (guest & again | {SERVED, LOGOUT_LINK}), guest & again)
        return page

    async def _guests_marks(self, url: str, check: SessionCheck) -> frozenset[str]:
        """Beside a form login, headers may be what lets anybody reach the site, so the guest keeps them."""
        access = self._task.access
        access = replace(access, cookies=()) if access.login_origins else without_credentials(access)
        guest = Visitor(self._fetcher, replace(self._task, access=access))
        return view_of(await guest.browse(url), check).marks

    async def confirm_session(self, result: FetchResult) -> SignedOut | Failed | None:
        """None if the result is a member's. One that may be a guest's is settled by requesting the check page."""
        if (check := self._task.check) is None:
            return None
        marks, self.logout_links = view_of(result, check)
        if not _may_be_guests(self._task, result, marks, check):
            if check.compares and isinstance(result, Response) and result.status == 200:
                page = await self.compare(result.url, marks, check)
                self.new_check = page.as_check(check) if page.is_proof or page.differs else None
            return None
        if check.url is None:
            self.as_guest = check.repeats
            return None if check.repeats else SignedOut()
        answer = await self.browse(check.url)
        if isinstance(answer, Failed) and answer.transient:
            return answer
        seen = view_of(answer, check).marks
        member_share = len(seen & check.member) / len(check.member) if check.member else 0.5
        guest_share = len(seen & check.guest) / max(len(check.guest), 1)
        return None if SERVED in seen and member_share > guest_share else SignedOut()


def view_of(result: FetchResult, check: SessionCheck) -> Marks:
    """A redirect that was not followed counts as refused. A failure that says nothing of the session has no mark."""
    if not isinstance(result, Response):
        mark = {401: REFUSED, 403: REFUSED, 404: MISSING}.get(result.status or 0)
        return Marks(frozenset({mark} if mark else ()))
    if result.location:
        return Marks(frozenset({REFUSED}))
    if is_html(result):
        return marks_of(result.url, result.body or b"", result.charset, check.login_url, check.field_names)
    return Marks(frozenset({SERVED}))


def is_html(response: Response) -> bool:
    return response.body is not None and response.status != 304 and format_of(response) in (HTML, XHTML)


def _html_only(response: Response) -> int | None:
    return PAGE_BYTES if declared_format(response) in (HTML, XHTML, None) else None


def _may_be_guests(task: Task, result: FetchResult, marks: frozenset[str], check: SessionCheck) -> bool:
    """With no check page each doubt costs a sign-in, so only the plainest signs count."""
    location = result.location if isinstance(result, Response) else None
    if check.url is None:
        if task.kind != "page" or is_login_url(task.url, check.login_url):
            return False
        return not marks.isdisjoint(check.guest) and (not location or is_login_url(location, check.login_url))
    if location:
        return result.status in _TEMPORARY_REDIRECTS or is_login_url(location, check.login_url)
    if MISSING in marks or not marks.isdisjoint(check.guest):
        return True
    return isinstance(result, Response) and is_html(result) and LOGOUT_LINK in check.member - marks

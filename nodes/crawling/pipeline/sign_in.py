"""Signs in with a site's login form, and learns how to tell whether the session is alive.

It runs in downloaders and site tools. No sentence here quotes a field's value or the site's text, which may repeat one.
"""

from typing import NamedTuple

from msgspec.structs import replace

from nodes.crawling.fetch.fetcher import Fetcher, FetchResult
from nodes.crawling.fetch.response import Response
from nodes.crawling.html.login_form import LoginForm, find_login_form
from nodes.crawling.html.session_marks import LOGIN_LINK, LOGOUT_LINK, MISSING, REFUSED, SERVED
from nodes.crawling.html.tree import has_many_tags
from nodes.crawling.pipeline.visitor import Visitor, is_html, view_of
from nodes.crawling.text import label
from nodes.crawling.urls import origin_of
from rmi.limits import sessions as limits
from rmi.visits import Failed, SessionCheck, SignedIn, Skipped, Task

_REFUSING_STATUSES = (400, 401, 403, 422, 423)


class _Comparison(NamedTuple):
    """One page, as the new session and a guest see it."""

    url: str
    member: frozenset[str]
    guest: frozenset[str]

    @property
    def is_proof(self) -> bool:
        opened = SERVED in self.member and not self.guest.isdisjoint({REFUSED, MISSING})
        return opened or (SERVED in self.guest and LOGOUT_LINK in self.member - self.guest)

    @property
    def differs(self) -> bool:
        return SERVED in self.member & self.guest and self.member != self.guest


class SignIn:
    """One try. The reason of its failure is `login_refused`, `login_unanswered`, or `login` if nothing was sent."""

    def __init__(self, fetcher: Fetcher, task: Task, visitor: Visitor) -> None:
        assert task.login is not None
        self._fetcher, self._task, self._visitor, self._login = fetcher, task, visitor, task.login
        self._fields = dict(task.login.fields)

    async def run(self) -> SignedIn | Failed:
        page = await self._visitor.browse(self._task.url)
        # A single sign-on service may show its form only to a visitor whom the site has sent.
        if not self._form_in(page) and origin_of(self._task.url) != origin_of(self._login.start):
            sent_back = await self._visitor.browse(self._login.start)
            page = sent_back if self._form_in(sent_back) else page
        if not isinstance(page, Response) or not (form := self._form_in(page)):
            return self._no_form(page)
        cookies_before, unsent = self._visitor.cookies.all(), set(self._fields)
        for _ in range(limits.LOGIN_STEPS):
            if problem := self._problem_with(form, unsent):
                return Failed("login", f"The login form at {page.url} {problem}")
            answer, sent_to = await self._submit(form, page.url)
            unsent -= form.names
            following = None if form.passwords else self._form_in(answer)
            if not isinstance(answer, Response) or not following or unsent.isdisjoint(following.names):
                break
            page, form = answer, following
        has_new_cookie = self._visitor.cookies.all() != cookies_before
        return await self._judge(answer, has_new_cookie, isinstance(answer, Response) and answer.url == sent_to)

    def _form_in(self, page: FetchResult) -> LoginForm | None:
        if not isinstance(page, Response) or not page.body or not is_html(page) or has_many_tags(page.body):
            return None
        return find_login_form(page.url, page.body, page.charset, self._fields)

    def _no_form(self, page: FetchResult) -> Failed:
        url = self._task.url
        if not isinstance(page, Response):
            return _failure("login", f"The login page {url} cannot be read", page)
        if page.location:
            elsewhere = f"redirects to {page.location.partition('?')[0]}, and credentials go to no other origin"
            return Failed("login", f"The login page {url} {elsewhere}. If you trust that page, give it as --login.")
        advice = "If scripts draw the form, sign in with a browser and give its cookie with --header."
        return Failed("login", f"The page {url} has no login form. Check --login. {advice}")

    def _problem_with(self, form: LoginForm, unsent: set[str]) -> str | None:
        """What would make sending the form a wasted try, or a leak."""
        unknown = sorted(unsent - form.names) if form.passwords else []
        unfilled = [name for name in form.empty if name not in self._fields]
        if (unknown and unfilled) or set(unfilled).intersection(form.passwords):
            fault = f"has no field {unknown[0]!r}" if unknown else "needs a password"
            return f"{fault}. Its fields for --login-field are: {label(', '.join(form.typed))}."
        if (submission := form.submission(self._fields)) is None:
            return "is not sent by POST. If scripts send it, sign in with a browser and give its cookie with --header."
        if (origin := origin_of(submission.url)) not in self._task.access.login_origins:
            return f"is sent to {origin}, and credentials go only to the site's origin and that of --login."
        return None

    async def _submit(self, form: LoginForm, url: str) -> tuple[FetchResult, str]:
        """Fields that the form lacks go with the password, since scripts may add them."""
        given = {name: value for name, value in self._fields.items() if form.passwords or name in form.names}
        submission = form.submission(given)
        assert submission is not None
        headers = {"content-type": submission.content_type, "origin": origin_of(url), "referer": url}
        answer = await self._visitor.browse(submission.url, method="POST", content=submission.content, headers=headers)
        return answer, submission.url

    async def _judge(self, answer: FetchResult, has_new_cookie: bool, stayed: bool) -> SignedIn | Failed:
        """A page that opens for the session and not for a guest is proof. Without one, the form's answer decides."""
        landing = [answer.url] if isinstance(answer, Response) and not answer.location and not stayed else []
        failure, compared = self._failure_in(answer, has_new_cookie), []
        for url in dict.fromkeys([self._login.start, *self._login.pages, *landing]):
            compared.append(page := await self._compare(url))
            if page.is_proof or (page.differs and not failure):
                return SignedIn(self._check(compared[0], page), page.is_proof)
        if failure:
            return failure
        if REFUSED in (start := compared[0]).member:
            return self._refused(f"then refused {start.url} as it does for a guest")
        if not has_new_cookie and (stayed or any(REFUSED in page.member for page in compared)):
            return self._refused("began no session")
        return SignedIn(self._check(start, None), proven=False)

    def _failure_in(self, answer: FetchResult, has_new_cookie: bool) -> Failed | None:
        if answer.status in _REFUSING_STATUSES:
            return self._refused(f"answered {answer.status}")
        if isinstance(answer, Response):
            shows_form = self._form_in(answer) and self._marks(answer) == {REFUSED}
            return self._refused("showed the form again") if shows_form else None
        # Sites that expect a page to return to may send a new session to one that does not exist.
        if answer.status == 404 and has_new_cookie:
            return None
        return _failure("login_unanswered", f"Sending the login form of {self._task.url} failed", answer)

    def _refused(self, how: str) -> Failed:
        detail = f"The login at {self._task.url} was refused, so the credentials are probably wrong: the site {how}."
        return Failed("login_refused", detail)

    async def _compare(self, url: str) -> _Comparison:
        member = self._marks(await self._visitor.browse(url))
        if SERVED not in member:
            return _Comparison(url, member, member)
        page = _Comparison(url, member, guest := await self._guests_view(url))
        if page.differs and (again := await self._guests_view(url)) != guest:
            # Its texts change by themselves, so only those that a guest saw twice are evidence.
            return _Comparison(url, member & (guest & again | {SERVED, LOGOUT_LINK}), guest & again)
        return page

    async def _guests_view(self, url: str) -> frozenset[str]:
        return self._marks(await Visitor(self._fetcher, self._task).browse(url))

    def _marks(self, result: FetchResult) -> frozenset[str]:
        return view_of(result, self._task.url, self._fields).marks

    def _check(self, start: _Comparison, page: _Comparison | None) -> SessionCheck:
        member, guest = (page.member, page.guest) if page else (frozenset(), frozenset())
        only_member = member - guest if SERVED in guest else member & {SERVED, LOGOUT_LINK}
        only_guest = (guest | {REFUSED, LOGIN_LINK}) - member - (start.member - {REFUSED})
        return SessionCheck(
            self._task.url, tuple(self._fields), page.url if page else None, _cut(only_guest), _cut(only_member)
        )


def _failure(reason: str, what: str, cause: Failed | Skipped) -> Failed:
    failure = cause if isinstance(cause, Failed) else Failed("", "")
    return replace(failure, reason=reason, detail=f"{what}: {cause.detail}")


def _cut(marks: frozenset[str]) -> frozenset[str]:
    """Keeps the special marks, and then short texts, which are most often part of every page."""
    return frozenset(sorted(marks, key=lambda mark: (not mark[0].isdigit(), len(mark)))[: limits.SESSION_MARKS])

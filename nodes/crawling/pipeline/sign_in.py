"""Does a sign-in task: sends a site's login form, or checks that the site accepts the crawl's headers.

It runs in downloaders and site tools. No sentence here quotes a field's value or the site's text, which may repeat one.
"""

from msgspec.structs import replace

from nodes.crawling.fetch.fetcher import FetchResult
from nodes.crawling.fetch.response import Response
from nodes.crawling.html.login_form import LoginForm, find_login_form
from nodes.crawling.html.session_marks import LOGIN_LINK, REFUSED
from nodes.crawling.html.tree import has_many_tags
from nodes.crawling.pipeline.visitor import Visitor, is_html, view_of
from nodes.crawling.policy.retries import is_rate_limit, is_unanswered
from nodes.crawling.text import label
from nodes.crawling.urls import origin_of
from rmi.limits import sessions as limits
from rmi.visits import Failed, Login, SessionCheck, SignedIn, Skipped, Task

_REFUSING_STATUSES = (400, 401, 403, 422, 423)


async def check_headers(login: Login, visitor: Visitor) -> SignedIn | Failed:
    """Requests pages that were indexed with the headers, until one opens that a guest is refused or sees otherwise."""
    check, refused = SessionCheck(login.start, (), None, frozenset(), frozenset()), 0
    for url in login.pages:
        answer = await visitor.browse(url)
        if isinstance(answer, Failed) and not refused and (is_unanswered(answer) or is_rate_limit(answer)):
            return _failure("login", f"The credentials could not be checked at {url}", answer)
        refused += answer.status == 401
        # The 401 that called for this check was a try too.
        if 1 + refused >= limits.LOGIN_TRIES:
            break
        page = await visitor.compare(url, view_of(answer, check).marks, check)
        if page.is_proof or page.differs:
            return SignedIn(replace(check, url=url), proven=True)
    if refused or not login.pages:
        how = "answers 401 for pages that they opened before" if refused else "answered 401"
        return Failed("login_refused", f"The credentials for {login.start} are probably wrong: the site {how}.")
    return SignedIn(check, proven=False)


class SignIn:
    """One try of a form. It fails with `login_refused`, `login_unanswered`, or `login` if nothing was sent."""

    def __init__(self, task: Task, visitor: Visitor) -> None:
        assert task.login is not None
        self._task, self._visitor, self._login = task, visitor, task.login
        self._fields = dict(task.login.fields)
        self._check = SessionCheck(task.url, tuple(self._fields), None, frozenset({REFUSED, LOGIN_LINK}), frozenset())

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
            member = view_of(await self._visitor.browse(url), self._check).marks
            compared.append(page := await self._visitor.compare(url, member, self._check))
            if url == self._login.start:
                # Some sites show members the link to the login page too.
                self._check = replace(self._check, guest=self._check.guest - (member & {LOGIN_LINK}))
            if page.is_proof or (page.differs and not failure):
                return SignedIn(page.as_check(self._check), page.is_proof)
        if failure:
            return failure
        if REFUSED in (start := compared[0]).member:
            return self._refused(f"then refused {start.url} as it does for a guest")
        if not has_new_cookie and (stayed or any(REFUSED in page.member for page in compared)):
            return self._refused("began no session")
        return SignedIn(self._check, proven=False)

    def _failure_in(self, answer: FetchResult, has_new_cookie: bool) -> Failed | None:
        if answer.status in _REFUSING_STATUSES:
            return self._refused(f"answered {answer.status}")
        if isinstance(answer, Response):
            shows_form = self._form_in(answer) and view_of(answer, self._check).marks == {REFUSED}
            return self._refused("showed the form again") if shows_form else None
        # Sites that expect a page to return to may send a new session to one that does not exist.
        if answer.status == 404 and has_new_cookie:
            return None
        return _failure("login_unanswered", f"Sending the login form of {self._task.url} failed", answer)

    def _refused(self, how: str) -> Failed:
        detail = f"The login at {self._task.url} was refused, so the credentials are probably wrong: the site {how}."
        return Failed("login_refused", detail)


def _failure(reason: str, what: str, cause: Failed | Skipped) -> Failed:
    failure = cause if isinstance(cause, Failed) else Failed("", "")
    return replace(failure, reason=reason, detail=f"{what}: {cause.detail}")

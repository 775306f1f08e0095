"""Keeps each crawl's cookies and login, so that all its downloaders share one session.

A sign-in is a task like any other, and the site's URLs wait for it. Its tries are counted on disk before they are made.
Crawls with the same account sign in one after another, since no URL is leased twice at once, and their failures add up.
A crawl with a header login has a sign-in only after a 401, as `header_logins.py` describes.
"""

from collections.abc import Mapping
from itertools import islice

from msgspec.structs import replace

from nodes.crawling.frontier import header_logins
from nodes.crawling.frontier.catalog import Catalog
from nodes.crawling.frontier.link_filter import LinkFilter
from nodes.crawling.frontier.outcomes import redirect_loop
from nodes.crawling.frontier.queues import HostQueues
from nodes.crawling.frontier.state import Crawl, UrlEntry
from nodes.crawling.policy.cookies import CookieStore
from nodes.crawling.policy.logins import without_credentials
from nodes.crawling.policy.session import Session, url_form
from nodes.crawling.urls import hostname_of, origin_of
from rmi.limits import sessions as limits
from rmi.visits import Failed, Fetched, Login, Returned, SessionCheck, SignedIn, SignedOut, Task, Unchanged, Visit


class Sessions:
    def __init__(self, crawls: Mapping[int, Crawl], queues: HostQueues, catalog: Catalog, links: LinkFilter) -> None:
        self._crawls = crawls
        self._queues = queues
        self._catalog = catalog
        self._links = links

    def allow_one_try(self, crawl: Crawl) -> None:
        """For a round that the operator has just begun."""
        crawl.update(login_stopped=None, login_tries=min(crawl.record.login_tries, limits.LOGIN_TRIES - 1), refusals=0)
        crawl.session.operator_asked = True

    # Leasing

    def failure(self, crawl: Crawl, origin: str) -> Failed | None:
        """Why the origin's pages are not requested in this round, if the login is the reason."""
        if not _has_login_at(crawl, origin):
            return None
        if stopped := crawl.record.login_stopped:
            return Failed("login", stopped)
        return crawl.session.failure

    def needs_sign_in(self, crawl: Crawl, origin: str) -> bool:
        """If one is needed and the tries are used up, it stops the login instead."""
        session = crawl.session
        if not _has_login_at(crawl, origin) or self.failure(crawl, origin):
            return False
        if session.check or (session.answered and not session.refused):
            return False
        stopped = [] if session.operator_asked else self._stopped_with_same_account(crawl)
        if sum(other.record.login_tries for other in stopped) >= limits.LOGIN_TRIES:
            cause = f"The same credentials failed in crawl {stopped[0].id}, and more tries could lock the account."
            advice = f"`googol recrawl {crawl.id}` tries them once."
            crawl.site_files.discard((crawl.login_url, "login"))
            crawl.mark_changed()
            self.sign_in_failed(crawl, Failed("login", f"{cause} {advice}"))
            return False
        if crawl.record.has_header_login and not session.refused:
            return False
        if crawl.record.login_tries < limits.LOGIN_TRIES or (crawl.login_url, "login") in crawl.site_files:
            return True
        if url := next(iter(session.interrupted or session.unopened), None):
            cause = f"the site still treats the crawl as a guest, or ends the session, at {url}"
        else:
            cause = f"no answer of {crawl.login_url} has shown that the credentials are right"
        crawl.update(login_stopped=f"The login failed: after {limits.LOGIN_TRIES} tries, {cause}.")
        return False

    def must_wait(self, crawl: Crawl, origin: str) -> bool:
        return crawl.session.alone in self._queues.leases and _is_own(crawl, origin)

    def equip(self, crawl: Crawl, task: Task) -> Task:
        """Gives a task that is about to be leased its cookies, and what it needs of the login."""
        record, session, url = crawl.record, crawl.session, task.url
        has_cookies = session.cookies or record.cookie_gates or record.start_sets_cookies
        if not (record.login or crawl.login_origins or has_cookies):
            return task
        if task.kind == "login":
            crawl.update(login_tries=record.login_tries + 1)
            if record.has_header_login:
                access = replace(task.access, cookies=session.cookies.of_host(hostname_of(url)))
                return replace(task, access=access, login=header_logins.login_to_check(crawl))
            return replace(task, access=replace(task.access, login_origins=crawl.login_origins), login=_login(crawl))
        origins = crawl.login_origins if origin_of(url) in crawl.login_origins else ()
        check = session.check if origins else None
        if check and task.kind != "robots":
            session.first_url = session.first_url or url
        if check and check.url is None and task.kind == "page":
            check = _until_checkable(session, check, url)
        if task.kind == "page" and _is_own(crawl, origin_of(url)) and _goes_alone(crawl):
            session.alone = url
        access = task.access
        if record.has_header_login and (self.failure(crawl, origin_of(url)) or header_logins.is_withheld(crawl, url)):
            access = without_credentials(access)
        access = replace(access, cookies=_store(crawl, origins).of_host(hostname_of(url)), login_origins=origins)
        return replace(task, access=access, check=check, cookie_gates=record.cookie_gates)

    def end_lease(self, crawl: Crawl, url: str) -> None:
        if crawl.session.alone == url:
            crawl.session.alone = None
            self._queues.unblock(crawl.id)

    # Reports

    def observe(self, crawl: Crawl, task: Task, visit: Visit) -> None:
        """Takes the cookies of any visit, and keeps the count of tries."""
        record, session, outcome = crawl.record, crawl.session, visit.outcome
        if task.kind == "login":
            if isinstance(outcome, Returned) or (isinstance(outcome, Failed) and outcome.reason == "login"):
                # No password was sent.
                crawl.update(login_tries=max(record.login_tries - 1, 0))
            return
        if isinstance(outcome, SignedOut | Returned):
            return
        has_headers = task.kind == "page" and header_logins.is_covered(crawl, origin_of(task.url))
        is_page = isinstance(outcome, Fetched | Unchanged) and not visit.as_guest
        if is_page and (task.check or has_headers):
            session.recent_pages.append(task.url)
        if has_headers and not session.answered and not (isinstance(outcome, Failed) and outcome.status == 401):
            session.answered = True
            self._clear_tries(crawl)
        if visit.new_check:
            session.adopt(visit.new_check)
            self._note_proof(crawl)
        if task.access.login_origins and not _is_current(crawl, task):
            return
        session.cookies_change = bool(visit.cookies)
        if visit.cookies:
            _store(crawl, task.access.login_origins).update(visit.cookies)
            if task.url in (record.start, *record.start_redirects) and not record.start_sets_cookies:
                crawl.update(start_sets_cookies=True)
        if task.check and task.kind != "robots":
            if task.url in session.interrupted:
                del session.interrupted[task.url]
                # A page that opens only after a new sign-in shows that the sign-in worked.
                session.proven |= task.check.url is not None or is_page
            if session.proven:
                self._note_proof(crawl)
                if record.login_tries:
                    self._clear_tries(crawl)

    def unopened(self, crawl: Crawl, visit: Visit) -> Failed | None:
        """The outcome of a guest's view that a new sign-in did not change, while no sign-in has been seen to work.

        If the round ends so, the login stops. An app's pages are exempt, since most give no proof of a right password.
        """
        if not visit.as_guest or visit.rendered or crawl.session.ever_proven:
            return None
        cause = f"the site treats the crawl as a guest at {visit.url}, and no page shows that it is signed in"
        failure = Failed("login", f"The login failed, so the credentials are probably wrong: {cause}.")
        crawl.session.unopened[visit.url] = failure
        return failure

    def signed_in(self, crawl: Crawl, visit: Visit, outcome: SignedIn) -> None:
        session = crawl.session
        self._queues.unblock(crawl.id)
        if crawl.record.has_header_login:
            session.known_check = outcome.check
            header_logins.settle(crawl, outcome.proven)
            self._clear_tries(crawl)
            return
        session.sign_ins += 1
        session.check, session.proven = replace(outcome.check, sign_in=session.sign_ins), outcome.proven
        session.login_cookies, session.first_url = CookieStore(), None
        session.adopt(session.check if session.check.url else session.known_check)
        session.login_cookies.update(visit.cookies)
        # A renewal with no proof may be a wrong password that only seems to work, so its try goes on counting.
        if not session.interrupted and (outcome.proven or session.sign_ins == 1):
            self._clear_tries(crawl)
        if session.check.url:
            self._note_proof(crawl)

    def sign_in_failed(self, crawl: Crawl, failure: Failed) -> None:
        if failure.reason == "login_refused":
            crawl.update(login_stopped=failure.detail)
            if crawl.record.has_header_login and crawl.pages:
                # The check has used up the account's tries, for other crawls too.
                crawl.update(login_tries=limits.LOGIN_TRIES)
        else:
            # A login that has worked before is probably down for maintenance.
            transient = failure.transient or bool(crawl.pages)
            crawl.session.failure = Failed("login", failure.detail, transient=transient)
        self._queues.unblock(crawl.id)

    def signed_out(self, crawl: Crawl, task: Task) -> bool:
        """Ends the session that the task had. Returns whether the task's own URL is what ends sessions."""
        session, is_current = crawl.session, _is_current(crawl, task)
        if is_current:
            session.check = None
        if is_current and task.url == session.first_url and task.url in session.interrupted:
            del session.interrupted[task.url]
            return True
        session.interrupted[task.url] = None
        return False

    def is_cookie_detour(self, crawl: Crawl, task: Task, target: str) -> bool:
        """Whether a redirect may only be for want of a cookie, so that its URL must be requested again.

        A loop on a site with cookies makes its URLs cookie gates, through which downloaders follow redirects at once.
        """
        gates = crawl.record.cookie_gates
        if url_form(target) in gates and url_form(target) not in task.cookie_gates:
            return True
        if not _store(crawl, task.access.login_origins):
            return False
        new = set(map(url_form, redirect_loop(crawl, task.url, target))).difference(gates)
        if not new or len(gates) + len(new) > limits.COOKIE_GATES:
            return False
        crawl.update(cookie_gates=(*gates, *sorted(new)))
        for url, entry in list(crawl.entries.items()):
            if entry.reason == "redirect" and entry.index and url_form(entry.index.target or "") in new:
                self._catalog.release(crawl, url, UrlEntry("queued", entry.depth, entry.found_on))
                self._links.requeue(crawl, url)
                crawl.forget_arrival(url)
        return True

    def _note_proof(self, crawl: Crawl) -> None:
        """The credentials are right, so pages that stayed closed get their own answers after all."""
        session = crawl.session
        session.ever_proven = True
        while session.unopened:
            url, _ = session.unopened.popitem()
            if url in crawl.entries:
                self._links.requeue(crawl, url)
                crawl.forget_arrival(url)

    def _stopped_with_same_account(self, crawl: Crawl) -> list[Crawl]:
        stopped = (other for other in self._crawls.values() if other.record.login_stopped)
        return [other for other in stopped if other.account == crawl.account]

    def _clear_tries(self, crawl: Crawl) -> None:
        """The account works, so other crawls' failures no longer count against it. They stay stopped."""
        for user in (crawl, *self._stopped_with_same_account(crawl)):
            user.update(login_tries=0)


def _store(crawl: Crawl, login_origins: tuple[str, ...]) -> CookieStore:
    return crawl.session.login_cookies if login_origins else crawl.session.cookies


def _has_login_at(crawl: Crawl, origin: str) -> bool:
    return origin in crawl.login_origins or header_logins.is_covered(crawl, origin)


def _is_own(crawl: Crawl, origin: str) -> bool:
    return origin in crawl.login_origins or origin == origin_of(crawl.record.start)


def _is_current(crawl: Crawl, task: Task) -> bool:
    check = crawl.session.check
    return bool(check and task.check and task.check.sign_in == check.sign_in)


def _goes_alone(crawl: Crawl) -> bool:
    """URLs are leased one at a time until the start page has set its cookies, and while one may be ending sessions.

    So are those with a password in a header, at the start of a round and after a check that proved nothing.
    """
    record = crawl.record
    if header_logins.is_covered(crawl, origin_of(record.start)) and not crawl.session.answered:
        return True
    start = (record.start, *record.start_redirects) if record.start_sets_cookies else ()
    entries = map(crawl.entries.get, (*start, *crawl.session.interrupted))
    return any(entry and entry.state == "queued" for entry in entries)


def _until_checkable(session: Session, check: SessionCheck, url: str) -> SessionCheck:
    """For a page's task while no page is known that shows whether the session is alive."""
    if url in session.interrupted:
        return replace(check, repeats=True)
    session.unchecked_pages += 1
    count, step = session.unchecked_pages, limits.COMPARED_PAGES
    return replace(check, compares=count <= step or count % step == 0)


def _login(crawl: Crawl) -> Login:
    record, session = crawl.record, crawl.session
    fields = (field.partition("=") for field in record.settings.login_fields)
    pages = [*session.recent_pages, *islice(session.interrupted, limits.SESSION_CHECK_PAGES)]
    if session.known_check and session.known_check.url:
        pages.insert(0, session.known_check.url)
    return Login(tuple((name.strip(), value) for name, _, value in fields), crawl.site_url, tuple(pages))

"""The pages for whoever runs the cluster: crawls, status, and signing in. Every action is a plain form."""

import re
from typing import cast, get_args

from rmi.crawls import UrlState
from rmi.errors import InvalidRequest
from rmi.limits import web as limits
from tornado_web.crawl_request import read_crawl_form
from tornado_web.display import link
from tornado_web.page import Page
from tornado_web.trust import COOKIE

_OUTCOMES_SHOWN = 200


class CrawlPage(Page):
    """A GET never starts a crawl, so neither can a link on another site."""

    section = "crawl"

    async def get(self) -> None:
        if crawl := self.get_argument("id", ""):
            self.render("crawl.html", crawl=await self.call(self.gateway.crawl, crawl))
        else:
            await self._show_list(None)

    async def post(self) -> None:
        try:
            crawl = await self.call(self.gateway.enqueue, *read_crawl_form(lambda name: self.get_argument(name, "")))
        except InvalidRequest as error:
            self.set_status(400)
            await self._show_list(error)
        else:
            self.redirect(link("crawl", id=crawl.id), status=303)

    async def _show_list(self, error: InvalidRequest | None) -> None:
        status = await self.call(self.gateway.status)
        self.render("crawls.html", crawls=status.crawls, error=error, typed=lambda name: self.get_argument(name, ""))


class CrawlActionPage(Page):
    section = "crawl"

    async def post(self, action: str) -> None:
        crawl = await self.call(getattr(self.gateway, action), self.get_argument("id"))
        self.redirect(link("crawl", id=None if action == "forget" else crawl.id), status=303)


class WhyPage(Page):
    """What became of one URL, or of a crawl's URLs that are in one state."""

    section = "crawl"

    async def get(self) -> None:
        if crawl := self.get_argument("crawl", ""):
            state, reason = self.get_argument("state"), self.get_argument("reason", None)
            if state not in get_args(UrlState):
                raise InvalidRequest(f"state must be one of {', '.join(get_args(UrlState))}.")
            outcomes = await self.call(self.gateway.outcomes, crawl, cast(UrlState, state), reason, _OUTCOMES_SHOWN)
            self.render("why.html", url="", outcomes=outcomes, cut=len(outcomes) == _OUTCOMES_SHOWN)
        else:
            url = self.get_argument("url", "")
            self.render(
                "why.html", url=url, outcomes=[await self.call(self.gateway.why, url)] if url else [], cut=False
            )


class StatusPage(Page):
    section = "status"

    def get(self) -> None:
        self.render("status.html")


class SignIn(Page):
    open_to_all = True
    section = "signin"

    def get(self) -> None:
        if self.context.trust.is_admin(self.request):
            self.redirect(link(self._next()), status=303)
        else:
            self.render("signin.html", next=self._next(), wrong=False)

    def post(self) -> None:
        trust = self.context.trust
        if trust.needs_token(self.request):
            if not trust.is_token(self.get_body_argument("token", "")):
                self.set_status(403)
                self.render("signin.html", next=self._next(), wrong=True)
                return
            secure = self.base_url.startswith("https:") or self.request.headers.get("X-Forwarded-Proto") == "https"
            # With no path, the cookie holds for the folder in which the browser sees this page.
            self.set_cookie(
                COOKIE,
                trust.new_cookie(),
                expires_days=limits.SIGN_IN_DAYS,
                path="",
                httponly=True,
                samesite="Lax",
                secure=secure,
            )
        self.redirect(link(self._next()), status=303)

    def _next(self) -> str:
        """Where to go afterwards: only ever one of our own pages."""
        wanted = self.get_argument("next", "")
        return wanted if re.fullmatch(r"[a-z]*(\?[!-~]*)?", wanted) else ""


class SignOut(Page):
    open_to_all = True

    def post(self) -> None:
        self.clear_cookie(COOKIE, path="")
        self.redirect(link(""), status=303)

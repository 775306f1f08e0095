"""The admin's pages, in the web server: crawls, URL outcomes and status. Every action is a plain form."""

from typing import cast, get_args

from rmi.crawls import UrlState
from rmi.errors import InvalidRequest
from rmi.limits.web import OUTCOMES_SHOWN
from tornado_web.crawl_request import read_crawl_form
from tornado_web.display import link
from tornado_web.page import Page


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

    async def post(self) -> None:
        crawl = await self.act_on_crawl(self.get_argument("id"))
        self.redirect(link("crawl", id=None if self.route_name == "forget" else crawl.id), status=303)


class WhyPage(Page):
    """What became of one URL, or of a crawl's URLs that are in one state."""

    section = "crawl"

    async def get(self) -> None:
        if crawl := self.get_argument("crawl", ""):
            state, reason = self.get_argument("state"), self.get_argument("reason", None)
            if state not in get_args(UrlState):
                raise InvalidRequest(f"state must be one of {', '.join(get_args(UrlState))}.")
            outcomes = await self.call(self.gateway.outcomes, crawl, cast(UrlState, state), reason, OUTCOMES_SHOWN)
            self.render("why.html", url="", outcomes=outcomes, cut=len(outcomes) == OUTCOMES_SHOWN)
        else:
            url = self.get_argument("url", "")
            self.render(
                "why.html", url=url, outcomes=[await self.call(self.gateway.why, url)] if url else [], cut=False
            )


class StatusPage(Page):
    section = "status"

    def get(self) -> None:
        self.render("status.html")

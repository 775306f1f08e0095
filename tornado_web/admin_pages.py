"""The admin's pages for what became of URLs and for the cluster's status, in the web server."""

import asyncio
from functools import partial
from typing import Any, cast, get_args

from rmi.condition import condition_of
from rmi.crawls import UrlState, outcome_label
from rmi.errors import GatewayUnavailable, InvalidRequest
from rmi.limits import web as limits
from rmi.limits.cluster import STATUS_SILENCE_SECONDS
from rmi.sizes import size
from tornado_web import admin_display
from tornado_web.admin_display import Paging
from tornado_web.display import link
from tornado_web.page import Page


class AdminPage(Page):
    """The server draws all of it. `live.js` fetches the page again on each change, for its `data-live` parts."""

    section = "crawl"

    def get_template_namespace(self) -> dict[str, Any]:
        return vars(admin_display) | super().get_template_namespace() | {"outcome_label": outcome_label, "size": size}


class WhyPage(AdminPage):
    """What became of one URL, or of a crawl's URLs that are in one state."""

    async def get(self) -> None:
        if crawl := self.get_argument("crawl", ""):
            await self._show_list(crawl)
            return
        url, outcomes, error = self.get_argument("url", ""), [], None
        try:
            outcomes = [await self.call(self.gateway.why, url)] if url else []
        except InvalidRequest as refusal:
            error = self.fail_with(refusal).message
        self.render("why.html", url=url, outcomes=outcomes, error=error, crawl=None)

    async def _show_list(self, name: str) -> None:
        typed, reason = self.get_argument("state", ""), self.get_argument("reason", None)
        if typed not in get_args(UrlState):
            raise InvalidRequest(f"state must be one of {', '.join(get_args(UrlState))}.")
        state, crawl = cast(UrlState, typed), await self.call(self.gateway.crawl, name)
        counts = [one.count for one in crawl.reasons if one.state == state and reason in (None, one.reason)]
        total = crawl.counts[state] if reason is None and state in ("indexed", "queued") else sum(counts)
        paging = Paging(self.number("page", 1), total, limits.OUTCOMES_SHOWN)
        outcomes = await self.call(self.gateway.outcomes, name, state, reason, paging.size, paging.offset)
        self.render(
            "why.html",
            url="",
            outcomes=outcomes,
            error=None,
            crawl=crawl,
            label=outcome_label(state, reason or ""),
            reply=paging,
            here=partial(link, "why", crawl=crawl.id, state=state, reason=reason),
        )


class StatusPage(AdminPage):
    section = "status"

    async def get(self) -> None:
        """Without a gateway it is still the status page, which then waits for one."""
        try:
            status = await asyncio.wait_for(self.call(self.gateway.status), STATUS_SILENCE_SECONDS)
        except (GatewayUnavailable, TimeoutError) as error:
            self.render("status.html", status=None, lost=str(error) or "The gateway does not answer.")
            return
        crawls = sorted(status.crawls, key=lambda crawl: (crawl.health == "ok", crawl.state == "done"))
        shown = crawls[: limits.STATUS_CRAWLS]
        self.render("status.html", status=status, lost="", condition=condition_of(status), crawls=shown)

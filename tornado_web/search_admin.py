"""The admin's pages and JSON routes for the search log, synonyms and pins, in the web server."""

from itertools import chain
from typing import Any

import msgspec

from rmi.advice import reword
from rmi.curation import Curation, Pin, folded
from rmi.durations import format_duration, parse_duration
from rmi.errors import InvalidRequest, NotFound
from rmi.limits.search_log import LISTED_QUERIES, LOGGED_QUERIES
from rmi.search_log import DEFAULT_SECONDS, LoggedQuery, SearchReport, as_csv
from tornado_web.display import link
from tornado_web.handler import Handler, json_object
from tornado_web.page import Page

_LISTS = {"top": "Top searches", "without_results": "No result", "without_clicks": "No click"}
_PERIODS = {"1d": "24 hours", "7d": "7 days", "30d": "30 days", "90d": "90 days"}


class Synonyms(msgspec.Struct, forbid_unknown_fields=True):
    group: list[str]


class _SearchAdmin(Handler):
    @property
    def since(self) -> str:
        return self.get_argument("since", "") or format_duration(DEFAULT_SECONDS)

    async def report(self, limit: int) -> SearchReport:
        return await self.call(self.gateway.search_report, parse_duration(self.since), self.number("limit", limit))

    async def curate(self, action: str, rule: Synonyms | Pin) -> Curation:
        """`action` is `add` or `remove`."""
        if isinstance(rule, Synonyms):
            change = self.gateway.add_synonyms if action == "add" else self.gateway.remove_synonyms
            return await self.call(change, rule.group)
        if action == "remove":
            return await self.call(self.gateway.remove_pin, rule)
        await self.call(self.gateway.document, rule.url)  # Refuses a page that the pin could not show.
        return await self.call(self.gateway.add_pin, rule)


class Report(_SearchAdmin):
    async def get(self) -> None:
        self.reply(await self.report(LISTED_QUERIES))


class CurationList(Handler):
    async def get(self) -> None:
        self.reply(await self.call(self.gateway.curation))


class CurationChange(_SearchAdmin):
    async def post(self) -> None:
        kind: Any = Pin if "/pins/" in self.request.path else Synonyms
        try:
            rule = msgspec.convert(json_object(self.request.body), kind)
        except msgspec.ValidationError as error:
            raise InvalidRequest(f"Send an object with {' and '.join(kind.__struct_fields__)}: {error}.") from error
        self.reply(await self.curate(self.route_name, rule))


class SearchesPage(_SearchAdmin, Page):
    """The search log. Its forms mend a search, and come back to the same list."""

    section = "queries"

    async def get(self) -> None:
        if self.get_argument("format", "") == "csv":
            queries = self._listed(await self.report(LOGGED_QUERIES))
            self.set_header("Content-Type", "text/csv; charset=utf-8")
            self.set_header("Content-Disposition", 'attachment; filename="searches.csv"')
            self.finish(as_csv(queries).encode("utf-8-sig"))  # Excel takes a file with no mark for a legacy encoding.
        else:
            await self.show(None)

    async def post(self) -> None:
        try:
            await self.curate(self.get_argument("action", "add"), self._posted_rule())
        except (InvalidRequest, NotFound) as error:
            self.set_status(400)
            await self.show(reword(str(error), "web"))
        else:
            self.redirect(f"{link(self.route_name)}?{self.request.query}".rstrip("?"), status=303)

    async def show(self, error: str | None) -> None:
        report = await self.report(LISTED_QUERIES)
        self.render(
            "searches.html",
            report=report,
            queries=self._listed(report),
            limit=self.number("limit", LISTED_QUERIES),
            shown=self.get_argument("list", "top"),
            lists=_LISTS,
            since=self.since,
            periods=_PERIODS,
            remedies=_remedies(await self.call(self.gateway.curation)),
            error=error,
            typed=self.typed,
        )

    def typed(self, name: str) -> str:
        return self.get_body_argument(name, "")

    def _listed(self, report: SearchReport) -> list[LoggedQuery]:
        if (name := self.get_argument("list", "top")) not in _LISTS:
            raise InvalidRequest(f"list must be one of {', '.join(_LISTS)}.")
        queries: list[LoggedQuery] = getattr(report, name)
        return queries

    def _posted_rule(self) -> Synonyms | Pin:
        """Each `query` is taken whole, and `synonyms` has commas between its members."""
        queries = self.get_body_arguments("query")
        if "url" in self.request.body_arguments:
            return Pin(queries, self.typed("url"))
        return Synonyms([*queries, *filter(str.strip, self.typed("synonyms").split(","))])


class CurationPage(SearchesPage):
    """Lists, adds and removes synonyms and pins."""

    async def show(self, error: str | None) -> None:
        self.render("curation.html", curation=await self.call(self.gateway.curation), error=error, typed=self.typed)


def _remedies(curation: Curation) -> dict[str, frozenset[str]]:
    """The queries that have been mended in each way, as `folded` spells them."""
    return {
        "has synonyms": folded(chain.from_iterable(curation.synonyms)),
        "has a pin": folded(query for pin in curation.pins for query in pin.queries),
    }

"""The search log view: searches over time, the top ones, those with no result and those with no click."""

from collections.abc import Callable
from functools import partial
from itertools import cycle
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal

from googol_tui.console import theme
from googol_tui.console.dialogs.prompts import Prompt
from googol_tui.console.notifications import notify_failure
from googol_tui.console.rates import Rates
from googol_tui.console.remote import Remote
from googol_tui.console.search_log.page_picker import PagePicker
from googol_tui.console.search_log.queries import Queries
from googol_tui.console.search_log.rules import Rule, Rules, described
from googol_tui.console.view import View
from googol_tui.console.widgets.chart import Chart
from googol_tui.console.widgets.panes import Panes
from rmi.curation import Curation, Pin
from rmi.errors import GoogolError
from rmi.limits import console as limits
from rmi.search_log import SearchReport
from rmi.sizes import counted
from rmi.status import Status

_PERIODS = {"30 days": 30, "7 days": 7, "24 hours": 1, "90 days": 90}
_RELOAD_SECONDS = 5


class SearchLogView(View):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("s", "synonym", "Synonym", tooltip="Let the query find pages that use other words"),
        Binding("p", "pin", "Pin", tooltip="Put a page first for the query"),
        Binding("r", "period", "Period", tooltip="The last 30 days, 7 days, 24 hours or 90 days"),
        Binding("t", "pane('top-queries')", "Top", show=False, tooltip="The most frequent searches"),
        Binding("x", "pane('no-result')", "No result", show=False, tooltip="Searches that found nothing"),
        Binding("c", "pane('no-click')", "No click", show=False, tooltip="Searches that led to no page"),
        Binding("m", "pane('rules')", "Synonyms and pins", show=False, tooltip="The synonyms and pins"),
        Binding("q", "app.quit", "Quit", show=False),
    ]

    def __init__(self, remote: Remote, rates: Rates) -> None:
        super().__init__(remote, rates, id="log")
        self._periods = cycle(_PERIODS)
        self._period = next(self._periods)
        self._loading = False
        self._searches, self._failures = Chart("Searches", id="searches"), Chart("With no result", id="failures")
        self._top = Queries(id="top-queries")
        self._no_result, self._no_click = Queries(id="no-result"), Queries(id="no-click")
        self._rules = Rules(remote, id="rules")
        self._panes = Panes(
            {
                ("t", "Top"): self._top,
                ("x", "No result"): self._no_result,
                ("c", "No click"): self._no_click,
                ("m", "Synonyms and pins"): self._rules,
            }
        )

    def compose(self) -> ComposeResult:
        yield Horizontal(self._searches, self._failures, classes="charts")
        yield self._panes

    def on_mount(self) -> None:
        # A click changes nothing in the status, so the log is polled while it is shown.
        self.set_interval(_RELOAD_SECONDS, lambda: self.display and not self._loading and self._load())

    def enter(self) -> None:
        self._panes.current.focus()
        self._load()

    def show_status(self, status: Status | None, connected: bool) -> None:
        if not status:
            self._top.show((), theme.hint("Waiting for the gateway…"))

    def action_pane(self, name: str) -> None:
        self._panes.select(name)

    def action_period(self) -> None:
        self._period = next(self._periods)
        self._load()

    @work(exclusive=True, group="load")
    async def _load(self) -> None:
        call, gateway = self.remote.call, self.remote.gateway
        self._loading = True
        try:
            self._show(await call(gateway.search_report, _PERIODS[self._period] * 86400.0, limits.LOGGED_QUERIES_SHOWN))
            self._rules.show_curation(await call(gateway.curation))
        except GoogolError as error:
            for pane in (self._top, self._no_result, self._no_click, self._rules):
                pane.show_hint(theme.hint(str(error), error=True))
        self._loading = False

    def _show(self, report: SearchReport) -> None:
        self._searches.border_title = f"Searches by {report.step}, last {self._period}"
        searches = [period.searches for period in report.timeline]
        clicks = counted(report.clicks, "click")
        peak = max(searches, default=0)
        self._searches.plot_whole(searches, f"{report.searches:,} in all · peak {peak:,} · {clicks}")
        share = f"{report.no_results:,} · {report.no_results / max(report.searches, 1):.0%} of all"
        self._failures.plot_whole([period.no_results for period in report.timeline], share)
        self._top.show(report.top, theme.hint("No search in this period. `r` picks another."))
        self._no_result.show(report.without_results, theme.hint("No search came back empty."))
        self._no_click.show(report.without_clicks, theme.hint("No search went without a click."))

    def _current_query(self) -> str:
        focused = self.screen.focused
        return focused.current.query if isinstance(focused, Queries) and focused.current else ""

    @work
    async def action_synonym(self) -> None:
        query = self._current_query()
        prompt = Prompt("Words that mean the same, with commas between", "k8s, kubernetes", query and f"{query}, ")
        if typed := await self.app.push_screen_wait(prompt):
            group = [phrase.strip() for phrase in typed.split(",") if phrase.strip()]
            await self._add(partial(self.remote.gateway.add_synonyms, group), group, "Synonyms added")

    @work
    async def action_pin(self) -> None:
        query: str | None = self._current_query()
        if not query:
            query = await self.app.push_screen_wait(Prompt("Pin a page for which query?", "expenses"))
        if query and (url := await self.app.push_screen_wait(PagePicker(self.remote, query))):
            pin = Pin([query], url)
            await self._add(partial(self.remote.gateway.add_pin, pin), pin, "Pinned")

    async def _add(self, add: Callable[[], Curation], rule: Rule, outcome: str) -> None:
        try:
            self._rules.show_curation(await self.remote.call(add))
        except GoogolError as error:
            notify_failure(self, error)
        else:
            self.notify(described(rule), title=outcome)

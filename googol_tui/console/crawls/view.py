"""The crawls view: the list of crawls, and the selected one's feed, reasons and site tree."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any, ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Static

from googol_tui import wording
from googol_tui.console import theme
from googol_tui.console.crawls.feed import Feed
from googol_tui.console.crawls.pane import CrawlPane, relative_url
from googol_tui.console.crawls.reasons import Reasons
from googol_tui.console.crawls.site_tree import SiteTree
from googol_tui.console.dialogs.prompts import Confirmation
from googol_tui.console.notifications import notify_failure
from googol_tui.console.rates import Rates
from googol_tui.console.remote import Remote
from googol_tui.console.view import View
from googol_tui.console.widgets.table import Column, Table
from googol_tui.console.widgets.tabs import Tabs
from rmi.crawls import CrawlInfo
from rmi.errors import GoogolError
from rmi.status import Status

_PANES = {"feed": ("f", "Live feed"), "reasons": ("x", "Not indexed"), "tree": ("t", "Site tree")}


def _show_or_hide(widget: Static, content: Content) -> None:
    widget.display = bool(content)
    if content != widget.content:
        widget.update(content)


class CrawlTable(Table[CrawlInfo]):
    COLUMNS = (
        Column("Id", 3, right=True, shown_from=100),
        Column("Site", 16, stretch=1),
        Column("State", 11),
        Column("Progress", 24, shown_from=120),
        Column("Indexed", 7, right=True),
        Column("Queued", 7, right=True),
        Column("Skipped", 7, right=True, shown_from=90),
        Column("Failed", 6, right=True),
        Column("Rate", 7, right=True),
    )

    def __init__(self, rates: Rates) -> None:
        super().__init__("Crawls")
        self._rates = rates

    def cells(self, row: CrawlInfo) -> Sequence[Content]:
        done, total = (1, 1) if row.state == "done" else wording.crawl_progress(row)
        progress = theme.bar(done, total, 19) + f" {100 * done // max(total, 1):>3}%"
        private = theme.text("private " if row.visibility == "private" else "", "$text-secondary")
        return (
            theme.text(str(row.id), theme.MUTED),
            private + theme.text(theme.short_url(row.url)),
            theme.state(wording.crawl_state(row)),
            Content() if row.health == "failed" else progress,
            theme.number(row.indexed, "bold"),
            theme.number(row.queued),
            theme.number(row.skipped),
            theme.number(row.failed, "$text-error"),
            theme.text(theme.rate(self._rates.of_crawl(row.id)) if row.state == "running" else ""),
        )

    def identity(self, row: CrawlInfo) -> Hashable:
        return row.id


class CrawlsView(View):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("n,a", "app.new_crawl", "New", tooltip="Crawl a site"),
        Binding("p,space", "pause", "Pause/resume", tooltip="Pause the crawl, or resume it"),
        Binding("r", "recrawl", "Recrawl", tooltip="Check every page of the crawl again"),
        Binding("A", "accept", "Accept", tooltip="Apply the changes that were held back, and crawl again"),
        Binding("d,delete", "forget", "Forget", tooltip="Remove the crawl and its pages"),
        Binding("f", "pane('feed')", "Feed", show=False, tooltip="Pages as they arrive"),
        Binding("x", "pane('reasons')", "Not indexed", show=False, tooltip="Failures and skips by reason"),
        Binding("t", "pane('tree')", "Tree", show=False, tooltip="The site as a tree"),
        Binding("escape", "app.show('crawls')", "Crawls", show=False, tooltip="Back to the list of crawls"),
        Binding("q", "app.quit", "Quit", show=False),
    ]

    def __init__(self, remote: Remote, rates: Rates) -> None:
        super().__init__(remote, rates, id="crawls")
        self._table = CrawlTable(rates)
        self._summary = Static(id="summary")
        self._note = Static(id="note")
        self._samples = Static(id="samples")
        self._tabs = Tabs(_PANES)
        self._tree = SiteTree(remote, id="tree")
        self._panes: list[CrawlPane[Any]] = [Feed(remote, id="feed"), Reasons(remote, id="reasons"), self._tree]
        self._live = False
        self._can_accept = False
        self._fetched = 0
        self._wanted: int | None = None

    def compose(self) -> ComposeResult:
        yield from (self._table, self._summary, self._note, self._samples, self._tabs)
        yield Horizontal(*self._panes, id="panes")

    def on_mount(self) -> None:
        self._select_pane("feed")

    def enter(self) -> None:
        self._table.focus()

    def leave(self) -> None:
        self._live = False
        self._follow()

    def choose(self, crawl: CrawlInfo) -> None:
        """Puts the cursor on a crawl, as soon as a status lists it."""
        self._wanted = crawl.id

    def show_status(self, status: Status | None, connected: bool) -> None:
        crawls = status.crawls if status else []
        advice = theme.hint("Press `n` to crawl a site.", heading="No crawl yet")
        if not self._table.rows and self._wanted is None:
            self._wanted = next((crawl.id for crawl in crawls if crawl.state == "running"), None)
        fetched = status.fetched if status else 0
        if fetched != self._fetched and self._table.rows == crawls and all(c.state == "done" for c in crawls):
            # A small site was crawled again between two statuses, which leaves its counts as they were.
            self.leave()
        self._live, self._fetched = connected, fetched
        self.set_class(not crawls, "-empty")
        self._table.show(crawls, advice if status else theme.hint("Waiting for the gateway…"))
        self._table.refresh()
        if self._wanted in (ids := [crawl.id for crawl in crawls]):
            self._table.move_to(ids.index(self._wanted))
            self._wanted = None
        self._follow()

    def on_resize(self) -> None:
        self.call_after_refresh(self._fit)

    def _fit(self) -> None:
        """When the panes are side by side the tabs are hidden, so each pane shows its own title."""
        for pane, (key, label) in zip(self._panes, _PANES.values(), strict=True):
            pane.border_title = "" if self._tabs.display else Content.assemble((key, theme.KEY), f" {label}")
        self._follow()

    @on(CrawlTable.Moved, "CrawlTable")
    def _follow(self) -> None:
        crawl = self._table.current
        for pane in self._panes:
            pane.follow(crawl if self._live and pane.display else None)
        if self._can_accept != bool(crawl and crawl.held):
            self._can_accept = not self._can_accept
            self.refresh_bindings()
        if crawl:
            self._describe(crawl)

    def _describe(self, crawl: CrawlInfo) -> None:
        facts = filter(None, [wording.crawl_counts(crawl), " ".join(crawl.flags)])
        self._summary.update(theme.text(" · ".join(facts)), layout=False)
        note = "Paused. Press p to resume." if crawl.state == "paused" else wording.crawl_note(crawl)
        _show_or_hide(self._note, theme.text(f"! {note}" if note else ""))
        samples = " ".join(relative_url(url, crawl.url) for url in crawl.sample_urls)
        advice = "`A` accepts the changes. " if crawl.held else ""
        _show_or_hide(
            self._samples, theme.hint(f"{advice}Sample URLs: ") + theme.text(samples) if samples else Content()
        )

    @on(Tabs.Picked)
    def _picked(self, message: Tabs.Picked) -> None:
        message.stop()
        self.action_pane(message.tab)

    def action_pane(self, name: str) -> None:
        self._select_pane(name)
        self.call_after_refresh(self._enter_pane, name)

    def _enter_pane(self, name: str) -> None:
        self._follow()
        if self._table.current:
            self.query_one(f"#{name}").focus()
            if name == "tree":
                self._tree.load()

    def _select_pane(self, name: str) -> None:
        self._tabs.select(name)
        for pane in self._panes:
            pane.set_class(pane.id == name, "-current")

    def action_pause(self) -> None:
        if not (crawl := self._table.current):
            return
        if crawl.state == "paused":
            self._act(self.remote.gateway.resume, crawl, "Resumed")
        elif crawl.state == "done" and not crawl.every:
            self.notify("This crawl is done. Press r to crawl it again.")
        else:
            self._act(self.remote.gateway.pause, crawl, "Paused")

    def action_recrawl(self) -> None:
        if crawl := self._table.current:
            self._act(self.remote.gateway.recrawl, crawl, "Crawling again")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "accept" or self._can_accept

    @work
    async def action_accept(self) -> None:
        if not (crawl := self._table.current):
            return
        question = (
            f"Apply the held changes to {wording.counted(crawl.held, 'page')} of {crawl.url}? Their indexed text is "
            "then removed or replaced. Do this only if the site really changed."
        )
        if await self.app.push_screen_wait(Confirmation("Accept", question, refusal="Keep the old pages")):
            self._act(partial(self.remote.gateway.recrawl, accept=True), crawl, "Changes accepted")

    @work
    async def action_forget(self) -> None:
        if not (crawl := self._table.current):
            return
        question = f"Forget {crawl.url} and remove its {wording.counted(crawl.indexed, 'page')} from the index?"
        if await self.app.push_screen_wait(Confirmation("Forget", question)):
            self._act(self.remote.gateway.forget, crawl, "Forgotten")

    @work
    async def _act(self, action: Callable[[str], CrawlInfo], crawl: CrawlInfo, outcome: str) -> None:
        try:
            await self.remote.call(action, str(crawl.id))
        except GoogolError as error:
            notify_failure(self, error)
        else:
            self.notify(wording.plain(crawl.url), title=outcome, markup=False, timeout=2)

"""The crawls view: the list of crawls, and the selected one's feed, reasons and site tree."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Static

from googol_tui import wording
from googol_tui.console import theme
from googol_tui.console.crawls.feed import Feed
from googol_tui.console.crawls.pane import CrawlPane, relative_url
from googol_tui.console.crawls.reasons import Reasons
from googol_tui.console.crawls.site_tree import SiteTree
from googol_tui.console.crawls.sites import sites_of
from googol_tui.console.crawls.table import CrawlTable
from googol_tui.console.dialogs.edit_form import EditForm
from googol_tui.console.dialogs.prompts import Confirmation
from googol_tui.console.notifications import notify_failure
from googol_tui.console.rates import Rates
from googol_tui.console.remote import Remote
from googol_tui.console.view import View
from googol_tui.console.widgets.note import Note
from googol_tui.console.widgets.panes import Panes
from rmi.crawls import CrawlInfo
from rmi.errors import GoogolError
from rmi.limits import console as limits
from rmi.sizes import counted
from rmi.status import Status


class CrawlsView(View):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("A", "accept", "Accept", tooltip="Apply the changes that were held back, and crawl again"),
        Binding("n,a", "app.new_crawl", "New", tooltip="Crawl a site"),
        Binding("e", "edit", "Edit", tooltip="Show the crawl's settings, and change them"),
        Binding("r", "recrawl", "Recrawl", tooltip="Check every page of the crawl again"),
        Binding("p,space", "pause", "Pause", tooltip="Pause the crawl or its schedule"),
        Binding("p,space", "resume", "Resume", tooltip="Resume a paused crawl"),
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
        self._note = Note(id="note")
        self._samples = Note(id="samples")
        self._tree = SiteTree(remote, id="tree")
        self._details: dict[tuple[str, str], CrawlPane[Any]] = {
            ("f", "Live feed"): Feed(remote, id="feed"),
            ("x", "Not indexed"): Reasons(remote, id="reasons"),
            ("t", "Site tree"): self._tree,
        }
        self._panes = Panes({**self._details})
        self._live = False
        self._offered: dict[str, bool] = {}
        """Whether each action that depends on the current crawl applies to it."""
        self._fetched = 0
        self._wanted: int | None = None

    def compose(self) -> ComposeResult:
        yield from (self._table, self._summary, self._note, self._samples, self._panes)

    def enter(self) -> None:
        self._table.focus()

    def leave(self) -> None:
        self._live = False
        self._follow()

    def choose(self, crawl: CrawlInfo) -> None:
        """Puts the cursor on a crawl, as soon as a status lists it."""
        self._table.set_filter("")
        self._wanted = crawl.id

    def show_status(self, status: Status | None, connected: bool) -> None:
        crawls = status.crawls if status else []
        advice = theme.hint("Press `n` to crawl a site.", heading="No crawl yet")
        if not self._table.all_rows and self._wanted is None:
            self._wanted = next((crawl.id for crawl in crawls if crawl.state == "running"), None)
        fetched = status.fetched if status else 0
        if fetched != self._fetched and self._table.all_rows == crawls and all(c.state == "done" for c in crawls):
            # A small site was crawled again between two statuses, which leaves its counts as they were.
            self.leave()
        self._live, self._fetched = connected, fetched
        self.set_class(not crawls, "-empty")
        self._table.show(crawls, advice if status else theme.hint("Waiting for the gateway…"))
        self._table.refresh()
        if self._wanted is not None and self._table.move_to_row(self._wanted):
            self._wanted = None
        self._follow()

    @on(Panes.Changed)
    @on(CrawlTable.Moved, "CrawlTable")
    def _follow(self) -> None:
        crawl = self._table.current
        self._panes.visible = self._summary.visible = crawl is not None
        for pane in self._details.values():
            pane.follow(crawl if self._live and pane.display else None)
        paused = bool(crawl and crawl.paused)
        offered = {"accept": bool(crawl and crawl.held), "pause": not paused, "resume": paused}
        if offered != self._offered:
            self._offered = offered
            self.refresh_bindings()
        self._describe(crawl)

    def _describe(self, crawl: CrawlInfo | None) -> None:
        note, samples = "", Content()
        if crawl:
            facts = filter(None, [wording.crawl_counts(crawl), " ".join(crawl.flags)])
            self._summary.update(theme.text(" · ".join(facts)), layout=False)
            note = wording.crawl_note(crawl)
            if urls := " ".join(relative_url(url, crawl.url) for url in crawl.sample_urls):
                samples = theme.text(f"Sample URLs: {urls}")
        self._note.show(theme.message(note and f"! {note}"))
        self._samples.show(samples)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self._offered.get(action, True)

    def action_pane(self, name: str) -> None:
        if self._table.current:
            self._panes.select(name)
            self._follow()
            if name == "tree":
                self._tree.load()

    @on(CrawlTable.Chosen)
    @work(exclusive=True, group="search")
    async def _search_within(self, message: CrawlTable.Chosen) -> None:
        try:
            urls = await self.remote.call(self.remote.gateway.crawl_urls, str(message.crawl.id))
        except GoogolError as error:
            notify_failure(self, error)
            return
        sites = await self.remote.call(sites_of, message.crawl, urls)
        if len(sites) > limits.SEARCHED_SITES:
            self.notify(f"This searches the {limits.SEARCHED_SITES} largest of the crawl's {len(sites):,} sites.")
        filters = "".join(f"site:{site} " for site in sites[: limits.SEARCHED_SITES])
        self.call_next(self.app.run_action, ("app", "search_for", (filters,)))

    @work(exclusive=True, group="edit")
    async def action_edit(self) -> None:
        if not (crawl := self._table.current):
            return
        if not crawl.editable:
            self.notify("These pages were not crawled, so they have no settings.")
            return
        try:
            settings = await self.remote.call(self.remote.gateway.crawl_settings, str(crawl.id))
        except GoogolError as error:
            notify_failure(self, error)
            return
        if edited := await self.app.push_screen_wait(EditForm(self.remote, crawl, settings)):
            self.notify(" ".join(edited.changes) or "Nothing was changed.", title="Saved" if edited.changes else "")

    def action_pause(self) -> None:
        if (crawl := self._table.current) and crawl.can_pause:
            self._act(self.remote.gateway.pause, crawl, "Paused")
        elif crawl:
            self.notify("This crawl has ended, and has no schedule. Press r to crawl it again.")

    def action_resume(self) -> None:
        if crawl := self._table.current:
            self._act(self.remote.gateway.resume, crawl, "Resumed")

    def action_recrawl(self) -> None:
        if crawl := self._table.current:
            self._act(self.remote.gateway.recrawl, crawl, "Crawling again")

    @work
    async def action_accept(self) -> None:
        if not (crawl := self._table.current):
            return
        question = (
            f"Apply the held changes to {counted(crawl.held, 'page')} of {crawl.url}? Their indexed text is "
            "then removed or replaced. Do this only if the site really changed."
        )
        if await self.app.push_screen_wait(Confirmation("Accept", question, refusal="Keep the old pages")):
            self._act(partial(self.remote.gateway.recrawl, accept=True), crawl, "Changes accepted")

    @work
    async def action_forget(self) -> None:
        if not (crawl := self._table.current):
            return
        question = f"Forget {crawl.url} and remove its {counted(crawl.indexed, 'page')} from the index?"
        if await self.app.push_screen_wait(Confirmation("Forget", question)):
            self._act(self.remote.gateway.forget, crawl, "Forgotten")

    @work
    async def _act(self, action: Callable[[str], CrawlInfo], crawl: CrawlInfo, outcome: str) -> None:
        try:
            await self.remote.call(action, str(crawl.id))
        except GoogolError as error:
            notify_failure(self, error)
        else:
            self.notify(crawl.url, title=outcome, timeout=2)

"""The cluster view: its condition, barrels, downloaders, host queues, top searches and two charts."""

from collections.abc import Hashable, Sequence
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content

from googol_tui import wording
from googol_tui.console import theme
from googol_tui.console.dialogs.prompts import Confirmation
from googol_tui.console.notifications import notify_failure
from googol_tui.console.rates import Rates
from googol_tui.console.remote import Remote
from googol_tui.console.view import View
from googol_tui.console.widgets.chart import Chart
from googol_tui.console.widgets.note import Note
from googol_tui.console.widgets.rows import Rows
from googol_tui.console.widgets.table import Column, Table
from rmi.condition import condition_of
from rmi.errors import GoogolError
from rmi.sizes import counted, size
from rmi.status import BarrelStatus, DownloaderStatus, HostQueue, Status, TopSearch


class Barrels(Table[BarrelStatus]):
    COLUMNS = (
        Column("Name", 12, stretch=2),
        Column("State", 9, stretch=1),
        Column("Partition", 9, right=True),
        Column("Pages", 9, right=True, stretch=1),
        Column("Size", 8, right=True, stretch=1),
        Column("Response", 8, right=True, stretch=1),
        Column("Lag", 5, right=True, stretch=1),
        Column("Searches", 9, right=True, stretch=1, shown_from=110),
        Column("Engine", 10, right=True, stretch=1, shown_from=130),
        Column("Address", 21, right=True, stretch=1, shown_from=100),
        Column("Pid", 7, right=True, stretch=1, shown_from=140),
    )

    def cells(self, row: BarrelStatus) -> Sequence[Content]:
        return (
            theme.text(row.name),
            theme.state(row.state),
            theme.text(str(row.partition)),
            theme.number(row.pages, "bold"),
            theme.text(size(row.size_bytes)),
            theme.text(wording.milliseconds(row.avg_response_ms)),
            theme.number(row.lag, "$text-warning"),
            theme.number(row.searches),
            *(theme.text(str(fact), theme.MUTED) for fact in (row.engine, row.address, row.pid)),
        )

    def identity(self, row: BarrelStatus) -> Hashable:
        return row.name


class Downloaders(Rows[DownloaderStatus]):
    def draw(self, row: DownloaderStatus, line: int, width: int) -> Content:
        name = theme.state("online" if row.online else "offline") + "  " + theme.text(row.name)
        return theme.justified(name, theme.text(counted(row.pages, "page")), width)

    def identity(self, row: DownloaderStatus) -> Hashable:
        return row.name


class Queues(Rows[HostQueue]):
    def draw(self, row: HostQueue, line: int, width: int) -> Content:
        depth = theme.bar(row.queued, self.all_rows[0].queued, width // 5) + f" {row.queued:>7,}"
        return theme.justified(theme.text(row.host), depth, width)

    def identity(self, row: HostQueue) -> Hashable:
        return row.host


class TopSearches(Rows[TopSearch]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "choose", "Search", tooltip="Run this search")]

    def draw(self, row: TopSearch, line: int, width: int) -> Content:
        rank = theme.text(f"{self.all_rows.index(row) + 1:>2} ", theme.MUTED)
        return theme.justified(rank + theme.text(row.query), theme.number(row.count, "bold"), width)

    def identity(self, row: TopSearch) -> Hashable:
        return row.query

    def action_choose(self) -> None:
        if top := self.current:
            self.call_next(self.app.run_action, ("app", "search_for", (f"{top.query} ",)))


def semantic_state(status: Status) -> Content:
    semantic = status.semantic
    pieces = [theme.text("Search by meaning", theme.MUTED), theme.state(semantic.state)]
    if semantic.state == "embedding" and semantic.pending:
        total = max(status.pages, semantic.pending)
        pieces.append(theme.bar(total - semantic.pending, total, 16) + f" {total - semantic.pending:,}/{total:,} pages")
    return Content("  ").join([*pieces, theme.message(semantic.reason or "", theme.MUTED)])


class ClusterView(View):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("d,delete", "retire", "Retire barrel", tooltip="Stop waiting for an offline barrel"),
        Binding("q", "app.quit", "Quit", show=False),
    ]

    def __init__(self, remote: Remote, rates: Rates) -> None:
        super().__init__(remote, rates, id="cluster")
        self._barrels = Barrels("Barrels")
        self._condition = Note(id="condition")
        self._downloaders = Downloaders("Downloaders")
        self._queues = Queues("Queue by host")
        self._top = TopSearches("Top searches")
        self._speed = Chart("Pages a second", id="speed")
        self._latency = Chart("Search latency", id="latency")

    def compose(self) -> ComposeResult:
        yield from (self._condition, self._barrels)
        yield Horizontal(self._speed, self._latency, classes="charts")
        yield Horizontal(Vertical(self._downloaders, self._queues, id="work"), self._top)

    def enter(self) -> None:
        self._barrels.focus()

    def show_status(self, status: Status | None, connected: bool) -> None:
        self._plot()
        if not status:
            for rows in (self._barrels, self._downloaders, self._queues, self._top):
                rows.show((), theme.hint("Waiting for the gateway…"))
            return
        totals = wording.cluster_totals(status) if connected else "as last seen: the gateway is away"
        if self._barrels.border_subtitle != totals:
            self._barrels.border_subtitle = totals
        condition = theme.state(condition_of(status).level if connected else "not healthy")
        self._condition.show(
            Content("  ").join([theme.text("Cluster", theme.MUTED), condition.pad_right(2), semantic_state(status)])
        )
        self._barrels.show(status.barrels, theme.hint("None. Start one with `googol node barrel`."))
        self._downloaders.show(status.downloaders, theme.hint("None. Run `googol node downloader`."))
        self._queues.show(status.hosts, theme.hint("Empty. `ctrl+n` crawls a site."))
        self._top.show(status.top_searches, theme.hint("None yet. Press `F1`, type, and press `enter`."))

    def on_resize(self) -> None:
        self.call_after_refresh(self._plot)

    def _plot(self) -> None:
        pages = self._speed.visible_part(self.rates.pages)
        speed = f"now {theme.rate(pages[-1])} · peak {theme.rate(max(pages))}" if any(pages) else "idle"
        self._speed.plot(pages, speed)
        times = self._latency.visible_part(self.rates.latency)
        shown = wording.milliseconds
        self._latency.plot(times, f"last {shown(times[-1])} · peak {shown(max(times))}" if times else "no search yet")

    @work
    async def action_retire(self) -> None:
        barrel = self._barrels.current
        if not barrel or barrel.online:
            self.notify("Only an offline barrel can be retired. Put the cursor on one.")
            return
        question = f"Stop waiting for {barrel.name}? Do this only if it will not return."
        if await self.app.push_screen_wait(Confirmation("Retire", question)):
            try:
                await self.remote.call(self.remote.gateway.retire, barrel.name)
            except GoogolError as error:
                notify_failure(self, error)

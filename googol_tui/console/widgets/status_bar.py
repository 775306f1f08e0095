"""The status bar below every view: the barrels' states and the crawls' progress."""

from textual.content import Content
from textual.widget import Widget

from googol_tui import wording
from googol_tui.console import theme
from googol_tui.console.rates import Rates
from rmi.condition import condition_of
from rmi.sizes import counted
from rmi.status import Status

_NAMED_BARRELS = 4
_WIDE_COLUMNS = 140


class StatusBar(Widget):
    def __init__(self, rates: Rates) -> None:
        super().__init__()
        self._rates = rates
        self._status: Status | None = None
        self._connected = False
        self._line = Content()

    def show_status(self, status: Status | None, connected: bool) -> None:
        self._status, self._connected = status, connected
        if self._drawn() != self._line:
            self.refresh()

    def render(self) -> Content:
        self._line = self._drawn()
        return self._line

    def _drawn(self) -> Content:
        status = self._status
        if not status or not self._connected:
            return theme.state("offline", "gateway away") if status else theme.state("queued", "connecting")
        level = condition_of(status).level
        condition = Content() if level == "healthy" else theme.state(level) + "  "
        index = condition + self._barrels(status) + theme.text(f" · {counted(status.pages, 'page')}  ")
        room = self.size.width - index.cell_length
        crawling = self._crawling(status, room).truncate(max(room, 1), ellipsis=True)
        return index + crawling.pad_left(max(room - crawling.cell_length, 0))

    def _barrels(self, status: Status) -> Content:
        barrels = status.barrels
        if self.size.width >= _WIDE_COLUMNS and 0 < len(barrels) <= _NAMED_BARRELS:
            return Content("  ").join(theme.state(b.state, f"{b.name} {b.state}") for b in barrels)
        online = sum(barrel.online for barrel in barrels)
        state = "offline" if not barrels or online < len(barrels) else "ready"
        return theme.state(state, f"{online}/{len(barrels)} barrels online")

    def _crawling(self, status: Status, room: int) -> Content:
        running = [crawl for crawl in status.crawls if crawl.state == "running"]
        active = running or [crawl for crawl in status.crawls if crawl.state == "paused"]
        if not running and (unhealthy := wording.unhealthy_crawls(status)):
            return theme.state("attention", unhealthy)
        if not active:
            if paused := sum(crawl.paused for crawl in status.crawls):
                return theme.state("paused", f"{counted(paused, 'schedule')} paused")
            done = f"{counted(len(status.crawls), 'crawl')} done"
            return theme.state("done", done) if status.crawls else theme.text("no crawl yet", theme.MUTED)
        visited, total = wording.crawl_progress(*active)
        rates = [rate for crawl in running if (rate := self._rates.of_crawl(crawl.id)) is not None]
        counts = f" {visited:,}/{total:,} {theme.rate(sum(rates) if rates else None)}".rstrip()
        name = theme.short_url(active[0].url) if len(active) == 1 else f"{len(active):,} crawls"
        progress = theme.bar(visited, total, 20 if self.size.width >= _WIDE_COLUMNS else 8) + counts
        label = theme.state(active[0].state, name if running else f"paused {name}")
        return label.truncate(max(room - progress.cell_length - 1, 1), ellipsis=True) + " " + progress

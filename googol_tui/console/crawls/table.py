"""The list of crawls."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.message import Message

from googol_tui import wording
from googol_tui.console import theme
from googol_tui.console.rates import Rates
from googol_tui.console.widgets.table import Column, Table
from rmi.crawls import CrawlInfo

_UNITS = (("d", 86400), ("h", 3600), ("m", 60))
_CLOCK_SECONDS = 20


def relative_time(moment: str, now: datetime) -> str:
    """An ISO 8601 time as `5m ago` or `in 12h`."""
    seconds = (datetime.fromisoformat(moment) - now).total_seconds()
    span = next((f"{abs(seconds) / size:.0f}{unit}" for unit, size in _UNITS if abs(seconds) >= size), "<1m")
    return f"in {span}" if seconds > 0 else f"{span} ago"


class CrawlTable(Table[CrawlInfo]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "choose", "Search", tooltip="Search within the crawl")]
    COLUMNS = (
        Column("Id", 3, right=True, shown_from=100),
        Column("Site", 16, stretch=1),
        Column("State", 11),
        Column("Progress", 20, shown_from=134),
        Column("Indexed", 7, right=True),
        Column("Queued", 7, right=True, shown_from=90),
        Column("Skipped", 7, right=True, shown_from=110),
        Column("Failed", 6, right=True),
        Column("Rate", 7, right=True, shown_from=100),
        Column("Last run", 8, right=True),
        Column("Next run", 8, right=True),
    )

    @dataclass
    class Chosen(Message):
        crawl: CrawlInfo

    def __init__(self, rates: Rates) -> None:
        super().__init__("Crawls")
        self._rates = rates

    def on_mount(self) -> None:
        self.set_interval(_CLOCK_SECONDS, self.refresh)

    def action_choose(self) -> None:
        if crawl := self.current:
            self.post_message(self.Chosen(crawl))

    def cells(self, row: CrawlInfo) -> Sequence[Content]:
        done, total = wording.crawl_progress(row)
        progress = theme.bar(done, total, 15) + f" {100 * done // max(total, 1):>3}%"
        private = theme.text("private " if row.visibility == "private" else "", "$text-secondary")
        warning = theme.text(" !" if row.state != "done" and row.health != "ok" else "", "bold $text-warning")
        now = datetime.now(UTC)
        return (
            theme.text(str(row.id), theme.MUTED),
            private + theme.text(theme.short_url(row.url)),
            theme.state(row.shown_state) + warning,
            Content() if row.state == "done" else progress,
            theme.number(row.indexed, "bold"),
            theme.number(row.queued),
            theme.number(row.skipped),
            theme.number(row.failed, "$text-error"),
            theme.text(theme.rate(self._rates.of_crawl(row.id)) if row.state == "running" else ""),
            *(
                theme.text(relative_time(run, now)) if run else theme.text("–", theme.MUTED)
                for run in (row.last_run, row.next_run)
            ),
        )

    def text_of(self, row: CrawlInfo) -> str:
        return f"{row.url} {row.shown_state} {row.health} {row.visibility}"

    def identity(self, row: CrawlInfo) -> Hashable:
        return row.id

"""The pane that lists a crawl's skipped, failed and held URLs, grouped by reason."""

from collections.abc import Hashable
from functools import partial

from textual import work
from textual.content import Content

from googol_tui.console import theme
from googol_tui.console.crawls.pane import CrawlPane
from googol_tui.console.notifications import notify_failure
from rmi.crawls import CrawlInfo, ReasonCount, Why, outcome_label
from rmi.errors import GoogolError
from rmi.limits import console as limits


def _urgency(reason: ReasonCount) -> tuple[bool, ...]:
    return reason.reason != "held", reason.state != "failed", reason.reason == "scope"


class Reasons(CrawlPane[ReasonCount | Why]):
    """One reason at a time is expanded to its URLs."""

    _open: ReasonCount | None = None
    _urls: tuple[Why, ...] = ()

    def changed(self, crawl: CrawlInfo, before: CrawlInfo | None) -> None:
        if not before:
            self._open, self._urls = None, ()
            self.show_hint(Content())
        self._redraw()

    def _redraw(self) -> None:
        rows: list[ReasonCount | Why] = []
        reasons = self.crawl.reasons if self.crawl else []
        for reason in sorted(reasons, key=_urgency):
            rows += [reason, *(self._urls if self._is_open(reason) else ())]
        self.show(rows, theme.hint("Nothing has failed or been skipped."))

    def _is_open(self, reason: ReasonCount) -> bool:
        return self._open is not None and self.identity(reason) == self.identity(self._open)

    def action_choose(self) -> None:
        row = self.current
        if isinstance(row, ReasonCount) and self.crawl:
            self._open, self._urls = None if self._is_open(row) else row, ()
            self._redraw()
            self._load()
        else:
            super().action_choose()

    def load_more(self) -> None:
        self._load()

    @work(exclusive=True)
    async def _load(self) -> None:
        if not (reason := self._open) or not self.crawl:
            return
        read = partial(self.remote.gateway.outcomes, str(self.crawl.id), reason.state, reason.reason)
        try:
            urls = await self.remote.call(read, limits.REASON_URLS, len(self._urls))
        except GoogolError as error:
            notify_failure(self, error)
        else:
            self._urls += tuple(urls)
            self._redraw()
            self.expect_more(len(urls) == limits.REASON_URLS)

    def draw(self, row: ReasonCount | Why, line: int, width: int) -> Content:
        if isinstance(row, Why):
            return theme.text(f"  {self.relative(row.url)}  ") + theme.message(row.reason, theme.MUTED)
        is_open = self._is_open(row)
        state = {"scope": "redirected", "held": "attention"}.get(row.reason, row.state)
        label = Content("▾ " if is_open else "▸ ") + theme.state(state, outcome_label(row.state, row.reason))
        first = f"first {len(self._urls):,} of " if is_open and 0 < len(self._urls) < row.count else ""
        return theme.justified(label, theme.text(f"{first}{row.count:,}", "bold"), width)

    def text_of(self, row: ReasonCount | Why) -> str:
        return f"{row.url} {row.reason}" if isinstance(row, Why) else outcome_label(row.state, row.reason)

    def identity(self, row: ReasonCount | Why) -> Hashable:
        return row.url if isinstance(row, Why) else (row.state, row.reason)

    def url_of(self, row: ReasonCount | Why) -> str | None:
        return row.url if isinstance(row, Why) else None

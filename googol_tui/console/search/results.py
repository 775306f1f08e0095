"""The list of search results."""

from bisect import bisect_left
from collections.abc import Hashable
from dataclasses import dataclass

from msgspec.structs import replace
from rich.cells import cell_len
from textual import on, work
from textual.content import Content
from textual.message import Message

from googol_tui import wording
from googol_tui.console import theme
from googol_tui.console.notifications import notify_failure
from googol_tui.console.remote import Remote
from googol_tui.console.widgets.rows import Rows
from googol_tui.console.widgets.url_rows import Browse, Inspect, UrlRows
from rmi.errors import GoogolError
from rmi.searches import Result, SearchReply, SearchRequest

_CHARACTERS_BEFORE_MATCH = 20
_COMPACT = 2
_LINES_FROM_HEIGHT = ((5, 39), (4, 23), (_COMPACT, 0))
"""The lines of a row, and the height of the list from which at least six such rows fit."""


def snippet_lines(result: Result, width: int, lines: int) -> list[Content]:
    """The wrapped snippet. Its beginning is cut if the first match would otherwise be out of sight."""
    snippet = theme.text(result.snippet)
    for begin, end in result.highlights:
        snippet = snippet.stylize(theme.MATCH, begin, end)
    if result.highlights and snippet.cell_length > width * lines:
        begin, end = result.highlights[0]
        if snippet[:end].cell_length > width * lines * 2 // 3 and begin > _CHARACTERS_BEFORE_MATCH:
            # The cut comes earlier if all the rest then still fits on one line.
            cuts = range(begin - _CHARACTERS_BEFORE_MATCH)
            cut = bisect_left(cuts, True, key=lambda at: cell_len(result.snippet[at:]) < width)
            snippet = Content("…") + snippet[max(result.snippet.find(" ", cut, begin) + 1, cut) :]
    if lines == 1 or snippet.cell_length <= width:
        return [snippet]
    space = snippet.plain.rfind(" ", 0, (fits := len(snippet.truncate(width).plain.rstrip())) + 1)
    return [snippet[:space], snippet[space + 1 :]] if space > fits // 2 else [snippet[:fits], snippet[fits:]]


def _headline(result: Result, width: int) -> Content:
    """The title and the section. Where both cannot fit, the title leaves the section half of the room."""
    title = theme.text(result.title or result.url, theme.TITLE)
    if not result.subtitle:
        return title
    section = theme.text(" › ", theme.MUTED) + theme.text(result.subtitle, "$text-primary")
    return title.truncate(max(width - section.cell_length, width // 2), ellipsis=True) + section


def _host(result: Result) -> str:
    return theme.short_url(result.url).partition("/")[0]


class Results(UrlRows[Result]):
    """It fetches further pages of the search as they come into view."""

    row_lines = _COMPACT

    @dataclass
    class Opened(Message):
        url: str

    def __init__(self, remote: Remote) -> None:
        super().__init__()
        self._remote = remote
        self.request = SearchRequest("")
        self.total = 0
        self._page = 1
        self._totals = ""
        self._several_hosts = False

    def show_reply(self, request: SearchRequest, reply: SearchReply, hint: Content, *, keep: bool) -> None:
        self.workers.cancel_node(self)
        self.request, self.total, self._page = request, reply.total, 1
        self._totals = wording.search_totals(replace(reply, pages=1))
        self.show(reply.results, hint, keep=keep)
        self._finish_page(reply)

    def show_hint(self, hint: Content) -> None:
        self.workers.cancel_node(self)
        self.border_title = ""
        super().show_hint(hint)

    def load_more(self) -> None:
        self._load_next_page()

    @work(exclusive=True)
    async def _load_next_page(self) -> None:
        try:
            reply = await self._remote.call(self._remote.gateway.search, replace(self.request, page=self._page + 1))
        except GoogolError as error:
            notify_failure(self, error)
            return
        self._page += 1
        # During a crawl, new pages can push a result from one page onto the next.
        known = {result.url for result in self.rows}
        self.show([*self.rows, *(result for result in reply.results if result.url not in known)])
        self._finish_page(reply)

    def _finish_page(self, reply: SearchReply) -> None:
        self.expect_more(self._page < reply.pages)
        self._several_hosts = len(set(map(_host, self.rows))) > 1
        site_names = dict.fromkeys(result.site_name for result in self.rows if result.site_name)
        self.border_title = theme.text(" · ".join([self._totals, *site_names]))
        self._show_position()

    def on_resize(self) -> None:
        self.row_lines = next(lines for lines, height in _LINES_FROM_HEIGHT if self.size.height >= height)
        self.measure()
        self.move_to(self.cursor)
        self._show_position()

    @on(Rows.Moved)
    def _show_position(self) -> None:
        """Compact rows have no line for the address, so the border shows that of the current one."""
        position = Content()
        if result := self.current:
            position = theme.text(f"{self.cursor + 1:,} of {self.total:,}")
            if self.row_lines == _COMPACT:
                address = theme.text(theme.short_url(wording.section_url(result)), theme.LINK)
                room = max(self.size.width - position.cell_length - 8, 1)
                position = address.truncate(room, ellipsis=True) + " · " + position
        self.border_subtitle = position

    def draw(self, row: Result, line: int, width: int) -> Content:
        compact = self.row_lines == _COMPACT
        facts = theme.text(" · ".join(filter(None, [row.type, row.date, f"← {row.inbound_links:,}"])), theme.MUTED)
        if line == 0:
            aside = theme.text("pinned " if row.pinned else "", "bold $text-secondary") + (facts if compact else "")
            return theme.justified(_headline(row, width - aside.cell_length - 1), aside, width)
        if compact:
            host = theme.text(f"  {_host(row)} " if self._several_hosts else "  ", theme.LINK)
            return host + snippet_lines(row, width - host.cell_length, 1)[0]
        if line == 1:
            return theme.justified(theme.text(theme.short_url(wording.section_url(row)), theme.LINK), facts, width)
        snippet = snippet_lines(row, width, self.row_lines - 3)
        return snippet[line - 2] if line - 2 < len(snippet) else Content()

    def shows_cursor(self, line: int) -> bool:
        return self.row_lines == _COMPACT or line < self.row_lines - 1

    def identity(self, row: Result) -> Hashable:
        return row.url, row.snippet

    def url_of(self, row: Result) -> str:
        return row.url

    def browser_url_of(self, row: Result) -> str:
        return wording.section_url(row)

    def match_of(self, row: Result) -> Result:
        return row

    @on(Inspect)
    @on(Browse)
    def _report_opening(self, message: Inspect | Browse) -> None:
        if self.current and (isinstance(message, Browse) or message.tab == "text"):
            self.post_message(self.Opened(self.current.url))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        # The search box is this list's filter, and `/` goes there.
        return action != "filter" and super().check_action(action, parameters)

    def action_move(self, rows: int) -> None:
        if rows == -1 and self.cursor == 0:
            self.screen.focus_previous()
        else:
            super().action_move(rows)

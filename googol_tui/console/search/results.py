"""The list of search results."""

from collections.abc import Hashable

from textual.actions import SkipAction
from textual.content import Content

from googol_tui import wording
from googol_tui.console import theme
from googol_tui.console.widgets.url_rows import UrlRows
from rmi.searches import Result

_CHARACTERS_BEFORE_MATCH = 20
_TALL_LINES = 30


def snippet_lines(result: Result, width: int, lines: int) -> list[Content]:
    """The wrapped snippet. Its beginning is cut if the first match would otherwise be out of sight."""
    snippet = theme.text(result.snippet)
    for begin, end in result.highlights:
        snippet = snippet.stylize(theme.MATCH, begin, end)
    if result.highlights and snippet.cell_length > width * lines:
        begin, end = result.highlights[0]
        if snippet[:end].cell_length > width * lines * 2 // 3 and begin > _CHARACTERS_BEFORE_MATCH:
            cut = begin - _CHARACTERS_BEFORE_MATCH
            snippet = Content("…") + snippet[max(result.snippet.find(" ", cut, begin) + 1, cut) :]
    if lines == 1 or snippet.cell_length <= width:
        return [snippet]
    space = snippet.plain.rfind(" ", 0, (fits := len(snippet.truncate(width).plain.rstrip())) + 1)
    return [snippet[:space], snippet[space + 1 :]] if space > fits // 2 else [snippet[:fits], snippet[fits:]]


class Results(UrlRows[Result]):
    row_lines = 4

    def on_resize(self) -> None:
        # Two lines of snippet, unless one line is what lets all ten results fit.
        height = self.size.height
        self.row_lines = 5 if height >= 49 or _TALL_LINES <= height < 39 else 4
        self.measure()

    def draw(self, row: Result, line: int, width: int) -> Content:
        if line == 0:
            backlinks = theme.text(f"← {wording.counted(row.inbound_links, 'backlink')}", theme.MUTED)
            return theme.justified(theme.text(row.title or row.url, theme.TITLE), backlinks, width)
        if line == 1:
            return theme.text(theme.short_url(wording.section_url(row)), theme.LINK)
        snippet = snippet_lines(row, width, self.row_lines - 3)
        return snippet[line - 2] if line - 2 < len(snippet) else Content()

    def shows_cursor(self, line: int) -> bool:
        return line < self.row_lines - 1

    def identity(self, row: Result) -> Hashable:
        return row.url, row.snippet

    def url_of(self, row: Result) -> str:
        return row.url

    def browser_url_of(self, row: Result) -> str:
        return wording.section_url(row)

    def match_of(self, row: Result) -> Result:
        return row

    def action_move(self, rows: int) -> None:
        if rows < 0 and self.cursor == 0:
            self.screen.focus_previous()
        else:
            super().action_move(rows)

    def action_page(self, screens: int) -> None:
        raise SkipAction  # The view turns the page of results.

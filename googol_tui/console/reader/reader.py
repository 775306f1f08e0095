"""The widget that shows a document, and finds text in it."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter, itemgetter
from typing import ClassVar

from rich.cells import cell_len
from textual import events, work
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.message import Message

from googol_tui.console import theme
from googol_tui.console.reader.blocks import Span
from googol_tui.console.reader.layout import NARROWEST, lay_out
from googol_tui.console.reader.lines import Line, Piece
from googol_tui.console.reader.markdown import Styled
from googol_tui.console.reader.matches import result_matches, result_offsets, typed_matches
from googol_tui.console.remote import Remote
from googol_tui.console.widgets.line_prompt import LinePrompt
from googol_tui.console.widgets.rows import Rows
from rmi.documents import CELL, CODE, TERM, Document
from rmi.markdown import HEADINGS
from rmi.searches import Result

_LINES_ABOVE_MATCH = 3
_WIDEST = 120
_STYLES = {**dict.fromkeys(HEADINGS, theme.TITLE), TERM: "bold $text-secondary"}
_OFFSET = attrgetter("offset")


class Reader(Rows[Line]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("slash", "find", "Find", tooltip="Find text in the page"),
        Binding("n", "step(1)", "Next", tooltip="The next match"),
        Binding("N", "step(-1)", "Previous", show=False, tooltip="The previous match"),
        Binding("space", "page(1)", show=False),
    ]
    has_cursor = False

    class Scrolled(Message):
        """Another part of the text is in view, or another match is the current one."""

    @dataclass
    class Clicked(Message):
        offset: int

    def __init__(self, remote: Remote, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._remote = remote
        self._document: Document | None = None
        self._styles: Sequence[Styled] = ()
        self._columns = 0
        self._sought = ""
        self._matches: list[Span] = []
        self._match = -1
        """The index of the current match, if there is one."""
        self._opening: tuple[int, int] | None = None
        """Until the text is first drawn, the offsets of the section and the match to open it at."""

    @property
    def top_offset(self) -> int:
        return self.rows[min(self.scroll_offset.y, len(self.rows) - 1)].offset if self.rows else 0

    @property
    def position(self) -> str:
        """Which match is the current one, and how far down the text the view ends."""
        read = f"{min(100 * (self.scroll_offset.y + self.size.height) // len(self.rows), 100)}%" if self.rows else ""
        if self._match >= 0:
            return f"match {self._match + 1:,} of {len(self._matches):,} · {read}"
        return f"no match · {read}" if self._sought else read

    @work(exclusive=True, group="read")
    async def read(self, document: Document, result: Result | None = None) -> None:
        """Shows a page. With a result, it opens at that section, with the result's words marked."""
        matches = await self._remote.call(result_matches, document.text, result) if result else []
        opening = await self._remote.call(result_offsets, document, result) if result else (0, 0)
        super().show_hint(Content())
        self._document, self._styles, self._opening = document, (), opening
        self._sought, self._matches, self._match = "", matches, -1
        self.refresh_bindings()
        self._lay_out()

    def extend(self, document: Document, styles: Sequence[Styled]) -> None:
        """Shows a short text that is still growing. The view stays where it is."""
        self._document, self._styles, self._columns = document, styles, self._room()
        self.show(lay_out(document, self._columns), keep=bool(self.rows))
        self.refresh()
        self.refresh_bindings()

    def show_hint(self, hint: Content) -> None:
        self._document, self._sought, self._matches, self._match = None, "", [], -1
        self.workers.cancel_node(self)
        super().show_hint(hint)
        self.refresh_bindings()
        self.post_message(self.Scrolled())

    def go_to(self, offset: int) -> None:
        if self._opening:
            self._opening = offset, offset
        self._scroll_to_line(self._line_of(offset))

    def on_resize(self) -> None:
        if self._document and self._room() != self._columns:
            self._lay_out()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self.post_message(self.Scrolled())

    def _room(self) -> int:
        return min(max(self.size.width - 4, NARROWEST), _WIDEST)

    @work(exclusive=True, group="layout")
    async def _lay_out(self) -> None:
        self._columns = self._room() if self.size.width else 0
        if not self._document or not self._columns:
            return
        lines = await self._remote.call(lay_out, self._document, self._columns)
        section, match = self._opening or (self.top_offset, self.top_offset)
        self.show(lines, theme.hint("This page has no text."), keep=False)
        self.go_to(section)
        self._reveal(match)
        if self._opening:
            self._opening, self._match = None, self._first_match_from(match)
        self.post_message(self.Scrolled())

    def _line_of(self, offset: int) -> int:
        last = max(bisect_right(self.rows, offset, key=_OFFSET) - 1, 0)
        first = bisect_left(self.rows, self.rows[last].offset, key=_OFFSET) if self.rows else 1
        holding = (y for y in range(first, last + 1) if any(p.start <= offset < p.end for p in self.rows[y].pieces))
        return next(holding, last)

    def _scroll_to_line(self, line: int) -> None:
        self.scroll_to(y=max(line, 0), animate=False, immediate=True, force=True)

    def _reveal(self, offset: int) -> None:
        if not 0 <= (line := self._line_of(offset)) - self.scroll_offset.y < self.size.height - 1:
            self._scroll_to_line(line - _LINES_ABOVE_MATCH)

    def _first_match_from(self, offset: int) -> int:
        return bisect_left(self._matches, offset, key=itemgetter(0)) % len(self._matches) if self._matches else -1

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self._document is not None if action in ("find", "step") else super().check_action(action, parameters)

    def action_find(self) -> None:
        start = self.top_offset
        self.app.push_screen(LinePrompt("Find", "", lambda typed: self._find(typed, start)))

    @work(exclusive=True, group="find")
    async def _find(self, typed: str, start: int) -> None:
        if self._document:
            self._matches = await self._remote.call(typed_matches, self._document.text, typed)
            self._sought = typed.strip()
            self.go_to(start)
            self._choose_match(self._first_match_from(start))

    def action_step(self, step: int) -> None:
        if not self._matches:
            return
        if 0 <= self._line_of(self._matches[self._match][0]) - self.scroll_offset.y < self.size.height:
            self._choose_match((self._match + step) % len(self._matches))
        else:  # The user has scrolled away, so the search goes on from what is in view.
            self._choose_match((self._first_match_from(self.top_offset) + min(step, 0)) % len(self._matches))

    def _choose_match(self, index: int) -> None:
        self._match = index
        if index >= 0:
            self._reveal(self._matches[index][0])
        self.refresh()
        self.post_message(self.Scrolled())

    def on_click(self, event: events.Click) -> None:
        at = event.get_content_offset(self)
        if not at or not self._document or (y := at.y + self.scroll_offset.y) >= len(self.rows):
            return
        x = self.GUTTER
        for lead, start, end in self.rows[y].pieces:
            x += len(lead)
            for offset in range(start, end):
                if x <= at.x < (x := x + cell_len(self._document.text[offset])):
                    self.post_message(self.Clicked(offset))

    def draw(self, row: Line, line: int, width: int) -> Content:
        content, lead_style = Content(), "$foreground 35%" if row.code == CELL else theme.MUTED
        for piece in row.pieces:
            content += Content.styled(piece.lead, lead_style) + self._marked(piece, _STYLES.get(row.code, ""))
        return content.truncate(self._columns, pad=True).stylize_before("on $panel") if row.code == CODE else content

    def _marked(self, piece: Piece, style: str) -> Content:
        _, start, end = piece
        content = theme.text(self._document.text[start:end] if self._document else "", style)
        marks = [mark for mark in self._styles if mark.start < end and start < mark.end]
        first = bisect_right(self._matches, start, key=itemgetter(1))
        for index in range(first, bisect_left(self._matches, end, key=itemgetter(0))):
            marks.append(Styled(*self._matches[index], theme.CURRENT_MATCH if index == self._match else theme.MATCH))
        for mark in marks:
            content = content.stylize(mark.style, max(mark.start - start, 0), mark.end - start)
        return content

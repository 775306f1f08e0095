"""A list that draws only its visible lines, so that neither its length nor its rate of change slows typing."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from rich.segment import Segment
from textual import events
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.style import Style

from googol_tui.console import theme
from googol_tui.console.widgets.line_prompt import LinePrompt

Row = TypeVar("Row")

_UNCUT_COLUMNS = 500
_HINT_COLUMNS = 72


def has_words(text: str, words: str) -> bool:
    """Whether the text has each of the words, or parts of words, in any case."""
    folded = text.casefold()
    return all(word in folded for word in words.casefold().split())


class Rows(ScrollView, Generic[Row], can_focus=True):
    """Subclasses say how a row is drawn. With no rows it shows a hint, which says what to do next."""

    COMPONENT_CLASSES: ClassVar[set[str]] = {"rows--cursor"}
    ALLOW_SELECT = False
    GUTTER = 2
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "move(-1)", "Up", show=False),
        Binding("down,j", "move(1)", "Down", show=False),
        Binding("pageup", "page(-1)", "A screen up", show=False),
        Binding("pagedown", "page(1)", "A screen down", show=False),
        Binding("home,g", "jump(0)", "First", show=False),
        Binding("end,G", "jump(1)", "Last", show=False),
        Binding("slash", "filter", "Filter", tooltip="Show only the rows that have some words"),
        Binding("escape", "clear_filter", "Clear filter", show=False, tooltip="Show every row again"),
    ]

    header_lines = 0
    row_lines = 1
    has_cursor = True
    """Without one, the keys scroll."""

    @dataclass
    class Moved(Message):
        """The cursor is on another row."""

        rows: "Rows[Any]"

        @property
        def control(self) -> "Rows[Any]":
            return self.rows

    def __init__(self, title: str = "", *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.border_title = title
        self.all_rows: Sequence[Row] = ()
        self.rows: Sequence[Row] = ()
        """Those that pass the filter."""
        self.filter = ""
        self.cursor = 0
        self.hint = Content()
        self._more = False
        self._width = 0
        self._hint_lines: list[Content] = []

    def draw(self, row: Row, line: int, width: int) -> Content:
        raise NotImplementedError

    def draw_header(self, width: int) -> Content:
        return Content()

    def identity(self, row: Row) -> Hashable:
        """A key that identifies a row across updates."""
        return id(row)

    def text_of(self, row: Row) -> str:
        """What the filter looks in. A long list overrides this with something quicker."""
        return " ".join(self.draw(row, line, _UNCUT_COLUMNS).plain for line in range(self.row_lines))

    def filtered(self, rows: Sequence[Row]) -> Sequence[Row]:
        return [row for row in rows if has_words(self.text_of(row), self.filter)] if self.filter else rows

    def load_more(self) -> None:
        """Called once after `expect_more(True)`, when the end of the list comes into view."""

    def action_choose(self) -> None:
        """What Enter does, and a double click."""

    @property
    def current(self) -> Row | None:
        return self.rows[self.cursor] if self.rows else None

    def show(self, rows: Sequence[Row], hint: Content | None = None, *, keep: bool = True) -> None:
        """With `keep`, the cursor stays on its row; without, it goes to the top."""
        hint = hint or Content()
        self.all_rows, rows = rows, self.filtered(rows)
        self._more &= keep
        if rows == self.rows and hint == self.hint and (keep or not (self.cursor or self.scroll_y)):
            return
        before = self._current_identity()
        cursor = 0
        if keep and self.has_cursor and self.rows and rows:
            same = (index for index, row in enumerate(rows) if self.identity(row) == before)
            cursor = next(same, min(self.cursor, len(rows) - 1))
        shift = (cursor - self.cursor) * self.row_lines
        self.rows, self.hint, self.cursor = rows, hint, cursor
        self.measure()
        if shift or not keep:
            self.scroll_to(y=self.scroll_y + shift if keep else 0, animate=False, immediate=True, force=True)
        self.refresh()
        if self._current_identity() != before:
            self.post_message(self.Moved(self))

    def show_hint(self, hint: Content) -> None:
        self.show((), hint, keep=False)

    def expect_more(self, more: bool) -> None:
        self._more = more
        self.refresh()

    def set_filter(self, words: str) -> None:
        if words.strip() != self.filter:
            self.filter = words.strip()
            self.filter_changed()
            self.measure()
            self.move_to(self.cursor)
            self.refresh()
            self.refresh_bindings()

    def filter_changed(self) -> None:
        more = self._more
        self.show(self.all_rows, self.hint, keep=not self.filter)
        self._more = more

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "clear_filter" or bool(self.filter)

    def action_filter(self) -> None:
        self.app.push_screen(LinePrompt("Filter", self.filter, self.set_filter))

    def action_clear_filter(self) -> None:
        self.set_filter("")

    @property
    def _fixed_lines(self) -> int:
        """The lines above the rows, which do not scroll: the filter and the header."""
        return bool(self.filter) + self.header_lines

    def measure(self) -> None:
        self.virtual_size = Size(0, self._fixed_lines + len(self.rows) * self.row_lines)

    def move_to_row(self, identity: Hashable) -> bool:
        """Returns whether there is such a row."""
        index = next((index for index, row in enumerate(self.rows) if self.identity(row) == identity), None)
        if index is not None:
            self.move_to(index)
        return index is not None

    def move_to(self, index: int) -> None:
        index = max(min(index, len(self.rows) - 1), 0)
        if index != self.cursor:
            self.cursor = index
            self.refresh()
            self.post_message(self.Moved(self))
        row = Region(0, index * self.row_lines, 1, self.row_lines + self._fixed_lines)
        self.scroll_to_region(row, animate=False, immediate=True, x_axis=False)

    def action_move(self, rows: int) -> None:
        if self.has_cursor:
            self.move_to(self.cursor + rows)
        else:
            self.scroll_relative(y=rows, animate=False, immediate=True)

    def action_page(self, screens: int) -> None:
        rows = screens * max(self.size.height // self.row_lines - 1, 1)
        self.scroll_relative(y=rows * self.row_lines, animate=False, immediate=True)
        if self.has_cursor:
            self.move_to(self.cursor + rows)

    def action_jump(self, last: int) -> None:
        self.action_move(len(self.rows) if last else -len(self.rows))

    def on_click(self, event: events.Click) -> None:
        at = event.get_content_offset(self)
        if at is None or at.y < self._fixed_lines:
            return
        index = (at.y - self._fixed_lines + self.scroll_offset.y) // self.row_lines
        if index < len(self.rows):
            self.move_to(index)
            if self.is_chosen_by(event):
                self.action_choose()

    def is_chosen_by(self, click: events.Click) -> bool:
        return click.chain > 1

    def render_lines(self, crop: Region) -> list[Strip]:
        self._width = self.scrollable_content_region.width
        self._hint_lines = [] if self.rows else self._centred_hint()
        if self._more and (self.scroll_offset.y + self.size.height) // self.row_lines >= len(self.rows) - 1:
            self._more = False
            self.call_later(self.load_more)
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        style, inner = self.visual_style, max(self._width - self.GUTTER - 1, 1)
        index, line = divmod(y - self._fixed_lines + self.scroll_offset.y, self.row_lines)
        if self.filter and y == 0:
            count = theme.text(f"{len(self.rows):,} shown" + " so far" * self._more + " · esc clears", theme.MUTED)
            content = theme.justified(theme.text(f"/{self.filter}", theme.KEY), count, inner).pad_left(self.GUTTER)
        elif not self.rows:
            content = self._hint_lines[y] if y < len(self._hint_lines) else Content()
        elif y < self._fixed_lines:
            content = self.draw_header(inner).pad_left(self.GUTTER)
        elif index >= len(self.rows):
            content = Content()
        else:
            content = self.draw(self.rows[index], line, inner).truncate(inner, ellipsis=True)
            if index != self.cursor or not self.shows_cursor(line):
                content = content.pad_left(self.GUTTER)
            elif self.has_focus or not self.can_focus:
                style += Style(background=self.get_visual_style("rows--cursor").background)
                content = Content.styled("▌ ", "$primary") + content
            else:
                content = Content.styled("▌ ", "$border-blurred") + content
        pieces = content.render(style, end="", parse_style=self.app.stylesheet.parse_style)
        strip = Strip(Segment(text, own.rich_style) for text, own in pieces)
        return strip.adjust_cell_length(self._width, style.rich_style)

    def shows_cursor(self, line: int) -> bool:
        """Whether that line of the current row is marked."""
        return self.has_cursor

    def _current_identity(self) -> Hashable:
        return self.identity(self.rows[self.cursor]) if self.rows else None

    def _centred_hint(self) -> list[Content]:
        room = max(min(self._width - 2, _HINT_COLUMNS), 1)
        hint = theme.hint("No row matches.") if self.filter else self.hint
        lines = [
            line.pad_left(max(self._width - line.cell_length, 0) // 2)
            for paragraph in hint.split(allow_blank=True)
            for line in ([paragraph] if paragraph.cell_length <= room else paragraph.wrap(room))
        ]
        return [Content()] * ((self.size.height - len(lines)) * 2 // 5) + lines


class TextLines(Rows[Content]):
    has_cursor = False

    def draw(self, row: Content, line: int, width: int) -> Content:
        return row

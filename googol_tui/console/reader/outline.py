"""The list of a page's sections."""

from bisect import bisect_right
from dataclasses import dataclass
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.message import Message

from googol_tui.console import theme
from googol_tui.console.reader.blocks import Section
from googol_tui.console.widgets.rows import Rows


class Outline(Rows[Section]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "choose", "Go there", tooltip="Read this section")]

    @dataclass
    class Chosen(Message):
        offset: int

    def follow(self, offset: int) -> None:
        """Puts the cursor on the section that has this offset."""
        self.move_to(bisect_right(self.rows, offset, key=lambda section: section.offset) - 1)

    def action_choose(self) -> None:
        if section := self.current:
            self.post_message(self.Chosen(section.offset))

    def draw(self, row: Section, line: int, width: int) -> Content:
        return theme.text("  " * row.depth + row.title, "" if row.depth else "bold")

    def text_of(self, row: Section) -> str:
        return row.title

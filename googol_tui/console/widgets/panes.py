"""Panes that stand side by side on a wide screen, and behind tabs on a narrow one."""

from typing import Any

from textual import on
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.message import Message

from googol_tui.console import theme
from googol_tui.console.widgets.rows import Rows
from googol_tui.console.widgets.tabs import Tabs


class Panes(Vertical):
    class Changed(Message):
        """Other panes may be visible now."""

    def __init__(self, panes: dict[tuple[str, str], Rows[Any]]) -> None:
        """Each pane by its key and its label. A pane's id is its name."""
        super().__init__()
        self._panes = panes
        self._tabs = Tabs({str(pane.id): title for title, pane in panes.items()})
        self.current = next(iter(panes.values()))

    def compose(self) -> ComposeResult:
        yield self._tabs
        yield Horizontal(*self._panes.values())

    def on_mount(self) -> None:
        self._mark_current()

    def on_resize(self) -> None:
        self.call_after_refresh(self._fit)

    def select(self, name: str) -> None:
        self.current = self.query_one(f"#{name}", Rows)
        self._mark_current()
        self.current.focus()
        self.call_after_refresh(self._fit)

    @on(Tabs.Picked)
    def _picked(self, message: Tabs.Picked) -> None:
        message.stop()
        self.select(message.tab)

    def _mark_current(self) -> None:
        self._tabs.select(str(self.current.id))
        for pane in self._panes.values():
            pane.set_class(pane is self.current, "-current")

    def _fit(self) -> None:
        """When the panes are side by side the tabs are hidden, so each pane shows its own title."""
        for (key, label), pane in self._panes.items():
            pane.border_title = "" if self._tabs.display else Content.assemble((key, theme.KEY), f" {label}")
        self.post_message(self.Changed())

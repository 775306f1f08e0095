"""A one-line row of tabs that names their keys."""

from dataclasses import dataclass

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.message import Message
from textual.widgets import Static

from googol_tui.console import theme


class Tabs(Horizontal):
    @dataclass
    class Picked(Message):
        tab: str

    def __init__(self, tabs: dict[str, tuple[str, str]], *, id: str | None = None) -> None:
        """Each tab's name, with its key and its label."""
        super().__init__(id=id)
        self._tabs = tabs
        self._labels = {name: Static(self._label(name)) for name in tabs}

    def compose(self) -> ComposeResult:
        yield from self._labels.values()

    def select(self, tab: str) -> None:
        for name, label in self._labels.items():
            label.set_class(name == tab, "-current")

    def count(self, tab: str, total: int | None) -> None:
        self._labels[tab].update(self._label(tab, "" if total is None else f" {total:,}"))

    def on_click(self, event: events.Click) -> None:
        for name, label in self._labels.items():
            if label.region.contains(event.screen_x, event.screen_y):
                self.post_message(self.Picked(name))

    def _label(self, tab: str, suffix: str = "") -> Content:
        key, label = self._tabs[tab]
        return Content.assemble((key, theme.KEY), f" {label}{suffix}")

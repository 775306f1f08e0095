"""Lists whose rows are URLs, and the keys that view, open and copy them."""

import os
import sys
import webbrowser
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from textual.app import App
from textual.binding import Binding, BindingType
from textual.message import Message

from googol_tui.console.remote import Remote
from googol_tui.console.widgets.rows import Row, Rows
from rmi.searches import Result

Tab = Literal["text", "outline", "backlinks", "outlinks"]


@dataclass
class Inspect(Message):
    """Opens the page viewer."""

    url: str
    tab: Tab = "text"
    match: Result | None = None


@dataclass
class Browse(Message):
    url: str


def copy(app: App[Any], url: str) -> None:
    app.copy_to_clipboard(url)
    app.notify(url, title="Copied", timeout=2)


async def browse(app: App[Any], remote: Remote, url: str) -> None:
    # Without a desktop, `webbrowser` would start a text browser on the terminal that the console is drawing on.
    desktop = sys.platform == "darwin" or any(map(os.environ.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")))
    if not (desktop and url.startswith(("http://", "https://")) and await remote.call(webbrowser.open, url)):
        app.copy_to_clipboard(url)
        app.notify(url, title="No browser to open, so the URL was copied")


class UrlRows(Rows[Row]):
    """A list in which each row has a URL."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,v", "choose", "View", tooltip="Read the stored text, and what happened to the URL"),
        Binding("o", "browse", "Open", tooltip="Open in the browser"),
        Binding("y", "copy", "Copy", show=False, tooltip="Copy the URL"),
        Binding("b", "inspect('backlinks')", "Backlinks", show=False, tooltip="List the pages that link to it"),
        Binding("l", "inspect('outlinks')", "Outlinks", tooltip="List the pages that it links to", show=False),
    ]

    def url_of(self, row: Row) -> str | None:
        raise NotImplementedError

    def browser_url_of(self, row: Row) -> str | None:
        return self.url_of(row)

    def match_of(self, row: Row) -> Result | None:
        return None

    def action_choose(self) -> None:
        self.action_inspect("text")

    def action_inspect(self, tab: Tab) -> None:
        if (row := self.current) is not None and (url := self.url_of(row)):
            self.post_message(Inspect(url, tab, self.match_of(row)))

    def action_browse(self) -> None:
        if (row := self.current) is not None and (url := self.browser_url_of(row)):
            self.post_message(Browse(url))

    def action_copy(self) -> None:
        if (row := self.current) is not None and (url := self.url_of(row)):
            copy(self.app, url)

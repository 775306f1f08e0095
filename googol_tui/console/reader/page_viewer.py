"""The dialog for one URL: its crawl state, its stored text, and its backlinks and outlinks, which can be followed."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, cast

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static

from googol_tui import wording
from googol_tui.console import theme
from googol_tui.console.reader.blocks import outline_of
from googol_tui.console.reader.links import Links
from googol_tui.console.reader.outline import Outline
from googol_tui.console.reader.reader import Reader
from googol_tui.console.remote import Remote
from googol_tui.console.widgets.footer import Footer
from googol_tui.console.widgets.tabs import Tabs
from googol_tui.console.widgets.url_rows import Browse, Inspect, Tab, copy
from rmi.crawls import Why
from rmi.documents import Document
from rmi.errors import GoogolError, NotFound
from rmi.searches import Result
from rmi.sizes import counted

_TABS = {
    "text": ("v", "Text"),
    "outline": ("t", "Outline"),
    "backlinks": ("b", "Backlinks"),
    "outlinks": ("l", "Outlinks"),
}
_NO_LINKS = {"backlinks": "No indexed page links here", "outlinks": "No link from this page is known"}


@dataclass
class _Location:
    """An entry of the viewer's back history."""

    url: str
    tab: Tab
    match: Result | None
    followed: str | None = None
    """The link that led on from here."""


class PageViewer(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,backspace", "back", "Back", tooltip="Back to the previous page"),
        Binding("v", "tab('text')", "Text", show=False, priority=True),
        Binding("t", "tab('outline')", "Outline", show=False, priority=True),
        Binding("b", "tab('backlinks')", "Backlinks", show=False, priority=True),
        Binding("l", "tab('outlinks')", "Outlinks", show=False, priority=True),
        Binding("o", "browse", "Open", tooltip="Open in the browser"),
        Binding("y", "copy", "Copy", tooltip="Copy the URL"),
        Binding("i", "details", "Details", tooltip="Show in full what happened to the URL"),
        Binding("q", "dismiss", "Close", show=False, tooltip="Close the viewer"),
    ]

    def __init__(self, remote: Remote, start: Inspect) -> None:
        super().__init__()
        self._remote = remote
        self._locations = [_Location(start.url, start.tab, start.match)]
        self._frame = Vertical(classes="dialog large")
        self._about = Static(id="about")
        self._tabs = Tabs(_TABS)
        self._position = Static(id="position")
        self._outline = Outline()
        self._reader = Reader(remote)
        self._links = Links(remote)

    @property
    def _here(self) -> _Location:
        return self._locations[-1]

    def compose(self) -> ComposeResult:
        with self._frame:
            yield self._about
            yield Horizontal(self._tabs, self._position, id="tabs")
            yield Horizontal(self._outline, self._reader, self._links, id="page")
        yield Footer()

    def on_mount(self) -> None:
        self._show_location()

    def on_inspect(self, message: Inspect) -> None:
        message.stop()
        self._here.followed = message.url
        self._locations.append(_Location(message.url, self._here.tab, None))
        self._show_location()

    @on(Tabs.Picked)
    def _picked(self, message: Tabs.Picked) -> None:
        message.stop()
        self.action_tab(cast(Tab, message.tab))

    @on(Outline.Chosen)
    def _section_chosen(self, message: Outline.Chosen) -> None:
        self.action_tab("text")
        self.call_after_refresh(self._reader.go_to, message.offset)

    @on(Reader.Scrolled)
    def _show_position(self) -> None:
        position = self._reader.position if self._here.tab == "text" else ""
        self._position.update(theme.text(position), layout=False)
        if not self._outline.has_focus:
            self._outline.follow(self._reader.top_offset)

    def action_back(self) -> None:
        if self._here.tab == "outline":
            self.action_tab("text")
        elif len(self._locations) == 1:
            self.dismiss()
        else:
            self._locations.pop()
            self._show_location()

    def action_tab(self, tab: Tab) -> None:
        self._here.tab, self._here.followed = tab, None
        self._show_tab()

    def action_details(self) -> None:
        self._about.toggle_class("-full")

    def action_browse(self) -> None:
        self.post_message(Browse(wording.section_url(self._here.match) if self._here.match else self._here.url))

    def action_copy(self) -> None:
        copy(self.app, self._here.url)

    def _show_location(self) -> None:
        self._name_page("Page")
        self._about.update("")
        self._reader.show_hint(theme.hint("Loading…"))
        self._outline.set_filter("")
        self._outline.show_hint(theme.hint("No headings"))
        for tab in _NO_LINKS:
            self._tabs.count(tab, None)
        self._describe(self._here)
        self._show_tab()

    def _name_page(self, title: str) -> None:
        steps = len(self._locations) - 1
        away = f"{counted(steps, 'step')} from the start · " if steps else ""
        self._frame.border_title = theme.text(away + title)
        self._frame.border_subtitle = theme.text(self._here.url, theme.LINK)

    def _show_tab(self) -> None:
        tab = self._here.tab
        self._tabs.select(tab)
        for name in _TABS:
            self._frame.set_class(name == tab, f"-{name}")
        (self._reader if tab == "text" else self._outline if tab == "outline" else self._links).focus()
        self._show_position()
        if tab in _NO_LINKS:
            read = self._remote.gateway.backlinks if tab == "backlinks" else self._remote.gateway.outlinks
            self._links.open(partial(read, self._here.url), _NO_LINKS[tab], self._here.followed)

    @work(exclusive=True, group="page")
    async def _describe(self, location: _Location) -> None:
        call, gateway = self._remote.call, self._remote.gateway
        document = None
        try:
            why = await call(gateway.why, location.url)
            location.url = why.url
            with suppress(NotFound):
                document = await call(gateway.document, location.url)
            self._name_page(document.title if document and document.title else "Page")
            self._about.update(_metadata(why, document))
            self._about.set_class(not document, "-full")
            if document:
                self._reader.read(document, location.match)
                self._outline.show(await call(outline_of, document), self._outline.hint, keep=False)
                self._outline.follow(self._reader.top_offset)
            else:
                advice = "Press `b` for the pages that link to it, or `o` to open it in the browser."
                self._reader.show_hint(theme.hint(advice, heading="No text is stored for this URL"))
            for tab, read in (("backlinks", gateway.backlinks), ("outlinks", gateway.outlinks)):
                with suppress(NotFound):
                    self._tabs.count(tab, (await call(read, location.url)).total)
        except GoogolError as error:
            if not document:
                self._reader.show_hint(theme.hint(str(error), error=True))


def _metadata(why: Why, document: Document | None) -> Content:
    facts = [document.type, document.date, document.language] if document else []
    line = " · ".join(filter(None, [*facts, wording.explanation(why)]))
    return theme.state(why.state) + theme.message(f"  {line}", theme.MUTED)

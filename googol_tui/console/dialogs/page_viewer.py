"""The dialog for one URL: its crawl state, its stored text, and its backlinks and outlinks, which can be followed."""

from contextlib import suppress
from dataclasses import dataclass
from typing import ClassVar, cast

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static

from googol_tui import wording
from googol_tui.console import theme
from googol_tui.console.remote import Remote
from googol_tui.console.widgets.footer import Footer
from googol_tui.console.widgets.reader import Reader
from googol_tui.console.widgets.tabs import Tabs
from googol_tui.console.widgets.url_rows import Browse, Inspect, Tab, UrlRows, copy
from rmi.errors import GoogolError, NotFound
from rmi.searches import LinkList, Result


@dataclass
class _Location:
    """An entry of the viewer's back history."""

    url: str
    tab: Tab
    match: Result | None
    page: int = 1
    cursor: int = 0


class Links(UrlRows[str]):
    def draw(self, row: str, line: int, width: int) -> Content:
        return theme.text(row)

    def url_of(self, row: str) -> str:
        return row


class PageViewer(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,backspace", "back", "Back", tooltip="Back to the previous page"),
        Binding("v", "tab('text')", "Text", show=False, priority=True, tooltip="The stored text"),
        Binding("b", "tab('backlinks')", "Backlinks", show=False, priority=True, tooltip="Pages that link here"),
        Binding("l", "tab('outlinks')", "Outlinks", show=False, priority=True, tooltip="Pages that this links to"),
        Binding("n", "turn(1)", "More links", tooltip="The next page of a long list of links"),
        Binding("p", "turn(-1)", "Earlier links", show=False),
        Binding("o", "browse", "Open", tooltip="Open in the browser"),
        Binding("y", "copy", "Copy", tooltip="Copy the URL"),
        Binding("q", "dismiss", "Close", tooltip="Close the viewer"),
    ]

    def __init__(self, remote: Remote, start: Inspect) -> None:
        super().__init__()
        self._remote = remote
        self._locations = [_Location(start.url, start.tab, start.match)]
        self._pages = 1
        self._frame = Vertical(classes="dialog large")
        self._about = Static(id="about")
        self._tabs = Tabs({"text": ("v", "Text"), "backlinks": ("b", "Backlinks"), "outlinks": ("l", "Outlinks")})
        self._reader = Reader(remote)
        self._links = Links()

    @property
    def _here(self) -> _Location:
        return self._locations[-1]

    def compose(self) -> ComposeResult:
        with self._frame:
            yield from (self._about, self._tabs, self._reader, self._links)
        yield Footer()

    def on_mount(self) -> None:
        self._show_location()

    def on_inspect(self, message: Inspect) -> None:
        message.stop()
        self._here.cursor = self._links.cursor
        self._locations.append(_Location(message.url, self._here.tab, None))
        self._show_location()

    @on(Tabs.Picked)
    def _picked(self, message: Tabs.Picked) -> None:
        message.stop()
        self.action_tab(cast(Tab, message.tab))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "turn" or (self._here.tab != "text" and self._pages > 1)

    def action_back(self) -> None:
        if len(self._locations) == 1:
            self.dismiss()
        else:
            self._locations.pop()
            self._show_location()

    def action_tab(self, tab: Tab) -> None:
        self._here.tab, self._here.page, self._here.cursor = tab, 1, 0
        self._show_tab()

    def action_turn(self, step: int) -> None:
        if 1 <= self._here.page + step <= self._pages:
            self._here.page, self._here.cursor = self._here.page + step, 0
            self._show_tab()

    def action_browse(self) -> None:
        self.post_message(Browse(wording.section_url(self._here.match) if self._here.match else self._here.url))

    def action_copy(self) -> None:
        copy(self.app, self._here.url)

    def _show_location(self) -> None:
        steps = len(self._locations) - 1
        self._frame.border_title = f"Page · {wording.counted(steps, 'step')} from the start" if steps else "Page"
        self._about.update(theme.text(self._here.url, theme.LINK) + "\n")
        self._reader.show_hint(theme.hint("Loading…"))
        self._tabs.count("backlinks", None)
        self._tabs.count("outlinks", None)
        self._describe(self._here)
        self._show_tab()

    def _show_tab(self) -> None:
        tab = self._here.tab
        self._tabs.select(tab)
        self._reader.display, self._links.display = tab == "text", tab != "text"
        (self._reader if tab == "text" else self._links).focus()
        self._frame.border_subtitle = ""
        self.workers.cancel_group(self, "links")
        if tab != "text":
            self._links.show_hint(theme.hint("Loading…"))
            self._list_links(self._here)

    @work(exclusive=True, group="page")
    async def _describe(self, location: _Location) -> None:
        call, gateway = self._remote.call, self._remote.gateway
        try:
            why = await call(gateway.why, location.url)
            location.url = why.url
            about = Content.assemble(
                theme.text(why.url, theme.LINK),
                "\n",
                theme.state(why.state),
                theme.text(f"  {why.reason}", theme.MUTED),
            )
            self._about.update(about)
            try:
                document = await call(gateway.document, location.url)
            except NotFound:
                advice = "Press `b` for the pages that link to it, or `o` to open it in the browser."
                self._reader.show_hint(theme.hint(advice, heading="No text is stored for this URL"))
            else:
                self._about.update(Content.assemble(theme.text(document.title, theme.TITLE), "\n", about))
                self._reader.read(document, location.match)
            for tab, read in (("backlinks", gateway.backlinks), ("outlinks", gateway.outlinks)):
                with suppress(NotFound):
                    self._tabs.count(tab, (await call(read, location.url)).total)
        except GoogolError as error:
            if not self._reader.rows:
                self._reader.show_hint(theme.hint(str(error), error=True))

    @work(exclusive=True, group="links")
    async def _list_links(self, location: _Location) -> None:
        backwards = location.tab == "backlinks"
        read = self._remote.gateway.backlinks if backwards else self._remote.gateway.outlinks
        try:
            links = await self._remote.call(read, location.url, location.page)
        except NotFound:
            links = LinkList(0, 1, 1, [])
        except GoogolError as error:
            self._links.show_hint(theme.hint(str(error), error=True))
            return
        nothing = "No indexed page links here" if backwards else "No link from this page is known"
        self._links.show(links.urls, theme.hint("Press `esc` to go back.", heading=nothing), keep=False)
        self._links.move_to(location.cursor)
        self._pages = links.pages
        notes = [f"page {links.page} of {links.pages}"] * (links.pages > 1)
        self._frame.border_subtitle = " · ".join(notes)
        self.refresh_bindings()

"""One page: what became of it, its stored text, and the links to walk from it."""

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
from googol_tui.console.widgets.footer import KeyLine
from googol_tui.console.widgets.reader import Reader
from googol_tui.console.widgets.tabs import Tabs
from googol_tui.console.widgets.url_rows import Browse, Inspect, Side, UrlRows, copy
from rmi.errors import GoogolError, NotFound
from rmi.searches import LinkList, Result


@dataclass
class _Stop:
    """A place on the walk, as it was left."""

    url: str
    side: Side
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
        Binding("escape,backspace", "back", "Back", tooltip="One step back along the walk"),
        Binding("v", "side('text')", "Text", show=False, priority=True, tooltip="The stored text"),
        Binding("b", "side('backlinks')", "Backlinks", show=False, priority=True, tooltip="Pages that link here"),
        Binding("l", "side('outlinks')", "Outlinks", show=False, priority=True, tooltip="Pages that this links to"),
        Binding("n", "turn(1)", "More links", tooltip="The next page of a long list of links"),
        Binding("p", "turn(-1)", "Earlier links", show=False),
        Binding("o", "browse", "Open", tooltip="Open in the browser"),
        Binding("y", "copy", "Copy", tooltip="Copy the URL"),
        Binding("q", "dismiss", "Close", tooltip="Leave the walk"),
    ]

    def __init__(self, remote: Remote, start: Inspect) -> None:
        super().__init__()
        self._remote = remote
        self._trail = [_Stop(start.url, start.side, start.match)]
        self._pages = 1
        self._frame = Vertical(classes="dialog large")
        self._about = Static(id="about")
        self._tabs = Tabs({"text": ("v", "Text"), "backlinks": ("b", "Backlinks"), "outlinks": ("l", "Outlinks")})
        self._reader = Reader(remote)
        self._links = Links()

    @property
    def _here(self) -> _Stop:
        return self._trail[-1]

    def compose(self) -> ComposeResult:
        with self._frame:
            yield from (self._about, self._tabs, self._reader, self._links)
        yield KeyLine()

    def on_mount(self) -> None:
        self._arrive()

    def on_inspect(self, message: Inspect) -> None:
        message.stop()
        self._here.cursor = self._links.cursor
        self._trail.append(_Stop(message.url, self._here.side, None))
        self._arrive()

    @on(Tabs.Picked)
    def _picked(self, message: Tabs.Picked) -> None:
        message.stop()
        self.action_side(cast(Side, message.tab))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "turn" or (self._here.side != "text" and self._pages > 1)

    def action_back(self) -> None:
        if len(self._trail) == 1:
            self.dismiss()
        else:
            self._trail.pop()
            self._arrive()

    def action_side(self, side: Side) -> None:
        self._here.side, self._here.page, self._here.cursor = side, 1, 0
        self._show_side()

    def action_turn(self, step: int) -> None:
        if 1 <= self._here.page + step <= self._pages:
            self._here.page, self._here.cursor = self._here.page + step, 0
            self._show_side()

    def action_browse(self) -> None:
        self.post_message(Browse(wording.section_url(self._here.match) if self._here.match else self._here.url))

    def action_copy(self) -> None:
        copy(self.app, self._here.url)

    def _arrive(self) -> None:
        steps = len(self._trail) - 1
        self._frame.border_title = f"Page · {wording.counted(steps, 'step')} from the start" if steps else "Page"
        self._about.update(theme.text(self._here.url, theme.LINK) + "\n")
        self._reader.say(theme.hint("Loading…"))
        self._tabs.count("backlinks", None)
        self._tabs.count("outlinks", None)
        self._describe(self._here)
        self._show_side()

    def _show_side(self) -> None:
        side = self._here.side
        self._tabs.select(side)
        self._reader.display, self._links.display = side == "text", side != "text"
        (self._reader if side == "text" else self._links).focus()
        self._frame.border_subtitle = ""
        self.workers.cancel_group(self, "links")
        if side != "text":
            self._links.say(theme.hint("Loading…"))
            self._list_links(self._here)

    @work(exclusive=True, group="page")
    async def _describe(self, stop: _Stop) -> None:
        call, gateway = self._remote.call, self._remote.gateway
        try:
            why = await call(gateway.why, stop.url)
            stop.url = why.url
            about = Content.assemble(
                theme.text(why.url, theme.LINK),
                "\n",
                theme.state(why.state),
                theme.text(f"  {why.reason}", theme.MUTED),
            )
            self._about.update(about)
            try:
                document = await call(gateway.document, stop.url)
            except NotFound:
                advice = "Press `b` for the pages that link to it, or `o` to open it in the browser."
                self._reader.say(theme.hint(advice, heading="No text is stored for this URL"))
            else:
                self._about.update(Content.assemble(theme.text(document.title, theme.TITLE), "\n", about))
                self._reader.read(document, stop.match)
            for side, read in (("backlinks", gateway.backlinks), ("outlinks", gateway.outlinks)):
                with suppress(NotFound):
                    self._tabs.count(side, (await call(read, stop.url)).total)
        except GoogolError as error:
            if not self._reader.rows:
                self._reader.say(theme.hint(str(error), error=True))

    @work(exclusive=True, group="links")
    async def _list_links(self, stop: _Stop) -> None:
        backwards = stop.side == "backlinks"
        read = self._remote.gateway.backlinks if backwards else self._remote.gateway.outlinks
        try:
            links = await self._remote.call(read, stop.url, stop.page)
        except NotFound:
            links = LinkList(0, 1, 1, [])
        except GoogolError as error:
            self._links.say(theme.hint(str(error), error=True))
            return
        nothing = "No indexed page links here" if backwards else "No link from this page is known"
        self._links.show(links.urls, theme.hint("Press `esc` to go back.", heading=nothing), keep=False)
        self._links.move_to(stop.cursor)
        self._pages = links.pages
        notes = [wording.PARTIAL] * links.partial + [f"page {links.page} of {links.pages}"] * (links.pages > 1)
        self._frame.border_subtitle = " · ".join(notes)
        self.refresh_bindings()

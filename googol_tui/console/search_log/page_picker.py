"""The dialog that finds the page to pin."""

from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Input

from googol_tui.console import theme
from googol_tui.console.remote import Remote
from googol_tui.console.search.results import Results
from googol_tui.console.widgets.field import Field
from googol_tui.console.widgets.footer import Footer
from rmi.errors import GoogolError
from rmi.searches import SearchRequest


class _Candidates(Results):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose", "Pin"),
        Binding("v", "inspect('text')", "View"),
    ]

    def action_choose(self) -> None:
        if result := self.current:
            self.screen.dismiss(result.url)


class PagePicker(ModalScreen[str | None]):
    """It returns the URL of an indexed page."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab,down", "app.focus_next", "Next pane"),
        Binding("escape", "dismiss", "Cancel"),
    ]

    def __init__(self, remote: Remote, query: str) -> None:
        super().__init__()
        self._remote, self._query = remote, query
        self._results = _Candidates(remote)

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog large") as frame:
            frame.border_title = theme.text(f"Which page comes first for “{self._query}”?")
            yield Field(self._query, placeholder="Search for the page, or paste its address")
            yield self._results
        yield Footer()

    @on(Input.Changed)
    @on(Input.Submitted)
    def _typed(self, event: Input.Changed | Input.Submitted) -> None:
        self._search(event.value.strip(), submitted=isinstance(event, Input.Submitted))

    @work(exclusive=True)
    async def _search(self, words: str, *, submitted: bool) -> None:
        request = SearchRequest(words, prefix=True, submitted=False)
        advice = theme.hint("Search for the page in other words, or paste its address.")
        try:
            reply = await self._remote.call(self._remote.gateway.search, request)
        except GoogolError as error:
            self._results.show_hint(theme.hint(str(error), error=True) if words else advice)
            return
        self._results.show_reply(request, reply, advice, keep=False)
        if submitted and reply.results:
            self._results.focus()

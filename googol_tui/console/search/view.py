"""The search view, whose results update as the user types."""

import asyncio
from typing import ClassVar, NamedTuple

from msgspec.structs import replace
from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Input, Static

from googol_tui import wording
from googol_tui.console import theme
from googol_tui.console.dialogs.answer import AnswerDialog
from googol_tui.console.dialogs.hackernews import HackerNewsDialog
from googol_tui.console.history import History
from googol_tui.console.rates import Rates
from googol_tui.console.remote import Remote
from googol_tui.console.search.results import Results
from googol_tui.console.search.search_box import SearchBox
from googol_tui.console.view import View
from googol_tui.console.reader.reader import Reader
from rmi.errors import GoogolError, InvalidQuery, Unavailable
from rmi.searches import SearchReply, SearchRequest
from rmi.status import GatewayStatus, Status

_TYPING_PAUSE_SECONDS = 0.03
_PREVIEW_PAUSE_SECONDS = 0.25
_AGAIN_SECONDS = 1.0
_SLOW_SECONDS = 0.4
_RECENT_SHOWN = 3
_LOGO = (
    "╭─╮ ╭─╮ ╭─╮ ╭─╮ ╭─╮ ╷  ",
    "│╶╮ │ │ │ │ │╶╮ │ │ │  ",
    "╰─╯ ╰─╯ ╰─╯ ╰─╯ ╰─╯ ╰─╴",
)


class _Index(NamedTuple):
    """The parts of the status that can change a search's results."""

    pages: int
    healthy: bool
    gateway: GatewayStatus


class SearchView(View):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("n,pagedown", "turn(1)", "Next", tooltip="The next ten results"),
        Binding("p,pageup", "turn(-1)", "Previous", show=False, tooltip="The previous ten results"),
        Binding("s,ctrl+s", "sort", "Sort", tooltip="Order by relevance, or by backlinks"),
        Binding("a,f5", "ask", "Ask AI", tooltip="Ask for an AI answer from the top results"),
        Binding("h,f6", "hackernews", "Hacker News", tooltip="Index the Hacker News top stories that have the words"),
        Binding("escape", "app.show('search')", "Search box", show=False, tooltip="Back to the search box"),
    ]

    def __init__(self, remote: Remote, rates: Rates, history: History) -> None:
        super().__init__(remote, rates, id="search")
        self._history = history
        self._request = SearchRequest("")
        self._reply: SearchReply | None = None
        self._searching = False
        self._status: Status | None = None
        self._index: _Index | None = None
        self._index_seen: _Index | None = None
        """The index as it was when the displayed results were requested."""
        self._box = SearchBox(history)
        self._notices = Static(id="notices")
        self._results = Results()
        self._preview = Reader(remote, id="preview")

    def compose(self) -> ComposeResult:
        yield self._box
        yield self._notices
        with Horizontal():
            yield self._results
            yield self._preview

    def on_mount(self) -> None:
        self._show_nothing(self._welcome())

    def enter(self) -> None:
        self._box.focus()

    def search_for(self, words: str) -> None:
        self._box.put(words)

    def show_status(self, status: Status | None, connected: bool) -> None:
        self._status = status
        self._index = _Index(status.pages, status.healthy, status.gateway) if status and connected else None
        if self._request.words:
            self._search_again_if_stale()
        else:
            self._results.show((), self._welcome())

    def _search_again_if_stale(self) -> None:
        """A full page of results is left alone while the index grows, so that it does not shift under the reader."""
        if not self._index or self._searching or self._index == self._index_seen:
            return
        reply = self._reply
        shrank = self._index_seen is not None and self._index.pages < self._index_seen.pages
        if shrank or not reply or reply.pages <= 1 or reply.partial or reply.relaxed or reply.corrected:
            self._search(replace(self._request, submitted=False), keep=True)

    @on(Input.Changed)
    def _typed(self, event: Input.Changed) -> None:
        unfinished = not event.value.endswith(" ")
        self._search(SearchRequest(event.value.strip(), 1, self._request.sort, prefix=unfinished, submitted=False))

    @on(Input.Submitted)
    def _submitted(self, event: Input.Submitted) -> None:
        if words := event.value.strip():
            self._history.remember_search(words)
            # The last word stays unfinished, or Enter would take away the results that the user is looking at.
            self._search(SearchRequest(words, 1, self._request.sort, prefix=not event.value.endswith(" ")))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "turn" or bool(self._reply and self._reply.pages > 1)

    def action_turn(self, step: int) -> None:
        if self._reply and 1 <= self._request.page + step <= self._reply.pages:
            self._search(replace(self._request, page=self._request.page + step, submitted=False))

    def action_sort(self) -> None:
        by_links = self._request.sort == "links"
        self._search(replace(self._request, page=1, sort="relevance" if by_links else "links", submitted=False))

    def action_ask(self) -> None:
        self.app.push_screen(AnswerDialog(self.remote, self._request.words))

    def action_hackernews(self) -> None:
        self.app.push_screen(HackerNewsDialog(self.remote, self._request.words))

    def _search(self, request: SearchRequest, keep: bool = False) -> None:
        self._request, self._searching = request, bool(request.words)
        if self._box.border_subtitle != (order := "by backlinks" if request.sort == "links" else "by relevance"):
            self._box.border_subtitle = order
        if request.words:
            self._fetch(request, keep)
        else:
            self.workers.cancel_group(self, "search")
            self._show_nothing(self._welcome())

    @work(exclusive=True, group="search")
    async def _fetch(self, request: SearchRequest, keep: bool) -> None:
        if keep or (request.prefix and not request.submitted):
            await asyncio.sleep(_AGAIN_SECONDS if keep else _TYPING_PAUSE_SECONDS)
        self._index_seen = self._index
        slow = asyncio.get_running_loop().call_later(_SLOW_SECONDS, self._show_searching)
        try:
            if request.submitted and request.prefix:
                # The gateway counts only a search of finished words among the top searches.
                await self.remote.call(self.remote.gateway.search, replace(request, prefix=False))
            reply = await self.remote.call(self.remote.gateway.search, request)
        except InvalidQuery as error:
            self._show_nothing(theme.text(str(error), theme.MUTED))
        except GoogolError as error:
            again = " The search runs again when the cluster is back." if isinstance(error, Unavailable) else ""
            self._show_nothing(theme.hint(f"{error}{again}", error=True))
        else:
            if reply.total and not reply.results and request.page > 1:
                self._search(replace(request, page=1))
                return
            self._show_reply(reply, keep)
            if request.submitted and reply.results and self._box.has_focus:
                self._results.focus()
        finally:
            slow.cancel()
        self._searching = False
        self._search_again_if_stale()

    def _show_searching(self) -> None:
        self._results.border_title = "Searching…"

    def _show_reply(self, reply: SearchReply, keep: bool) -> None:
        self._reply = reply
        self.refresh_bindings()
        self._show_notices(wording.search_notices(reply))
        self._results.border_title = wording.search_totals(reply)
        advice = "Try other words, press `ctrl+n` to crawl another site, or `F6` to look on Hacker News."
        self._results.show(reply.results, theme.hint(advice, heading="No page matches"), keep=keep)
        self.set_class(bool(reply.results), "-found")

    def _show_nothing(self, hint: Content) -> None:
        self._reply = None
        self.refresh_bindings()
        self._show_notices([])
        self._results.border_title = ""
        self._results.show_hint(hint)
        self.remove_class("-found")

    def _show_notices(self, notices: list[str]) -> None:
        self._notices.display = bool(notices)
        if notices:
            self._notices.update(theme.text("! " + " ".join(notices)))

    def _welcome(self) -> Content:
        status = self._status
        if status is None:
            advice = "Waiting for the gateway…"
        elif status.pages:
            advice = f'Type to search {wording.counted(status.pages, "page")}.\n`"a phrase"`   `-without`   `site:host`'
        elif any(crawl.state == "running" for crawl in status.crawls):
            advice = "The first pages are being crawled. Start typing, or press `F2` to watch them arrive."
        elif status.crawls:
            advice = "Nothing is indexed.\n`F2` shows the crawls, and `ctrl+n` starts another."
        else:
            advice = "The index is empty. Press `ctrl+n` to crawl a site."
        welcome = Content.styled("\n".join(_LOGO), "$primary") + "\n\n" + theme.hint(advice)
        if status and not status.pages and status.crawls and (note := status.crawls[-1].note):
            welcome += Content("\n\n") + theme.text(note, "$text-warning")
        elif recent := self._history.searches[:_RECENT_SHOWN]:
            listed = theme.text(" · ".join(recent)).truncate(56, ellipsis=True)
            welcome += Content.assemble("\n\n", theme.hint("`↑` recent: "), listed)
        return welcome

    def on_resize(self) -> None:
        self.call_after_refresh(self._preview_current)

    @on(Results.Moved, "Results")
    def _moved(self) -> None:
        self._preview_current()

    @work(exclusive=True, group="preview")
    async def _preview_current(self) -> None:
        # The first preview is drawn at once. Later ones wait for a pause in the typing, which they would slow.
        if self._box.has_focus and self._preview.rows:
            await asyncio.sleep(_PREVIEW_PAUSE_SECONDS)
        result = self._results.current
        if not result or not self._preview.display:
            self._preview.border_title = ""
            self._preview.show_hint(Content())
            return
        try:
            self._preview.read(await self.remote.call(self.remote.gateway.document, result.url), result)
        except GoogolError as error:
            self._preview.show_hint(theme.hint(str(error), error=True))
        self._preview.border_title = theme.text(result.title)

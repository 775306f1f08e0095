"""The search view, whose results update as the user types."""

import asyncio
from typing import ClassVar, NamedTuple

from msgspec.structs import replace
from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Input

from googol_tui import wording
from googol_tui.console import theme
from googol_tui.console.dialogs.answer import AnswerDialog
from googol_tui.console.dialogs.hackernews import HackerNewsDialog
from googol_tui.console.history import History
from googol_tui.console.rates import Rates
from googol_tui.console.remote import Remote
from googol_tui.console.search.click_log import ClickLog
from googol_tui.console.search.completions import Completions
from googol_tui.console.search.facets import FACETS, FacetList
from googol_tui.console.search.operators import Facet, narrowed
from googol_tui.console.search.preview import Preview
from googol_tui.console.search.results import Results
from googol_tui.console.search.search_box import SearchBox
from googol_tui.console.search.welcome import welcome
from googol_tui.console.view import View
from googol_tui.console.widgets.note import Note
from rmi.errors import GoogolError, InvalidQuery, Unavailable
from rmi.searches import SearchReply, SearchRequest, Sort
from rmi.status import GatewayStatus, Status

_TYPING_PAUSE_SECONDS = 0.03
_AGAIN_SECONDS = 1.0
_SLOW_SECONDS = 0.4
_ORDERS: dict[Sort, str] = {"relevance": "by relevance", "links": "by backlinks", "date": "newest first"}


class _Index(NamedTuple):
    """The parts of the status that can change a search's results."""

    pages: int
    healthy: bool
    gateway: GatewayStatus


class SearchView(View):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("f,ctrl+l", "facets", "Facets", tooltip="Narrow by site, type, language or year"),
        Binding("s,ctrl+s", "sort", "Sort", tooltip="Order by relevance, by backlinks or by date"),
        Binding("a,f5", "ask", "Ask AI", tooltip="Ask for an AI answer from the top results"),
        Binding("escape,slash", "back", "Search box", show=False, tooltip="Back to the search box"),
        Binding("c,ctrl+r", "respell", "Spelling", show=False, tooltip="Take an offered correction, or undo one"),
        Binding("h,f6", "hackernews", "Hacker News", show=False, tooltip="Index Hacker News stories with the words"),
        *(
            Binding(key, f"narrow('{facet}')", label, show=False, tooltip=f"Narrow to the next {label.lower()}")
            for facet, (key, label) in FACETS.items()
        ),
        Binding("n", "turn(1)", "A screen of results down", show=False),
        Binding("p,pageup", "turn(-1)", "A screen of results up", show=False),
    ]

    def __init__(self, remote: Remote, rates: Rates, history: History) -> None:
        super().__init__(remote, rates, id="search")
        self._history = history
        self._log = ClickLog(remote)
        self._request = SearchRequest("", submitted=False)
        self._reply: SearchReply | None = None
        self._searching = False
        self._status: Status | None = None
        self._index: _Index | None = None
        self._index_seen: _Index | None = None
        """The index as it was when the displayed results were requested."""
        self._completions = Completions(remote)
        self._box = SearchBox(history, self._completions)
        self._notices = Note()
        self._results = Results(remote)
        self._preview = Preview(remote)
        self._facets = FacetList(remote)

    def compose(self) -> ComposeResult:
        yield from (self._box, self._completions, self._notices)
        yield Horizontal(self._results, self._preview, self._facets)

    def on_mount(self) -> None:
        self._show_nothing(self._welcome())

    def enter(self) -> None:
        self._box.focus()
        self._box.select_all()

    def search_for(self, words: str) -> None:
        self._box.put(words)

    def show_status(self, status: Status | None, connected: bool) -> None:
        self._status = status
        self._index = _Index(status.pages, status.healthy, status.gateway) if status and connected else None
        if self._request.words:
            self._search_again_if_stale()
        else:
            self._results.show((), self._welcome())

    def _welcome(self) -> Content:
        return welcome(self._status, self._history.searches)

    def _search_again_if_stale(self) -> None:
        """A full page of results is left alone while the index grows, so that it does not shift under the reader."""
        if not self._index or self._searching or self._index == self._index_seen:
            return
        reply = self._reply
        shrank = self._index_seen is not None and self._index.pages < self._index_seen.pages
        unsure = reply and (reply.partial or reply.relaxed or reply.corrected) and not self._results.cursor
        if shrank or unsure or not reply or reply.pages <= 1:
            self._search(self._request, again=True)

    @on(Input.Changed)
    @on(Input.Submitted)
    def _typed(self, event: Input.Changed | Input.Submitted) -> None:
        self._search(self._request_for(event.value), typed=True, submitted=isinstance(event, Input.Submitted))
        self.refresh_bindings()

    def _request_for(self, text: str) -> SearchRequest:
        # Enter leaves the last word unfinished too, or it would take away the results that the user is looking at.
        match = self._request.match if text.strip() == self._request.words else "auto"
        return replace(self._request, words=text.strip(), prefix=not text.endswith(" "), match=match)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "back":
            return not self._box.has_focus
        if action == "respell":
            return bool(self._reply and (self._reply.suggestion or self._reply.corrected))
        return action not in ("facets", "narrow") or bool(self._request.words)

    def action_back(self) -> None:
        (self._results.focus if self._facets.has_focus else self.enter)()

    def action_turn(self, screens: int) -> None:
        self._results.action_page(screens)

    def action_sort(self) -> None:
        orders = [*_ORDERS, *_ORDERS]
        self._search(replace(self._request, sort=orders[orders.index(self._request.sort) + 1]))

    def action_respell(self) -> None:
        # While a search is under way, the reply is that of earlier words.
        if not (reply := self._reply) or self._results.request != self._request:
            return
        if reply.suggestion:
            self._box.put(f"{reply.suggestion} ")
        elif reply.corrected:
            self._search(replace(self._request, match="any"))

    def action_facets(self) -> None:
        if self._facets.has_focus:
            self._results.focus()
        else:
            self._facets.add_class("-open").focus()

    def on_descendant_blur(self) -> None:
        if self.screen.focused is not self._facets:
            self._facets.remove_class("-open")

    def action_narrow(self, facet: Facet) -> None:
        self._facets.choose_next(self._request, facet)

    @on(FacetList.Chosen)
    def _narrow(self, message: FacetList.Chosen) -> None:
        self._box.put(narrowed(self._box.value, message.facet, message.value))

    def action_ask(self) -> None:
        self.app.push_screen(AnswerDialog(self.remote, self._request.words))

    def action_hackernews(self) -> None:
        self.app.push_screen(HackerNewsDialog(self.remote, self._request.words))

    def _search(
        self, request: SearchRequest, *, typed: bool = False, submitted: bool = False, again: bool = False
    ) -> None:
        self._request, self._searching = request, bool(request.words)
        if self._box.border_subtitle != (order := _ORDERS[request.sort] + ", as typed" * (request.match == "any")):
            self._box.border_subtitle = order
        if request.words:
            self._fetch(typed, submitted, again)
        else:
            self.workers.cancel_group(self, "search")
            self._completions.close()
            self._show_nothing(self._welcome())

    @work(exclusive=True, group="search")
    async def _fetch(self, typed: bool, submitted: bool, again: bool) -> None:
        await asyncio.sleep(_AGAIN_SECONDS if again else _TYPING_PAUSE_SECONDS if typed and not submitted else 0)
        self._index_seen = self._index
        slow = asyncio.get_running_loop().call_later(_SLOW_SECONDS, self._show_searching)
        try:
            if typed:
                self._request = self._request_for(await self._box.text_to_search(submitted=submitted))
            if submitted:
                self._history.remember_search(self._request.words)
            reply = await self.remote.call(self.remote.gateway.search, self._request)
        except InvalidQuery as error:
            self._show_nothing(theme.message(str(error), theme.MUTED))
        except GoogolError as error:
            heading = "The search runs again when the cluster is back" if isinstance(error, Unavailable) else ""
            self._show_nothing(theme.hint(str(error), heading=heading, error=True))
        else:
            self._show_reply(reply, keep=again)
            if submitted:
                self.run_worker(self._log.searched(self._request, reply.total))
                if reply.results and self._box.has_focus:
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
        self._notices.show(_notices(reply))
        advice = "Try other words, press `ctrl+n` to crawl another site, or `F6` to look on Hacker News."
        if any(narrowed(self._request.words, facet, None) != self._request.words for facet in FACETS):
            advice = "Try other words, or fewer filters. `ctrl+l` shows what each filter would find."
        self._results.show_reply(self._request, reply, theme.hint(advice, heading="No page matches"), keep=keep)
        self._facets.follow(self._request)
        self.set_class(bool(reply.results), "-found")

    def _show_nothing(self, hint: Content) -> None:
        self._reply = None
        self._notices.show(Content())
        self._results.show_hint(hint)
        self._facets.follow(None)
        self.remove_class("-found")

    def on_resize(self) -> None:
        self.call_after_refresh(self._preview_current)

    @on(Results.Moved, "Results")
    def _preview_current(self) -> None:
        self._preview.follow(self._results.current, typing=self._box.has_focus)

    @on(Results.Opened)
    def _count_click(self, message: Results.Opened) -> None:
        self.run_worker(self._log.opened(self._results.request, self._results.total, message.url))


def _notices(reply: SearchReply) -> Content:
    notices = [theme.text(notice) for notice in wording.search_notices(reply)]
    if reply.corrected:
        notices.insert(1, theme.hint("`ctrl+r` searches as typed."))
    elif reply.suggestion:
        notices[:0] = theme.text(f"Did you mean “{reply.suggestion}”?"), theme.hint("`ctrl+r` takes it.")
    return Content(" ").join([Content("!"), *notices]) if notices else Content()

"""The console: four views on one screen, fed by the status that the gateway pushes."""

import asyncio
import re
import signal
import time
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, ClassVar

from textual import on, work
from textual.app import ComposeResult, SystemCommand
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.notifications import SeverityLevel
from textual.screen import Screen
from textual.theme import Theme
from textual.widgets import Static

from googol_tui.console import theme
from googol_tui.console.cluster_view import ClusterView
from googol_tui.console.crawls.table import CrawlTable
from googol_tui.console.crawls.view import CrawlsView
from googol_tui.console.dialogs.command import COMMANDS, CommandDialog
from googol_tui.console.dialogs.crawl_form import CrawlForm
from googol_tui.console.dialogs.help import Help, described
from googol_tui.console.dialogs.prompts import Prompt
from googol_tui.console.history import History
from googol_tui.console.notifications import Notice, change_notices, crawl_notice
from googol_tui.console.rates import Rates
from googol_tui.console.reader.page_viewer import PageViewer
from googol_tui.console.reader.reader import Reader
from googol_tui.console.remote import Remote
from googol_tui.console.search.search_box import SearchBox
from googol_tui.console.search.view import SearchView
from googol_tui.console.search_log.rules import Rules
from googol_tui.console.search_log.view import SearchLogView
from googol_tui.console.typeahead import TypeaheadApp
from googol_tui.console.view import View
from googol_tui.console.widgets.footer import Footer
from googol_tui.console.widgets.note import Note
from googol_tui.console.widgets.palette import Palette
from googol_tui.console.widgets.rows import Rows
from googol_tui.console.widgets.status_bar import StatusBar
from googol_tui.console.widgets.tabs import Tabs
from googol_tui.console.widgets.url_rows import Browse, Inspect, UrlRows, browse
from rmi.client import status_changes
from rmi.condition import Condition, condition_of
from rmi.crawls import CrawlInfo
from rmi.discovery import Cluster
from rmi.errors import GoogolError
from rmi.status import Status
from rmi.tokens import sign_in_link
from rmi.tuning import freeze_heap

_REDRAW_SECONDS = 0.2
_NOTICE_SECONDS = 3
_READ_CHARACTERS_A_SECOND = 20
_TABS = {
    "search": ("F1", "Search"),
    "crawls": ("F2", "Crawls"),
    "cluster": ("F3", "Cluster"),
    "log": ("F10", "Search log"),
    "help": ("F4", "Help"),
}
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class ConsoleApp(TypeaheadApp):
    TITLE = "Googol"
    CSS_PATH = "console.tcss"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (140, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (32, "-tall")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("f1,1", "show('search')", "Search", show=False, tooltip="The search view"),
        Binding("f2,2", "show('crawls')", "Crawls", show=False, tooltip="The crawls view"),
        Binding("f3,3", "show('cluster')", "Cluster", show=False, tooltip="The cluster view"),
        Binding("f10,4", "show('log')", "Search log", show=False, tooltip="What people searched for"),
        Binding("ctrl+t", "next_view", "Next view", show=False),
        Binding("f4,question_mark", "help", "Help", show=False, tooltip="List every key"),
        Binding("ctrl+n", "new_crawl", "New crawl", show=False, tooltip="Crawl a site"),
        Binding("f7,w", "why", "Why", show=False, tooltip="Look up any URL: what happened to it, and its links"),
        Binding("f8", "switch_theme", "Light or dark", show=False, tooltip="Switch between light and dark"),
        Binding("f9,ctrl+o", "open_web", "Web page", show=False, tooltip="Open the web page, signed in as admin"),
        Binding("ctrl+p", "command_palette", "Commands", priority=True, tooltip="The command palette"),
        Binding("ctrl+q,ctrl+c", "quit", "Quit", key_display="^q", priority=True),
    ]

    def __init__(self, cluster: Cluster, web_url: str | None = None) -> None:
        super().__init__()
        self.animation_level = "none"
        self.remote = Remote(cluster)
        self.status: Status | None = None
        self._connection_error: GoogolError | None = None
        self._web_url = web_url
        self._history = History(cluster.data)
        self._rates = Rates()
        self._search = SearchView(self.remote, self._rates, self._history)
        self._crawls = CrawlsView(self.remote, self._rates)
        self._views: dict[str, View] = {
            "search": self._search,
            "crawls": self._crawls,
            "cluster": ClusterView(self.remote, self._rates),
            "log": SearchLogView(self.remote, self._rates),
        }
        self._current_view = "search"
        self._tabs = Tabs(_TABS)
        self._banner = Note(id="banner")
        self._status_bar = StatusBar(self._rates)
        self.register_theme(theme.DARK)
        self.register_theme(theme.LIGHT)
        self.theme = self._history.theme if self._history.theme in self.available_themes else theme.DARK.name

    def compose(self) -> ComposeResult:
        with Horizontal(id="top"):
            yield Static("Googol", id="brand")
            yield self._tabs
            yield Static(theme.text(f"F9 Web {self._web_url}" if self._web_url else ""), id="web")
        yield self._banner
        yield from self._views.values()
        yield self._status_bar
        yield Footer()

    def on_mount(self) -> None:
        self.theme_changed_signal.subscribe(self, self._remember_theme)
        self.action_show("search")
        self.set_interval(1, self._tick)
        self._follow_status()

    @work
    async def _follow_status(self) -> None:
        async for change in self.remote.iterate(status_changes(self.remote.watched_gateway)):
            if not self.is_running:
                return
            if isinstance(change, Status):
                self._offer_first_crawl(change)
                for notice in change_notices(self.status, change) if self.status else ():
                    self._announce(notice)
                self.status, self._connection_error = change, None
                self._rates.observe(change)
            elif change:
                self._connection_error = change
                self._rates.observe(None)
            self._show_status()
            # Changes during this pause are skipped: the next poll returns only the newest status.
            await asyncio.sleep(_REDRAW_SECONDS)

    def _tick(self) -> None:
        if self._rates.tick(time.monotonic()):
            self._show_status()

    def _show_status(self) -> None:
        connected = self._connection_error is None
        self._views[self._current_view].show_status(self.status, connected)
        self._status_bar.show_status(self.status, connected)
        level, problems = condition_of(self.status) if self.status else Condition("healthy", [])
        if self._connection_error:
            level, problems = "not healthy", [f"Reconnecting… {self._connection_error}"]
        self._banner.set_class(level == "degraded", "-degraded")
        self._banner.show(theme.message(" ".join(["!" if level == "degraded" else "✗", *problems] if problems else [])))

    def _offer_first_crawl(self, status: Status) -> None:
        empty = not status.crawls and not status.pages
        if empty and self.status is None and len(self.screen_stack) == 1:
            self.push_screen(CrawlForm(self.remote, first_run=True), self._crawl_started)
        elif not empty and isinstance(form := self.screen, CrawlForm) and form.first_run and not form.urls.value:
            form.dismiss(None)

    def _announce(self, notice: Notice) -> None:
        self.notify(notice.message, title=notice.title, severity="warning" if notice.warning else "information")

    def notify(
        self,
        message: str,
        *,
        title: str = "",
        severity: SeverityLevel = "information",
        timeout: float | None = None,
        markup: bool = False,
    ) -> None:
        """Shows the message in the footer, where it covers nothing, and always as plain text."""
        notice = theme.text(f"{title}  " if title else "", "bold") + theme.message(message)
        seconds = timeout or max(_NOTICE_SECONDS, notice.cell_length / _READ_CHARACTERS_A_SECOND)
        for screen in self.screen_stack:
            for footer in screen.query(Footer):
                footer.announce(notice, severity, seconds)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        # The palette's commands act on the views, which a dialog covers.
        return action != "command_palette" or len(self.screen_stack) == 1

    def get_key_display(self, binding: Binding) -> str:
        shown = super().get_key_display(binding)
        return shown.upper() if re.fullmatch(r"f\d+", shown) else shown

    def action_show(self, name: str) -> None:
        if name != self._current_view:
            self._views[self._current_view].leave()
        self._current_view = name
        self._tabs.select(name)
        for other, view in self._views.items():
            view.display = other == name
        self._views[name].enter()
        self._show_status()

    def action_next_view(self) -> None:
        names = list(self._views)
        self.action_show(names[(names.index(self._current_view) + 1) % len(names)])

    async def action_view_action(self, name: str, action: str) -> None:
        if name != self._current_view:
            self.action_show(name)
        await self.run_action(action, self._views[name])

    def action_search_for(self, words: str) -> None:
        self.action_show("search")
        self._search.search_for(words)

    def action_new_crawl(self) -> None:
        self.push_screen(CrawlForm(self.remote), self._crawl_started)

    def _crawl_started(self, crawl: CrawlInfo | None) -> None:
        if crawl:
            self._crawls.choose(crawl)
            self._show_status()
            self._announce(crawl_notice(crawl))

    @work
    async def action_why(self) -> None:
        if url := await self.push_screen_wait(Prompt("What happened to this URL?", "example.org/page")):
            self.on_inspect(Inspect(url))

    def action_command_palette(self) -> None:
        self.push_screen(Palette(id="--command-palette"))

    def action_help(self) -> None:
        sections: dict[str, Sequence[BindingType]] = {
            "Everywhere": self.BINDINGS,
            "Search box": SearchBox.BINDINGS,
            "Search": SearchView.BINDINGS,
            "Crawls": [*CrawlTable.BINDINGS, *CrawlsView.BINDINGS],
            "Cluster": ClusterView.BINDINGS,
            "Search log": [*SearchLogView.BINDINGS, *Rules.BINDINGS],
            "On a result or any other URL": UrlRows.BINDINGS,
            "Viewing a page": [*Reader.BINDINGS, *PageViewer.BINDINGS],
            "In a list": Rows.BINDINGS,
        }
        self.push_screen(Help(sections))

    def action_switch_theme(self) -> None:
        self.theme = (theme.LIGHT if self.current_theme.dark else theme.DARK).name

    def _remember_theme(self, chosen: Theme) -> None:
        if chosen.name != (self._history.theme or theme.DARK.name):
            self._history.remember_theme(chosen.name)

    @on(Tabs.Picked)
    def _picked(self, message: Tabs.Picked) -> None:
        if message.tab == "help":
            self.action_help()
        else:
            self.action_show(message.tab)

    def on_inspect(self, message: Inspect) -> None:
        self.push_screen(PageViewer(self.remote, message))

    def action_open_web(self) -> None:
        try:
            self._browse(sign_in_link(self.remote.cluster, self._web_url))
        except GoogolError as error:
            self.notify(str(error), severity="warning")

    def on_browse(self, message: Browse) -> None:
        self._browse(message.url)

    @work
    async def _browse(self, url: str) -> None:
        await browse(self, self.remote, url)

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for binding in described(self.BINDINGS):
            if binding.action != "command_palette":
                yield SystemCommand(binding.description, binding.tooltip, partial(self.run_action, binding.action))
        for name, view in self._views.items():
            for binding in described(view.BINDINGS):
                if not binding.action.startswith("app."):
                    run = partial(self.action_view_action, name, binding.action)
                    yield SystemCommand(f"{_TABS[name][1]}: {binding.description}", binding.tooltip, run)
        for title, start in COMMANDS.items():
            yield SystemCommand(title, f"googol {start}", partial(self._open_command, start))
        yield SystemCommand("Theme", "Choose among all themes", self.action_change_theme)

    def _open_command(self, start: str) -> None:
        self.push_screen(CommandDialog(self.remote.cluster, start))


def run_console(cluster: Cluster, web_url: str | None = None) -> None:
    """Runs in the main thread until the user quits or a signal asks it to, and leaves the terminal as it was."""
    app = ConsoleApp(cluster, web_url)
    handlers = {number: signal.getsignal(number) for number in _STOP_SIGNALS}

    async def run() -> None:
        for number in _STOP_SIGNALS:
            asyncio.get_running_loop().add_signal_handler(number, app.exit)
        await app.run_async()

    # Otherwise a full collection scans every imported module, a pause that is noticeable while typing.
    freeze_heap()
    try:
        asyncio.run(run())
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if app.return_code:
        raise GoogolError("The console failed with the error above. No page or crawl is lost.")

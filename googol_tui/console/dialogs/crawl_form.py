"""The form that starts a crawl, with every crawl setting."""

from typing import ClassVar

from textual import events, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.widgets import Collapsible, Label, Static

from googol_tui.console import theme
from googol_tui.console.dialogs.settings_form import SettingRows, SettingsForm, Toggle
from googol_tui.console.remote import Remote
from googol_tui.console.widgets.field import Field
from googol_tui.console.widgets.footer import Footer
from rmi.crawl_settings import read_form
from rmi.errors import GoogolError, InvalidRequest

_ALWAYS_SHOWN = ("scope",)


class _UrlField(Field):
    def _on_paste(self, event: events.Paste) -> None:
        # Input would keep only the first line of a pasted list.
        event.text = " ".join(event.text.split())


class CrawlForm(SettingsForm):
    """An empty field is not given, so a crawl that exists keeps that setting."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+s", "submit", "Start")]

    def __init__(self, remote: Remote, *, first_run: bool = False) -> None:
        super().__init__({})
        self.first_run = first_run
        self.urls = _UrlField(placeholder="docs.python.org/3/", id="urls")
        self._remote = remote
        self._reset = Toggle("Set an existing crawl's other settings back", compact=True)

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as frame:
            frame.border_title = "Welcome to Googol" if self.first_run else "Crawl a site"
            yield Static("Which site do you want to search?" if self.first_run else "One URL, or several.")
            yield self.urls
            with SettingRows():
                yield from (self.rows[name] for name in _ALWAYS_SHOWN)
                with Collapsible(title="More settings"):
                    yield from (row for name, row in self.rows.items() if name not in _ALWAYS_SHOWN)
                    yield Horizontal(Label("Reset"), self._reset, classes="setting")
            yield from self.compose_end("Start crawling", "Not now" if self.first_run else "Cancel")
        yield Footer()

    def action_submit(self) -> None:
        self._start()

    @work(exclusive=True)
    async def _start(self) -> None:
        try:
            settings, clear = read_form(self.texts)
        except InvalidRequest as error:
            self.fail(str(error))
            return
        self.message.update(theme.hint("Starting…"))
        started = None
        refused: dict[str, GoogolError] = {}
        for url in self.urls.value.split():
            try:
                started = await self._remote.call(self._remote.gateway.enqueue, url, settings, self._reset.value, clear)
            except GoogolError as error:
                refused[url] = error
        if started and not refused:
            self.dismiss(started)
            return
        problem = str(next(iter(refused.values()), "Type the address of a site."))
        self.fail(f"{problem} The other URLs were started." if started else problem)
        self.urls.value = " ".join(refused)
        self.urls.focus()

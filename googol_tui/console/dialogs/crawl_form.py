"""The form that starts a crawl, with every crawl setting."""

from typing import ClassVar

from textual import events, on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Button, Checkbox, Collapsible, Input, Label, Select, Static, TextArea

from googol_tui.console import theme
from googol_tui.console.remote import Remote
from googol_tui.console.widgets.field import Field
from googol_tui.console.widgets.footer import Footer
from googol_tui.enqueueing import Enqueued, enqueue
from rmi.crawl_settings import SETTINGS, Setting, read_form
from rmi.errors import GoogolError, InvalidRequest
from rmi.setting_types import Choice

_ALWAYS_SHOWN = ("scope",)


class _SettingRow(Horizontal):
    """A setting's label and its input."""

    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        self._input: Select[str] | TextArea | Field
        if isinstance(setting.type, Choice):
            options = [(f"{value}: {meaning}", value) for value, meaning in setting.type.meanings.items()]
            self._input = Select(options, prompt=setting.hint, compact=True)
        elif setting.multiline:
            self._input = TextArea(placeholder=setting.hint, compact=True)
        else:
            self._input = Field(placeholder=setting.hint, password=setting.secret, compact=True)
        super().__init__(Label(setting.label), self._input, classes="setting")

    @property
    def text(self) -> str:
        if isinstance(self._input, Select):
            return self._input.selection or ""
        return self._input.text if isinstance(self._input, TextArea) else self._input.value


class _UrlField(Field):
    def _on_paste(self, event: events.Paste) -> None:
        # Input would keep only the first line of a pasted list.
        event.text = " ".join(event.text.split())


class CrawlForm(ModalScreen[Enqueued | None]):
    """It stays open, with what was typed, until the gateway has accepted every URL. An empty field is not given."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "app.focus_next", "Next field"),
        Binding("escape", "dismiss", "Cancel"),
    ]

    def __init__(self, remote: Remote, *, first_run: bool = False) -> None:
        super().__init__()
        self.first_run = first_run
        self.urls = _UrlField(placeholder="docs.python.org/3/", id="urls")
        self._remote = remote
        self._rows = {name: _SettingRow(setting) for name, setting in SETTINGS.items()}
        self._reset = Checkbox("Set an existing crawl's other settings back", compact=True)
        self._message = Static(id="message")

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as frame:
            frame.border_title = "Welcome to Googol" if self.first_run else "Crawl a site"
            yield Static("Which site do you want to search?" if self.first_run else "One URL, or several.")
            yield self.urls
            with VerticalScroll(can_focus=False):
                yield from (self._rows[name] for name in _ALWAYS_SHOWN)
                with Collapsible(title="More settings"):
                    yield from (row for name, row in self._rows.items() if name not in _ALWAYS_SHOWN)
                    yield Horizontal(Label("Reset"), self._reset, classes="setting")
            yield self._message
            with Horizontal(classes="buttons"):
                yield Button("Start crawling", variant="primary", compact=True, action="screen.start")
                yield Button("Not now" if self.first_run else "Cancel", compact=True, action="screen.dismiss")
        yield Footer()

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        row = event.widget.parent
        if not self._message.has_class("-failed"):
            self._message.update(theme.text(row.setting.help if isinstance(row, _SettingRow) else "", theme.MUTED))

    def _fail(self, problem: str) -> None:
        self._message.add_class("-failed").update(theme.state("failed", problem))

    @on(Input.Submitted)
    def action_start(self) -> None:
        self._start()

    @work(exclusive=True)
    async def _start(self) -> None:
        try:
            change = read_form({name: row.text for name, row in self._rows.items()})
        except InvalidRequest as error:
            self._fail(str(error))
            return
        self._message.update(theme.hint("Starting…"))
        started = None
        refused: dict[str, GoogolError] = {}
        for url in self.urls.value.split():
            try:
                started = await self._remote.call(enqueue, self._remote.gateway, url, change, self._reset.value)
            except GoogolError as error:
                refused[url] = error
        if started and not refused:
            self.dismiss(started)
            return
        problem = str(next(iter(refused.values()), "Type the address of a site."))
        self._fail(f"{problem} The other URLs were started." if started else problem)
        self.urls.value = " ".join(refused)
        self.urls.focus()

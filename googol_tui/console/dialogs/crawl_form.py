"""The form that starts a crawl, with every crawl setting."""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

from textual import events, on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Button, Checkbox, Collapsible, Input, Label, Select, Static, TextArea

from googol_tui.console import theme
from googol_tui.console.remote import Remote
from googol_tui.console.widgets.field import Field
from googol_tui.console.widgets.footer import KeyLine
from rmi.crawls import CrawlInfo, CrawlSettings
from rmi.durations import parse_duration
from rmi.errors import GoogolError, InvalidRequest

_SCOPES = (
    ("prefix: this folder and below", "prefix"),
    ("host: the whole host", "host"),
    ("domain: its subdomains too", "domain"),
    ("web: wherever links lead", "web"),
)


class _Setting(NamedTuple):
    label: str
    placeholder: str
    parse: Callable[[str], object]


def _several(typed: str) -> tuple[str, ...]:
    return tuple(piece.removesuffix(",") for piece in typed.split())


_SETTINGS = {
    "depth": _Setting("Depth", "no limit; 0 is the start page alone", int),
    "max_pages": _Setting("Max pages", "no limit", int),
    "include": _Setting("Include", "globs with spaces between: */guide/*", _several),
    "exclude": _Setting("Exclude", "globs with spaces between: *.pdf */old/*", _several),
    "delay": _Setting("Delay", "seconds between requests to a host", float),
    "connections": _Setting("Connections", "to one host at once", int),
    "content": _Setting("Content", "a CSS selector for the main content", str),
    "every": _Setting("Every", "crawl again this often: 12h, 7d", parse_duration),
    "allow_network": _Setting("Networks", "private ones that links may lead into: 10.0.0.0/8", _several),
}


class _UrlField(Field):
    def _on_paste(self, event: events.Paste) -> None:
        # Input would keep only the first line of a pasted list.
        event.text = " ".join(event.text.split())


class CrawlForm(ModalScreen[CrawlInfo | None]):
    """It stays open, with what was typed, until the gateway has taken every URL."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "app.focus_next", "Next field"),
        Binding("escape", "dismiss", "Cancel"),
    ]

    def __init__(self, remote: Remote, *, first_run: bool = False) -> None:
        super().__init__()
        self.first_run = first_run
        self.urls = _UrlField(placeholder="docs.python.org/3/", id="urls")
        self._remote = remote
        self._scope = Select(_SCOPES, allow_blank=False, compact=True, id="scope")
        self._fields = {name: Field(placeholder=s.placeholder, compact=True, id=name) for name, s in _SETTINGS.items()}
        self._headers = TextArea(placeholder="Name: value, one to a line", compact=True, id="headers")
        self._reset = Checkbox("Drop the settings that this crawl was given before", compact=True)
        self._message = Static(id="message")

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as frame:
            frame.border_title = "Welcome to Googol" if self.first_run else "Crawl a site"
            yield Static("Which site do you want to search?" if self.first_run else "One URL, or several.")
            yield self.urls
            with VerticalScroll(can_focus=False):
                yield Horizontal(Label("Scope"), self._scope, classes="setting")
                with Collapsible(title="More settings"):
                    for name, field in self._fields.items():
                        yield Horizontal(Label(_SETTINGS[name].label), field, classes="setting")
                    yield Horizontal(Label("Headers"), self._headers, classes="setting")
                    yield Horizontal(Label("Reset"), self._reset, classes="setting")
            yield self._message
            with Horizontal(classes="buttons"):
                yield Button("Start crawling", variant="primary", compact=True, action="screen.start")
                yield Button("Not now" if self.first_run else "Cancel", compact=True, action="screen.dismiss")
        yield KeyLine()

    def _settings(self) -> CrawlSettings | None:
        """None when nothing was set, so that joining a crawl keeps the settings that it has."""
        given: dict[str, Any] = {}
        for name, field in self._fields.items():
            if typed := field.value.strip():
                label, _, parse = _SETTINGS[name]
                try:
                    given[name] = parse(typed)
                except ValueError:
                    kind = "a whole number" if parse is int else "a number"
                    raise InvalidRequest(f"{label} must be {kind}, not {typed!r}.") from None
        if headers := tuple(line.strip() for line in self._headers.text.splitlines() if line.strip()):
            given["headers"] = headers
        if self._scope.value != "prefix":
            given["scope"] = self._scope.value
        return CrawlSettings(**given) if given else None

    @on(Input.Submitted)
    def action_start(self) -> None:
        self._start()

    @work(exclusive=True)
    async def _start(self) -> None:
        try:
            settings = self._settings()
        except InvalidRequest as error:
            self._message.update(theme.state("failed", str(error)))
            return
        self._message.update(theme.hint("Starting…"))
        crawl = None
        refused: dict[str, GoogolError] = {}
        for url in self.urls.value.split():
            try:
                crawl = await self._remote.call(self._remote.gateway.enqueue, url, settings, self._reset.value)
            except GoogolError as error:
                refused[url] = error
        if crawl and not refused:
            self.dismiss(crawl)
            return
        problem = str(next(iter(refused.values()), "Type the address of a site."))
        self._message.update(theme.state("failed", f"{problem} The other URLs were started." if crawl else problem))
        self.urls.value = " ".join(refused)
        self.urls.focus()

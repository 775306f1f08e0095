"""What the forms for a new crawl and for an existing one share. Their fields follow from the crawl settings."""

from collections.abc import Mapping
from typing import ClassVar

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Button, Checkbox, Input, Label, Select, Static, TextArea

from googol_tui.console import theme
from googol_tui.console.widgets.field import Field
from rmi.crawl_edits import MASK, SECRETS_HINT
from rmi.crawl_settings import SETTINGS, Setting
from rmi.crawls import CrawlInfo
from rmi.setting_types import Choice, Switch


class Toggle(Checkbox):
    """Its mark differs in shape, so that colour is not the only cue."""

    def watch_value(self) -> None:
        super().watch_value()
        self.BUTTON_INNER = "✓" if self.value else " "

    def on_mount(self) -> None:
        self.watch_value()


class _Lines(TextArea):
    """The arrows leave it at its first and last line, as they leave any other field."""

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        at_end = {"cursor_up": self.cursor_at_first_line, "cursor_down": self.cursor_at_last_line}
        return not at_end.get(action, False)


class SettingRow(Horizontal):
    """A setting's label and its input."""

    def __init__(self, setting: Setting, text: str) -> None:
        self.help = SECRETS_HINT if MASK in text else setting.help
        self._input: Select[str] | Toggle | TextArea | Field
        if isinstance(setting.type, Choice):
            options = [(f"{value}: {meaning}", value) for value, meaning in setting.type.meanings.items()]
            self._input = Select(options, prompt=setting.hint, value=text or Select.NULL, compact=True)
        elif isinstance(setting.type, Switch):
            self._input = Toggle(setting.hint, bool(text), compact=True)
        elif setting.multiline:
            self._input = _Lines(text, placeholder=setting.hint, compact=True, highlight_cursor_line=False)
        else:
            self._input = Field(text, placeholder=setting.hint, password=setting.secret, compact=True)
        super().__init__(Label(setting.label), self._input, classes="setting")

    @property
    def text(self) -> str:
        if isinstance(self._input, Select):
            return self._input.selection or ""
        if isinstance(self._input, Toggle):
            return "true" if self._input.value else ""
        return self._input.text if isinstance(self._input, TextArea) else self._input.value


class SettingRows(VerticalScroll, can_focus=False):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "app.focus_previous", show=False),
        Binding("down", "app.focus_next", show=False),
    ]


class SettingsForm(ModalScreen[CrawlInfo | None]):
    """It stays open, with what was typed, until the gateway has accepted it."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+s", "submit", "Save"),
        Binding("tab", "app.focus_next", "Next field"),
        Binding("escape", "dismiss", "Cancel"),
    ]

    def __init__(self, texts: Mapping[str, str]) -> None:
        super().__init__()
        self.rows = {name: SettingRow(setting, texts.get(name, "")) for name, setting in SETTINGS.items()}
        self.message = Static(id="message")

    @property
    def texts(self) -> dict[str, str]:
        return {name: row.text for name, row in self.rows.items()}

    def compose_end(self, submit: str, cancel: str = "Cancel") -> ComposeResult:
        yield self.message
        yield Horizontal(
            Button(submit, variant="primary", compact=True, action="screen.submit"),
            Button(cancel, compact=True, action="screen.dismiss"),
            classes="buttons",
        )

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        row = event.widget.parent
        if not self.message.has_class("-failed"):
            self.message.update(theme.message(row.help if isinstance(row, SettingRow) else "", theme.MUTED))

    def fail(self, problem: str) -> None:
        self.message.add_class("-failed").update(theme.message(f"✗ {problem}", "$text-error"))

    @on(Input.Submitted)
    def _submitted(self) -> None:
        self.action_submit()

    def action_submit(self) -> None:
        raise NotImplementedError

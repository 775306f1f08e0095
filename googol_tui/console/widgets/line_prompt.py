"""The one-line prompt that takes the footer's place while the user filters a list or finds text."""

from collections.abc import Callable
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from googol_tui.console import theme
from googol_tui.console.widgets.field import Field


class LinePrompt(ModalScreen[None]):
    """It calls `changed` as the user types, and with an empty text on escape."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "cancel", show=False),
        Binding("up,down", "dismiss", show=False),
    ]

    def __init__(self, label: str, text: str, changed: Callable[[str], object]) -> None:
        super().__init__()
        self._label, self._changed = label, changed
        self._field = Field(text, compact=True, select_on_focus=False)

    def compose(self) -> ComposeResult:
        keys = Static(theme.hint("`⏎` keep  `esc` clear"))
        yield Horizontal(Static(theme.text(f"{self._label} /", theme.KEY)), self._field, keys)

    @on(Input.Changed)
    def _typed(self, event: Input.Changed) -> None:
        self._changed(event.value)

    @on(Input.Submitted)
    def _kept(self) -> None:
        self.dismiss()

    def action_cancel(self) -> None:
        self._changed("")
        self.dismiss()

"""The confirmation and one-line prompt dialogs."""

from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import ModalScreen
from textual.widgets import Button, Input, Static

from googol_tui.console import theme
from googol_tui.console.widgets.field import Field
from googol_tui.console.widgets.footer import Footer


class Confirmation(ModalScreen[bool]):
    """For what cannot be undone. The focus starts on the safe answer."""

    AUTO_FOCUS = "#no"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "dismiss(True)", "Yes"),
        Binding("n,escape", "dismiss(False)", "No"),
        Binding("left,right", "app.focus_next", show=False),
    ]

    def __init__(self, verb: str, question: str, refusal: str = "Keep it") -> None:
        super().__init__()
        self._verb, self._question, self._refusal = verb, question, refusal

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog danger") as frame:
            frame.border_title = self._verb
            yield Static(theme.text(self._question), id="question")
            with Horizontal(classes="buttons"):
                yield Button(self._verb, variant="error", compact=True, id="yes", action="screen.dismiss(True)")
                yield Button(self._refusal, compact=True, id="no", action="screen.dismiss(False)")
        yield Footer()


class Prompt(ModalScreen[str | None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss", "Cancel")]

    def __init__(self, title: str, placeholder: str, text: str = "") -> None:
        super().__init__()
        self._heading, self._placeholder, self._text = title, placeholder, text

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as frame:
            frame.border_title = self._heading
            yield Field(self._text, placeholder=self._placeholder, select_on_focus=False)
        yield Footer()

    @on(Input.Submitted)
    def _answered(self, event: Input.Submitted) -> None:
        self.dismiss(event.value.strip() or None)

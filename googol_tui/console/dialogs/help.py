"""The help dialog, generated from the key bindings so that it cannot go out of date."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen

from googol_tui.console import theme
from googol_tui.console.widgets.footer import Footer
from googol_tui.console.widgets.rows import TextLines

_KEY_COLUMNS = 15


def described(bindings: Sequence[BindingType]) -> Iterator[Binding]:
    return (binding for binding in bindings if isinstance(binding, Binding) and binding.description)


class Help(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q,f4,question_mark", "dismiss", "Close")]

    def __init__(self, sections: dict[str, Sequence[BindingType]]) -> None:
        super().__init__()
        self._sections = sections

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as frame:
            frame.border_title = "Keys"
            frame.border_subtitle = "↑ ↓ scroll"
            yield TextLines()
        yield Footer()

    def on_mount(self) -> None:
        lines = []
        for title, bindings in self._sections.items():
            lines += [Content(), theme.text(title, theme.TITLE)]
            for binding in described(bindings):
                keys = " ".join(self.app.get_key_display(Binding(key, "")) for key in binding.key.split(","))
                meaning = binding.tooltip or binding.description
                lines.append(theme.text(keys.replace("^", "ctrl+").ljust(_KEY_COLUMNS), theme.KEY) + meaning)
        self.query_one(TextLines).show(lines[1:])

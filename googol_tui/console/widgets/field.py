"""The one-line input of every form."""

from textual.widgets import Input

from googol_tui.wording import plain


class Field(Input):
    """An input whose cursor does not blink: blinking would keep an idle console redrawing."""

    def on_mount(self) -> None:
        self.cursor_blink = False

    def replace(self, text: str, start: int, end: int) -> None:
        # Pasted text may contain escape codes, which Input would draw as they are.
        super().replace(plain(text), start, end)

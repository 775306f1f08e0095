"""The search box, which recalls earlier searches as a shell does."""

from typing import ClassVar

from textual.binding import Binding, BindingType

from googol_tui.console.history import History
from googol_tui.console.widgets.field import Field
from googol_tui.wording import plain


class SearchBox(Field):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "submit", "Search", show=False, tooltip="Search, and go to the results"),
        Binding("up", "recall(1)", "Recent", tooltip="Recall an earlier search"),
        Binding("down", "recall(-1)", "Results", show=False, tooltip="Go to the results, or to a later search"),
        Binding("pagedown", "app.view_action('search', 'turn(1)')", "Next", tooltip="The next ten results"),
        Binding("escape", "clear", "Clear", show=False, tooltip="Empty the box"),
    ]

    def __init__(self, history: History) -> None:
        super().__init__(placeholder="Search your sites")
        self._history = history
        self._choices: list[str] = []
        self._recalled = 0

    def action_recall(self, step: int) -> None:
        if not self._choices or self.value != self._choices[self._recalled]:
            self._choices = [self.value, *(words for words in self._history.searches if words != self.value)]
            self._recalled = 0
        if self._recalled + step < 0:
            self.screen.focus_next()
        elif self._recalled + step < len(self._choices):
            self._recalled += step
            self.put(self._choices[self._recalled])

    def action_clear(self) -> None:
        self.clear()

    async def action_submit(self) -> None:
        self._choices = []
        await super().action_submit()

    def put(self, words: str) -> None:
        self.value = plain(words)
        self.action_end()

"""The search box, which completes operators, and recalls earlier searches as a shell does."""

from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widgets import Input

from googol_tui.console.history import History
from googol_tui.console.search.completions import Completions
from googol_tui.console.search.operators import Unfinished, unfinished_operator
from googol_tui.console.widgets.field import Field
from googol_tui.wording import plain


class SearchBox(Field):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "complete", "Complete", tooltip="Finish site:, type: or lang: with the marked value"),
        Binding("enter", "submit", "Search", tooltip="Search, and go to the results"),
        Binding("up", "recall(1)", "Recent", tooltip="Recall an earlier search"),
        Binding("down", "recall(-1)", "Results", show=False, tooltip="Go to the results, or to a later search"),
        Binding("pagedown", "app.view_action('search', 'turn(1)')", show=False),
        Binding("escape", "clear", "Clear", show=False, tooltip="Empty the box"),
    ]

    def __init__(self, history: History, completions: Completions) -> None:
        super().__init__(placeholder="Search your sites", select_on_focus=False)
        self._history = history
        self._completions = completions
        self._choices: list[str] = []
        self._recalled = 0

    @property
    def _unfinished(self) -> Unfinished | None:
        recalled = self._choices and self.value == self._choices[self._recalled]
        return None if recalled else unfinished_operator(self.value, self.cursor_position)

    async def text_to_search(self, *, submitted: bool) -> str:
        """Offers completions. The marked one stands in for a value that is only begun."""
        await self._completions.offer(self._unfinished if self.has_focus else None)
        if submitted:
            self._finish()
        return self._completions.standing_in(self._unfinished) or self.value

    def _finish(self) -> None:
        """Closes the completions, and makes the box say what was searched for."""
        if text := self._completions.standing_in(self._unfinished):
            with self.prevent(Input.Changed):
                self.put(text)
        self._completions.close()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "complete" or self._unfinished is not None

    async def action_complete(self) -> None:
        # It is awaited here, so that the keys that follow wait for the completion.
        await self._completions.offer(typed := self._unfinished)
        if typed and (current := self._completions.current):
            self.value, self.cursor_position = typed.finished(current.value)
        else:
            self.screen.focus_next()

    def on_blur(self) -> None:
        if self.app.app_focus:
            self._finish()

    def action_recall(self, step: int) -> None:
        completions = self._completions
        if completions.rows and completions.cursor - step < len(completions.rows):
            completions.action_move(-step)
            self.post_message(self.Changed(self, self.value))
            return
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

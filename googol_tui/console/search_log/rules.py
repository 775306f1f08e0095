"""The list of synonyms and pins."""

from collections.abc import Hashable
from typing import ClassVar

from textual import work
from textual.binding import Binding, BindingType
from textual.content import Content

from googol_tui.console import theme
from googol_tui.console.dialogs.prompts import Confirmation
from googol_tui.console.notifications import notify_failure
from googol_tui.console.remote import Remote
from googol_tui.console.widgets.rows import Rows
from rmi.curation import Curation, Pin
from rmi.errors import GoogolError

Rule = Pin | list[str]
"""A pin, or a group of synonyms."""


class Rules(Rows[Rule]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("d,delete", "remove", "Remove", tooltip="Remove a synonym or pin")]

    def __init__(self, remote: Remote, *, id: str) -> None:
        super().__init__(id=id)
        self._remote = remote

    def show_curation(self, curation: Curation) -> None:
        self.show([*curation.synonyms, *curation.pins], theme.hint("None. On a query, `s` adds a synonym, `p` a pin."))

    def draw(self, row: Rule, line: int, width: int) -> Content:
        kind = "pin      " if isinstance(row, Pin) else "synonyms "
        return theme.text(kind, theme.MUTED) + theme.text(described(row))

    def text_of(self, row: Rule) -> str:
        return described(row)

    def identity(self, row: Rule) -> Hashable:
        return described(row)

    @work
    async def action_remove(self) -> None:
        if not (rule := self.current):
            return
        if await self.app.push_screen_wait(Confirmation("Remove", f"Remove “{described(rule)}”?")):
            call, gateway = self._remote.call, self._remote.gateway
            try:
                if isinstance(rule, Pin):
                    self.show_curation(await call(gateway.remove_pin, rule))
                else:
                    self.show_curation(await call(gateway.remove_synonyms, rule))
            except GoogolError as error:
                notify_failure(self, error)


def described(rule: Rule) -> str:
    return f"{', '.join(rule.queries)} → {rule.url}" if isinstance(rule, Pin) else " = ".join(rule)

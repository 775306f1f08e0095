"""A few lines of text that take no room while there is nothing to say."""

from textual.content import Content
from textual.widgets import Static


class Note(Static):
    def show(self, content: Content) -> None:
        self.display = bool(content)
        if content != self.content:
            self.update(content)

"""The reader that stands beside the results on a wide screen."""

import asyncio

from textual import work
from textual.content import Content

from googol_tui.console import theme
from googol_tui.console.reader.reader import Reader
from rmi.errors import GoogolError
from rmi.searches import Result

_TYPING_PAUSE_SECONDS = 0.25


class Preview(Reader):
    @work(exclusive=True, group="preview")
    async def follow(self, result: Result | None, *, typing: bool) -> None:
        # The first preview is drawn at once. Later ones wait for a pause in the typing, which they would slow.
        if typing and self.rows:
            await asyncio.sleep(_TYPING_PAUSE_SECONDS)
        self.border_title = theme.text(result.title if result else "")
        if not result or not self.display:
            self.show_hint(Content())
            return
        try:
            page = await self._remote.call(self._remote.gateway.page, result.url)
            self.read(page.document, result)
        except GoogolError as error:
            self.show_hint(theme.hint(str(error), error=True))

    def on_reader_scrolled(self) -> None:
        if self.border_subtitle != self.position:
            self.border_subtitle = self.position

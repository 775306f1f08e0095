"""The list of a page's backlinks or outlinks."""

from collections.abc import Callable, Hashable

from textual import work
from textual.content import Content

from googol_tui.console import theme
from googol_tui.console.remote import Remote
from googol_tui.console.widgets.url_rows import UrlRows
from rmi.errors import GoogolError, NotFound
from rmi.searches import LinkList


class Links(UrlRows[str]):
    def __init__(self, remote: Remote) -> None:
        super().__init__()
        self._remote = remote
        self._read: Callable[[int], LinkList] | None = None
        self._nothing = Content()
        self._page = 0

    def open(self, read: Callable[[int], LinkList], nothing: str, cursor_on: str | None) -> None:
        """`read` gives one page of the list, and `nothing` is the heading of an empty one."""
        self._read, self._page = read, 0
        self._nothing = theme.hint("Press `esc` to go back.", heading=nothing)
        self.set_filter("")
        self.show_hint(theme.hint("Loading…"))
        self._load(cursor_on)

    def load_more(self) -> None:
        self._load(None)

    @work(exclusive=True)
    async def _load(self, cursor_on: str | None) -> None:
        while self._read:
            try:
                links = await self._remote.call(self._read, self._page + 1)
            except NotFound:
                links = LinkList(0, 1, 1, [], False)
            except GoogolError as error:
                self.show_hint(theme.hint(str(error), error=True))
                return
            self._page += 1
            self.show([*self.all_rows, *links.urls], self._nothing)
            if cursor_on is None or self.move_to_row(cursor_on) or self._page >= links.pages:
                self.expect_more(self._page < links.pages)
                return

    def draw(self, row: str, line: int, width: int) -> Content:
        return theme.text(row)

    def text_of(self, row: str) -> str:
        return row

    def identity(self, row: str) -> Hashable:
        return row

    def url_of(self, row: str) -> str:
        return row

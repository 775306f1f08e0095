"""Tells the gateway's search log which searches were finished, and which led to a page."""

from contextlib import suppress

from googol_tui.console.remote import Remote
from rmi.errors import GoogolError
from rmi.searches import SearchRequest


class ClickLog:
    """A search is finished by Enter, or by opening one of its results. The log is no reason to trouble the user."""

    def __init__(self, remote: Remote) -> None:
        self._remote = remote
        self._words = ""
        self._opened: set[str] = set()

    async def searched(self, request: SearchRequest, total: int) -> None:
        self._words, self._opened = request.words, set()
        with suppress(GoogolError):
            await self._remote.call(self._remote.gateway.record_search, request, total)

    async def opened(self, request: SearchRequest, total: int, url: str) -> None:
        if request.words != self._words:
            await self.searched(request, total)
        if url not in self._opened:
            self._opened.add(url)
            with suppress(GoogolError):
                await self._remote.call(self._remote.gateway.record_click, request)

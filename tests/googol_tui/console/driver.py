"""Drives the console by keys, and reads what it really draws."""

import asyncio
import time
from contextlib import asynccontextmanager

from rich.console import Console
from textual import events

from googol_tui.console import theme
from googol_tui.console.app import ConsoleApp

SMALL, LARGE = (80, 24), (200, 50)


class Driver:
    def __init__(self, pilot):
        self.pilot = pilot
        self.app = pilot.app
        self._notices = []
        notify = self.app.notify

        def record(message, **options):
            self._notices.append(theme.message(message).plain)
            notify(message, **options)

        self.app.notify = record

    @property
    def screen(self):
        console = Console(width=self.app.size.width, color_system=None)
        with console.capture() as captured:
            console.print(self.app.screen._compositor, end="")
        return captured.get()

    async def press(self, *keys):
        await self.pilot.press(*keys)

    async def until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, f"gave up waiting; the screen is\n{self.screen}"
            await asyncio.sleep(0.03)

    async def see(self, *texts):
        await self.until(lambda: (screen := self.screen) and all(text in screen for text in texts))

    async def was_told(self, text):
        """For a notice that the next one may replace before it is drawn."""
        await self.until(lambda: any(text in notice for notice in self._notices))

    async def gone(self, text):
        await self.until(lambda: text not in self.screen)

    async def click(self, text, times=1):
        await self.see(text)
        y, line = next((y, line) for y, line in enumerate(self.screen.splitlines()) if text in line)
        await self.pilot.click(offset=(line.index(text), y), times=times)

    async def paste(self, text):
        self.app.post_message(events.Paste(text))
        await self.pilot.pause()

    async def search(self, words):
        """Puts the words in the box at once, as pasting does."""
        self.app.action_search_for(words)
        await self.pilot.pause()

    def line_with(self, text):
        return next((line for line in self.screen.splitlines() if text in line), "")


@asynccontextmanager
async def console(cluster, size=SMALL):
    async with ConsoleApp(cluster).run_test(size=size, notifications=True) as pilot:
        yield Driver(pilot)

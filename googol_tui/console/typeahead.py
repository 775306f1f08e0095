"""Delivers a burst of keys, as a slow link sends them, one at a time, so that each sees the focus the last one left.

Textual hands every waiting key to the widget that has the focus now. After `/`, the letters of a search would then be
taken as the commands of the view that `/` is about to leave.
"""

import asyncio
from contextlib import suppress
from functools import cached_property

from textual import events, work
from textual.app import App
from textual.message_pump import MessagePump
from textual.widgets import Input

_TIMEOUT_SECONDS = 0.5
# One round for the key to reach its binding, one for the action's own messages, and one for the focus to move.
_ROUNDS = 3


class TypeaheadApp(App[None]):
    @cached_property
    def _waiting_keys(self) -> asyncio.Queue[events.Event]:
        # The worker gets the queue as an argument, since from Python 3.12 on it begins before this returns.
        keys: asyncio.Queue[events.Event] = asyncio.Queue()
        self._dispatch_keys(keys)
        return keys

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self._waiting_keys.put_nowait(event)
        else:
            await super().on_event(event)

    @work
    async def _dispatch_keys(self, keys: asyncio.Queue[events.Event]) -> None:
        while (event := await keys.get()) and self.is_running:
            typing = isinstance(event, events.Key) and event.is_printable and isinstance(self.focused, Input)
            await super().on_event(event)
            if not typing:
                with suppress(TimeoutError):
                    async with asyncio.timeout(_TIMEOUT_SECONDS):
                        await self._settled()

    async def _settled(self) -> None:
        for _ in range(_ROUNDS):
            if not self.is_running:
                return
            for node in (self.focused or self.screen).ancestors_with_self:
                await _caught_up(node)


async def _caught_up(node: MessagePump) -> None:
    reached = asyncio.Event()
    if node.call_later(reached.set):
        await reached.wait()

"""The base class of the dialogs that start a job on the gateway and show its events."""

import asyncio
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from typing import ClassVar

from textual import on, work
from textual.binding import Binding, BindingType
from textual.screen import ModalScreen
from textual.widgets import Input

from googol_tui.console.remote import Remote
from googol_tui.console.widgets.field import Field
from rmi.client import job_events
from rmi.errors import GoogolError
from rmi.jobs import JobEvent


class JobDialog(ModalScreen[None]):
    """It starts at once if it was given words, and again on Enter. Closing it stops the job."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "app.focus_next", "Next pane"),
        Binding("escape", "dismiss", "Close"),
    ]

    def __init__(self, remote: Remote, words: str, placeholder: str) -> None:
        super().__init__()
        self.remote = remote
        self.box = Field(words, placeholder=placeholder, select_on_focus=False)
        self._job: Future[str] | None = None

    def start(self, words: str) -> str:
        """Runs off the UI loop, and returns the job's id."""
        raise NotImplementedError

    def show_start(self) -> None:
        raise NotImplementedError

    def show_event(self, event: JobEvent) -> None:
        raise NotImplementedError

    def show_end(self, error: GoogolError | None) -> None:
        raise NotImplementedError

    def on_mount(self) -> None:
        self._submitted()

    def on_unmount(self) -> None:
        self._cancel()

    @on(Input.Submitted)
    def _submitted(self) -> None:
        if words := self.box.value.strip():
            self._cancel()
            self._follow(words)

    def _cancel(self) -> None:
        if self._job:
            self.remote.begin(self._stop, self._job)
            self._job = None

    def _stop(self, job: Future[str]) -> None:
        """Waits for a job that is still starting."""
        with suppress(GoogolError, CancelledError):
            self.remote.gateway.cancel_job(job.result())

    @work(exclusive=True)
    async def _follow(self, words: str) -> None:
        self.show_start()
        self._job = self.remote.begin(self.start, words)
        try:
            job = await asyncio.wrap_future(self._job)
            async for event in self.remote.iterate(job_events(self.remote.gateway, job)):
                self.show_event(event)
        except GoogolError as error:
            self.show_end(error)
        else:
            self.show_end(None)
        self._job = None

"""The base class of the console's four views."""

from textual.containers import Vertical

from googol_tui.console.rates import Rates
from googol_tui.console.remote import Remote
from rmi.status import Status


class View(Vertical):
    def __init__(self, remote: Remote, rates: Rates, *, id: str) -> None:
        super().__init__(id=id)
        self.remote = remote
        self.rates = rates

    def enter(self) -> None:
        """Called when the view is shown. It takes the focus."""
        raise NotImplementedError

    def leave(self) -> None:
        """Called when another view is shown."""

    def show_status(self, status: Status | None, connected: bool) -> None:
        """Called only on the visible view. While disconnected, `status` is the last one received, if any."""
        raise NotImplementedError

"""What the three views have in common."""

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
        """The view came to the front, and takes the focus."""
        raise NotImplementedError

    def leave(self) -> None:
        """Another view came to the front."""

    def show_status(self, status: Status | None, connected: bool) -> None:
        """Called only on the view in front. While the gateway is away, `status` is the last that it sent, if any."""
        raise NotImplementedError

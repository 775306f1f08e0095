"""A sparkline in a frame."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.containers import Container
from textual.widgets import Sparkline


class Chart(Container):
    """One column for each point, the newest on the right, on a scale that starts at zero."""

    def __init__(self, title: str, *, id: str) -> None:
        super().__init__(id=id)
        self.border_title = title
        self._line = Sparkline()

    def compose(self) -> ComposeResult:
        yield self._line

    def visible_part(self, points: Sequence[float]) -> list[float]:
        return list(points)[-max(self.size.width - 1, 1) :]

    def plot_whole(self, points: Sequence[float], caption: str) -> None:
        """Widens the points to fill the frame."""
        columns = max((self.size.width - 1) // max(len(points), 1), 1)
        self.plot([point for point in points for _ in range(columns)], caption)

    def plot(self, points: list[float], caption: str) -> None:
        self._line.data = [0.0] * max(self.size.width - len(points), 1) + points
        if self.border_subtitle != caption:
            self.border_subtitle = caption

"""The pane that counts a search's matches by site, type, language and year, and narrows the search to one value."""

import asyncio
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from msgspec.structs import replace
from textual import events, work
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.message import Message

from googol_tui.console import theme
from googol_tui.console.remote import Remote
from googol_tui.console.search.operators import Facet, is_chosen, narrowed
from googol_tui.console.widgets.rows import Rows
from rmi.errors import GoogolError
from rmi.limits import console as limits
from rmi.searches import FacetCount, Facets, SearchRequest

FACETS: dict[Facet, tuple[str, str]] = {
    "site": ("S", "Site"),
    "type": ("T", "Type"),
    "lang": ("L", "Language"),
    "year": ("Y", "Year"),
}
"""Each facet's key and label."""
_TYPING_PAUSE_SECONDS = 0.2


async def count_facets(remote: Remote, request: SearchRequest) -> Facets:
    """Empty if the search fails. The list of results tells the user why."""
    try:
        reply = await remote.call(remote.gateway.search, replace(request, limit=1, facets=True, submitted=False))
    except GoogolError:
        return Facets()
    return reply.facets or Facets()


class FacetRow(NamedTuple):
    facet: Facet
    value: str | None
    """None for the facet's heading, which stands for any value."""
    number: int
    """Of matches, or for a heading of values."""
    chosen: bool = False


class FacetList(Rows[FacetRow]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,space", "choose", "Narrow", tooltip="Narrow the search to this value, or widen it again")
    ]

    @dataclass
    class Chosen(Message):
        facet: Facet
        value: str | None

    def __init__(self, remote: Remote) -> None:
        super().__init__("Facets")
        self._remote = remote
        self._request: SearchRequest | None = None

    def follow(self, request: SearchRequest | None) -> None:
        """While hidden, it makes no calls to the gateway."""
        self._request = request
        self._load(_TYPING_PAUSE_SECONDS if self.rows else 0)

    def on_show(self) -> None:
        self._load(0)

    @work(exclusive=True, group="load")
    async def _load(self, pause: float) -> None:
        await asyncio.sleep(pause)
        if not (request := self._request) or not self.display:
            self.show(())
            return
        rows = []
        facets = await count_facets(self._remote, request)
        for facet in FACETS:
            in_force = narrowed(request.words, facet, None) != request.words
            counts = await self._choices(request, facet) if in_force else getattr(facets, facet)
            rows += [FacetRow(facet, None, len(counts))] if counts else []
            rows += [FacetRow(facet, c.value, c.count, is_chosen(request.words, facet, c.value)) for c in counts]
        self.show(rows, theme.hint("Nothing to narrow"))

    async def _choices(self, request: SearchRequest, facet: Facet) -> list[FacetCount]:
        """The facet's values without its own filter, so that the user can go from one to another."""
        facets = await count_facets(self._remote, replace(request, words=narrowed(request.words, facet, None).strip()))
        return list(getattr(facets, facet))

    @work
    async def choose_next(self, request: SearchRequest, facet: Facet) -> None:
        """Narrows to the facet's first value, then to each further one, and after the last to none."""
        values = [count.value for count in await self._choices(request, facet)]
        if not values:
            self.notify(f"No page of this search has a {FACETS[facet][1].lower()}.")
        at = next((at for at, value in enumerate(values) if is_chosen(request.words, facet, value)), -1)
        self.post_message(self.Chosen(facet, [*values, None][at + 1]))

    def action_choose(self) -> None:
        if row := self.current:
            self.post_message(self.Chosen(row.facet, None if row.chosen else row.value))

    def is_chosen_by(self, click: events.Click) -> bool:
        return click.chain == 1

    def filtered(self, rows: Sequence[FacetRow]) -> Sequence[FacetRow]:
        if self.filter:
            return super().filtered(rows)
        seen = Counter[Facet]()
        listed = []
        for row in rows:
            listed += [row] if row.chosen or seen[row.facet] <= limits.FACET_VALUES else []
            seen[row.facet] += 1
        return listed

    def draw(self, row: FacetRow, line: int, width: int) -> Content:
        if row.value is None:
            key, label = FACETS[row.facet]
            more = f"{limits.FACET_VALUES} of {row.number:,}" if row.number > limits.FACET_VALUES else ""
            heading = Content.assemble((key, theme.KEY), (f" {label}", "bold"))
            return theme.justified(heading, theme.text(more, theme.MUTED), width)
        value = theme.state("done", row.value) if row.chosen else theme.text(f"  {row.value}")
        return theme.justified(value, theme.number(row.number, theme.MUTED), width)

    def text_of(self, row: FacetRow) -> str:
        return row.value or ""

    def identity(self, row: FacetRow) -> Hashable:
        return row.facet, row.value

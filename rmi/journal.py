"""The journal: one writer and one order of changes, which every barrel applies."""

from typing import Literal

from msgspec import Struct

Action = Literal["follow", "copy", "give", "wait"]


class Position(Struct, frozen=True):
    """How much of which journal an index holds. The default is an index that holds nothing."""

    epoch: str = ""
    """Names one run of the gateway, so that a lost or restored journal is not mistaken for the one it replaces."""
    seq: int = 0


class Change(Struct, frozen=True, array_like=True):
    """One journal entry, for one partition. A URL stands in at most one list. Applying it twice changes nothing."""

    seq: int
    links: bytes
    texts: bytes
    """The parcel's part for this partition. Both blobs are empty when nothing is kept."""
    kept: list[str]
    """The parcel's pages to add or replace. Its other pages are ignored."""
    aliases: list[tuple[str, str]]
    """Each URL stops being a page of its own and becomes a name for the second, which may be an alias or unknown."""
    removed: list[str]
    """Pages and aliases to forget."""


class BarrelState(Struct, frozen=True):
    name: str
    address: str
    pid: int
    identity: str
    """Made with the barrel's folder, so that two barrels under one name are told apart."""
    partition: int
    partitions: int | None
    """The count that its index was built for. None before it has one."""
    position: Position
    """Committed and searchable."""
    pages: int
    size_bytes: int
    engine: str
    copying: bool = False
    """Its index is not fit to search until it has copied a peer."""
    problem: str | None = None
    resting_at: int = 0
    """While it rests, the entry up to which it would commit for a query. `pages` then counts those too."""


class JoinPlan(Struct, frozen=True):
    """What a barrel must do to come level with the journal."""

    action: Action
    """`follow` the journal; `copy` a peer first; `give` back pages that the journal never saw; or `wait` for a peer."""
    position: Position
    """Where to follow from, once the action is done."""
    partitions: int
    peer: str | None = None
    """The barrel to copy, or the one that is waited for."""


class JournalRun(Struct, frozen=True):
    changes: list[Change]
    position: Position
    """After the last of the changes."""
    more: bool
    """More changes are there or on their way, so that a commit may as well wait."""
    awaited: int = 0
    """A crawl has ended at this entry, and is done only when that is committed."""

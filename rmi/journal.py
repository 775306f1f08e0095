"""The journal: one writer and one order of changes, which every barrel applies."""

from typing import Literal

from msgspec import Struct

from rmi.pages import Audience, PackedPage

Action = Literal["follow", "copy", "give", "wait"]


class Position(Struct, frozen=True):
    """How much of which journal an index holds. The default is an index that holds nothing."""

    epoch: str = ""
    """Names one run of the gateway, so that a lost or restored journal is not mistaken for the one it replaces."""
    seq: int = 0


class _Operation(Struct, frozen=True, array_like=True, gc=False):
    """A change to one variant of one URL. Operations are stored in the journal, so their tags must not change."""

    url: str
    variant: int


class Put(_Operation, frozen=True, tag="put"):
    """Adds a page, in place of any page or alias that was there."""

    audience: Audience
    page: PackedPage


class Alias(_Operation, frozen=True, tag="alias"):
    """Makes the URL another name for `target`, which may itself be an alias or unknown."""

    audience: Audience
    target: str


class SetAudience(_Operation, frozen=True, tag="audience"):
    """Changes who is shown a stored page or alias. Does nothing if there is none."""

    audience: Audience


class Remove(_Operation, frozen=True, tag="remove"):
    """Removes a page or an alias."""


Operation = Put | Alias | SetAudience | Remove


class Change(Struct, frozen=True, array_like=True):
    """One journal entry, with at most one operation for each variant of a URL. Applying it twice changes nothing."""

    seq: int
    operations: list[Operation]
    purge: bool = False
    """A crawl was forgotten: erase what has been removed so far from the barrel's files too."""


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
    public_pages: int = 0
    """Those of `pages` that guests can find."""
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

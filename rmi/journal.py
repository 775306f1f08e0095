"""The journal: one writer and one order of changes, which every barrel applies."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from rmi.pages import Audience, PackedPage, partition_of
from rmi.vectors import PageVectors

Action = Literal["follow", "copy", "reconcile", "wait"]


class Position(Struct, frozen=True):
    """How much of which journal an index contains. The default is an empty index."""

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
    vectors: list[PageVectors] = []
    """Applied after the operations."""

    def for_partition(self, partition: int, partitions: int) -> "Change":
        """Without the text of the other partitions' pages."""
        if partitions == 1:
            return self
        operations = [
            replace(operation, page=PackedPage(operation.page.links, b""))
            if isinstance(operation, Put) and partition_of(operation.url, partitions) != partition
            else operation
            for operation in self.operations
        ]
        vectors = [one for one in self.vectors if one.id % partitions == partition]
        return replace(self, operations=operations, vectors=vectors)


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
    """It must not be searched yet: it is copying a peer, rebuilding or catching up."""
    problem: str | None = None
    public_pages: int = 0
    """Those of `pages` that guests can find."""
    model: str = ""
    """The embedding model of its vectors."""
    unembedded: int = 0
    """Those of `pages` that lack such vectors."""


class JoinPlan(Struct, frozen=True):
    """What a barrel must do before it can follow the journal."""

    action: Action
    """`follow` at once, `copy` a peer first, `reconcile` its pages with the gateway's, or `wait` for a peer."""
    position: Position
    """Where to follow from, once the action is done."""
    partitions: int
    peer: str | None = None
    """The barrel to copy, or to wait for."""
    foreign: bool = False
    """The barrel's index came from a journal that this gateway does not have, so it may have pages to contribute."""
    serve_from: int = 0
    """The last entry that took pages away from someone. A barrel that is older must not be searched."""


class JournalRun(Struct, frozen=True):
    changes: list[Change]
    position: Position
    """After the last of the changes."""
    commit_now: bool
    """A crawl has ended, or someone is waiting for these changes to be searchable."""


class Backup(Struct, frozen=True):
    """A backup that is being read from the gateway."""

    id: str
    position: Position
    """The journal is kept from here on, so replaying it over the pages gives the gateway's state."""
    partitions: int
    files: dict[str, bytes]
    """The settings, tokens and key in the gateway's data folder, by name."""

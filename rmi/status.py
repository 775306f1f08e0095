"""The cluster at a glance. Nothing here changes while the cluster is idle, so equality means no news."""

from typing import Literal

from msgspec import Struct

from rmi.crawls import CrawlInfo


class TopSearch(Struct, frozen=True):
    query: str
    count: int


class GatewayStatus(Struct, frozen=True):
    address: str
    pid: int


class BarrelStatus(Struct, frozen=True):
    name: str
    address: str
    pid: int
    online: bool
    partition: int
    pages: int
    size_bytes: int
    avg_response_ms: float
    lag: int
    """Journal entries that are not yet searchable here."""
    state: Literal["ready", "behind", "copying", "offline"]
    engine: str
    searches: int
    problem: str | None


class DownloaderStatus(Struct, frozen=True):
    name: str
    pid: int
    online: bool
    pages: int


class HostQueue(Struct, frozen=True):
    host: str
    queued: int


class SemanticStatus(Struct, frozen=True):
    """Search by meaning."""

    state: Literal["ready", "embedding", "off"] = "off"
    pending: int = 0
    """Pages that are still to be embedded. They are found by their words meanwhile."""
    reason: str | None = None
    """A sentence: why it is off, or that the model is being downloaded."""


class Status(Struct, frozen=True):
    top_searches: list[TopSearch]
    avg_response_ms: float
    queued: int
    gateway: GatewayStatus
    barrels: list[BarrelStatus]
    downloaders: list[DownloaderStatus]
    crawls: list[CrawlInfo]
    healthy: bool
    """A search can be answered in full. People are shown the stricter `rmi.condition.condition_of`."""
    pages: int
    """Searchable pages, over all partitions."""
    partitions: int
    searches: int
    """Those in the search log, which the top searches are counted from. Search as you type is not among them."""
    fetched: int
    """Pages requested since the gateway started."""
    hosts: list[HostQueue]
    """The longest queues first."""
    problem: str | None
    """What stops the cluster's work, such as a full disk."""
    public_pages: int = 0
    """Those of `pages` that guests can find."""
    semantic: SemanticStatus = SemanticStatus()
    answered: int = 0
    """Queries answered since the gateway started; `avg_response_ms` is their mean."""


class StatusUpdate(Struct, frozen=True):
    version: int
    status: Status

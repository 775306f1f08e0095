"""The remote objects. Any call may raise an error of `rmi.errors`, and any call is safe to repeat unless it says not.

A call that waits for an event says that it blocks, and does so for at most `limits.cluster.POLL_SECONDS`.
"""

from typing import Protocol

from rmi.crawls import CrawlInfo, CrawlSettings, PageFeed, UrlState, Why
from rmi.curation import Curation, Pin
from rmi.documents import Document, IndexedPage
from rmi.jobs import ChatService, JobFeed
from rmi.journal import Backup, BarrelState, JoinPlan, JournalRun, Position
from rmi.pages import PageChunk, StoredPage
from rmi.queries import BarrelQueries
from rmi.search_log import SearchLogs
from rmi.searches import LinkList, Passage, SearchReply, SearchRequest
from rmi.sites import Site, SiteChange
from rmi.status import Status, StatusUpdate
from rmi.vectors import Meaning, ModelState, PageVectors, Unembedded
from rmi.visits import Task, Visit, Worker

EMBEDDER_NAME = "googol.embedder"


class Searches(Protocol):
    """Reading the index. With no barrel to ask, each raises BarrelsUnavailable.

    With `guest`, the answer is what it would be if no private crawl existed.
    """

    def search(self, request: SearchRequest) -> SearchReply: ...

    def passages(self, request: SearchRequest) -> list[Passage]:
        """The best passage of each of the search's results, which is longer than a snippet."""

    def suggest(self, words: str, guest: bool = False) -> list[str]:
        """Whole queries that finish the last word, best first."""

    def backlinks(self, url: str, page: int = 1, guest: bool = False) -> LinkList: ...

    def outlinks(self, url: str, page: int = 1, guest: bool = False) -> LinkList: ...

    def document(self, url: str, guest: bool = False) -> Document:
        """The stored text of a page, or NotFound."""

    def page(self, url: str, guest: bool = False) -> IndexedPage:
        """The same with the page's own URL, which differs after a redirect."""

    def export_pages(self, partition: int, after: int = -1) -> PageChunk:
        """The next of one partition's pages and aliases."""


class Curating(Protocol):
    """Synonyms and pins. Each call returns them all. A change is on disk, and in force, before the answer."""

    def curation(self) -> Curation: ...

    def set_curation(self, curation: Curation) -> Curation:
        """Replaces them all."""

    def add_synonyms(self, group: list[str]) -> Curation: ...

    def remove_synonyms(self, group: list[str]) -> Curation:
        """Removes the group that has just these members, if there is one."""

    def add_pin(self, pin: Pin) -> Curation: ...

    def remove_pin(self, pin: Pin) -> Curation:
        """Unpins the page for those queries, or for all if none is given."""


class Crawls(Protocol):
    """Running crawls. A `crawl` is named by its id or its start URL. What changes is on disk before the answer."""

    def enqueue(
        self, url: str, settings: CrawlSettings | None = None, reset: bool = False, clear: tuple[str, ...] = ()
    ) -> CrawlInfo:
        """Starts a crawl of a URL as typed, or joins the one that exists. It may wait for DNS.

        Settings that are not the defaults change that crawl's, and the others stay. `clear` names settings that
        go back to their defaults, and `reset` sends back all that are not given.
        """

    def crawl(self, crawl: str) -> CrawlInfo:
        """One crawl, or NotFound."""

    def crawl_settings(self, crawl: str) -> CrawlSettings:
        """The crawl's settings with their secrets masked, for a form. `rmi.crawl_edits` shows how to use them."""

    def edit(self, crawl: str, settings: CrawlSettings) -> CrawlInfo:
        """Gives the crawl exactly these settings, keeping each secret that is still masked. It may wait for DNS.

        A change begins a round, unless only the schedule or the weight changed. A paused crawl stays paused.
        """

    def apply_sites(self, sites: list[Site], prune: bool = False, dry_run: bool = False) -> list[SiteChange]:
        """Adds and edits crawls to match the sites, and with `prune` forgets the others. It may wait for DNS.

        If one site is invalid, nothing changes. The answer has the sites in their order, and then the other crawls.
        """

    def watch_crawl(self, crawl: str) -> CrawlInfo:
        """Blocks until the crawl is done, or for a moment if it goes on."""

    def pause(self, crawl: str) -> CrawlInfo:
        """Stops leasing the crawl's URLs, and starting its scheduled rounds."""

    def resume(self, crawl: str) -> CrawlInfo:
        """Undoes `pause`."""

    def recrawl(self, crawl: str, accept: bool = False) -> CrawlInfo:
        """Starts a new round. With `accept`, the changes that were held back are applied first."""

    def forget(self, crawl: str) -> CrawlInfo:
        """Removes the crawl, and the pages that no other owns. Blocks until they cannot be found.

        Returns the crawl as it was. A repeat raises NotFound. If a barrel still shows the pages after
        `REMOVAL_SECONDS`, it raises BarrelsUnavailable, though the crawl is forgotten.
        """

    def why(self, url: str) -> Why:
        """What became of a URL as typed, in the crawl that got furthest with it."""

    def outcomes(
        self, crawl: str, state: UrlState, reason: str | None = None, limit: int = 200, offset: int = 0
    ) -> list[Why]:
        """The crawl's URLs in one state, for one reason code if that is given: `limit` of them, after `offset`."""

    def crawl_urls(self, crawl: str) -> list[str]:
        """The crawl's indexed URLs."""

    def pages(self, crawl: str, cursor: int = 0, links: bool = True) -> PageFeed:
        """The crawl's pages from `cursor` on; a negative one counts from the end. Blocks while none is new.

        Without `links`, each page's links and assets are left empty, which is much less to send.
        """

    def import_pages(self, pages: list[StoredPage], replace: bool = True) -> list[int]:
        """Indexes pages without fetching them. Returns the ids of the crawls that own them.

        Without `replace`, URLs that are indexed already are left as they are.
        """


class Jobs(Protocol):
    """Starting a job returns its id at once, and is not safe to repeat."""

    def can_ask(self) -> bool:
        """Whether the gateway has a chat service of its own."""

    def ask(self, question: str, service: ChatService | None = None, within: SearchRequest | None = None) -> str:
        """Starts an answer, from the gateway's chat service unless one is given. With neither, NotConfigured.

        The sources are found with the filters of `within`, whose words are disregarded.
        """

    def hackernews(self, words: str, api_url: str | None = None, allow_network: tuple[str, ...] = ()) -> str: ...

    def follow_job(self, job: str, cursor: int = 0) -> JobFeed:
        """Blocks while there is no news. A job that failed raises its error, after its last events were read."""

    def cancel_job(self, job: str) -> None: ...


class Nodes(Protocol):
    """The cluster itself, and the calls that downloaders and barrels make."""

    def status(self) -> Status:
        """The nodes, crawls and searches now."""

    def watch_status(self, version: int = 0) -> StatusUpdate | None:
        """Blocks until the status differs from that version. None when nothing changed for `STATUS_POLL_SECONDS`."""

    def retire(self, barrel: str) -> None:
        """Stops waiting for a barrel that is offline and will not return."""

    def lease(self, worker: Worker, most: int, leased: list[str]) -> list[Task]:
        """Blocks while no URL is due. Renews the leases on the URLs in `leased`, and ends the worker's others."""

    def report(self, worker: Worker, visits: list[Visit]) -> None:
        """Returns once the report is on disk."""

    def admit(self, barrel: BarrelState) -> JoinPlan:
        """Raises CannotStart for a barrel that does not fit the cluster."""

    def reconcile(self, barrel: str, after: int, chunk: PageChunk) -> bool:
        """Takes a barrel's pages, one `read_pages(after)` at a time. False if it must be admitted and begin again."""

    def heartbeat(self, barrel: BarrelState) -> None:
        """Marks the barrel as online, until the calls stop or their connection closes."""

    def knows(self, position: Position) -> bool:
        """Whether an index at that position was built from this gateway's journal."""

    def follow(self, partition: int, after: Position, committed: int, seconds: float) -> JournalRun | None:
        """Blocks up to `seconds` while there is nothing to apply or commit. None if the journal cannot go on there."""

    def copy_pages(self, peer: str, after: int) -> PageChunk:
        """The next of a barrel's pages, with the link records of all partitions."""

    def copy_snapshot(self, peer: str, part: str, offset: int) -> bytes:
        """That barrel's `read_snapshot`."""


class Backups(Protocol):
    """Read all pages first and the gateway's rows last. A backup that is left idle expires, and raises NotFound."""

    def begin_backup(self) -> Backup:
        """A repeat begins another."""

    def backup_pages(self, backup: str, partition: int, after: int) -> PageChunk:
        """As `export_pages`."""

    def backup_rows(self, backup: str, after: int) -> list[tuple[int, str, bytes]]:
        """The next numbered keys and values of the gateway's store, from 0 on. An empty answer ends the backup."""


class Gateway(Searches, SearchLogs, Curating, Crawls, Backups, Jobs, Nodes, Protocol):
    """Registered with the name server as `googol.gateway`."""


class Barrel(BarrelQueries, Protocol):
    """Registered as `googol.barrel.NAME`. Only the gateway calls it."""

    def read_pages(self, after: int) -> PageChunk:
        """The next pages and aliases whose id is above `after`, as they are now. Begin with -1."""

    def read_snapshot(self, part: str, offset: int) -> bytes:
        """A chunk of one of its index's files. Empty at the end, and NotFound once a merge has taken the file."""

    def unembedded(self, model: str, skip: list[int]) -> list[Unembedded]:
        """Some of its pages that lack that model's vectors, other than those with the keys in `skip`."""


class Embedder(Protocol):
    """The gateway's child process, on loopback. Until its model is loaded, all but `model_state` is unavailable."""

    def model_state(self) -> ModelState: ...

    def meaning(self, text: str) -> Meaning: ...

    def vectors(self, page: Unembedded) -> PageVectors:
        """Runs at the lowest priority, so it may take long on a busy machine."""


class Downloader(Protocol):
    """Registered as `googol.downloader.NAME`, to be listed. It gets its work by calling the gateway."""

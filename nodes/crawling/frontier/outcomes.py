"""Applies a URL's final outcome to its crawl and the catalog, and follows its links."""

from functools import reduce

from msgspec.structs import replace

from nodes.crawling.frontier.catalog import Catalog
from nodes.crawling.frontier.duplicates import Duplicates
from nodes.crawling.frontier.link_filter import NOFOLLOW, LinkFilter, past_max_pages
from nodes.crawling.frontier.state import Crawl, IndexStatus, UrlEntry, follow_chain
from nodes.crawling.policy.logins import LOGOUT
from nodes.crawling.policy.retries import is_gone
from nodes.crawling.policy.scope import base_after_reading, base_after_redirect, start_moved
from nodes.crawling.urls import hostname_of, origin_of
from rmi.limits import fetching as limits
from rmi.pages import PackedPage
from rmi.visits import Failed, Fetched, Redirected, Skipped, Unchanged

PageOutcome = Fetched | Unchanged | Redirected | Skipped | Failed


class Outcomes:
    def __init__(self, catalog: Catalog, links: LinkFilter, duplicates: Duplicates) -> None:
        self._catalog = catalog
        self._links = links
        self._duplicates = duplicates

    def apply(self, crawl: Crawl, url: str, outcome: PageOutcome, text: PackedPage | None = None) -> None:
        match outcome:
            case Fetched():
                self._fetched(crawl, url, outcome, text)
            case Unchanged():
                status, record = self._catalog.status(crawl, url), self._catalog.record(crawl, url)
                assert status and record
                page = record.page
                self._own(crawl, url, page, status)
                self._follow_links(crawl, url, page, status)
            case Redirected():
                self._redirected(crawl, url, outcome)
            case Skipped():
                entry = crawl.entries[url].answered("skipped", outcome.reason, outcome.detail, outcome.status)
                self._catalog.release(crawl, url, replace(entry, requested=outcome.status is not None))
            case Failed() if is_gone(outcome):
                self._remove(crawl, url, outcome)
            case Failed():
                self._failed(crawl, url, outcome)

    def _fetched(self, crawl: Crawl, url: str, page: Fetched, text: PackedPage | None) -> None:
        catalog = self._catalog
        old_status, old_record = catalog.status(crawl, url), catalog.record(crawl, url)
        twin = catalog.with_fingerprint(crawl, page.fingerprint)
        status = IndexStatus("unindexed") if page.unindexed else self._duplicates.classify(crawl, url, page)
        most = crawl.record.settings.max_pages
        if most and crawl.pages >= most and status.role == "page" and not crawl.entries[url].is_page:
            # A known alias is fetched whatever the limit, and has turned out to be a page.
            self.apply(crawl, url, past_max_pages(crawl))
            return
        status = self._own(crawl, url, page, status)
        record = catalog.new_record(crawl, url, page)
        if record != old_record:
            catalog.put_record(crawl, url, record)
        if status.role == "page":
            # A page that was sent again in full may differ in what its fingerprint leaves out, such as its date.
            if text and (status != old_status or record != old_record):
                catalog.changes.put_text(url, status.variant, text)
            for duplicate in {*catalog.declaring_canonical(crawl, url), twin or url} - {url}:
                self._duplicates.fold(crawl, duplicate, url)
        self._follow_links(crawl, url, page, status)

    def _own(self, crawl: Crawl, url: str, page: Fetched, status: IndexStatus) -> IndexStatus:
        old = crawl.entries[url]
        if page.unindexed:
            entry = old.answered("skipped", page.unindexed.reason, page.unindexed.detail, page.status)
        elif status.role == "duplicate":
            entry = old.answered("duplicate", "duplicate", "", page.status)
        else:
            entry = old.answered("indexed", "", "", page.status)
        status = self._catalog.own(crawl, url, entry, status)
        if status.role == "duplicate":
            self._duplicates.own_original(crawl, url)
        return status

    def _failed(self, crawl: Crawl, url: str, failure: Failed) -> None:
        """What the index has of the URL stays, and so its links still count."""
        entry = crawl.entries[url].answered("failed", failure.reason, failure.detail, failure.status)
        crawl.set(replace(entry, transient=failure.transient), url)
        if entry.index and (record := self._catalog.record(crawl, url)):
            self._follow_links(crawl, url, record.page, entry.index)

    def _remove(self, crawl: Crawl, url: str, failure: Failed) -> None:
        entry = crawl.entries[url].answered("failed", failure.reason, failure.detail, failure.status)
        self._catalog.remove(crawl, url, entry)

    def _redirected(self, crawl: Crawl, url: str, redirect: Redirected) -> None:
        entry, target, notes = crawl.entries[url], redirect.target, crawl.record.notes
        if loop := redirect_loop(crawl, url, target):
            detail = f"It redirects in a loop: {' -> '.join([*loop[: limits.REDIRECTS], url])}."
            for member in loop:
                self._remove(crawl, member, Failed("redirect_loop", detail, redirect.status))
            return
        if entry.hops >= limits.REDIRECTS:
            detail = f"It redirects once more after {entry.hops} redirects in a row."
            self._remove(crawl, url, Failed("too_many_redirects", detail, redirect.status))
            return
        answered = entry.answered("redirected", "redirect", "", redirect.status)
        self._catalog.own(crawl, url, answered, IndexStatus("redirect", target=target))
        self._catalog.put_record(crawl, url, None)
        if url in notes:
            crawl.update(notes={target: notes[url]} | notes)
        if crawl.record.follows and start_moved(url, target):
            self._track_start(crawl, url, target)
        self._links.offer(crawl, [target], UrlEntry("queued", entry.depth, url, hops=entry.hops + 1))

    def _follow_links(self, crawl: Crawl, url: str, page: Fetched, status: IndexStatus) -> None:
        if not crawl.record.follows:
            return
        self._track_start(crawl, url)
        if url == crawl.record.start and not crawl.record.scope_base.endswith("/"):
            self._links.move_scope(crawl, base_after_reading(crawl.record.scope_base, page.links))
        depth, is_duplicate = crawl.entries[url].depth, status.role == "duplicate"
        found = UrlEntry("queued", depth + 1, url)
        self._links.offer(crawl, page.links, found, lambda new: crawl.traps.screen(url, page, is_duplicate, new))
        self._links.refuse(crawl, page.nofollow, found, NOFOLLOW)
        self._links.refuse(crawl, page.logout_links, found, LOGOUT)
        if status.role == "page" and status.target:
            self._links.offer(crawl, [status.target], replace(found, depth=depth))

    def _track_start(self, crawl: Crawl, url: str, *target: str) -> None:
        """Keeps the start at the end of the seed's redirects, which may differ from those of an earlier round."""
        known, access = (*crawl.record.start_redirects, crawl.record.start), crawl.record.access
        if url not in known:
            return
        reached = known.index(url) + 1
        if known[reached : reached + 1] == target:
            return
        *redirects, start = chain = known[:reached] + target
        if start.startswith("https:") and access.origin == f"http://{hostname_of(start)}":
            access = replace(access, origin=origin_of(start))
        crawl.update(start_redirects=tuple(redirects), start=start, access=access)
        self._links.move_scope(crawl, reduce(base_after_redirect, chain))


def redirect_loop(crawl: Crawl, url: str, target: str) -> list[str]:
    """The URLs of the loop that this redirect closes. Redirects that this round has not confirmed do not count."""

    def target_of(source: str) -> str | None:
        if source == url:
            return target
        entry = crawl.entries.get(source)
        return entry.index.target if entry and entry.index and entry.reason == "redirect" and not entry.stale else None

    chain = follow_chain(url, target_of)
    return chain if target_of(chain[-1]) == url else []

"""Keeps a bad day from emptying the index.

An outcome that would remove an owned URL, or replace its text, is not applied at once: it is stored as pending. When
the round runs out of URLs, the pending changes are reviewed together. If those that lose a page are a mass change for
any crawl that owns the pages, they are held back. Everything else is applied.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice

from msgspec import msgpack
from msgspec.structs import replace

from nodes.crawling.frontier.catalog import Catalog
from nodes.crawling.frontier.duplicates import trusted_canonical
from nodes.crawling.frontier.moves import Moves
from nodes.crawling.frontier.outcomes import Outcomes, PageOutcome
from nodes.crawling.frontier.rows import Rows
from nodes.crawling.frontier.state import DROPPED, Crawl, IndexStatus, PendingChange
from nodes.crawling.policy.mass_change import LookAlikes, Rewrite, is_edit, is_mass_change
from nodes.crawling.policy.retries import is_gone
from nodes.crawling.policy.scope import start_moved
from rmi.crawls import UrlState
from rmi.limits import crawls as limits
from rmi.pages import PackedPage
from rmi.visits import Failed, Fetched, Redirected, Skipped, Unchanged

_CONFIRMABLE = frozenset({"http_404", "http_410", "http_451", "noindex", "robots"})
"""With these a site says that a page should go, so rounds that keep confirming them are believed in the end."""
_PERMANENT_REDIRECTS = (200, 301, 308)
"""200 is the status of a meta refresh."""
_STATES: dict[str, UrlState] = {
    "page": "indexed",
    "duplicate": "duplicate",
    "redirect": "redirected",
    "unindexed": "skipped",
}
_DETAILS = {
    "rewritten": "Its text has changed.",
    "look_alike": "Its text now looks like that of many other pages, as a login form or a maintenance notice would.",
    "canonical": "It now names {target} as its canonical URL.",
    "moved": "It now redirects to {target}.",
    "redirect": "It now redirects to {target}.",
}
_NO_PAGE = Fetched(200, "", [], [], [], 0)
_ROW = msgpack.Decoder(tuple[PageOutcome, PackedPage | None])


class HoldBack:
    def __init__(
        self, rows: Rows, catalog: Catalog, outcomes: Outcomes, moves: Moves, wall_clock: Callable[[], float]
    ) -> None:
        self.reviews: dict[Crawl, Iterator[None]] = {}
        """Reviews under way. Each step decides one URL. After a restart, the undecided ones are reviewed anew."""
        self._rows = rows
        self._catalog = catalog
        self._outcomes = outcomes
        self._moves = moves
        self._wall_clock = wall_clock

    def submit(self, crawl: Crawl, url: str, outcome: PageOutcome, text: PackedPage | None = None) -> None:
        """Applies a final outcome, or stores it as pending."""
        entry = crawl.entries[url]
        if url in crawl.previews and not crawl.previews[url] and not entry.index:
            crawl.previews[url] = outcome
            crawl.set(DROPPED, url)
            return
        if entry.index and isinstance(outcome, Skipped) and outcome.reason == "private_address":
            # The site's address changed, which says no more about the page than an outage does.
            outcome = Failed(outcome.reason, outcome.detail)
        if isinstance(outcome, Skipped) and outcome.status == 304 and entry.index and entry.index.role == "unindexed":
            # It was noindex before too, and its stored links still count.
            outcome = Unchanged()
        # A skip ends only this crawl's ownership. Other outcomes change the page for its whole group.
        status = entry.index if isinstance(outcome, Skipped) else self._catalog.status(crawl, url)
        if (
            status is None
            or isinstance(outcome, Unchanged)
            or not (change := self._change(crawl, url, status, outcome))
        ):
            self._outcomes.apply(crawl, url, outcome, text)
            return
        cause, detail, target = change
        earlier = entry.pending
        since = earlier.since if earlier and earlier.cause == cause else self._wall_clock()
        entry = entry.answered(_STATES[status.role], "pending", detail, outcome.status)
        pending = PendingChange(cause, since, target, held=bool(earlier and earlier.held))
        self._catalog.own(crawl, url, replace(entry, requested=outcome.status is not None, pending=pending), status)
        self._rows[crawl.pending_key(url)] = msgpack.encode((outcome, text))

    def review(self, crawl: Crawl) -> None:
        """Begins to review the pending changes, or goes on. Each call decides a bounded number."""
        if crawl not in self.reviews:
            if self._moves.queue_previews(crawl):
                return
            self.reviews[crawl] = self._review(crawl)
        if len(list(islice(self.reviews[crawl], limits.REVIEW_BATCH_URLS))) < limits.REVIEW_BATCH_URLS:
            del self.reviews[crawl]

    def accept(self, crawl: Crawl) -> None:
        """Applies what was held back."""
        for url in list(crawl.entries):
            if (pending := crawl.entries[url].pending) and pending.held:
                self._outcomes.apply(crawl, url, *self._stored(crawl, url))

    def _change(
        self, crawl: Crawl, url: str, status: IndexStatus, outcome: PageOutcome
    ) -> tuple[str, str, str | None] | None:
        """The cause, a sentence and any new target, if the outcome removes or replaces what the index has."""
        target = None
        match outcome:
            case Failed() if is_gone(outcome):
                return outcome.reason, outcome.detail, None
            case Skipped():
                return outcome.reason, outcome.detail, None
            case Fetched(unindexed=Skipped() as skip):
                return None if status.role == "unindexed" else (skip.reason, skip.detail, None)
            case Redirected() if (status.role, status.target) != ("redirect", outcome.target):
                cause, target = "moved" if outcome.status in _PERMANENT_REDIRECTS else "redirect", outcome.target
            case Fetched() if not self._keeps_text(crawl, url, status, outcome):
                cause = "rewritten"
            case Fetched() if status.role == "page" and trusted_canonical(crawl, url, outcome) not in (
                None,
                status.target,
            ):
                cause, target = "canonical", outcome.canonical
            case _:
                return None
        return cause, _DETAILS[cause].format(target=target), target

    def _keeps_text(self, crawl: Crawl, url: str, status: IndexStatus, page: Fetched) -> bool:
        if page.fingerprint == status.fingerprint:
            return True
        if (record := self._catalog.record(crawl, url)) is None:
            return False
        old = record.page
        # Other options give other text, but the same title and links show that the page is the same.
        other_options = record.options_hash not in (0, crawl.options_hash(url))
        return (other_options and (page.title, page.links) == (old.title, old.links)) or is_edit(
            old.excerpt, page.excerpt
        )

    def _review(self, crawl: Crawl) -> Iterator[None]:
        urls = crawl.undecided | crawl.held
        changes = {url: pending for url in urls if (pending := crawl.entries[url].pending)}
        rewritten = [url for url, change in changes.items() if change.cause in ("rewritten", "look_alike")]
        sample = [self._rewrite(crawl, url) for url in rewritten[:: len(rewritten) // limits.REVIEW_SAMPLE_PAGES + 1]]
        look_alikes, losses = LookAlikes(sample), self._losses(crawl, changes)
        lost: Counter[Crawl] = Counter()
        for url in losses:
            lost.update(self._page_owners(crawl, url))
        alike = Counter(owner for one in sample if one in look_alikes for owner in self._page_owners(crawl, one.url))
        lost.update({owner: count * len(rewritten) // len(sample) for owner, count in alike.items()})
        endangered = {owner for owner, count in lost.items() if is_mass_change(count, owner.pages)}
        crawl.previews.clear()
        # Shallow URLs go first, so that a moved start takes the scope along before the other redirects are followed.
        for url in sorted(changes, key=lambda url: crawl.entries[url].depth):
            entry = crawl.entries.get(url)
            if entry is None or entry.pending is not changes[url] or entry.state == "queued":
                continue
            hold = not endangered.isdisjoint(self._catalog.owners(crawl, url))
            if hold and url in losses:
                crawl.set(replace(entry, reason="held", pending=replace(changes[url], held=True)), url)
            elif (
                hold and changes[url].cause in ("rewritten", "look_alike") and self._rewrite(crawl, url) in look_alikes
            ):
                pending = replace(changes[url], cause="look_alike", held=True)
                crawl.set(replace(entry, reason="held", detail=_DETAILS["look_alike"], pending=pending), url)
            else:
                self._outcomes.apply(crawl, url, *self._stored(crawl, url))
            yield

    def _page_owners(self, crawl: Crawl, url: str) -> list[Crawl]:
        return self._catalog.owners(crawl, url) if crawl.entries[url].is_page else []

    def _losses(self, crawl: Crawl, changes: dict[str, PendingChange]) -> set[str]:
        """The URLs that would leave the index with no other page to take their place."""
        confirmed_before = self._wall_clock() - limits.CONFIRM_SECONDS
        targets = Counter(change.target.partition("?")[0] for change in changes.values() if change.target)
        start = (*crawl.record.start_redirects, crawl.record.start)
        site_moved = any(changes[url].cause == "moved" for url in start if url in changes)
        moves_work = self._moves.lead_to_pages(crawl)

        def is_lost(url: str, change: PendingChange) -> bool:
            if self._is_no_longer_rendered(crawl, url, change):
                return False
            if change.cause == "moved" and not moves_work:
                return True
            if change.cause in ("moved", "canonical") and change.target:
                followed = not crawl.scope.refusal(change.target) or (site_moved and start_moved(url, change.target))
                return not followed or targets[change.target.partition("?")[0]] > 1
            if change.cause in ("noindex", "robots") and crawl.record.obeys_robots_anew:
                return False
            confirmed = change.cause in _CONFIRMABLE and change.since <= confirmed_before
            return not confirmed and change.cause not in ("rewritten", "look_alike")

        return {url for url, change in changes.items() if is_lost(url, change)}

    def _is_no_longer_rendered(self, crawl: Crawl, url: str, change: PendingChange) -> bool:
        """Whether the operator's own --render never is why a page is now a shell, or a hash route only a fragment."""
        needs_browser = change.cause == "javascript" or (change.cause == "moved" and "#" in url)
        if not (needs_browser and crawl.record.renders and crawl.record.settings.render == "never"):
            return False
        record = self._catalog.record(crawl, url)
        has_new_options = record is not None and record.options_hash != crawl.options_hash(url)
        return has_new_options and self._catalog.owners(crawl, url) == [crawl]

    def _stored(self, crawl: Crawl, url: str) -> tuple[PageOutcome, PackedPage | None]:
        return _ROW.decode(self._rows.get(crawl.pending_key(url)) or b"")

    def _rewrite(self, crawl: Crawl, url: str) -> Rewrite:
        new, record = self._stored(crawl, url)[0], self._catalog.record(crawl, url)
        assert isinstance(new, Fetched)
        return Rewrite(url, record.page if record else _NO_PAGE, new)

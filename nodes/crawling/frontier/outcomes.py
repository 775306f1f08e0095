"""What a page's final outcome means for its crawl and for the index."""

from functools import reduce
from urllib.parse import urlsplit

from msgspec.structs import replace

from nodes.crawling.frontier.catalog import Catalog, Record
from nodes.crawling.frontier.link_filter import Admission
from nodes.crawling.frontier.state import Crawl, Entry, Holding
from nodes.crawling.policy.retries import is_gone
from nodes.crawling.policy.scope import base_after_reading, base_after_redirect, start_moved
from nodes.crawling.policy.walls import TEMPORARY
from nodes.crawling.urls import hostname_of, origin_of
from rmi.crawls import UrlState
from rmi.limits import fetching as limits
from rmi.visits import Failed, Fetched, Redirected, Skipped


class Filing:
    def __init__(self, catalog: Catalog, admission: Admission) -> None:
        self._catalog = catalog
        self._admission = admission

    def fetched(self, crawl: Crawl, url: str, page: Fetched, variant: int) -> None:
        if page.unindexed and page.unindexed.reason == "no_match":
            # That is this crawl's own test, and says nothing of the page to the others.
            self.skipped(crawl, url, replace(page.unindexed, status=page.status))
            return
        record, last = Record.of(page, variant), self._catalog.record(url)
        was, twin = self._catalog.holding(url), self._catalog.original(page.fingerprint)
        if twin and was and was.fingerprint != page.fingerprint and self._doubts(crawl, url, page.fingerprint):
            return
        holding = self._place(crawl, url, page)
        self._hold(crawl, url, page, holding)
        if record != last:
            self._catalog.put_record(url, record)
        if holding.role == "page":
            if holding != was or last is None or (last.packed, last.variant) != (record.packed, variant):
                self._catalog.keep(url)
            for lesser in {*self._catalog.claimants(url), twin or url} - {url}:
                self._demote(lesser, url)
        self._follow(crawl, url, page, holding)

    def unchanged(self, crawl: Crawl, url: str) -> bool:
        """False when what was kept of the page has gone meanwhile, so that it must be read after all."""
        holding, record = self._catalog.holding(url), self._catalog.record(url)
        if holding is None or record is None or not (record.etag or record.modified):
            return False
        page = record.page
        self._hold(crawl, url, page, holding)
        self._follow(crawl, url, page, holding)
        return True

    def redirected(self, crawl: Crawl, url: str, redirect: Redirected) -> None:
        if self._defers(crawl, url, redirect.status):
            return
        if redirect.status in TEMPORARY and self._doubts(crawl, url, redirect):
            return
        entry, target = crawl.entries[url], redirect.target
        if loop := self._loop(crawl, url, target):
            way = " -> ".join([*loop[: limits.REDIRECTS], url])
            for member in loop:
                self._give_up(
                    crawl, member, Failed("redirect_loop", f"It redirects in a loop: {way}.", redirect.status)
                )
            return
        if entry.hops >= limits.REDIRECTS:
            detail = f"It redirects once more after {entry.hops} redirects in a row."
            self._give_up(crawl, url, Failed("too_many_redirects", detail, redirect.status))
            return
        holding = Holding("redirect", target=target)
        self._catalog.hold(crawl, url, _answered(entry, "redirected", "redirect", "", redirect.status, holding))
        self._catalog.put_record(url, None)
        if url in crawl.brief.notes:
            crawl.brief.notes.setdefault(target, crawl.brief.notes[url])
        if crawl.brief.follows and start_moved(url, target):
            self._trace_start(crawl, url, target)
        self._admission.offer(crawl, [target], Entry("queued", entry.depth, url, hops=entry.hops + 1))

    def skipped(self, crawl: Crawl, url: str, skip: Skipped) -> None:
        if skip.reason == "private_address" and crawl.entries[url].holding:
            # The site's address changed, which says no more about the page than an outage does.
            self.failed(crawl, url, Failed(skip.reason, skip.detail))
            return
        entry = _answered(crawl.entries[url], "skipped", skip.reason, skip.detail, skip.status)
        self._catalog.release(crawl, url, replace(entry, requested=skip.status is not None))

    def failed(self, crawl: Crawl, url: str, failure: Failed) -> None:
        if is_gone(failure):
            if not self._defers(crawl, url, failure.status):
                self._give_up(crawl, url, failure)
            return
        old = crawl.entries[url]
        crawl.set(_answered(old, "failed", failure.reason, failure.detail, failure.status, old.holding), [url])

    def reread_orphans(self) -> None:
        catalog = self._catalog
        while catalog.orphans:
            url = catalog.orphans.pop()
            if record := catalog.record(url):
                catalog.put_record(url, replace(record, etag=None, modified=None))
            for crawl in catalog.holders(url):
                if crawl.entries[url].state != "queued":
                    self._admission.requeue(crawl, url)

    def settle_doubts(self, crawl: Crawl) -> None:
        for url, redirect in crawl.doubts.settle(crawl.pages):
            if redirect:
                self.redirected(crawl, url, redirect)
            elif crawl.entries[url].state != "queued":
                self._admission.requeue(crawl, url)
        self.reread_orphans()

    def _doubts(self, crawl: Crawl, url: str, seen: Redirected | int) -> bool:
        held = crawl.entries[url].holding
        if not crawl.doubts.open or held is None or held.role != "page":
            return False
        self.failed(crawl, url, crawl.doubts.add(url, seen))
        return True

    def _defers(self, crawl: Crawl, url: str, status: int | None) -> bool:
        """A site hides its private pages from strangers, so a crawl with no login cannot say that one is gone."""
        if crawl.brief.access.headers or not self._catalog.is_page(url):
            return False
        member = next((other for other in self._catalog.holders(url) if other.brief.access.headers), None)
        if member:
            detail = f"Without a login the server answers {status}. Crawl {member.id} has one, and keeps the page."
            self.skipped(crawl, url, Skipped("login", detail, status))
        return member is not None

    def _give_up(self, crawl: Crawl, url: str, failure: Failed) -> None:
        entry = _answered(crawl.entries[url], "failed", failure.reason, failure.detail, failure.status)
        self._catalog.remove(crawl, url, entry)

    def _loop(self, crawl: Crawl, url: str, target: str) -> list[str]:
        """The URLs of the loop that this redirect closes. What an earlier round saw does not count."""
        way = [url]
        while target not in way:
            entry = crawl.entries.get(target)
            if entry is None or entry.state != "redirected" or not entry.holding or not entry.holding.target:
                return []
            way.append(target)
            target = entry.holding.target
        return way if target == url else []

    def _place(self, crawl: Crawl, url: str, page: Fetched) -> Holding:
        """Whether the page stands for itself. It is only ever folded into one that is indexed, so one result stays."""
        if page.unindexed:
            return Holding("unindexed")
        catalog = self._catalog
        canonical = _canonical(crawl, url, page)
        if canonical and (named := catalog.final(canonical)) != url and catalog.is_page(named):
            return Holding("duplicate", page.fingerprint, named)
        twin = catalog.original(page.fingerprint)
        if twin and twin != url:
            theirs, held = crawl.entries.get(twin), catalog.holding(twin)
            assert held is not None
            ours = (canonical is not None, crawl.entries[url].depth, len(url), url)
            if theirs is None or (held.target is not None, theirs.depth, len(twin), twin) < ours:
                return Holding("duplicate", page.fingerprint, twin)
        return Holding("page", page.fingerprint, canonical)

    def _hold(self, crawl: Crawl, url: str, page: Fetched, holding: Holding) -> None:
        old = crawl.entries[url]
        if page.unindexed:
            entry = _answered(old, "skipped", page.unindexed.reason, page.unindexed.detail, page.status, holding)
        elif holding.role == "duplicate":
            entry = _answered(old, "duplicate", "duplicate", "", page.status, holding)
        else:
            entry = _answered(old, "indexed", "", "", page.status, holding)
        self._catalog.hold(crawl, url, entry)
        if holding.role == "duplicate":
            self._hold_original(crawl, url, self._catalog.final(url))

    def _hold_original(self, crawl: Crawl, url: str, original: str) -> None:
        """A crawl that holds a duplicate holds its text too, though another crawl fetched it."""
        holding, own = self._catalog.holding(original), crawl.entries.get(original)
        if holding is None or holding.role != "page" or (own and own.holding):
            return
        found = Entry("queued", crawl.entries[url].depth, url)
        self._admission.offer(crawl, [original], found)
        own = crawl.entries.get(original, found)
        held = own if own.state == "queued" else replace(found, state="indexed")
        self._catalog.hold(crawl, original, replace(held, holding=holding))

    def _demote(self, url: str, original: str) -> None:
        # The other holders copy this one's entry, so it should be one that is not waiting to be read.
        crawl = min(self._catalog.holders(url), key=lambda holder: holder.entries[url].state == "queued")
        entry = crawl.entries[url]
        assert entry.holding is not None
        entry = replace(entry, holding=Holding("duplicate", entry.holding.fingerprint, original))
        if entry.state != "queued":
            entry = replace(entry, state="duplicate", reason="duplicate", detail="")
        self._catalog.hold(crawl, url, entry)
        for holder in self._catalog.holders(url):
            self._hold_original(holder, url, original)

    def _follow(self, crawl: Crawl, url: str, page: Fetched, holding: Holding) -> None:
        if not crawl.brief.follows:
            return
        self._trace_start(crawl, url)
        if url == crawl.brief.start and not crawl.brief.scope_base.endswith("/"):
            self._admission.rescope(crawl, base_after_reading(crawl.brief.scope_base, page.links))
        depth = crawl.entries[url].depth
        found = Entry("queued", depth + 1, url)
        repeats = holding.role == "duplicate"
        self._admission.offer(crawl, page.links, found, lambda new: crawl.traps.screen(url, page, repeats, new))
        self._admission.note_nofollow(crawl, page.nofollow, found)
        if holding.role == "page" and holding.target:
            self._admission.offer(crawl, [holding.target], replace(found, depth=depth))

    def _trace_start(self, crawl: Crawl, url: str, *onward: str) -> None:
        """The start is where the crawl's URL leads now, which need not be where it led in an earlier round."""
        brief = crawl.brief
        known = (*brief.way, brief.start)
        if url not in known:
            return
        reached = known.index(url) + 1
        if known[reached : reached + 1] == onward:
            return
        way = known[:reached] + onward
        brief.way, brief.start = way[:-1], way[-1]
        self._admission.rescope(crawl, reduce(base_after_redirect, way))
        if brief.start.startswith("https:") and brief.access.origin == f"http://{hostname_of(brief.start)}":
            brief.access = replace(brief.access, origin=origin_of(brief.start))


def _answered(
    old: Entry, state: UrlState, reason: str, detail: str, status: int | None, holding: Holding | None = None
) -> Entry:
    return Entry(state, old.depth, old.found_on, reason, detail, status, True, old.hops, holding)


def _canonical(crawl: Crawl, url: str, page: Fetched) -> str | None:
    """Templates that give every page the home page as its canonical URL would fold a whole site into one result."""
    named = page.canonical
    if named is None or not crawl.brief.follows or crawl.scope.refusal(named):
        return None
    path = urlsplit(named).path
    is_home = named == crawl.brief.start or named == f"{origin_of(named)}/"
    own = urlsplit(url).path
    same_place = own.rstrip("/") == path.rstrip("/") or own.startswith(f"{path}index.")
    return None if is_home and not same_place else named

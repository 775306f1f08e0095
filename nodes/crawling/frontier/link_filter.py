"""Decides which of the links that a crawl finds join its queue: by scope, depth, nofollow and the trap rules."""

from collections.abc import Callable, Iterable

from msgspec.structs import replace

from nodes.crawling.frontier.catalog import Catalog
from nodes.crawling.frontier.queues import HostQueues
from nodes.crawling.frontier.state import Crawl, UrlEntry
from rmi.limits import crawls as limits
from rmi.visits import Skipped

LinkCheck = Callable[[list[str]], dict[str, Skipped]]
"""Takes the new links that are in scope, and returns those that it refuses."""

NOFOLLOW = Skipped("nofollow", "Every link to it is marked nofollow.")


def past_max_pages(crawl: Crawl) -> Skipped:
    most = crawl.record.settings.max_pages
    return Skipped("max_pages", f"The crawl had reached --max-pages {most}. Raise it to go on.")


class LinkFilter:
    def __init__(self, queues: HostQueues, catalog: Catalog) -> None:
        self._queues = queues
        self._catalog = catalog

    def offer(self, crawl: Crawl, links: list[str], found: UrlEntry, check: LinkCheck | None = None) -> None:
        """Queues or refuses the links that are new to this round. `found` is the entry that they are queued with."""
        entries = crawl.entries
        if crawl.record.settings.depth is not None:
            self._shorten_depths(crawl, links, found)
        for url in crawl.stale.keys() & links if crawl.stale else ():
            if entries[url].reason == "trap":
                crawl.set(replace(entries[url], stale=False), url)
            else:
                self.requeue(crawl, url)
        if crawl.counts["skipped", "nofollow"]:
            new = [url for url in links if url not in entries or entries[url].reason == "nofollow"]
        else:
            new = [url for url in links if url not in entries]
        if (new or check) and len(entries) < limits.CRAWL_URLS:
            self._filter(crawl, new, found, check)

    def refuse(self, crawl: Crawl, links: list[str], found: UrlEntry, refusal: Skipped) -> None:
        """Records why those that are new are not followed."""
        if new := [url for url in links if url not in crawl.entries]:
            self._filter(crawl, new, found, lambda urls: dict.fromkeys(urls, refusal))

    def queue(self, crawl: Crawl, urls: list[str], entry: UrlEntry) -> None:
        crawl.set(entry, *urls)
        if crawl.ended:
            crawl.update(ended_at=None)
        for url in urls:
            self._queues.push(crawl.id, url, entry.depth)

    def requeue(self, crawl: Crawl, url: str) -> None:
        old = crawl.entries[url]
        entry = UrlEntry("queued", old.depth, old.found_on, hops=old.hops, index=old.index, pending=old.pending)
        self.queue(crawl, [url], entry)

    def move_scope(self, crawl: Crawl, base: str) -> None:
        """Also queues the URLs that only the old scope kept out."""
        crawl.update(scope_base=base)
        for url, entry in list(crawl.entries.items()):
            if entry.reason == "scope" and self.refusal(crawl, url, entry.depth) is None:
                self.requeue(crawl, url)

    def refusal(self, crawl: Crawl, url: str, depth: int) -> Skipped | None:
        """Why the crawl's settings leave the URL out, if they do."""
        record = crawl.record
        if not record.follows or url == record.start or url in record.start_redirects:
            return None
        if refusal := crawl.scope.refusal(url):
            return refusal
        most = record.settings.depth
        if most is not None and depth > most:
            return Skipped("depth", f"It is more than --depth {most} links from the start. Raise --depth to reach it.")
        return None

    def _filter(self, crawl: Crawl, urls: Iterable[str], found: UrlEntry, check: LinkCheck | None) -> None:
        refusals = {url: self.refusal(crawl, url, found.depth) for url in urls}
        if check:
            refusals.update(check([url for url, refusal in refusals.items() if refusal is None]))
        groups: dict[Skipped | None, list[str]] = {}
        for url, refusal in refusals.items():
            groups.setdefault(refusal, []).append(url)
        for refusal, group in groups.items():
            if refusal is None:
                self.queue(crawl, group, found)
            else:
                crawl.set(replace(found, state="skipped", reason=refusal.reason, detail=refusal.detail), *group)

    def _shorten_depths(self, crawl: Crawl, links: list[str], found: UrlEntry) -> None:
        """Answers come in any order, so a URL may first be found by a long path. Its depth is that of the shortest."""
        work = [(links, found)]
        while work:
            links, found = work.pop()
            for url in links:
                entry = crawl.entries.get(url)
                if entry is None or entry.depth <= found.depth:
                    continue
                if entry.reason == "depth":
                    self._filter(crawl, [url], found, None)
                    continue
                crawl.set(replace(entry, depth=found.depth, found_on=found.found_on), url)
                if entry.index and entry.index.role == "redirect" and entry.index.target:
                    work.append(([entry.index.target], UrlEntry("queued", found.depth, url)))
                elif entry.index and (record := self._catalog.record(crawl, url)):
                    work.append((record.page.links, UrlEntry("queued", found.depth + 1, url)))

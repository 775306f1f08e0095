"""Which of the links that a crawl meets join its queue."""

from collections.abc import Callable, Iterable

from msgspec.structs import replace

from nodes.crawling.frontier.catalog import Catalog
from nodes.crawling.frontier.queues import Frontier
from nodes.crawling.frontier.state import Crawl, Entry
from rmi.limits import crawls as limits
from rmi.visits import Skipped

Screen = Callable[[list[str]], dict[str, Skipped]]
_NOFOLLOW = Skipped("nofollow", "Every link to it is marked nofollow. Enqueue it to crawl it all the same.")


class Admission:
    def __init__(self, frontier: Frontier, catalog: Catalog) -> None:
        self._frontier = frontier
        self._catalog = catalog

    def offer(self, crawl: Crawl, links: list[str], found: Entry, screen: Screen | None = None) -> None:
        """Queues or refuses the links that are new to the crawl. `found` is the entry that they would wait with."""
        entries = crawl.entries
        if crawl.brief.settings.depth is not None:
            self._shorten(crawl, links, found)
        if crawl.counts["skipped", "nofollow"]:
            new = [url for url in links if url not in entries or entries[url].reason == "nofollow"]
        else:
            new = [url for url in links if url not in entries]
        if (new or screen) and len(entries) < limits.CRAWL_URLS:
            self._judge(crawl, new, found, screen)

    def note_nofollow(self, crawl: Crawl, links: list[str], found: Entry) -> None:
        if new := [url for url in links if url not in crawl.entries]:
            self._judge(crawl, new, found, lambda urls: dict.fromkeys(urls, _NOFOLLOW))

    def queue(self, crawl: Crawl, urls: list[str], entry: Entry) -> None:
        crawl.set(entry, urls)
        crawl.brief.ended_at = None
        self._catalog.touched.add(crawl)
        for url in urls:
            self._frontier.push(crawl.id, url, entry.depth)

    def requeue(self, crawl: Crawl, url: str) -> None:
        old = crawl.entries[url]
        self.queue(crawl, [url], Entry("queued", old.depth, old.found_on, hops=old.hops, holding=old.holding))

    def rescope(self, crawl: Crawl, base: str) -> None:
        """Moves the scope, and queues the URLs that only the old one kept out."""
        crawl.rescope(base)
        for url, entry in list(crawl.entries.items()):
            if entry.reason == "scope" and self.refusal(crawl, url, entry.depth) is None:
                self.requeue(crawl, url)

    def refusal(self, crawl: Crawl, url: str, depth: int) -> Skipped | None:
        if not crawl.brief.follows or url == crawl.brief.start or url in crawl.brief.way:
            return None
        if refusal := crawl.scope.refusal(url):
            return refusal
        most = crawl.brief.settings.depth
        if most is not None and depth > most:
            return Skipped("depth", f"It is more than --depth {most} links from the start. Raise --depth to reach it.")
        return None

    def _judge(self, crawl: Crawl, urls: Iterable[str], found: Entry, screen: Screen | None) -> None:
        verdicts = {url: self.refusal(crawl, url, found.depth) for url in urls}
        if screen:
            verdicts.update(screen([url for url, refusal in verdicts.items() if refusal is None]))
        groups: dict[Skipped | None, list[str]] = {}
        for url, refusal in verdicts.items():
            groups.setdefault(refusal, []).append(url)
        for refusal, group in groups.items():
            if refusal is None:
                self.queue(crawl, group, found)
            else:
                crawl.set(replace(found, state="skipped", reason=refusal.reason, detail=refusal.detail), group)

    def _shorten(self, crawl: Crawl, links: list[str], found: Entry) -> None:
        """Answers come in any order, so a URL may be met by a long way first. Its depth is that of the shortest."""
        work = [(links, found)]
        while work:
            links, found = work.pop()
            for url in links:
                entry = crawl.entries.get(url)
                if entry is None or entry.depth <= found.depth:
                    continue
                if entry.reason == "depth":
                    self._judge(crawl, [url], found, None)
                    continue
                crawl.set(replace(entry, depth=found.depth, found_on=found.found_on), [url])
                if entry.holding and entry.holding.role == "redirect" and entry.holding.target:
                    work.append(([entry.holding.target], Entry("queued", found.depth, url)))
                elif entry.holding and (record := self._catalog.record(url)):
                    work.append((record.page.links, Entry("queued", found.depth + 1, url)))

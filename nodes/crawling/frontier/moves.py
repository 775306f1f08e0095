"""Checks where a mass of permanent redirects leads, before the pages that they would replace are given up.

A few of the targets are fetched as previews, which are not indexed.
"""

from itertools import islice

from nodes.crawling.frontier.catalog import Catalog
from nodes.crawling.frontier.link_filter import LinkFilter
from nodes.crawling.frontier.state import Crawl, UrlEntry, follow_chain
from nodes.crawling.policy.mass_change import LookAlikes, Rewrite
from nodes.crawling.policy.scope import start_moved
from rmi.limits import crawls as limits
from rmi.limits.fetching import REDIRECTS
from rmi.visits import Fetched, Redirected


class Moves:
    def __init__(self, catalog: Catalog, links: LinkFilter) -> None:
        self._catalog = catalog
        self._links = links

    def queue_previews(self, crawl: Crawl) -> bool:
        """Whether there are any to wait for."""
        for source, chain in self._sample(crawl).items():
            target, entry = chain[-1], crawl.entries.get(chain[-1])
            in_reach = start_moved(source, target) or not crawl.scope.refusal(target)
            if in_reach and len(chain) <= REDIRECTS and target not in crawl.previews and not (entry and entry.index):
                crawl.previews[target] = None
                self._links.queue(crawl, [target], UrlEntry("queued", crawl.entries[source].depth, source))
        return bool(crawl.queued)

    def lead_to_pages(self, crawl: Crawl) -> bool:
        """Whether most of the sampled redirects end in a page with text of its own."""
        sample, rewrites = self._sample(crawl), []
        for source, chain in sample.items():
            old, known = self._catalog.record(crawl, source), self._catalog.record(crawl, chain[-1])
            new = known.page if known else crawl.previews.get(chain[-1])
            if old and isinstance(new, Fetched) and not new.unindexed:
                rewrites.append(Rewrite(source, old.page, new))
        look_alikes = LookAlikes(rewrites)
        return 2 * sum(rewrite not in look_alikes for rewrite in rewrites) >= len(sample)

    def _sample(self, crawl: Crawl) -> dict[str, list[str]]:
        """Some of the moved pages, each with its known redirect chain. A single change needs no check."""

        def target_of(url: str) -> str | None:
            entry, preview = crawl.entries.get(url), crawl.previews.get(url)
            if entry and entry.pending:
                return entry.pending.target
            if entry and entry.index:
                return entry.index.alias_of if entry.index.role == "redirect" else None
            return preview.target if isinstance(preview, Redirected) else None

        if len(crawl.undecided) < 2:
            return {}
        entries = ((url, crawl.entries[url]) for url in crawl.undecided)
        moved = (url for url, entry in entries if entry.is_page and entry.pending and entry.pending.cause == "moved")
        return {url: follow_chain(url, target_of) for url in islice(moved, limits.PREVIEWED_MOVES)}

"""The frontier: which URL to fetch next, and what each answer changes. It runs in the gateway and in site tools.

`Frontier` is the only way in, and the other names here only read. Inside, a reported page passes through the
modules in one direction: scheduler, holdback, outcomes, duplicates, link_filter, catalog, state.
"""

from nodes.crawling.frontier.frontier import Changes, Frontier
from nodes.crawling.frontier.state import CrawlView, UrlEntry, follow_chain

__all__ = ["Changes", "CrawlView", "Frontier", "UrlEntry", "follow_chain"]

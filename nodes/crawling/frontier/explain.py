"""A crawl told to its user: its counts, its pages, and a sentence for each URL."""

from collections import Counter

from nodes.crawling.frontier.catalog import Catalog
from nodes.crawling.frontier.state import Crawl, Entry
from nodes.crawling.seed import flags_of
from nodes.crawling.urls import host_of
from rmi.crawls import CrawledPage, CrawlInfo, PageLinks, ReasonCount, Why
from rmi.limits import crawls as limits
from rmi.limits.fetching import REDIRECTS


def summary(crawl: Crawl, searchable: bool = True, obstacle: str | None = None) -> CrawlInfo:
    """`obstacle` is what, outside the crawl, keeps it from being done."""
    brief = crawl.brief
    states: Counter[str] = Counter()
    for (state, reason), count in crawl.counts.items():
        states["outside" if reason == "scope" else state] += count
    done = brief.ended_at is not None and searchable
    return CrawlInfo(
        id=crawl.id,
        url=brief.url,
        state="done" if done else "paused" if brief.paused else "running",
        indexed=crawl.pages,
        queued=crawl.queued,
        skipped=states["skipped"],
        failed=states["failed"],
        redirected=states["redirected"],
        duplicates=states["duplicate"],
        outside=states["outside"],
        visited=len(crawl.visited),
        scope=brief.settings.scope,
        every=brief.settings.every,
        flags=flags_of(brief.settings) if brief.follows else [],
        reasons=[ReasonCount(*key, count) for key, count in crawl.counts.most_common() if count and key[1]],
        note=(None if done else obstacle) or _note(crawl),
    )


def explain(crawl: Crawl, url: str, catalog: Catalog) -> Why:
    entry = crawl.entries[url]
    state = entry.state
    if entry.holding and entry.holding.role == "page":
        state = "indexed"
        sentence = "It is in the index."
        if entry.state == "failed":
            sentence = f"It is in the index as it was last read. The latest check failed: {entry.detail}"
    elif state == "queued":
        sentence = f"It is waiting its turn. {crawl.trouble or ''}".strip()
        if crawl.brief.paused:
            sentence = f"It is waiting in a paused crawl, until `googol resume {crawl.id}`."
    elif state == "duplicate":
        sentence = f"It is a duplicate of {catalog.final(url)}, which is indexed and counts its links."
    elif state == "redirected":
        sentence = _redirect_sentence(crawl, url)
    else:
        sentence = entry.detail
    if entry.found_on:
        sentence = f"{sentence} Found on {entry.found_on}"
    return Why(url, state, sentence, entry.found_on, crawl.id)


def explain_unmet(url: str, nearby: list[tuple[Crawl, str]]) -> Why:
    """For a URL that no crawl has met. `nearby` pairs the crawls of its host with its spelling there."""
    for crawl, spelling in nearby:
        if crawl.scope.refusal(spelling) is None:
            yet = "" if crawl.brief.ended_at is not None else " so far"
            sentence = f"It is in the scope of crawl {crawl.id}, but no page or sitemap read{yet} links to it."
            return Why(spelling, "unknown", f"{sentence} Link to it, or: googol enqueue {spelling}", crawl=crawl.id)
    for crawl, spelling in nearby:
        if refusal := crawl.scope.refusal(spelling):
            sentence = f"No crawl has met it, and crawl {crawl.id} would leave it out: {refusal.detail}"
            return Why(spelling, "unknown", sentence, crawl=crawl.id)
    return Why(url, "unknown", f"No crawl covers its site. Add it with: googol enqueue {url}")


def destination(crawl: Crawl, url: str) -> tuple[str, Entry]:
    """Where a URL's redirects end in this crawl."""
    entry = crawl.entries[url]
    for _ in range(REDIRECTS + 1):
        target = entry.holding.target if entry.state == "redirected" and entry.holding else None
        if target is None or target not in crawl.entries:
            break
        url, entry = target, crawl.entries[target]
    return url, entry


def crawled_page(crawl: Crawl, url: str, catalog: Catalog, with_links: bool = True) -> CrawledPage:
    """Links are internal when they stay on the page's host."""
    entry = crawl.entries[url]
    title, links, assets = "", [], []
    if entry.holding and entry.holding.role == "redirect" and entry.holding.target:
        links = [entry.holding.target]
    elif entry.holding and (record := catalog.record(url)):
        page = record.page
        title, links, assets = page.title, page.links + page.nofollow, page.assets
    split = PageLinks([], [])
    if not with_links:
        return CrawledPage(url, entry.status, title, split, [])
    host = host_of(url)
    here = (f"http://{host}/", f"https://{host}/")
    for link in links:
        (split.internal if link.startswith(here) else split.external).append(link)
    return CrawledPage(url, entry.status, title, split, assets)


def _redirect_sentence(crawl: Crawl, url: str) -> str:
    holding = crawl.entries[url].holding
    end, last = destination(crawl, url)
    if end == url and holding:
        return f"It redirects to {holding.target}."
    if last.state in ("skipped", "failed"):
        return f"It redirects to {end}, which this crawl did not index: {last.detail}"
    return f"It redirects to {end}."


def _note(crawl: Crawl) -> str | None:
    brief, counts = crawl.brief, crawl.counts
    if brief.ended_at is None:
        return f"Paused. Go on with: googol resume {crawl.id}" if brief.paused else crawl.trouble
    if walled := counts["failed", "wall"]:
        return (
            f"{walled:,} pages now lead to one page, as with an expired login or maintenance, so they stay as they "
            "were last read. If the site has really changed so, forget the crawl and enqueue it again."
        )
    if brief.follows and brief.url in crawl.entries:
        end, last = destination(crawl, brief.url)
        if last.state == "failed" and crawl.pages and last.holding:
            return f"The start page could not be checked, and the pages stay as they were last read: {last.detail}"
        if not crawl.pages and last.reason == "scope":
            return f"Nothing was indexed: {brief.url} redirects to {end}, another site. To crawl that, enqueue it."
        if not crawl.pages:
            return f"Nothing was indexed from {end}: {last.detail or 'it leads to no page.'}"
    if trapped := counts["skipped", "trap"]:
        return f"It met a crawler trap that would never end. URLs left out: {trapped:,}."
    if left := counts["skipped", "max_pages"]:
        return f"It stopped at --max-pages {brief.settings.max_pages}. URLs left: {left:,}."
    if len(crawl.entries) >= limits.CRAWL_URLS:
        return f"It met {limits.CRAWL_URLS:,} URLs, which is the limit, and took no more links."
    return None

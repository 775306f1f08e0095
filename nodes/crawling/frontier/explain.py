"""Describes a crawl to its user: its counts and health, its pages, and a sentence for each URL. It changes nothing."""

from collections import Counter
from collections.abc import Callable, Collection
from datetime import UTC, datetime
from itertools import islice
from typing import NamedTuple

from nodes.crawling.frontier.catalog import Catalog
from nodes.crawling.frontier.state import Crawl, UrlEntry
from nodes.crawling.policy.mass_change import is_mass_change
from nodes.crawling.policy.next_steps import next_step
from nodes.crawling.policy.retries import late_retry_wait
from nodes.crawling.policy.robots import Robots
from nodes.crawling.seed import other_slash
from nodes.crawling.urls import host_of, origin_of
from rmi.crawl_settings import flags_of
from rmi.crawls import CrawledPage, CrawlInfo, Health, PageLinks, ReasonCount, UrlState, Why
from rmi.limits import crawls as limits
from rmi.limits.sessions import LOGIN_TRIES

_MOST_TELLING_FIRST: list[UrlState] = ["indexed", "duplicate", "redirected", "queued", "failed", "skipped"]
_URLS_READ_FOR_CAUSE = 200
_LAST_DATE = datetime(9999, 1, 1, tzinfo=UTC).timestamp()


class NextRun(NamedTuple):
    time: float
    is_retry: bool


def health_of(crawl: Crawl) -> Health:
    if crawl.held:
        return "attention"
    if not crawl.ended:
        return "ok"
    unmatched = crawl.counts["skipped", "no_match"]  # Stories that were read as intended, and lack the words.
    if not crawl.pages and not unmatched:
        return "failed"
    if crawl.counts["failed", "login"]:
        return "attention"
    fetched, failures = crawl.counts["indexed", ""] + unmatched, len(crawl.failures)
    return "attention" if is_mass_change(failures, fetched + failures) or (failures and not fetched) else "ok"


def next_run_of(crawl: Crawl) -> NextRun | None:
    """The next scheduled round or late retry, whichever comes first."""
    record, runs = crawl.record, []
    if record.ended_at is None or record.paused:
        return None
    if record.settings.every:
        runs.append(NextRun((record.round_ended_at or record.ended_at) + record.settings.every, False))
    wait = late_retry_wait(record.retries)
    if wait and (record.sitemap_failure or crawl.retryable):
        runs.append(NextRun(record.ended_at + wait, True))
    return min(runs, default=None)


def summary(crawl: Crawl, searchable: bool, obstacle: str | None) -> CrawlInfo:
    record, health, next_run = crawl.record, health_of(crawl), next_run_of(crawl)
    states: Counter[str] = Counter()
    for (state, reason), count in crawl.counts.items():
        states["outside" if reason == "scope" else state] += count
    done = crawl.ended and searchable
    cause, sample_urls = _cause(crawl) if health != "ok" else (None, [])
    notes = [(None if done else obstacle) or _note(crawl, health, sample_urls)]
    if crawl.held and crawl.ended:
        notes.append(f"If the site really changed, `googol recrawl {crawl.id} --accept` applies the changes.")
    if record.login_stopped:
        credentials = "the password or --header" if record.has_header_login else "--login-field"
        advice = f"Correct {credentials}, or try once more with `googol recrawl {crawl.id}`."
        notes.append(f"No more tries are made, so that the account is not locked. {advice}")
    elif record.refusals >= LOGIN_TRIES:
        refusal = f"URLs that begin with {record.refused_prefix} refuse the credentials, which may be wrong."
        notes.append(f"{refusal} They are not sent there again until `googol recrawl {crawl.id}`.")
    if record.paused:
        notes.append(f"It is paused. `googol resume {crawl.id}` continues it.")
    return CrawlInfo(
        id=crawl.id,
        url=record.url,
        state="done" if done else "paused" if record.paused else "running",
        indexed=crawl.pages,
        queued=crawl.queued,
        skipped=states["skipped"],
        failed=states["failed"],
        redirected=states["redirected"],
        duplicates=states["duplicate"],
        outside=states["outside"],
        visited=len(crawl.arrivals),
        scope=record.settings.scope,
        every=record.settings.every,
        flags=flags_of(record.settings) if record.follows else [],
        reasons=[ReasonCount(*key, count) for key, count in crawl.counts.most_common() if count and key[1]],
        note=" ".join(filter(None, notes)) or None,
        visibility="private" if record.private else "public",
        health=health,
        cause=cause,
        sample_urls=sample_urls,
        held=len(crawl.held),
        last_run=_iso_time(record.round_ended_at or record.ended_at),
        next_run=_iso_time(next_run.time if next_run else None),
        paused=record.paused,
        editable=record.follows,
    )


def why(
    spellings: list[str], crawls: Collection[Crawl], catalog: Catalog, robots: Callable[[Crawl, str], Robots | None]
) -> Why:
    if known := [explain(crawl, url, catalog) for url in spellings for crawl in crawls if url in crawl.entries]:
        return min(known, key=lambda answer: _MOST_TELLING_FIRST.index(answer.state))
    for near in map(other_slash, spellings):
        if crawl := next((crawl for crawl in crawls if near in crawl.entries), None):
            sentence = explain(crawl, near, catalog).reason
            return Why(spellings[-1], "unknown", f"No crawl has met it, but one has met {near}: {sentence}")
    following = [crawl for crawl in crawls if crawl.record.follows]
    nearby = [(crawl, url) for url in spellings for crawl in following if host_of(crawl.record.start) == host_of(url)]
    for crawl, url in sorted(nearby, key=lambda pair: pair[0].scope.refusal(pair[1]) is not None):
        rules = None if crawl.record.settings.ignore_robots else robots(crawl, origin_of(url))
        if refusal := crawl.scope.refusal(url) or (rules.refusal(url) if rules else None):
            detail = f"{refusal.detail} {next_step(refusal.reason, False, crawl.id)}".strip()
            sentence = f"No crawl has met it, and crawl {crawl.id} would leave it out: {detail}"
        else:
            so_far = "" if crawl.ended else " so far"
            sentence = (
                f"It is in the scope of crawl {crawl.id}, but no page or sitemap read{so_far} "
                f"links to it. Link to it, or add it with `googol enqueue {url}`."
            )
        return Why(url, "unknown", sentence, crawl=crawl.id)
    return Why(spellings[0], "unknown", f"No crawl covers its site. Add it with `googol enqueue {spellings[0]}`.")


def explain(crawl: Crawl, url: str, catalog: Catalog) -> Why:
    entry = crawl.entries[url]
    state = "indexed" if entry.is_page else entry.state
    if entry.reason == "held":
        sentence = f"It stays as it was last read, because its change is held back with many others: {entry.detail}"
    elif entry.reason == "pending":
        sentence = f"It stays as it was last read until the end of this round: {entry.detail}"
    elif entry.is_page and entry.state == "failed":
        sentence = f"It is in the index as it was last read. The latest check failed: {_with_next_step(crawl, entry)}"
    elif entry.is_page:
        sentence = "It is in the index."
    elif state == "queued" and crawl.record.paused:
        sentence = f"It is waiting in a paused crawl. `googol resume {crawl.id}` continues it."
    elif state == "queued":
        sentence = f"It is waiting its turn. {crawl.waiting_for or ''}".strip()
    elif state == "duplicate":
        sentence = f"It is a duplicate of {catalog.resolve(crawl, url)}, which is indexed and counts its links."
    elif state == "redirected":
        sentence = _redirect_sentence(crawl, url)
    else:
        sentence = _with_next_step(crawl, entry)
    return Why(url, state, sentence, entry.found_on, crawl.id)


def crawled_page(crawl: Crawl, url: str, catalog: Catalog, with_links: bool) -> CrawledPage:
    """Links are internal when they stay on the page's host."""
    entry = crawl.entries[url]
    title, links, assets = "", [], []
    if entry.index and entry.index.role == "redirect" and entry.index.target:
        links = [entry.index.target]
    elif entry.index and (record := catalog.record(crawl, url)):
        page = record.page
        title, links, assets = page.title, page.links + page.nofollow, page.assets
    split = PageLinks([], [])
    if not with_links:
        return CrawledPage(url, entry.status, title, split, [])
    same_host = (f"http://{host_of(url)}/", f"https://{host_of(url)}/")
    for link in links:
        (split.internal if link.startswith(same_host) else split.external).append(link)
    return CrawledPage(url, entry.status, title, split, assets)


def _with_next_step(crawl: Crawl, entry: UrlEntry) -> str:
    if entry.found_on is None and entry.reason in ("http_404", "http_410"):
        return f"{entry.detail} Check the address."
    return f"{entry.detail} {next_step(entry.reason, entry.state == 'failed', crawl.id)}".strip()


def _iso_time(seconds: float | None) -> str | None:
    if seconds is None:
        return None
    return datetime.fromtimestamp(min(seconds, _LAST_DATE), UTC).isoformat(timespec="seconds")


def _cause(crawl: Crawl) -> tuple[str | None, list[str]]:
    """The most frequent reason why the crawl is not healthy, and a few URLs that have it."""
    urls = list(islice(crawl.held or crawl.failures, _URLS_READ_FOR_CAUSE))
    if crawl.counts["failed", "login"]:
        urls = list(islice((url for url in crawl.failures if crawl.entries[url].reason == "login"), limits.SAMPLE_URLS))
    elif not crawl.pages and crawl.record.url in crawl.entries:
        urls = [crawl.destination(crawl.record.url)[0]]
    by_cause: dict[str, list[str]] = {}
    for url in urls:
        entry = crawl.entries[url]
        by_cause.setdefault(entry.pending.cause if entry.pending else entry.reason, []).append(url)
    cause = max(by_cause, key=lambda cause: len(by_cause[cause]), default="")
    return cause or None, by_cause.get(cause, [])[: limits.SAMPLE_URLS]


def _redirect_sentence(crawl: Crawl, url: str) -> str:
    status = crawl.entries[url].index
    end, last = crawl.destination(url)
    if end == url and status:
        return f"It redirects to {status.target}."
    if last.state in ("skipped", "failed"):
        return f"It redirects to {end}, which this crawl did not index: {_with_next_step(crawl, last)}"
    return f"It redirects to {end}."


def _note(crawl: Crawl, health: Health, sample_urls: list[str]) -> str | None:
    record, counts = crawl.record, crawl.counts
    detail = crawl.entries[sample_urls[0]].detail if sample_urls else ""
    if record.paused and not crawl.ended:
        return None
    if crawl.held and (crawl.ended or not crawl.waiting_for):
        held = (
            f"The changes to {len(crawl.held):,} of {crawl.pages:,} pages are held back, and the pages stay searchable"
        )
        return f"{held}. One of them: {detail}" if crawl.ended else f"{held} while they are checked again."
    if not crawl.ended:
        return crawl.waiting_for
    if health == "attention":
        retry = " They will be tried again." if (run := next_run_of(crawl)) and run.is_retry else ""
        return f"URLs that could not be fetched: {len(crawl.failures):,}. Indexed pages stay. {detail}{retry}"
    if record.follows and record.url in crawl.entries:
        end, last = crawl.destination(record.url)
        if last.state == "failed" and crawl.pages and last.index:
            return f"The start page could not be checked, and stays as it was last read: {last.detail}"
        if not crawl.pages and last.reason == "scope":
            advice = f"To crawl that, use `googol enqueue {end}`."
            return f"Nothing was indexed: {record.url} redirects to {end}, another site. {advice}"
        if not crawl.pages:
            return f"Nothing was indexed from {end}: {_with_next_step(crawl, last) or 'it leads to no page.'}"
    if not crawl.pages:
        return "None of its URLs gave a page to index."
    if record.browser_problem:
        return f"Some pages need JavaScript and were not rendered, since {record.browser_problem}"
    if trapped := counts["skipped", "trap"]:
        return f"It met a crawler trap that would never end. URLs left out: {trapped:,}."
    if left := counts["skipped", "max_pages"]:
        return f"It stopped at --max-pages {record.settings.max_pages}. URLs left: {left:,}."
    if len(crawl.entries) >= limits.CRAWL_URLS:
        return f"It met {limits.CRAWL_URLS:,} URLs, which is the limit, and took no more links."
    return record.sitemap_failure or record.sitemap_problem

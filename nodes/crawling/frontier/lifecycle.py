"""A crawl's lifecycle: its start, its rounds and retries, changes of its settings, pausing and forgetting."""

from collections.abc import Callable, Iterable

from msgspec.structs import replace

from nodes.crawling.frontier.catalog import Catalog
from nodes.crawling.frontier.explain import health_of, next_run_of
from nodes.crawling.frontier.holdback import HoldBack
from nodes.crawling.frontier.link_filter import LinkFilter, past_max_pages
from nodes.crawling.frontier.outcomes import Outcomes
from nodes.crawling.frontier.queues import HostQueues
from nodes.crawling.frontier.registry import Registry
from nodes.crawling.frontier.state import DROPPED, Crawl, UrlEntry
from nodes.crawling.frontier.tasks import Tasks
from nodes.crawling.policy.logins import has_secret_parameter
from nodes.crawling.policy.robots import Robots
from nodes.crawling.policy.scope import start_moved
from nodes.crawling.policy.session import Session
from nodes.crawling.seed import Seed, over_http
from nodes.crawling.settings import host_networks, sends_credentials
from nodes.crawling.urls import host_of, normalize, origin_of
from rmi.crawls import CrawlSettings
from rmi.limits import crawls as limits
from rmi.visits import Access, SitemapFile

_SEED = UrlEntry("queued", 0)


class Lifecycle:
    def __init__(
        self,
        registry: Registry,
        queues: HostQueues,
        catalog: Catalog,
        links: LinkFilter,
        outcomes: Outcomes,
        holdback: HoldBack,
        tasks: Tasks,
        wall_clock: Callable[[], float],
    ) -> None:
        self._registry = registry
        self._queues = queues
        self._catalog = catalog
        self._links = links
        self._outcomes = outcomes
        self._holdback = holdback
        self._tasks = tasks
        self._wall_clock = wall_clock

    def start(self, seed: Seed) -> Crawl:
        crawl = self._registry.find(*seed.spellings)
        if crawl is None:
            crawl = self._registry.create(seed.url, seed.settings, seed.access)
            # Whoever can block https must not be sent a login in the clear.
            crawl.update(try_http=seed.try_http and not crawl.record.login and not has_secret_parameter(seed.url))
            self._links.queue(crawl, [seed.url], _SEED)
            return crawl
        record = crawl.record
        if not record.follows or (
            seed.settings != record.settings and (seed.whole or seed.settings != CrawlSettings())
        ):
            self._change_settings(crawl, seed)
        elif crawl.ended and not crawl.pages:
            self.allow_networks(crawl, seed.access.networks)
            self.begin_round(crawl)
        return crawl

    def add_urls(
        self,
        label: str,
        notes: dict[str, str],
        settings: CrawlSettings,
        access: Access,
        words: tuple[str, ...],
        site: str,
    ) -> Crawl:
        crawl = self._registry.find(label) or self._registry.create(label, settings, access, False, words)
        given = {url: note for url, note in notes.items() if note}
        crawl.update(
            settings=settings, access=access, notes=crawl.record.notes | given, start=site or crawl.record.start
        )
        if settings.ignore_robots:
            crawl.listed_hosts.update(host_of(url).removeprefix("www.") for url in notes)
        for url in notes.keys() & crawl.entries.keys():
            end, entry = crawl.destination(url)
            if entry.state in ("skipped", "failed"):
                self._links.requeue(crawl, end)
        self._links.offer(crawl, list(notes), _SEED)
        return crawl

    def allow_networks(self, crawl: Crawl, networks: Iterable[str]) -> None:
        access = crawl.record.access
        crawl.update(access=replace(access, networks=tuple(sorted({*access.networks, *networks}))))

    def resume_loaded(self, crawl: Crawl) -> None:
        if crawl.ended:
            return
        push, number = self._queues.push, crawl.id
        for url, entry in crawl.entries.items():
            if entry.state == "queued":
                push(number, url, entry.depth)
        self._reopen(crawl)
        crawl.mark_changed()

    def begin_round(self, crawl: Crawl, new_settings: bool = False) -> None:
        """Queues the crawl's pages and its seed. Its other URLs are checked only if a link still leads to them."""
        self._reset(crawl)
        record = crawl.record
        room = record.settings.max_pages or limits.CRAWL_URLS
        for url, entry in list(crawl.entries.items()):
            if record.follows and not entry.index and entry.reason != "trap":
                crawl.set(DROPPED, url)
                continue
            refusal = None if url == record.url else self._links.refusal(crawl, url, entry.depth)
            if not refusal and entry.is_page:
                room -= 1
                refusal = past_max_pages(crawl) if room < 0 else None
            if (
                refusal
                and refusal.reason == "scope"
                and not new_settings
                and self._catalog.owners(crawl, url) == [crawl]
            ):
                # The site moved the scope, by redirecting its start page.
                self._holdback.submit(crawl, url, refusal)
            elif refusal:
                self._outcomes.apply(crawl, url, refusal)
            elif _must_be_checked(entry) or not record.follows:
                self._links.requeue(crawl, url)
            else:
                crawl.set(replace(entry, stale=True, requested=False, transient=False), url)
        if record.follows:
            self._links.offer(crawl, [record.url], _SEED)

    def start_if_due(self, crawl: Crawl) -> None:
        now, next_run = self._wall_clock(), next_run_of(crawl)
        # A crawl that ended in the future shows that the clock was set back.
        if next_run is None or (crawl.record.ended_at or 0) <= now < next_run.time:
            return
        if not next_run.is_retry:
            self.begin_round(crawl)
            return
        crawl.update(ended_at=None, retries=crawl.record.retries + 1, sitemap_failure=None)
        crawl.sitemaps = None
        for url in list(crawl.retryable):
            self._links.requeue(crawl, url)
        self._reopen(crawl)

    def pause(self, crawl: Crawl, paused: bool) -> None:
        crawl.update(paused=paused)
        self._queues.unblock(crawl.id)

    def forget(self, crawl: Crawl) -> None:
        self._reset(crawl)
        for url, entry in list(crawl.entries.items()):
            self._catalog.release(crawl, url, DROPPED if entry.pending else None)
        self._registry.remove(crawl)

    def fall_back_to_http(self, crawl: Crawl) -> None:
        url = over_http(crawl.record.url)
        self._reset(crawl)
        self._registry.rename(crawl, url)
        crawl.update(
            try_http=False, start=url, scope_base=url, access=replace(crawl.record.access, origin=origin_of(url))
        )
        crawl.set(DROPPED, *crawl.entries)
        self._links.queue(crawl, [url], _SEED)

    def read_sitemap(self, crawl: Crawl, url: str, sitemap: SitemapFile) -> None:
        """A site's sitemap lists all its folders, so pages outside the scope are not even recorded."""
        inside = [page for page in dict.fromkeys(sitemap.pages) if not crawl.scope.refusal(page)]
        self._links.offer(crawl, inside, UrlEntry("queued", 1, url))
        sites = (url, sitemap.url or url, crawl.record.start)
        self._tasks.add_sitemaps(
            crawl, [more for more in sitemap.sitemaps if any(start_moved(site, more) for site in sites)]
        )

    def advance(self, crawl: Crawl) -> None:
        """When a crawl has run out of URLs: reviews its pending changes, then reads its sitemaps, then ends it."""
        if crawl.record.settings.max_pages is not None:
            self._queues.unblock(crawl.id)
        if crawl in self._holdback.reviews or (crawl.undecided and not _is_busy(crawl)):
            self._holdback.review(crawl)
        if _is_busy(crawl) or crawl.undecided or crawl.ended or self._catalog.orphans:
            return
        if crawl.sitemaps is None:
            self._look_for_sitemaps(crawl)
        if not _is_busy(crawl):
            self._end(crawl)

    def _reopen(self, crawl: Crawl) -> None:
        """Fetches again what a round keeps only in memory: the start's robots.txt, and its cookies."""
        record = crawl.record
        if record.follows:
            self._tasks.add_site_file(crawl, f"{origin_of(record.start)}/robots.txt", "robots")
        for url in (*record.start_redirects, record.start) if record.start_sets_cookies else ():
            if (entry := crawl.entries.get(url)) and entry.state != "queued":
                self._links.requeue(crawl, url)

    def _change_settings(self, crawl: Crawl, seed: Seed) -> None:
        record = crawl.record
        # The schedule and the weight change nothing that is fetched or stored.
        before = record.settings
        if record.follows and replace(seed.settings, every=before.every, weight=before.weight) == before:
            crawl.update(settings=seed.settings)
            return
        loses_login = record.login and not sends_credentials(seed.settings)
        for url, entry in list(crawl.entries.items()):
            if loses_login:
                self._catalog.release(crawl, url, DROPPED)
            elif entry.pending:
                crawl.set(replace(entry, pending=None), url)
        self._registry.purge |= loses_login
        access = replace(seed.access, origin=record.access.origin or seed.access.origin)
        account = crawl.account
        crawl.update(follows=True, settings=seed.settings, access=access)
        # The seed lacks the address of a host whose lookup has just failed. That of an earlier login page must go.
        if not before.login or seed.settings.login == before.login or not host_networks(seed.access, seed.settings):
            self.allow_networks(crawl, host_networks(record.access, before))
        if crawl.account != account:
            crawl.update(login_stopped=None, login_tries=0, refusals=0)
        if seed.settings.ignore_robots != record.settings.ignore_robots:
            crawl.update(obeys_robots_anew=record.settings.ignore_robots)
        self._registry.classify(crawl)
        crawl.update(try_http=record.try_http and not crawl.record.login)
        self.begin_round(crawl, new_settings=True)

    def _reset(self, crawl: Crawl) -> None:
        crawl.update(round=crawl.record.round + 1, ended_at=None, retries=0, sitemap_failure=None)
        crawl.update(browser_problem="", sitemap_problem=None)
        crawl.reset_round()
        self._queues.drop(crawl.id)
        self._holdback.reviews.pop(crawl, None)

    def _end(self, crawl: Crawl) -> None:
        now, record = self._wall_clock(), crawl.record
        crawl.update(ended_at=now, round_ended_at=record.round_ended_at if record.retries else now)
        # Only the start's robots.txt is kept, for `why`. It is read again before the next request.
        home = origin_of(record.start)
        crawl.robots = {home: (crawl.robots[home][0], float("-inf"))} if home in crawl.robots else {}
        crawl.probe_urls.clear()
        if unopened := next(iter(crawl.session.unopened.values()), None):
            crawl.update(login_stopped=unopened.detail)
        # A site tool adds more URLs to a crawl that follows no link, and goes on in the same session.
        if record.follows:
            crawl.session = Session()
        if health_of(crawl) == "ok" and not record.sitemap_failure:
            crawl.update(obeys_robots_anew=False)
            for url in list(crawl.stale):
                self._catalog.release(crawl, url, DROPPED)

    def _look_for_sitemaps(self, crawl: Crawl) -> None:
        """Sitemaps come after the links, which give truer depths. A crawl with --depth reads none."""
        crawl.sitemaps = set()
        record, settings = crawl.record, crawl.record.settings
        if not record.follows or settings.depth is not None or crawl.pages >= (settings.max_pages or limits.CRAWL_URLS):
            return
        home = origin_of(record.start)
        for origin, (rules, _) in crawl.robots.items():
            if isinstance(rules, Robots) and (origin == home or settings.scope == "domain"):
                listed = (normalize(spelt, f"{origin}/") for spelt in [*rules.sitemaps, "/sitemap.xml"])
                self._tasks.add_sitemaps(crawl, [url for url in listed if url])
                if origin == home and record.scope_base.endswith("/") and "?" not in record.scope_base:
                    self._tasks.add_sitemaps(crawl, [f"{record.scope_base}sitemap.xml"])


def _is_busy(crawl: Crawl) -> bool:
    return bool(crawl.queued or crawl.site_files)


def _must_be_checked(entry: UrlEntry) -> bool:
    """Whether a new round requests the URL even if no link leads to it. Only that clears a failure of the login."""
    return entry.is_page or entry.pending is not None or entry.state == "queued" or entry.reason == "login"

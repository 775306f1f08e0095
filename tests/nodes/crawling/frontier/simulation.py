"""A frontier on a simulated web with a simulated clock, so that hours of crawling take no time."""

import zlib

from nodes.crawling.frontier import Frontier
from nodes.crawling.policy.mass_change import excerpt
from nodes.crawling.seed import Seed
from nodes.crawling.urls import origin_of
from rmi.crawls import CrawlSettings
from rmi.journal import Alias, Put, Remove, SetAudience
from rmi.pages import PackedPage
from rmi.visits import Access, Failed, Fetched, RobotsFile, Unchanged, Visit

NOT_FOUND = Failed("http_404", "The server answered 404.", 404)


def page(text, *links, canonical=None, title=None):
    version = f"{zlib.crc32(repr((text, links, canonical)).encode())}"
    fingerprint, sample = zlib.crc32(text.encode()), excerpt(title or "", text)
    return Fetched(
        200,
        title or "",
        list(links),
        [],
        [],
        fingerprint,
        canonical=canonical,
        etag=version,
        excerpt=sample,
        text_length=len(text),
    )


def text_of(outcome):
    return outcome.excerpt.removeprefix(outcome.title).strip() if isinstance(outcome, Fetched) else None


class Web:
    """`answers` maps a URL to an outcome, or to a function that gives one. Requests with a login get `members` first.

    `stored` is what the barrels would have: by URL and variant, an audience and a text or an alias's target.
    """

    def __init__(self, answers):
        self.answers = answers
        self.members = {}
        self.now = 0.0
        self.asked = []
        self.stored = {}
        self.rows = {}
        self.restart()

    def restart(self):
        self.frontier = Frontier(self.rows, lambda: self.now, lambda: 1e9 + self.now)
        self.apply()

    def start(self, url, whole=False, **settings):
        headers = tuple(tuple(header.split(": ")) for header in settings.get("headers", ()))
        crawl = self.frontier.start(Seed(url, CrawlSettings(**settings), Access(origin_of(url), headers), whole=whole))
        self.apply()
        return crawl

    def recrawl(self, crawl, accept=False):
        self.frontier.recrawl(crawl.id, accept)
        self.run()
        return self.summary(crawl)

    def forget(self, crawl):
        self.frontier.forget(crawl.id)
        self.apply()

    def summary(self, crawl):
        return self.frontier.summary(crawl.id)

    def why(self, crawl, url):
        return self.frontier.explain(crawl.id, url)

    def answer(self, task):
        self.asked.append((self.now, task.url))
        outcome = self.members.get(task.url) if task.access.headers else None
        outcome = outcome or self.answers.get(task.url, RobotsFile("") if task.kind == "robots" else NOT_FOUND)
        outcome = outcome() if callable(outcome) else outcome
        if isinstance(outcome, Fetched) and task.etag == outcome.etag:
            outcome = Unchanged()
        text = PackedPage(b"", text_of(outcome).encode()) if isinstance(outcome, Fetched) else None
        return Visit(task.crawl, task.round, task.url, task.kind, outcome, page=text)

    def report(self, worker, visits):
        self.frontier.report(worker, visits)
        self.apply()

    def apply(self):
        changes = self.frontier.take_changes()
        for key, value in changes.rows.items():
            if value is None:
                self.rows.pop(key, None)
            else:
                self.rows[key] = value
        for operation in changes.operations:
            key = operation.url, operation.variant
            match operation:
                case Put():
                    self.stored[key] = operation.audience, operation.page.text.decode(), None
                case Alias():
                    self.stored[key] = operation.audience, None, operation.target
                case SetAudience():
                    self.stored[key] = operation.audience, *self.stored[key][1:]
                case Remove():
                    del self.stored[key]

    def shown_to(self, viewers):
        shown = [
            (url, *rest) for (url, _), (audience, *rest) in self.stored.items() if audience in ("everyone", viewers)
        ]
        assert len(shown) == len({url for url, *_ in shown}), "two variants of one URL are shown"
        return shown

    @property
    def index(self):
        return {url: text for url, text, target in self.shown_to("readers") if not target}

    @property
    def public(self):
        return {url: text for url, text, target in self.shown_to("guests") if not target}

    @property
    def aliases(self):
        return {url: target for url, _, target in self.shown_to("readers") if target}

    @property
    def ended(self):
        return all(crawl.ended for crawl in self.frontier.crawls.values())

    def run(self, until=lambda: False):
        """Until every crawl has ended."""
        for _ in range(100_000):
            tasks = self.frontier.lease("one", 50)
            self.report("one", [self.answer(task) for task in tasks])
            if self.ended or until():
                return
            if not tasks:
                self.now += self.frontier.next_due() + 1e-6
        raise AssertionError("the crawl does not end")

    def wait(self, seconds):
        """Lets time pass, with the rounds and retries that fall due."""
        end = self.now + seconds
        while self.now < end:
            self.now += min(seconds / 100, end - self.now) + 1e-6
            self.frontier.start_due_crawls()
            self.run()

    def times(self, part=""):
        return [time for time, url in self.asked if part in url]

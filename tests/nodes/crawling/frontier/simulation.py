"""A planner on a made-up web and a made-up clock, so that hours of crawling take no time."""

import zlib

from nodes.crawling.frontier.frontier import Planner
from nodes.crawling.seed import Seed
from rmi.crawls import CrawlSettings
from rmi.visits import Access, Failed, Fetched, RobotsFile, Unchanged, Visit

NOT_FOUND = Failed("http_404", "The server answered 404.", 404)


def page(text, *links, canonical=None):
    version = f"{zlib.crc32(repr((text, links, canonical)).encode())}"
    return Fetched(200, text, list(links), [], [], zlib.crc32(text.encode()), canonical=canonical, etag=version)


class Web:
    """`answers` maps a URL to an outcome or to a function that gives one. `index` is what the barrels would hold."""

    def __init__(self, answers):
        self.answers = answers
        self.now = 0.0
        self.planner = Planner(clock=lambda: self.now)
        self.asked = []
        self.index = {}
        self.aliases = {}

    def start(self, url, **settings):
        return self.planner.start(Seed(url, CrawlSettings(**settings), Access()))

    def answer(self, task):
        self.asked.append((self.now, task.url))
        outcome = self.answers.get(task.url, RobotsFile("") if task.kind == "robots" else NOT_FOUND)
        outcome = outcome() if callable(outcome) else outcome
        if isinstance(outcome, Fetched) and task.etag == outcome.etag:
            outcome = Unchanged()
        return Visit(task.crawl, task.round, task.url, task.kind, outcome)

    def report(self, holder, visits):
        self.planner.report(holder, visits)
        self.apply(visits)

    def apply(self, visits=()):
        catalog = self.planner.catalog
        verdicts, catalog.verdicts = catalog.verdicts, type(catalog.verdicts)()
        for url in [*verdicts.removed, *verdicts.aliases, *verdicts.kept]:
            self.index.pop(url, None)
            self.aliases.pop(url, None)
        self.aliases |= verdicts.aliases
        fetched = {visit.url: visit.outcome.title for visit in visits if isinstance(visit.outcome, Fetched)}
        self.index |= {url: fetched[url] for url in verdicts.kept}

    def run(self, order=list):
        """Until every crawl has ended. `order` may shuffle the answers to one lease."""
        for _ in range(100_000):
            tasks = self.planner.lease("one", 50)
            self.report("one", [self.answer(task) for task in order(tasks)])
            if all(crawl.brief.ended_at for crawl in self.planner.crawls.values()):
                return
            if not tasks:
                self.now += self.planner.next_due() + 1e-6
        raise AssertionError("the crawl does not end")

    def times(self, part=""):
        return [time for time, url in self.asked if part in url]

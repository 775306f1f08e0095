"""How often a password in a header is sent to a site that refuses it, with the real frontier and page processor."""

import pytest
from msgspec.structs import replace

from nodes.crawling.fetch.fetcher import Fetcher
from nodes.crawling.frontier import Frontier
from nodes.crawling.pipeline.processor import PageProcessor
from nodes.crawling.seed import Seed
from nodes.tools.driver import drive
from rmi.crawls import CrawlSettings
from rmi.limits.sessions import LOGIN_TRIES
from tests.site import Reply, html

PATHS = [f"/{folder}/{number}" for folder in ("admin", "team") for number in range(15)]
SETTINGS = CrawlSettings(headers=("Authorization: Basic old",), connections=2, every=60)
# One more for robots.txt, and one for a request that is open at the same time.
FEW = LOGIN_TRIES + 2


class Intranet:
    """Paths that begin with `guarded` need the password, and no password opens those that begin with `closed`."""

    id = 1

    def __init__(self, serve, guarded="/", closed=()):
        self.guarded, self.closed, self.password, self.failures, self.lifetime = guarded, closed, "Basic old", 0, 10**6
        self.site, self.rows, self.now = serve(default=self.answer), {}, 1e9
        self.restart()
        self.frontier.start(Seed.of(self.site.url(), SETTINGS))

    def answer(self, request):
        path, given = request.path, request.headers["Authorization"]
        self.lifetime -= 1
        is_right = given == self.password and self.lifetime > 0
        if path.startswith(self.closed) or (path.startswith(self.guarded) and not is_right):
            self.failures += given is not None
            return Reply("", 401)
        return html(path, "", PATHS * (path == "/")) if path in ("/", *PATHS) else Reply("", 404)

    @property
    def ended(self):
        """With `id`, this makes all the crawls one for `drive`."""
        return all(crawl.ended for crawl in self.frontier.crawls.values())

    def get(self, key):
        return self.rows.get(key)

    def restart(self):
        self.frontier = frontier = Frontier(self, wall_clock=lambda: self.now)
        take_changes = frontier.take_changes

        def take_and_store():
            self.rows |= (changes := take_changes()).rows
            return changes

        frontier.take_changes = take_and_store

    async def next_round(self):
        self.now += 100
        self.frontier.start_due_crawls()
        async with Fetcher() as fetcher, PageProcessor(fetcher) as processor:

            async def step(task):
                return (await processor.visit(task)).visit

            await drive(self.frontier, self, step, lambda changes: None)
        return self.frontier.summary(self.id)


@pytest.mark.parametrize("guarded", ["/", ("/admin", "/team")], ids=["whole site", "public home"])
async def test_a_changed_password_stops_the_crawl_and_loses_no_page(serve, guarded):
    intranet = Intranet(serve, guarded)
    await intranet.next_round()
    intranet.password = "Basic new"
    for _ in range(3):
        info = await intranet.next_round()
        intranet.restart()
    assert (info.indexed, info.held, info.health, info.cause) == (31, 0, "attention", "login")
    assert "probably wrong" in info.note and "--header" in info.note
    assert intranet.failures <= FEW
    intranet.frontier.start(Seed.of(intranet.site.url(), replace(SETTINGS, headers=("Authorization: Basic new",))))
    info = await intranet.next_round()
    assert (info.indexed, info.health, info.note) == (31, "ok", None)


@pytest.mark.parametrize("requests", [0, 12])
async def test_a_password_that_fails_in_the_first_round_stops_it_until_a_recrawl(serve, requests):
    intranet = Intranet(serve)
    intranet.lifetime = requests
    assert ((await intranet.next_round()).cause, intranet.failures <= FEW) == ("login", True)
    intranet.lifetime = 10**6
    intranet.frontier.recrawl(1)
    info = await intranet.next_round()
    assert (info.indexed, info.health) == (31, "ok")


@pytest.mark.parametrize("guarded", ["/", "/team", ()], ids=["whole site", "another corner", "public site"])
async def test_a_closed_corner_does_not_stop_the_crawl(serve, guarded):
    intranet = Intranet(serve, guarded, closed="/admin")
    for _ in range(2):
        info = await intranet.next_round()
        assert (info.indexed, info.health) == (16, "ok")
        assert [(count.reason, count.count) for count in info.reasons] == [("http_401", 15)]


async def test_a_page_that_is_closed_to_the_account_leaves_the_index(serve):
    intranet = Intranet(serve)
    await intranet.next_round()
    intranet.closed = ("/admin/2", "/admin/3", "/admin/4", "/admin/5")
    info = await intranet.next_round()
    assert (info.indexed, info.health) == (27, "ok")


async def test_a_password_that_never_opened_a_page_is_sent_only_a_few_times(serve):
    intranet = Intranet(serve, ("/admin", "/team"))
    intranet.password = "Basic other"
    for _ in range(3):
        info = await intranet.next_round()
        intranet.restart()
    assert "refuse the credentials" in info.note
    assert intranet.failures <= FEW + 1


async def test_crawls_with_one_password_share_its_tries(serve):
    intranet = Intranet(serve)
    for path in PATHS[:5]:
        intranet.frontier.start(Seed.of(intranet.site.url(path), SETTINGS))
    await intranet.next_round()
    intranet.password = "Basic new"
    await intranet.next_round()
    assert {intranet.frontier.summary(crawl).cause for crawl in intranet.frontier.crawls} == {"login"}
    assert intranet.failures <= 3 * FEW

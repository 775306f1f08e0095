"""A bad day loses no page, and a site's real changes still arrive."""

import itertools
import random
import string

import pytest
from msgspec.structs import replace

from rmi.documents import Document
from rmi.limits import crawls as limits
from rmi.pages import PackedPage, StoredPage
from rmi.visits import Failed, Redirected, RobotsFile, SitemapFile, Skipped
from tests.nodes.crawling.frontier.simulation import NOT_FOUND, Web, page

H = "http://h.test/"
URLS = [f"{H}p{number}" for number in range(40)]
DAY = 86400
UNAVAILABLE = Failed("http_503", "The server answered 503.", 503, transient=True)
FORBIDDEN = Failed("http_403", "The server answered 403.", 403)
_ids = itertools.count(0xA8F3C2)


def words(seed, count=30):
    rng = random.Random(seed)
    return " ".join("".join(rng.choices(string.ascii_lowercase, k=6)) for _ in range(count))


def title(url):
    return f"How to {words(url, 4)}"


def site(text=words, urls=URLS):
    return {H: page(text(H), *urls, title=title(H))} | {url: page(text(url), H, title=title(url)) for url in urls}


def crawled(answers, **settings):
    web = Web(answers)
    crawl = web.start(H, **settings)
    web.run()
    return web, crawl, dict(web.index)


def unindexed(reason):
    return lambda url: replace(page("Permission denied"), unindexed=Skipped(reason, "It is left out.", 200))


OUTAGES = {
    "notice with an id": (
        "look_alike",
        lambda url: page(f"Down for maintenance. Request {next(_ids):x}", title="Sorry"),
    ),
    "notice in Chinese": ("look_alike", lambda url: page(f"系统维护中，请稍后再试。编号{next(_ids):x}", title="维护")),
    "same notice": ("look_alike", lambda url: page("Back soon")),
    "login with the title": (
        "look_alike",
        lambda url: page(f"Log in to see {title(url)}. User name Password", title=f"{title(url)} - Log in"),
    ),
    "login with the address": ("look_alike", lambda url: page(f"Sign in to open {url} User Password", title="Login")),
    "only the title": ("look_alike", lambda url: page("", title=title(url))),
    "noindex": ("noindex", unindexed("noindex")),
    "script shell": ("javascript", unindexed("javascript")),
    "empty": ("empty", lambda url: Skipped("empty", "The server sent an empty page.", 200)),
    "404": ("http_404", lambda url: NOT_FOUND),
    "403": ("http_403", lambda url: FORBIDDEN),
    "302 to a login": ("redirect", lambda url: Redirected(302, f"{H}login/{url[-3:]}")),
    "301 to a login": ("moved", lambda url: Redirected(301, f"{H}login?next={url}")),
    "301 to another site": ("moved", lambda url: Redirected(301, url.replace("h.test", "parked.test"))),
}


@pytest.mark.parametrize("outage", OUTAGES)
@pytest.mark.parametrize("text", [words, lambda url: f"The usual text of this site, and marker{url[-2:]}"])
def test_an_outage_is_held_back_until_a_healthy_round(outage, text):
    cause, answer = OUTAGES[outage]
    web, crawl, before = crawled(site(text))
    web.answers = {url: answer(url) for url in before}
    summary = web.recrawl(crawl)
    assert web.index == before
    assert (summary.health, summary.cause, summary.held, summary.indexed) == ("attention", cause, 41, 41)
    assert summary.sample_urls and "held back" in summary.note and "held back" in web.why(crawl, URLS[0]).reason

    web.restart()
    assert web.summary(crawl) == replace(summary, visited=web.summary(crawl).visited)
    web.answers = site(text)
    summary = web.recrawl(crawl)
    assert (summary.health, summary.held, summary.note, web.index) == ("ok", 0, None, before)
    assert not [key for key in web.rows if key.startswith("pending")]


@pytest.mark.parametrize("outage", OUTAGES)
def test_accepting_applies_what_was_held(outage):
    web, crawl, before = crawled(site())
    answer = OUTAGES[outage][1]
    web.answers |= {url: lambda url=url: answer(url) for url in URLS[:20]}
    assert web.recrawl(crawl).held == 20
    summary = web.recrawl(crawl, accept=True)
    assert (summary.health, summary.held) == ("ok", 0)
    assert {url for url in before if web.index.get(url) != before[url]} == set(URLS[:20])


@pytest.mark.parametrize("seed", range(10))
def test_an_outage_that_begins_in_mid_round_loses_nothing_through_restarts(seed, monkeypatch):
    monkeypatch.setattr(limits, "REVIEW_BATCH_URLS", 3)
    rng = random.Random(seed)
    web, crawl, before = crawled(site())
    answer = rng.choice(list(OUTAGES.values()))[1]
    web.frontier.recrawl(crawl.id)
    web.asked.clear()
    web.run(until=lambda: len(web.asked) > 24)
    web.answers = {url: answer(url) for url in before}
    while not web.ended:
        web.restart()
        web.run(until=lambda: rng.random() < 0.1)
    assert web.index == before and web.summary(crawl).held > 10


def test_robots_txt_that_forbids_everything_is_held_back():
    web, crawl, before = crawled(site())
    web.answers[f"{H}robots.txt"] = RobotsFile("User-agent: *\nDisallow: /")
    assert (web.recrawl(crawl).cause, web.index) == ("robots", before)


def test_pages_that_all_name_one_canonical_url_are_held_back():
    web, crawl, before = crawled(site())
    web.answers |= {url: page(words(url), H, canonical=URLS[0], title=title(url)) for url in URLS[1:]}
    assert (web.recrawl(crawl).cause, web.index) == ("canonical", before)


@pytest.mark.parametrize(("outage", "applied"), [("404", True), ("noindex", True), ("403", False), ("empty", False)])
def test_rounds_that_keep_confirming_a_removal_apply_it(outage, applied):
    web, crawl, before = crawled(site(), every=DAY)
    web.answers |= {url: OUTAGES[outage][1](url) for url in URLS[:20]}
    web.wait(limits.CONFIRM_SECONDS)
    assert web.index == before
    web.wait(3 * DAY)
    assert (len(web.index), web.summary(crawl).health) == ((21, "ok") if applied else (41, "attention"))


@pytest.mark.parametrize(
    "text",
    [
        lambda url: words(f"again {url}"),
        lambda url: f"{words(f'again {url}', 400)} {words('footer', 30)}",
        lambda url: f"{words(url)} {words('a long new disclaimer', 60)}",
        lambda url: f"fresh{url[-2:]}",
    ],
)
def test_a_true_rewrite_of_every_page_arrives_at_once(text):
    web, crawl, _ = crawled(site())
    web.answers = site(text)
    web.asked.clear()
    assert web.recrawl(crawl).health == "ok"
    assert web.index == crawled(site(text))[2] and len(web.times(URLS[-1])) == 1


def test_pages_of_one_template_take_their_new_figures():
    def prices(seed):
        return lambda url: f"{words('template')} price {random.Random(url + seed).random()} in stock {seed}{url[-2:]}"

    web, crawl, before = crawled(site(prices("a")))
    web.answers = site(prices("b"))
    assert web.recrawl(crawl).health == "ok" and not before.items() & web.index.items()


@pytest.mark.parametrize(("pages", "gone"), [(3, 2), (9, 4), (40, 10)])
@pytest.mark.parametrize("answer", [NOT_FOUND, FORBIDDEN])
def test_a_few_removals_arrive_at_once(pages, gone, answer):
    web, crawl, _ = crawled(site(urls=URLS[:pages]))
    web.answers |= dict.fromkeys(URLS[:gone], answer)
    assert web.recrawl(crawl).health == "ok" and set(web.index) == {H, *URLS[gone:pages]}


def test_real_changes_arrive_while_others_are_held():
    web, crawl, before = crawled(site())
    web.answers |= dict.fromkeys(URLS[:20], NOT_FOUND) | {URLS[30]: page(words("new"))}
    assert web.recrawl(crawl).held == 20 and web.index == before | {URLS[30]: words("new")}


def test_a_site_that_moves_each_page_is_followed():
    web, crawl, before = crawled(site())
    moved = {url: url.replace("http://", "https://www.") for url in before}
    web.answers = {moved[url]: replace(old, links=[moved[to] for to in old.links]) for url, old in web.answers.items()}
    web.answers |= {url: Redirected(301, moved[url]) for url in before}
    assert web.recrawl(crawl).health == "ok" and set(web.index) == set(moved.values())


def test_a_seed_that_redirects_to_a_login_does_not_move_the_scope():
    web = Web({f"{H}wiki": Redirected(301, f"{H}wiki/")} | {f"{H}wiki/": page("wiki", *(f"{H}wiki/{n}" for n in "ab"))})
    web.answers |= {f"{H}wiki/{name}": page(name) for name in "ab"}
    crawl = web.start(f"{H}wiki")
    web.run()
    answers, web.answers = web.answers, dict.fromkeys(web.answers, Redirected(302, f"{H}auth/login"))
    for _ in range(2):
        assert web.recrawl(crawl).held == 3
    web.answers = answers
    assert (web.recrawl(crawl).health, len(web.index)) == ("ok", 3)


def test_the_operators_own_changes_are_never_held():
    web, crawl, _ = crawled(site())
    web.answers = {
        url: replace(page(f"Shared box {url[-2:]}", *old.links, title=old.title), etag=old.etag)
        for url, old in site().items()
    }
    web.start(H, content=".box")
    web.run()
    assert web.summary(crawl).health == "ok" and all("Shared box" in text for text in web.index.values())
    web.start(H, content=".box", exclude=("/p*",))
    web.run()
    assert (web.summary(crawl).health, list(web.index)) == ("ok", [H])


def test_turning_the_browser_off_is_not_held_but_shells_that_come_later_are():
    routes = [f"{H}#/route{number}" for number in range(20)]
    web = Web(site(urls=URLS + routes))
    answer = web.answer
    web.answer = lambda task: replace(answer(task), rendered=task.options.render != "never")
    crawl = web.start(H)
    web.run()
    web.answers |= dict.fromkeys(routes, Redirected(200, H)) | {url: unindexed("javascript")(url) for url in URLS[:20]}
    web.start(H, render="never")
    web.run()
    assert (web.summary(crawl).health, set(web.index)) == ("ok", {H, *URLS[20:]})
    web.answers |= {url: unindexed("javascript")(url) for url in URLS}
    assert web.recrawl(crawl).held == 20


def test_another_setting_does_not_let_an_outage_through():
    web, crawl, before = crawled(site())
    web.answers = {}
    web.start(H, connections=1)
    web.run()
    assert (web.summary(crawl).held, web.index) == (41, before)


def failing(web, answers, start, end):
    return {url: lambda a=answer: UNAVAILABLE if start < web.now < end else a for url, answer in answers.items()}


def test_a_failing_host_is_probed_gently_and_the_crawl_goes_on():
    web = Web({})
    web.answers = failing(web, site(), 2, 62)
    crawl = web.start(H)
    web.run()
    assert (len(web.index), web.summary(crawl).health) == (41, "ok")
    assert sum(2 < time < 62 for time in web.times()) <= 12


def test_a_long_outage_needs_attention_and_is_retried_by_itself():
    web = Web({})
    web.answers = failing(web, site(), 2, 3600)
    crawl = web.start(H)
    web.run()
    summary = web.summary(crawl)
    assert (summary.health, summary.cause) == ("attention", "http_503") and summary.next_run
    web.restart()
    web.wait(DAY)
    summary = web.summary(crawl)
    assert (len(web.index), summary.health, summary.next_run) == (41, "ok", None)
    assert sum(2 < time < 3600 for time in web.times()) < 100


def test_broken_pages_do_not_pause_a_working_host_and_their_retries_end():
    web, crawl, _ = crawled(site() | dict.fromkeys(URLS[:8], UNAVAILABLE))
    assert (len(web.index), web.summary(crawl).health) == (33, "ok") and web.now < limits.OUTAGE_SECONDS / 2
    web.wait(3 * DAY)
    assert len(web.times(f"{H}p7")) == limits.FETCH_TRIES * (1 + limits.LATE_RETRIES)
    assert web.summary(crawl).next_run is None


def test_a_sitemap_that_fails_is_reported_and_retried():
    web, crawl, _ = crawled({H: page("home"), f"{H}sitemap.xml": UNAVAILABLE, URLS[0]: page("unlinked")})
    assert "sitemap.xml could not be read" in web.summary(crawl).note
    web.answers[f"{H}sitemap.xml"] = SitemapFile(URLS[:1], [])
    web.wait(60)
    assert len(web.index) == 2 and web.summary(crawl).note is None


def test_an_outage_is_waited_out_with_only_one_url_queued():
    web = Web({})
    web.answers = failing(web, {url: page(url, following) for url, following in itertools.pairwise([H, *URLS])}, 2, 62)
    web.start(H)
    web.run()
    assert len(web.index) == 40


def test_a_notice_with_the_sites_links_is_held_back_after_a_change_of_options():
    web, crawl, before = crawled(site())
    web.answers = {url: page("We will be back soon", *old.links, title="Sorry") for url, old in site().items()}
    web.start(H, drop=(".ads",))
    web.run()
    assert (web.summary(crawl).held, web.index) == (41, before)


def test_a_login_wall_that_shows_the_start_of_each_page_is_held_back():
    web, crawl, before = crawled(site(lambda url: words(url, 400)))
    web.answers = site(lambda url: f"{words(url, 50)} Sign in to read the rest")
    assert (web.recrawl(crawl).held, web.index) == (41, before)


@pytest.mark.parametrize(
    "target",
    [NOT_FOUND, Failed("tls", "The certificate was refused."), page("Please sign in to go on. User Password")],
    ids=["404", "tls", "login"],
)
def test_permanent_redirects_that_lead_to_no_real_page_are_held_back(target):
    web, crawl, before = crawled(site())
    moved = {url: url.replace(H, "https://h.test/en/") for url in before}
    web.answers = {url: Redirected(301, moved[url]) for url in before} | dict.fromkeys(moved.values(), target)
    assert (web.recrawl(crawl).held, web.index) == (41, before)
    assert len(web.times("/en/")) == limits.PREVIEWED_MOVES


@pytest.mark.parametrize("outage", ["404", "notice with an id"])
@pytest.mark.parametrize("larger", ["exists", "is new"])
def test_a_larger_crawl_does_not_take_away_the_pages_of_one_that_it_overlaps(outage, larger):
    docs = [f"{H}docs/", *(f"{H}docs/{number}" for number in range(8))]
    web = Web(site(urls=URLS + docs))
    web.answers[docs[0]] = page("docs", *docs[1:])
    web.start(docs[0])
    if larger == "exists":
        web.start(H)
    web.run()
    before = {url: web.index[url] for url in docs}
    web.answers |= {url: OUTAGES[outage][1](url) for url in docs}
    assert web.recrawl(web.start(H)).held == len(docs) and before.items() <= web.index.items()


def test_a_round_that_begins_while_a_redirect_is_queued_ends():
    web, crawl, _ = crawled({H: page("home", URLS[0]), URLS[0]: Redirected(301, H)})
    web.frontier.recrawl(crawl.id)
    web.run(until=lambda: crawl.entries[URLS[0]].state == "queued")
    web.answers[H] = page("home")
    assert web.recrawl(crawl).state == "done"


def test_making_a_crawl_public_does_not_publish_imported_private_pages():
    web, _, _ = crawled({H: page("home")}, visibility="private")
    web.frontier.adopt(StoredPage(H, Document("Home", "secret"), audience="readers"), PackedPage(b"", b"secret"))
    web.start(H, visibility="public")
    assert web.public == {H: "home"}

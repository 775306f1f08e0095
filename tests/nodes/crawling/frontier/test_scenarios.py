import itertools

import pytest
from msgspec.structs import replace

from nodes.crawling.frontier import Frontier
from nodes.crawling.seed import Seed
from rmi.crawls import CrawlSettings
from rmi.documents import Document
from rmi.limits import crawls as limits
from rmi.pages import PackedPage, StoredPage
from rmi.visits import Access, Failed, Redirected, RobotsFile, SitemapFile, Visit
from tests.nodes.crawling.frontier.simulation import Web, page

H = "http://h.test/"
DOWN = Failed("unreachable", "Connection refused.", transient=True)


def site(count):
    urls = [f"{H}{n}" for n in range(count)]
    return {H: page("home", *urls)} | {url: page(url) for url in urls}


def test_retry_after_pauses_the_whole_host_and_the_page_comes_later():
    web = Web(site(5))
    limited = Failed("http_429", "Too many requests.", 429, transient=True, retry_after=30)
    web.answers[f"{H}0"] = iter([limited, page("zero")]).__next__
    web.start(H)
    web.run()
    refused_at = web.times(f"{H}0")[0]
    assert not [time for time in web.times() if refused_at < time < refused_at + 30]
    assert len(web.index) == 6


def test_crawl_delay_holds_from_robots_txt_on():
    web = Web(site(3) | {f"{H}robots.txt": RobotsFile("User-agent: *\nCrawl-delay: 5")})
    web.start(H)
    web.run()
    assert all(later - earlier >= 5 for earlier, later in itertools.pairwise(web.times()))


def test_a_short_outage_loses_nothing_and_a_dead_host_is_given_up():
    for outage, indexed in ((30, 201), (10**6, 1)):
        web = Web({})
        for url, answer in site(200).items():
            web.answers[url] = lambda a=answer, w=web, end=outage: DOWN if 0.4 < w.now < end else a
        crawl = web.start(H)
        web.run()
        assert (len(web.index), web.summary(crawl).failed) == (indexed, 201 - indexed)
    assert len(web.asked) < 20


def test_a_dead_host_holds_up_no_other():
    web = Web(site(8))
    web.answers[H] = page("home", "http://dead.test/", *web.answers[H].links)
    web.answers["http://dead.test/robots.txt"] = Failed("http_503", "Down.", 503, transient=True)
    crawl = web.start(H, scope="web")
    web.run()
    assert max(web.times(f"{H}7")) < 3 < max(web.times("dead.test"))
    assert "robots.txt" in web.why(crawl, "http://dead.test/").reason


def test_crawls_that_wait_for_one_robots_txt_share_its_reading():
    web = Web(site(30))
    for url in web.answers:
        web.start(url, depth=0)
    web.run()
    assert (len(web.times("robots.txt")), len(web.index)) == (1, 31)


def test_pages_stay_when_the_site_is_down_at_a_recrawl():
    web = Web(site(3))
    crawl = web.start(H)
    web.run()
    web.answers = {f"{H}robots.txt": DOWN}
    web.recrawl(crawl)
    assert len(web.index) == web.summary(crawl).indexed == 4
    assert "Connection refused" in web.summary(crawl).note
    assert web.why(crawl, H).state == "indexed"


def test_max_pages_is_exact_and_new_settings_go_on_from_there():
    web = Web(site(20))
    crawl = web.start(H, max_pages=5)
    web.run()
    assert len(web.index) == 5
    assert "--max-pages 5" in web.why(crawl, f"{H}19").reason
    assert web.start(H, max_pages=100) is crawl
    web.run()
    assert len(web.index) == 21


def test_canonical_urls_that_name_each_other_leave_one_result():
    a, b = f"{H}a", f"{H}b"
    web = Web({H: page("home", a, b), a: page("one", canonical=b), b: page("two", canonical=a)})
    web.start(H)
    web.run()
    assert len(web.index) == 2 and len(web.aliases) == 1


def test_a_template_that_calls_the_home_page_canonical_folds_nothing():
    web = Web({H: page("home", f"{H}a"), f"{H}a": page("a", canonical=H)})
    web.start(H)
    web.run()
    assert set(web.index) == {H, f"{H}a"}


def test_a_redirect_loop_is_a_failure_of_all_its_members():
    web = Web({H: page("home", f"{H}a"), f"{H}a": Redirected(302, f"{H}b"), f"{H}b": Redirected(302, f"{H}a")})
    crawl = web.start(H)
    web.run()
    assert all("loop" in web.why(crawl, f"{H}{name}").reason for name in "ab")
    assert not web.aliases


def test_forgetting_a_crawl_keeps_what_another_owns():
    web = Web({H: page("home", f"{H}in/", f"{H}out"), f"{H}in/": page("in"), f"{H}out": page("out")})
    whole, _ = web.start(H), web.start(f"{H}in/")
    web.run()
    web.forget(whole)
    assert set(web.index) == {f"{H}in/"}


def test_a_url_that_kills_downloaders_is_given_up_and_its_companions_are_not():
    home, poison = "http://127.0.0.1/", "http://127.0.0.1/3"
    urls = [f"{home}{n}" for n in range(6)]
    web = Web({home: page("home", *urls)} | {url: page(url) for url in urls})
    crawl = web.start(home)
    deaths = 0
    while not crawl.ended:
        tasks = web.frontier.lease("one", 50)
        if any(task.url == poison for task in tasks):
            deaths += 1
            web.frontier.revoke("one", died=True)
            web.apply()
        else:
            web.report("one", [web.answer(task) for task in tasks])
        web.now += 0.1
    assert deaths == limits.CRASH_TRIES
    assert set(web.index) == {home, *urls} - {poison}
    assert "crashed or hung" in web.why(crawl, poison).reason


def test_a_start_that_led_to_a_login_page_is_crawled_once_the_login_is_given():
    typed, home, login = f"{H}wiki", f"{H}wiki/", f"{H}auth/login"
    web = Web({typed: Redirected(301, home), home: Redirected(302, login), login: page("login", f"{home}a")})
    web.start(typed)
    web.run()
    web.answers |= {home: page("wiki", f"{home}a", f"{home}b"), f"{home}a": page("a"), f"{home}b": page("b")}
    web.start(typed, headers=("Cookie: session=1",))
    web.run()
    assert set(web.index) - {login} == {home, f"{home}a", f"{home}b"}


def test_a_recrawl_follows_a_start_that_has_moved_again():
    web = Web({f"{H}{path}": page(path, f"{H}{path[:3]}a") for path in ("v1/", "v2/")})
    web.answers |= {f"{H}v1/a": page("old", f"{H}v2/a"), f"{H}v2/a": page("new")}
    web.answers[f"{H}latest/"] = Redirected(302, f"{H}v1/")
    crawl = web.start(f"{H}latest/")
    web.run()
    web.answers[f"{H}latest/"] = Redirected(302, f"{H}v2/")
    for _ in range(2):
        web.recrawl(crawl)
        assert {f"{H}v2/", f"{H}v2/a"} <= set(web.index)
    assert len(web.index) == 2


def test_a_recrawl_keeps_each_redirect_in_the_chain_to_the_start():
    way = [H, "https://h.test/", "https://www.h.test/"]
    web = Web({way[0]: Redirected(301, way[1]), way[1]: Redirected(301, way[2]), way[2]: page("home")})
    crawl = web.start(H)
    web.run()
    web.recrawl(crawl)
    assert web.aliases == dict(itertools.pairwise(way))


@pytest.mark.parametrize(("hanging", "indexed"), [(10, 91), (None, 1)])
def test_pages_that_hang_are_told_from_a_host_that_does(hanging, indexed):
    def hang():
        web.now += 30
        return Failed("timeout", "It sent nothing.", transient=True)

    web = Web(site(100) | {f"{H}{n}": hang for n in range(hanging or 100)})
    home = web.answers[H]
    web.answers[H] = lambda: hang() if web.now > 1 and not hanging else home
    web.start(H)
    web.run()
    assert len(web.index) == indexed
    assert hanging or len(web.asked) < 12


def test_a_repeated_report_of_a_page_leaves_its_lease_as_a_sitemap_alone():
    sitemap = f"{H}sitemap.xml"
    web = Web({H: page("home", sitemap)})
    web.start(H)
    visits = []
    while not (tasks := web.frontier.lease("one", 1)) or tasks[0].kind != "sitemap":
        visits = [web.answer(task) for task in tasks] or visits
        web.report("one", visits)
        web.now += 1
    web.report("one", visits)
    web.report("one", [Visit(task.crawl, task.round, task.url, task.kind, DOWN) for task in tasks])
    web.run()
    assert len(web.times(sitemap)) == 2


def test_pages_imported_into_a_crawl_that_never_reached_its_site_outlast_its_fall_back_to_http():
    home = "https://h.test/"
    web = Web({f"{home}robots.txt": DOWN, f"{H}robots.txt": DOWN})
    crawl = web.frontier.start(Seed(home, CrawlSettings(), Access(), try_http=True))
    web.frontier.adopt(StoredPage(f"{home}a", Document("A", "text")), PackedPage(b"", b"text"))
    web.run()
    assert web.why(crawl, f"{home}a").state == "indexed"


def test_a_duplicate_is_read_again_when_its_imported_original_becomes_a_redirect():
    a, b = f"{H}a", f"{H}b"
    web = Web({H: page("home", a), a: page("a", canonical=b), b: Redirected(301, "http://elsewhere.test/")})
    web.frontier.adopt(StoredPage(b, Document("B", "text")), PackedPage(b"", b"text"))
    web.start(H)
    web.answers[b] = iter([Failed("http_403", "Forbidden.", 403), web.answers[b]]).__next__
    web.run()
    web.recrawl(web.frontier.find(H))
    assert set(web.index) == {H, a}


def test_pages_are_read_in_full_again_when_the_headers_change():
    web = Web({H: page("for strangers")})
    web.start(H)
    web.run()
    web.answers[H] = replace(page("for members"), etag=web.answers[H].etag)
    web.start(H, headers=("Cookie: session=1",))
    web.run()
    assert web.index == {H: "for members"}


def test_a_login_is_not_sent_over_http_because_https_failed():
    web = Web({"https://h.test/robots.txt": DOWN})
    web.frontier.start(
        Seed(
            "https://h.test/",
            CrawlSettings(headers=("Cookie: a=b",)),
            Access("https://h.test", (("Cookie", "a=b"),)),
            True,
        )
    )
    web.run()
    assert web.times("https:") and not web.times("http:")


def test_a_lower_max_pages_prunes():
    web = Web(site(9))
    web.start(H)
    web.run()
    web.start(H, max_pages=3)
    web.run()
    assert len(web.index) == 3 and H in web.index


def test_links_that_change_each_round_do_not_pile_up():
    web = Web({})
    crawl = web.start(H)
    for number in range(6):
        links = [f"{H}print?nonce={number}", f"{H}gone?nonce={number}"]
        web.answers |= {H: page("home", *links), links[0]: page("home")}
        web.asked.clear()
        web.recrawl(crawl)
        assert {url for _, url in web.asked if "nonce" in url} == set(links)
    web.restart()
    assert set(web.frontier.crawls[crawl.id].entries) == {H, *links} and web.aliases == {links[0]: H}


def test_retry_after_outlasts_a_restart():
    web = Web(site(3) | {f"{H}0": Failed("http_429", "Too many requests.", 429, transient=True, retry_after=600)})
    web.start(H)
    web.run(until=lambda: web.times(f"{H}0"))
    web.answers, refused_at = site(3), web.now
    web.restart()
    web.run()
    assert len(web.index) == 4 and not [time for time in web.times() if refused_at < time < refused_at + 599]


def test_rounds_go_on_after_the_clock_is_set_back():
    web = Web(site(1))
    web.start(H, every=60)
    web.run()
    web.frontier = Frontier(web.rows, lambda: web.now, lambda: 1e9 - 86400 + web.now)
    web.wait(100)
    assert len(web.times(f"{H}0")) == 3


def test_a_paused_crawl_stays_paused_when_its_settings_change():
    web = Web(site(3))
    crawl = web.start(H)
    web.frontier.pause(crawl.id, True)
    web.start(H, depth=2)
    assert not web.frontier.lease("one", 10) and web.summary(crawl).state == "paused"


def test_why_names_the_robots_rule_for_a_page_that_nothing_leads_to():
    web = Web(site(1) | {f"{H}robots.txt": RobotsFile("User-agent: *\nDisallow: /secret/")})
    web.start(H)
    web.run()
    reason = web.frontier.why([f"{H}secret/deep/page"]).reason
    assert "Disallow: /secret/" in reason and "--ignore-robots" in reason
    web.restart()
    assert web.frontier.why([f"{H}secret/deep/page"]).reason == reason


def test_a_sitemap_index_may_list_files_on_the_sites_other_name():
    index, child = "http://static.test/index.xml", "http://www.h.test/part.xml"
    web = Web({H: page("home"), f"{H}a": page("a"), f"{H}robots.txt": RobotsFile(f"Sitemap: {index}")})
    web.answers |= {index: SitemapFile([], [child, "http://other.test/map.xml"]), child: SitemapFile([f"{H}a"], [])}
    web.start(H)
    web.run()
    assert len(web.index) == 2 and not web.times("other.test")


def test_a_change_of_visibility_needs_no_request():
    web = Web(site(3))
    web.start(H)
    web.run()
    before = dict(web.index)
    web.start(H, visibility="private")
    assert (web.public, web.index) == ({}, before)
    web.start(H, visibility="public")
    assert web.public == web.index == before


def test_an_anonymous_crawl_never_replaces_what_a_public_login_crawl_fetched():
    web = Web({H: page("home", f"{H}in/"), f"{H}in/": page("for strangers")})
    web.members = {f"{H}in/": page("for members")}
    login = web.start(f"{H}in/", headers=("Cookie: a=b",), visibility="public")
    web.run()
    web.recrawl(web.start(H))
    assert web.index[f"{H}in/"] == "for members"
    web.forget(login)
    assert web.index[f"{H}in/"] == web.public[f"{H}in/"] == "for strangers"


def test_an_edit_while_the_host_cannot_be_looked_up_keeps_its_private_address():
    frontier = Web({}).frontier
    first = CrawlSettings(allow_network=("192.168.0.7/24",))
    crawl = frontier.start(Seed(H, first, Access(H[:-1], networks=("10.0.0.5/32", "192.168.0.0/24"))))
    frontier.start(Seed(H, CrawlSettings(depth=3), Access(H[:-1]), whole=True))
    assert crawl.record.access.networks == ("10.0.0.5/32",)


@pytest.mark.parametrize(
    ("query", "given", "visibility"),
    [
        ("private_token=abc", None, "private"),
        ("a=1&apiKey=abc", None, "private"),
        ("sv=1&sig=0123456789abcdef", None, "private"),
        ("token=abc", "public", "public"),
        ("key=DOCS&author=ann&q=token&token=", None, "public"),
    ],
)
def test_a_key_in_the_start_url_makes_the_crawl_private(query, given, visibility):
    url = f"http://127.0.0.1/?{query}"
    web = Web({url: page("home")})
    crawl = web.frontier.start(seed := Seed.of(url, CrawlSettings(visibility=given)))
    web.run()
    assert (web.summary(crawl).visibility, bool(web.public)) == (visibility, visibility == "public")
    assert Seed.of(url, partial=True).on_top_of(url, seed.settings).settings == seed.settings

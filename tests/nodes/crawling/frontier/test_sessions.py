"""How often a crawl may send its credentials, when the sign-ins go wrong."""

import pytest
from msgspec.structs import replace

from rmi.limits.sessions import LOGIN_TRIES
from rmi.visits import Failed, Redirected, SessionCheck, SignedIn, SignedOut
from tests.nodes.crawling.frontier.simulation import Web, page

H, LOGIN = "http://h.test/", "http://h.test/login"
SIGNED_IN = SignedIn(SessionCheck(LOGIN, ("p",), H, frozenset(), frozenset()), proven=True)
REFUSED = Failed("login_refused", "Refused.")
DOWN = Failed("login", "503.", 503, True)
DAY = 86400


def start(answer):
    web = Web({H: page("home"), LOGIN: answer})
    return web, web.start(H, login=LOGIN, login_fields=("p=secret",), every=3600)


@pytest.mark.parametrize(
    ("answer", "tries"),
    [(REFUSED, 1), (Failed("login_unanswered", "500.", 500, True), LOGIN_TRIES)],
)
def test_rounds_retries_and_restarts_add_no_try_and_a_recrawl_adds_one(answer, tries):
    web, crawl = start(answer)
    for _ in range(3):
        web.wait(DAY)
        web.restart()
        web.start(H)
    web.run()
    assert (len(web.times("login")), web.summary(crawl).cause) == (tries, "login")
    web.answers[LOGIN] = SIGNED_IN
    assert (web.recrawl(crawl).health, len(web.times("login"))) == ("ok", tries + 1)


@pytest.mark.parametrize("lost", ["gateway", "downloader"])
def test_a_sign_in_whose_answer_is_lost_counts(lost):
    web, crawl = start(SIGNED_IN)
    leased = []
    for _ in range(2 * LOGIN_TRIES):
        leased += [task for task in web.frontier.lease("one", 9) if task.kind == "login"]
        web.apply()
        web.restart() if lost == "gateway" else web.frontier.revoke("one", died=True)
        web.now += 1
    web.run()
    assert (len(leased), web.summary(crawl).health) == (LOGIN_TRIES, "failed")


def test_a_login_page_that_is_down_costs_no_try_and_no_page():
    web, crawl = start(SIGNED_IN)
    web.run()
    web.answers[LOGIN] = DOWN
    web.wait(DAY)
    assert (web.summary(crawl).health, list(web.index)) == ("attention", [H])
    web.answers[LOGIN] = SIGNED_IN
    web.wait(7200)
    assert web.summary(crawl).health == "ok"


def test_a_failed_login_is_cleared_from_a_url_that_nothing_links_to_any_more():
    web, crawl = start(SIGNED_IN)
    web.answers |= {H: page("home", f"{H}old"), f"{H}old": Redirected(301, H)}
    web.run()
    web.answers[LOGIN] = DOWN
    assert web.recrawl(crawl).health == "attention"
    web.answers |= {LOGIN: SIGNED_IN, H: page("home")}
    assert web.recrawl(crawl).health == "ok"


def test_sign_ins_with_no_proof_come_to_an_end_though_each_page_looks_like_a_logout_link():
    web, crawl = start(replace(SIGNED_IN, proven=False))
    urls = [f"{H}p{number}" for number in range(20)]
    web.answers |= {H: page("home", *urls)} | dict.fromkeys(urls, SignedOut())
    web.run()
    assert (len(web.times("login")), web.summary(crawl).cause) == (LOGIN_TRIES + 1, "login")


def test_the_same_fields_in_another_order_get_no_new_try():
    web = Web({H: page("home"), LOGIN: REFUSED})
    for fields in (("u=ann", "p=secret"), ("p=secret", "u=ann")):
        web.start(H, login=LOGIN, login_fields=fields)
        web.run()
    assert len(web.times("login")) == 1


def test_crawls_with_one_account_share_its_tries():
    urls = [f"{H}{number}/" for number in range(3 * LOGIN_TRIES)]
    web = Web({url: page(url) for url in urls} | {LOGIN: REFUSED})
    crawls = [web.start(url, login=LOGIN, login_fields=("p=secret",), every=3600) for url in urls]
    web.run()
    web.restart()
    web.wait(7200)
    assert (len(web.times("login")), {web.summary(crawl).cause for crawl in crawls}) == (LOGIN_TRIES, {"login"})
    spared = [crawl for crawl in crawls if "same credentials" in web.summary(crawl).note]
    web.recrawl(spared[0])
    web.wait(7200)
    assert len(web.times("login")) == LOGIN_TRIES + 1
    web.answers[LOGIN] = SIGNED_IN
    web.recrawl(spared[0])
    web.wait(7200)
    assert [web.summary(crawl).health for crawl in spared] == ["ok"] * 2 * LOGIN_TRIES

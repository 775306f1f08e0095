"""How often a crawl may send its credentials, when the sign-ins go wrong."""

import pytest

from rmi.limits.sessions import LOGIN_TRIES
from rmi.visits import Failed, SessionCheck, SignedIn
from tests.nodes.crawling.frontier.simulation import Web, page

H, LOGIN = "http://h.test/", "http://h.test/login"
SIGNED_IN = SignedIn(SessionCheck(LOGIN, ("p",), H, frozenset(), frozenset()), proven=True)
DAY = 86400


def start(answer):
    web = Web({H: page("home"), LOGIN: answer})
    return web, web.start(H, login=LOGIN, login_fields=("p=secret",), every=3600)


@pytest.mark.parametrize(
    ("answer", "tries"),
    [(Failed("login_refused", "Refused."), 1), (Failed("login_unanswered", "500.", 500, True), LOGIN_TRIES)],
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
    web.answers[LOGIN] = Failed("login", "503.", 503, True)
    web.wait(DAY)
    assert (web.summary(crawl).health, list(web.index)) == ("attention", [H])
    web.answers[LOGIN] = SIGNED_IN
    web.wait(7200)
    assert web.summary(crawl).health == "ok"

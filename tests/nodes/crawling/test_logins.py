"""Form logins, through the site tools, which run the cluster's frontier and page processor in one process."""

import pytest
from msgspec.structs import replace

from nodes.crawling.settings import check_settings
from nodes.tools.broken import broken
from nodes.tools.grep import grep
from nodes.tools.walk import crawl
from rmi.crawls import CrawlSettings
from rmi.errors import InvalidRequest, NotFound
from rmi.limits.sessions import LOGIN_TRIES
from tests.login_site import FOR_GUESTS, FOR_WRONG_PASSWORDS, FORM, PASSWORD, LoginSite, cookie, posted
from tests.site import Reply, html, redirect

LOGOUT = '<a href="/logout">Leave</a>'


def read(site, settings=None):
    """The paths that were read as a member."""
    titles = [page.title for page in crawl(site.url(), settings or site.settings())]
    assert not [title for title in titles if title.startswith("Guest")]
    return {title.removeprefix("Member ") for title in titles if title.startswith("Member")}


def refusal(site, settings=None):
    with pytest.raises(NotFound) as error:
        read(site, settings)
    assert "horse" not in str(error.value)
    return str(error.value)


@pytest.mark.parametrize("guests", FOR_GUESTS)
def test_a_session_that_keeps_ending_is_renewed_once_each_time(serve, guests):
    site = LoginSite(serve, 30, guests, lifetime=7, menu=LOGOUT)
    assert read(site) == set(site.links)
    assert (site.tries, site.site.hits("/logout")) == (5, 0)


@pytest.mark.parametrize("guests", FOR_GUESTS)
def test_a_guests_view_is_known_on_a_site_with_no_logout_link(serve, guests):
    site = LoginSite(serve, 12, guests, lifetime=5)
    assert read(site) == set(site.links)


@pytest.mark.parametrize("guests", FOR_GUESTS)
def test_a_session_is_renewed_though_the_start_page_is_the_same_for_all(serve, guests):
    site = LoginSite(serve, 20, guests, lifetime=8, public_home=True)
    assert read(site, site.settings(connections=2)) == set(site.links)


@pytest.mark.parametrize("public_home", [False, True])
def test_pages_that_a_member_may_not_read_cost_hardly_any_sign_in(serve, public_home):
    site = LoginSite(serve, 40, public_home=public_home)
    forbidden = site.links[1::2]
    site.pages |= dict.fromkeys(forbidden, Reply("", 403))
    assert read(site) == set(site.links) - set(forbidden)
    assert site.tries <= 1 + LOGIN_TRIES * public_home


@pytest.mark.parametrize("public_home", [False, True])
@pytest.mark.parametrize("wrong", FOR_WRONG_PASSWORDS)
def test_a_wrong_password_is_tried_once(serve, wrong, public_home):
    site = LoginSite(serve, wrong=wrong, public_home=public_home)
    assert "credentials are probably wrong" in refusal(site, site.settings("horse"))
    assert site.tries == 1


def test_sign_ins_that_never_open_a_page_come_to_an_end(serve):
    site = LoginSite(serve, 200, public_home=True)

    def seems_to_work(handler):
        site.sign_in(handler)
        return Reply("", 302, {"Location": "/", "Set-Cookie": "notice=failed"})

    site.pages["/session"] = seems_to_work
    assert "The login" in refusal(site)
    assert site.tries <= LOGIN_TRIES + 1


@pytest.mark.parametrize("guests", ["redirect", "403", "form", "refresh"])
@pytest.mark.parametrize("count", [1, 2])
def test_a_wrong_password_that_seems_to_work_is_known_on_a_very_small_site(serve, count, guests):
    site = LoginSite(serve, count, guests, public_home=True)
    site.pages["/session"] = lambda handler: posted(handler) and Reply("", 302, {"Location": "/", "Set-Cookie": "a=b"})
    assert "credentials are probably wrong" in refusal(site)


def test_a_closed_page_that_comes_before_any_proof_is_not_taken_for_a_wrong_password(serve):
    site = LoginSite(serve, 3, public_home=True)
    site.pages["/p0"] = Reply("", 403)
    statuses = {page.url: page.status for page in crawl(site.url(), site.settings(connections=1))}
    assert [statuses[site.url(path)] for path in site.links] == [403, 200, 200]


@pytest.mark.parametrize(("text", "is_known"), [("Sign out (ann)", True), ("Abmelden", True), ("Leave", False)])
def test_a_logout_link_is_known_by_its_text_or_else_by_its_effect(serve, text, is_known):
    site = LoginSite(serve, 20, menu=f"<a href=/bye>{text}</a>")
    site.pages["/bye"] = site.sign_out
    assert read(site) == set(site.links)
    assert (site.site.hits("/bye") == 0, site.tries < 10) == (is_known, True)


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        (Reply("", 404), "cannot be read: The server answered 404"),
        ("<div id=root></div>", "has no login form"),
        ("<form><input name=user><input type=password name=password></form>", "is not sent by POST"),
        ("<form method=post><input name=u><input type=password name=password>", "no field 'user'. .* are: u, password"),
        ("<form method=post><input name=user><input type=password name=p>", "no field 'password'. .* are: user, p"),
    ],
    ids=range(5),
)
def test_a_form_that_cannot_work_is_not_sent(serve, page, cause):
    site = LoginSite(serve)
    site.pages["/enter"] = page
    with pytest.raises(NotFound, match=cause):
        read(site)
    assert {request.method for request in site.site.requests} == {"GET"}


@pytest.mark.parametrize("way", ["action", "form elsewhere", "307"])
def test_credentials_go_to_no_other_origin(serve, way):
    site, other = LoginSite(serve), serve(default=FORM.format(""))
    if way == "action":
        site.pages["/enter"] = FORM.format("").replace("/session", other.url())
    elif way == "form elsewhere":
        site.pages["/enter"] = redirect(other.url(), 302)
    else:
        site.pages["/session"] = lambda handler: posted(handler) and redirect(other.url(), 307)
    assert refusal(site)
    assert other.requests == []


def test_the_session_goes_to_no_other_port_of_its_host(serve):
    other = serve(default=Reply(html("Other", links=["/more"]), headers={"Set-Cookie": "session=theirs"}))
    site = LoginSite(serve, menu=f"<a href={other.url()}>x</a>")
    assert read(site, site.settings(scope="web")) == set(site.links)
    assert {request.headers["Cookie"] for request in other.requests} <= {None, "session=theirs"}
    assert (other.hits("/more"), site.tries) == (1, 1)


def test_a_single_sign_on_service_that_asks_in_two_steps(serve, second_loopback):
    site = LoginSite(serve)

    def ask_name(handler):
        return "<form method=post action=/name><input name=user><input type=hidden name=state value=7></form>"

    def ask_password(handler):
        assert posted(handler) == {"user": "ann", "state": "7"}
        return "<meta charset=utf-8><form method=post action=/password><input type=password name=password></form>"

    def send_back(handler):
        return redirect(site.url("/ticket") if posted(handler)["password"] == PASSWORD else "/", 302)

    pages = {"/": html("Accounts"), "/authorize": ask_name, "/name": ask_password, "/password": send_back}
    service = serve(pages, host=second_loopback)
    site.pages["/enter?next=/"] = redirect(service.url("/authorize"), 302)
    site.pages["/ticket"] = Reply("", 302, {"Location": "/", "Set-Cookie": "session=granted"})
    site.sessions["granted"] = 0
    assert read(site, replace(site.settings(), login=service.url())) == set(site.links)
    assert not any(cookie(request, "session") for request in service.requests)


def test_broken_checks_assets_as_a_member_and_leaves_the_logout_link_alone(serve):
    site = LoginSite(serve, 3, "404", menu=f"{LOGOUT}<img src=/logo><img src=/gone>")
    site.pages["/gone"] = Reply("", 404)
    assert [fault.url for fault in broken(site.url(), replace(site.settings(), login="/enter"))] == [site.url("/gone")]
    assert site.site.hits("/logout") == 0


def test_grep_signs_in(serve):
    site = LoginSite(serve, lifetime=5)
    findings = grep("zebrafish", map(site.url, site.links), settings=site.settings())
    assert [finding.state for finding in findings] == ["matched"] * len(site.links)
    (failed,) = grep("zebrafish", [site.url("/p0")], settings=site.settings("horse"))
    assert "credentials" in failed.detail


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (CrawlSettings(login="/in"), "go together"),
        (CrawlSettings(login_fields=("a=b",)), "go together"),
        (CrawlSettings(login="ftp://a.test/", login_fields=("a=b",)), "--login: .* only http and https"),
    ],
)
def test_half_a_login_is_refused(settings, message):
    with pytest.raises(InvalidRequest, match=message):
        check_settings(settings)

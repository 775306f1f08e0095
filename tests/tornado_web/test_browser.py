"""The pages in real Chromium, at the sizes of a desktop and of a phone."""

import threading

import pytest
from playwright.sync_api import expect

from rmi.crawl_settings import CrawlSettings
from rmi.tokens import read_token, sign_in_link
from tests.nodes.assist.services import Chat, delta, event, hacker_news, think_until_closed
from tests.processes import free_port
from tests.site import html
from tests.tornado_web.browser import assert_fits, both_sizes, press
from tests.tornado_web.clients import failing_site, gated_site, nginx, web_node
from tests.tornado_web.conftest import HOSTILE

pytestmark = pytest.mark.own_cluster


@pytest.fixture
def settings(up):
    file = up.data / "googol.toml"
    yield lambda **values: file.write_text("".join(f'{name} = "{value}"\n' for name, value in values.items()))
    file.unlink(missing_ok=True)


@both_sizes
def test_search_paging_and_backlinks(page, zoo):
    page.goto("/")
    page.get_by_role("combobox").press_sequentially("ott")
    expect(page.get_by_role("option").first).to_have_text("otter")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#total")).to_contain_text("25 results")
    expect(page.locator(".results > li")).to_have_count(10)
    expect(page.locator("mark").first).to_have_text("otter", ignore_case=True)
    assert_fits(page)

    page.get_by_role("link", name="Most linked").click()
    page.get_by_role("link", name="Page 3").click()
    expect(page.locator(".results > li")).to_have_count(5)
    assert page.url.endswith("/?words=otter&sort=links&page=3")
    page.get_by_role("link", name="Page 1").click()
    page.get_by_role("link", name="25 backlinks").click()
    expect(page.locator("#links li")).to_have_count(25)
    page.get_by_role("link", name="Outlinks", exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Links from")


def test_a_stale_suggestion_never_replaces_what_was_typed(page):
    page.goto("/")
    box = page.get_by_role("combobox")
    box.fill("ott")
    expect(page.get_by_role("option").first).to_have_text("otter")
    page.route("**/suggest?words=otter+ri", lambda route: None)
    with page.expect_request("**/suggest?words=otter+ri"):
        box.fill("otter ri")
    page.keyboard.press("ArrowDown")
    expect(box).to_have_value("otter ri")
    box.fill("weas")
    expect(page.get_by_role("option")).to_have_text(["weasel"])


def test_search_needs_no_javascript(browser, up, zoo):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(up.web)
        page.get_by_label("Search words").fill("waesel")
        page.keyboard.press("Enter")
        expect(page.locator(".notice:visible")).to_have_text("Showing results for weasel. Search instead for waesel.")
        expect(page.locator(".results h2")).to_have_text(HOSTILE)
        expect(page.locator("mark")).to_have_text("weasel")
        expect(page.locator("#ask")).to_be_hidden()


@both_sizes
def test_a_live_crawl_is_stopped_rejoined_mapped_and_forgotten(page, serve):
    site = gated_site(serve)
    rows, state = page.locator("#arrivals a"), page.locator("[data-state-name]")

    def start():
        page.goto("/crawl")
        page.get_by_label("Start address").fill(f"127.0.0.1:{site.port}")
        press(page, "Crawl")
        expect(rows).to_have_text(["Second", "First"])

    start()
    press(page, "Pause")
    expect(state).to_have_text("paused")
    press(page, "Resume")
    expect(state).to_have_text("running")
    start()
    press(page, "Stop watching")
    site.gate.set()
    expect(state).to_have_text("done")
    expect(rows).to_have_count(2)

    press(page, "Watch again")
    expect(rows).to_have_text(["Fourth", "Third", "Second", "First"])
    expect(page.locator("#picture .dot")).to_have_count(4)
    press(page, "Pages under Second")
    expect(page.locator("#tree a")).to_have_text(["First", "Second", "Third"])
    assert site.hits("/") == 1
    assert_fits(page)

    with page.expect_navigation():
        press(page, "Recrawl")
    expect(page.locator("#map")).to_be_visible()
    assert site.hits("/") == 2

    press(page, "Forget…")
    press(page, "Forget it")
    expect(page.get_by_role("heading", name="Crawl a site")).to_be_visible()
    expect(page.locator("#crawls")).not_to_contain_text(str(site.port))


def test_a_status_from_before_a_crawl_began_does_not_make_it_look_forgotten(page, zoo):
    def connect(socket):
        socket.connect_to_server()
        socket.send('{"type": "status", "crawls": []}')

    page.route_web_socket(lambda _: True, connect)
    page.goto(f"/crawl?id={zoo.crawl.id}")
    expect(page.locator("#map")).to_be_visible()
    expect(page.locator("#forgotten")).to_be_hidden()


@both_sizes
def test_health_appears_live_on_every_admin_page_and_held_changes_are_accepted(page, up, serve):
    site = failing_site(serve)
    crawl = up.crawl(site.url(), CrawlSettings(visibility="private"))
    listing, status = page.context.new_page(), page.context.new_page()
    listing.goto("/crawl")
    status.goto("/status")
    page.goto(f"/crawl?id={crawl.id}")
    expect(page.locator("[data-visibility]")).to_be_visible()
    expect(page.get_by_role("button", name="Accept…")).to_be_hidden()
    site.fail()
    up.gateway.recrawl(str(crawl.id))
    for shown in (page, listing, status):
        expect(shown.locator(".health:visible")).to_contain_text("http_404")
        expect(shown.locator(".health:visible li").first).to_contain_text(f"{site.port}/page")
        assert_fits(shown)
    expect(page.locator("[data-state-name]")).to_have_text("attention")
    expect(page.get_by_role("link", name="19 held back")).to_be_visible()
    press(page, "Accept…")
    press(page, "Accept")
    expect(page.locator("[data-count=indexed]")).to_have_text("1")
    expect(page.get_by_role("button", name="Accept…")).to_be_hidden()
    up.gateway.forget(str(crawl.id))


def test_a_sign_in_link_leaves_no_secret_behind_and_signing_out_ends_every_tab(browser, up):
    with browser.new_context() as context:
        first, second = context.new_page(), context.new_page()
        first.goto(sign_in_link(up.cluster, up.web))
        assert first.url == f"{up.web}/" and first.evaluate("document.referrer") == ""
        second.goto(f"{up.web}/status")
        expect(second.locator("#health")).to_have_text("healthy")
        press(first, "Sign out")
        expect(second.get_by_role("heading", name="Sign in")).to_be_visible()
        expect(second.locator("main")).to_contain_text("googol token")


@pytest.mark.slow
def test_the_admin_pages_work_behind_a_plain_proxy_that_nobody_declared(browser, up, serve, tmp_path):
    port, site = free_port(), serve({"/": html("Proxied", "A page.")})
    with nginx(tmp_path, port, up.web), browser.new_context() as context:
        page = context.new_page()
        page.goto(f"http://intranet.test:{port}/crawl")
        page.get_by_label("Token").fill(read_token(up.data, "admin"))
        press(page, "Sign in")
        page.get_by_label("Start address").fill(site.url())
        press(page, "Crawl")
        expect(page.locator("#tree a")).to_have_text(["Proxied"])
        press(page, "Forget…")
        press(page, "Forget it")
        expect(page.get_by_role("heading", name="Crawl a site")).to_be_visible()
        press(page, "Sign out")
        expect(page.get_by_role("link", name="Sign in").first).to_be_visible()


@pytest.mark.slow
def test_searching_needs_no_allowed_origin_behind_such_a_proxy(browser, up, zoo, tmp_path):
    port = free_port()
    with nginx(tmp_path, port, up.web), browser.new_context() as context:
        assert context.request.get(f"http://127.0.0.1:{port}/search?words=weasel").json()["total"] == 1
        page = context.new_page()
        page.goto(f"http://intranet.test:{port}/")
        page.get_by_label("Search words").fill("weas")
        page.get_by_role("option", name="weasel").click()
        with page.expect_response("**/api/v1/beacon?*") as beacon:
            page.locator(".results h2 a").click(button="middle")
        assert beacon.value.ok


@pytest.mark.slow
def test_a_wrong_address_and_a_missing_page_are_explained(page, zoo):
    page.goto("/crawl")
    page.get_by_label("Start address").fill("ftp://127.0.0.1/")
    press(page, "Crawl")
    expect(page.get_by_role("alert")).to_contain_text("not a valid URL")
    page.get_by_label("A page's address").fill(zoo.url("/missing"))
    press(page, "Explain")
    expect(page.locator("#outcomes")).to_contain_text("404")
    page.get_by_role("link", name=f"Crawl {zoo.crawl.id}").click()
    expect(page.locator("#tree").get_by_role("link", name=HOSTILE)).to_be_visible()
    page.get_by_role("link", name="1 failed: HTTP 404").click()
    expect(page.locator("#outcomes li")).to_contain_text(["/missing"])


@both_sizes
def test_status_is_live(page, http):
    page.goto("/status")
    expect(page.locator("#barrels .badge")).to_have_text(["ready", "ready"])
    expect(page.locator("#downloaders .badge")).to_have_text(["online"])
    words = f"<b>{page.viewport_size['width']}</b>"
    http.get("/search", params={"words": words})
    expect(page.locator("#top")).to_contain_text(words)


def test_an_answer_says_how_to_set_a_service_and_then_streams_as_text(page, serve, settings):
    page.goto("/?words=waesel")
    press(page, "Answer with AI")
    expect(page.locator("#answer .setup")).to_be_visible()

    begin, more, closed = threading.Event(), threading.Event(), threading.Event()
    chat = Chat(
        [
            lambda _: begin.wait(60),
            event(delta("It <b>said</b> ")),
            lambda _: more.wait(60),
            event(delta("so[1] and [1-1], not [9].")),
            think_until_closed(closed),
        ]
    )
    settings(ai_url=serve({"/v1/chat/completions": chat}).url("/v1"), ai_model="tiny", ai_key="sk-secret")
    page.reload()
    assert not chat.bodies
    press(page, "Answer with AI")
    expect(page.locator("#answer .state")).to_have_text("Waiting for the model…")
    begin.set()
    expect(page.locator("#answer .text")).to_have_text("It <b>said</b>")
    expect(page.locator("#answer .sources a")).to_have_text([HOSTILE])
    more.set()
    expect(page.locator("#answer .text a")).to_have_text(["1", "1"])
    assert "sk-secret" not in page.content()
    press(page, "Stop")
    expect(page.locator("#answer .state")).to_have_text("Stopped.")
    assert closed.wait(60)
    assert chat.bodies[0]["messages"][-1]["content"].endswith("waesel")


@pytest.mark.slow
def test_hacker_news_stories_are_added_from_a_result_page(page, serve, settings):
    blog = serve({"/post": html("Post", "All about the axolotl.")})
    items = {1: {"title": "A post", "url": blog.url("/post")}, 2: {"title": "Gone", "url": blog.url("/gone")}}
    settings(hackernews_url=serve(hacker_news(items)).url("/v0"), hackernews_allow_network="127.0.0.1/32")
    page.goto("/?words=axolotl")
    press(page, "Index Hacker News stories")
    expect(page.locator("#stories .text")).to_have_text("Added 1 story.")
    expect(page.locator("#stories summary")).to_have_text("1 story could not be read")
    page.get_by_role("link", name="Search again").click()
    expect(page.locator("#total")).to_contain_text("1 result ")


@pytest.mark.slow
def test_status_comes_back_after_the_web_server_does(page, up, http):
    port = free_port()
    with web_node(up.data, port):
        page.goto(f"http://127.0.0.1:{port}/status")
        expect(page.locator("#health")).to_have_text("healthy")
    expect(page.locator("#connection")).to_contain_text("Reconnecting")
    http.get("/search?words=meanwhile")
    with web_node(up.data, port):
        expect(page.locator("#top")).to_contain_text("meanwhile")
        expect(page.locator("#connection")).to_be_hidden()

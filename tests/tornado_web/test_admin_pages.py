"""Editing, forgetting and explaining crawls, in real Chromium."""

from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from rmi.crawl_edits import MASK
from rmi.crawls import CrawlSettings
from rmi.limits.web import OUTCOMES_SHOWN
from rmi.tokens import read_token
from tests.processes import finished, free_port
from tests.site import Reply, html
from tests.tornado_web.browser import assert_fits, both_sizes, press
from tests.tornado_web.clients import nginx, web_node, write_certificate


def folders():
    pages = {f"/{name}/": html(name, f"all about {name}") for name in "abc"}
    return {"/": html("Home", links=pages)} | pages


def field(page, label):
    return page.get_by_label(label, exact=True)


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).click()


@both_sizes
def test_the_edit_form_is_filled_in_and_means_what_it_shows(page, up, serve):
    site = serve(folders())
    first = CrawlSettings(scope="host", max_pages=9, every=43200, headers=("Cookie: hunter2",), ignore_robots=True)
    crawl = up.crawl(site.url(), first).id
    page.goto(f"/crawl?id={crawl}")
    expect(page.locator("#settings")).to_contain_text("12h")
    press(page, "Pause")
    expect(page.locator("#note")).to_have_text("It is paused. The crawl's Resume button continues it.")
    follow(page, "Edit")
    expect(field(page, "Headers")).to_have_value(f"Cookie: {MASK}")
    assert_fits(page)
    field(page, "Scope").select_option("prefix")
    field(page, "Ignore robots").uncheck()
    for label, text in {"Max pages": "", "Recrawl every": "", "Exclude": "/a/, /b/", "Main content": "[["}.items():
        field(page, label).fill(text)
    field(page, "Headers").fill("Cookie: hunter3")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("“Main content”")
    expect(field(page, "Exclude")).to_have_value("/a/, /b/")
    expect(page.locator("#help-headers")).to_contain_text("again")
    assert "hunter" not in page.content()

    field(page, "Main content").fill("")
    press(page, "Save")
    expect(page.locator("#saved li")).to_have_count(5)
    expect(page.locator("#saved")).to_contain_text("“Scope” changed from host to prefix.")
    expect(page.locator("[data-state-name]")).to_have_text("paused")
    assert up.gateway.crawl_settings(str(crawl)) == CrawlSettings(exclude=("/a/", "/b/"), headers=(f"Cookie: {MASK}",))
    press(page, "Resume")
    assert finished(up.gateway, crawl).indexed == 2
    assert {request.headers["Cookie"] for request in site.requests} == {"hunter2"}


def test_an_address_that_is_submitted_again_leads_to_its_settings_and_drops_none(page, up, serve):
    site = serve(folders())
    crawl = str(up.crawl(site.url(), CrawlSettings(exclude=("/a/",))).id)
    page.goto("/crawl")
    field(page, "Start address").fill(site.url())
    page.get_by_text("Settings", exact=True).click()
    field(page, "Exclude").fill("/b/")
    press(page, "Crawl with these settings")
    expect(field(page, "Exclude")).to_have_value("/a/ /b/")
    assert up.gateway.crawl_settings(crawl).exclude == ("/a/",)
    press(page, "Save")
    expect(page.locator("#settings")).to_contain_text("/a/ /b/")


@pytest.mark.slow
def test_a_crawl_shows_what_became_of_each_page_and_leaves_every_tab_when_forgotten(page, up, serve, http):
    others = {"/again/a/": html("a", "all about a"), "/hidden": Reply(html("H"), headers={"X-Robots-Tag": "noindex"})}
    site = serve(folders() | others | {"/": html("Home", links=["/a/", *others, "/gone"])})
    crawl = up.crawl(site.url()).id
    listing, other = page.context.new_page(), page.context.new_page()
    listing.goto("/crawl")
    for tab in (other, page):
        tab.goto(f"/crawl?id={crawl}")
        expect(tab.locator("#tree a").first).to_be_visible()
    labels = ["duplicate", "failed: HTTP 404", "indexed", "indexed", "skipped: noindex"]
    assert sorted(page.locator("#arrivals .badge").all_inner_texts()) == labels
    assert sum(map(int, page.locator("[data-count]").all_inner_texts())) == len(labels)

    press(page, "Forget…")
    page.get_by_role("button", name="Forget it").dblclick()
    expect(page.get_by_role("heading", name="Crawl a site")).to_be_visible()
    assert http.post("/forget", data={"id": crawl}).headers["Location"] == "./crawl"
    expect(listing.locator("#crawls")).not_to_contain_text(str(site.port))
    expect(other.locator("main")).to_have_text("This crawl has been forgotten All crawls", use_inner_text=True)
    assert "The Crawl page lists them." in http.get(f"/crawl?id={crawl}").text


def test_reasons_are_paged_and_need_no_javascript(browser, up, serve):
    site = serve({"/": html("Home", "home", [f"/old/{number}" for number in range(OUTCOMES_SHOWN + 3)])})
    crawl = up.crawl(site.url(), CrawlSettings(exclude=("/old/",))).id
    with browser.new_context(java_script_enabled=False, base_url=up.web, extra_http_headers=up.bearer()) as context:
        page = context.new_page()
        page.goto(f"/crawl?id={crawl}")
        follow(page, f"{OUTCOMES_SHOWN + 3} skipped: excluded")
        follow(page, "Next")
        expect(page.locator("#outcomes li")).to_contain_text(["It matches “Exclude: /old/”. Remove that"] * 3)
        expect(page.get_by_text("Found on").first.get_by_role("link")).to_have_attribute("href", site.url())
        field(page, "A page's address").fill("ftp://127.0.0.1/")
        press(page, "Explain")
        expect(page.get_by_role("alert")).to_contain_text("not a valid URL")
        expect(field(page, "A page's address")).to_have_value("ftp://127.0.0.1/")
        follow(page, "Status")
        expect(page.locator("#barrels .badge")).to_have_count(2)


@pytest.mark.slow
def test_the_links_pages_have_a_search_box_and_no_dead_end(page, zoo):
    page.goto(f"/outlinks?url={zoo.url()}")
    page.get_by_role("listitem").filter(has_text="/odd").get_by_role("link", name="its outlinks").click()
    expect(page.locator("#links .aside")).to_have_text(["not indexed"])
    assert page.goto(f"/outlinks?url={zoo.url('/missing')}").ok
    expect(page.get_by_role("heading", name="This page is not indexed")).to_be_visible()
    field(page, "Search words").fill("weasel")
    press(page, "Search")
    expect(page.locator("#total")).to_contain_text("1 result")


@pytest.mark.parametrize("front", ["certificate", "nginx"])
@pytest.mark.slow
def test_the_pages_work_over_https_and_under_a_path(browser, up, serve, tmp_path, front):
    port, site = free_port(), serve(folders())
    with ExitStack() as stack:
        if front == "certificate":
            base, (certificate, key) = f"https://intranet.test:{port}", write_certificate(tmp_path)
            stack.enter_context(web_node(up.data, port, "--public-url", base, "--cert", certificate, "--cert-key", key))
        else:
            base = f"http://intranet.test:{(public := free_port())}/find"
            stack.enter_context(web_node(up.data, port, "--public-url", base))
            stack.enter_context(nginx(tmp_path, public, f"http://127.0.0.1:{port}", "/find/"))
        page, faults = stack.enter_context(browser.new_context(ignore_https_errors=True)).new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("response", lambda reply: (reply.status < 400 and reply.url.startswith(base)) or faults.append(reply))
        page.goto(f"{base}/crawl")
        field(page, "Token").fill(read_token(up.data, "admin"))
        press(page, "Sign in")
        field(page, "Start address").fill(site.url())
        press(page, "Crawl")
        expect(page.locator("#tree a")).to_have_count(4)
        follow(page, "Edit")
        field(page, "Exclude").fill("/a/")
        press(page, "Save")
        follow(page, "1 skipped: excluded")
        expect(page.locator("#outcomes li")).to_have_count(1)
        follow(page, "Status")
        up.gateway.forget(site.url())
        expect(page.locator("#crawls")).not_to_contain_text(str(site.port))
        follow(page, "Search")
        press(page, "Sign out")
        expect(page.get_by_role("link", name="Sign in").first).to_be_visible()
        assert not faults

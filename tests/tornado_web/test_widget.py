"""The search box for other sites, in Chromium, on pages that are served from another origin."""

import re
import subprocess
import sys
from contextlib import closing

import pytest
from playwright.sync_api import expect

from rmi.crawl_settings import CrawlSettings
from rmi.errors import CannotStart
from rmi.search_log import LoggedQuery
from tests.processes import Up, free_port, until
from tests.site import Reply, Site, html
from tests.tornado_web.browser import both_sizes
from tests.tornado_web.clients import client, listening, nginx
from tests.tornado_web.conftest import HOSTILE
from tornado_web.origins import allowed_origins

GUIDE = """<title>Care guide</title><main><h1>Care guide</h1><p>Read this first.</p>
<h2 id="washing">Washing</h2><p>Use rain.</p>
<h2 id="feeding">Feeding times</h2><p>🦦 An otter eats mussels.</p></main>"""
HOSTILE_STYLE = "html { font-size: 3px } body * { display: none; color: red; letter-spacing: 1em }"
SITE_SCRIPT = "window.keys = ''; addEventListener('keydown', ({key}) => { if (key.length == 1) keys += key })"


@pytest.fixture(scope="module")
def docs():
    """The site that has the widget. Its `spare_port` is also allowed, for a generated site."""
    pages = {f"/topic{number}": html(f"Topic {number}", f"A beaver builds dam{number}.") for number in range(14)}
    pages |= {"/": html("Docs", "Start here.", [*pages, "/guide"]), "/guide": GUIDE}
    pages |= {
        "/site.css": Reply(HOSTILE_STYLE, type="text/css"),
        "/site.js": Reply(SITE_SCRIPT, type="text/javascript"),
    }
    with closing(Site(pages)) as site:
        site.spare_port = free_port()
        yield site


@pytest.fixture(scope="module")
def up(tmp_path_factory, docs):
    origins = {"GOOGOL_ALLOW_ORIGINS": f"{docs.url()}, http://127.0.0.1:{docs.spare_port}"}
    with Up(tmp_path_factory.mktemp("data"), "--downloaders", 1, "--replicas", 1, env=origins) as running:
        docs.crawl = running.crawl(docs.url())
        yield running


@pytest.fixture
def visit(page, up, docs):
    """Opens a page with the tag, a strict policy, styles that hide everything, and one-letter shortcuts."""

    def go(attributes="", server=up.web, origin=docs.origin):
        policy = f"default-src 'self'; script-src 'self' {server}/; connect-src {server}/; "
        docs.pages["/host"] = Reply(
            '<!doctype html><meta name="viewport" content="width=device-width"><link rel="stylesheet" href="/site.css">'
            f'<script src="/site.js"></script><script src="{server}/widget.js" {attributes}></script><nav></nav>',
            headers={"Content-Security-Policy": policy + "require-trusted-types-for 'script'"},
        )
        page.goto(f"{origin}/host")

    return go


def search(page, words):
    page.keyboard.press("Control+k")
    page.keyboard.type(words)


def logged(up, beginning):
    return [query for query in up.gateway.search_report().top if query.query.startswith(beginning)]


@both_sizes
def test_the_host_site_is_searched_by_keys_and_a_result_opens_at_its_section(page, visit, docs):
    visit()
    page.get_by_role("button", name="Search").click()
    page.keyboard.type("otte")
    option = page.get_by_role("dialog", name="Search").get_by_role("option")
    expect(option.locator(".title")).to_have_text(["Feeding times"])
    expect(option.locator(".snippet mark")).to_have_text(["otter"])
    expect(page.get_by_role("status")).to_have_text("1 result")
    expect(page.get_by_role("combobox")).to_have_attribute("aria-activedescendant", option.get_attribute("id"))
    expect(option).to_be_in_viewport(ratio=1)
    expect(option.locator(".title")).to_have_css("letter-spacing", "normal")
    assert page.evaluate("[keys, document.styleSheets.length, document.adoptedStyleSheets.length]") == ["", 1, 0]

    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Search")).to_be_focused()
    search(page, "mussels\n")
    expect(page).to_have_url(docs.url("/guide#feeding"))
    visit()
    page.keyboard.press("Control+k")
    expect(option.locator(".title")).to_have_text(["Feeding times"])


def test_results_go_on_past_the_tenth_and_only_finished_searches_are_logged(page, visit, up, docs):
    visit()
    # Not key by key: on a busy machine, half a query is shown for long enough to count as a search.
    page.keyboard.press("Control+k")
    page.get_by_role("combobox").fill("beaverish xylophone")
    page.keyboard.press("Escape")
    page.keyboard.press("Control+k")
    page.get_by_role("combobox").fill("beaver")
    expect(page.get_by_role("status")).to_have_text("14 results")
    for _ in range(9):
        page.keyboard.press("ArrowDown")
    expect(page.get_by_role("option")).to_have_count(14)
    page.keyboard.press("ArrowDown")
    target = page.get_by_role("option").nth(10).get_attribute("href")
    page.keyboard.press("Enter")
    expect(page).to_have_url(target)
    until(lambda: LoggedQuery("beaver", 1, 14, 1) in logged(up, "b"))
    assert [(query.query, query.clicks) for query in logged(up, "b")] == [("beaver", 1), ("beaverish xylophone", 0)]


def test_a_late_reply_never_replaces_a_newer_one(page, visit):
    visit()
    page.route(re.compile(r"words=beaver&"), lambda route: None)
    page.keyboard.press("Control+k")
    with page.expect_request(re.compile(r"words=beaver&")):
        page.get_by_role("combobox").fill("beaver")
    with page.expect_event("requestfailed"):
        page.get_by_role("combobox").fill("mussels")
    expect(page.get_by_role("option")).to_have_count(1)


def test_the_tag_chooses_the_sites_the_place_and_the_theme(page, visit, up, serve):
    up.crawl(serve({"/": html("Secret", "The weasel's salary.")}).url(), CrawlSettings(visibility="private"))
    assert page.request.get("/search?words=weasel").json()["total"] == 2
    visit('data-site="*" data-container="nav"')
    expect(page.locator("nav > googol-button")).to_be_attached()
    search(page, "weasel")
    expect(page.get_by_role("option").locator(".title")).to_have_text([HOSTILE])
    expect(page.locator(".panel")).to_have_css("background-color", "rgb(255, 255, 255)")
    page.emulate_media(color_scheme="dark")
    expect(page.locator(".panel")).not_to_have_css("background-color", "rgb(255, 255, 255)")

    visit('data-trigger="nav" data-theme="light"')
    page.locator("nav").dispatch_event("click")
    expect(page.locator(".panel")).to_have_css("background-color", "rgb(255, 255, 255)")
    expect(page.locator("googol-button")).to_have_count(0)


def test_it_works_behind_a_proxy_under_a_path_and_says_when_the_server_is_away(page, visit, up, tmp_path):
    port = free_port()
    with nginx(tmp_path, port, up.web, "/find/"):
        visit(server=f"http://127.0.0.1:{port}/find")
        search(page, "mussels")
        expect(page.get_by_role("option")).to_have_count(1)
    page.keyboard.type(" eats")
    expect(page.get_by_role("status")).to_contain_text("cannot be reached")


def test_a_refusal_names_the_setting_in_the_dialog(page, visit, docs):
    visit(origin=(origin := f"http://intranet.test:{docs.port}"))
    search(page, "otter")
    expect(page.locator(".note")).to_contain_text(f"add {origin} to GOOGOL_ALLOW_ORIGINS")


def test_a_policy_that_forbids_the_search_is_named(browser, up, docs):
    docs.pages["/strict"] = Reply(
        f'<script src="{up.web}/widget.js"></script>', headers={"Content-Security-Policy": "connect-src 'self'"}
    )
    with browser.new_page() as page:
        page.goto(docs.url("/strict"))
        search(page, "otter")
        expect(page.locator(".note")).to_contain_text(f"add {up.web} to connect-src")


def test_only_named_origins_may_call_and_only_as_guests(up, docs, serve, http):
    up.crawl(serve({"/": html("Secret", "The payroll.")}).url(), CrawlSettings(visibility="private"))
    assert http.get("/search?words=payroll", headers={"Origin": up.web}).json()["total"] == 1
    allowed = {"Origin": docs.origin}
    for reply in (http.get(path, headers=allowed) for path in ("/search?words=payroll", "/search?limit=0")):
        assert reply.headers["Access-Control-Allow-Origin"] == docs.origin and not reply.json().get("total")
        assert "Access-Control-Allow-Credentials" not in reply.headers
    assert "Access-Control-Allow-Origin" not in http.get("/api/v1/searches", headers=allowed).headers
    for origin in ("null", f"{docs.origin}0", docs.origin.replace("http", "https")):
        for path in ("/search", "/api/v1/suggest", "/api/v1/beacon"):
            reply = http.get(f"{path}?words=otter&event=search", headers={"Origin": origin})
            assert reply.status_code == 403 and "GOOGOL_ALLOW_ORIGINS" in reply.json()["error"]["message"]
            assert "Access-Control-Allow-Origin" not in reply.headers


def test_the_script_is_small_and_a_crawl_shows_its_tag(page, up, docs, zoo):
    with client(up.web) as guest:
        assert 1000 < guest.get("/widget.js").num_bytes_downloaded < 15_000
    for crawl, warnings in ((docs.crawl, 0), (zoo.crawl, 1)):
        page.goto(f"/crawl?id={crawl.id}")
        page.get_by_text("Add a search box").click()
        expect(page.locator("#widget-tag pre")).to_have_text(f'<script src="{up.web}/widget.js" defer></script>')
        expect(page.locator("#widget-tag").get_by_text("GOOGOL_ALLOW_ORIGINS")).to_have_count(warnings)


@pytest.mark.parametrize(
    "value",
    [
        '" HTTPS://Docs.Example.org:443/guide/, http://bücher.test:81,"',
        '["https://docs.example.org", "http://bücher.test:81"]',
    ],
)
def test_origins_are_read_as_people_write_them(tmp_path, value):
    (tmp_path / "googol.toml").write_text(f"allow_origins = {value}")
    assert allowed_origins(tmp_path) == {"https://docs.example.org", "http://xn--bcher-kva.test:81"}


@pytest.mark.parametrize("value", ["*", "https://*.example.org", "example.org", "localhost:8000", "null"])
def test_what_is_not_one_origin_is_refused(tmp_path, monkeypatch, value):
    monkeypatch.setenv("GOOGOL_ALLOW_ORIGINS", value)
    with pytest.raises(CannotStart, match="not an origin"):
        allowed_origins(tmp_path)


def build_site(generator, folder, script):
    """A manual of two pages, with the widget added as docs/widget.md says."""
    (source := folder / "docs").mkdir()
    first, second = "Sand keeps a shell clean.", "A nautilus sorts its pebbles."
    if generator == "sphinx":
        (source / "conf.py").write_text(f'project = "Shore"\nhtml_js_files = ["{script}"]')
        (source / "index.rst").write_text("Shore\n=====\n\n.. toctree::\n\n   shells\n")
        (source / "shells.rst").write_text(f"Shells\n======\n\n{first}\n\nFine sorting\n------------\n\n{second}\n")
        command = ["sphinx", "-q", "docs", "site"]
    else:
        (folder / "mkdocs.yml").write_text(f"site_name: Shore\ntheme: {generator}\nextra_javascript: ['{script}']")
        (source / "index.md").write_text("# Shore\n\nWelcome.")
        (source / "shells.md").write_text(f"# Shells\n\n{first}\n\n## Fine sorting\n\n{second}")
        command = ["mkdocs", "build", "-q"]
    subprocess.run([sys.executable, "-m", *command], cwd=folder, check=True)
    return folder / "site"


@pytest.mark.slow
@pytest.mark.parametrize("generator", ["mkdocs", "material", "sphinx"])
def test_it_works_on_a_generated_manual(browser, up, docs, tmp_path, generator):
    folder, port = build_site(generator, tmp_path, f"{up.web}/widget.js"), docs.spare_port
    server = [sys.executable, "-m", "http.server", "-b", "127.0.0.1", "-d", folder, port]
    with listening(server, port), browser.new_page() as page:
        crawl = up.crawl(f"http://127.0.0.1:{port}/")
        page.goto(crawl.url)
        search(page, "nautilus sorts peb")  # These themes have shortcuts on n, s and p.
        dialog = page.locator("googol-search")
        expect(dialog.get_by_role("combobox")).to_have_value("nautilus sorts peb")
        expect(dialog.get_by_role("option").locator(".title")).to_have_text(["Fine sorting"])
        page.keyboard.press("Enter")
        expect(page).to_have_url(re.compile(r"/shells(/|\.html)#fine-sorting$"))
    up.gateway.forget(str(crawl.id))

from contextlib import closing

import pytest
from playwright.sync_api import sync_playwright

from rmi.tokens import read_token
from tests.site import Site, html
from tests.tornado_web.browser import CHROMIUM, LEAN, OFFLINE, SIZES, assert_fits
from tests.tornado_web.clients import client

HOSTILE = '<img src=x onerror=alert(1)> & "quotes"'


@pytest.fixture(scope="module")
def zoo(up):
    """A crawled site: a home page, 25 pages about otters of which each links to the first, and one odd page."""
    otters = [f"/otter{number}" for number in range(25)]
    pages = {
        path: html(f"Otter {number}", f"The otter number{number} swims in the river.", ["/otter0"])
        for number, path in enumerate(otters)
    }
    escaped = HOSTILE.replace("&", "&amp;").replace("<", "&lt;")
    pages["/odd"] = html(escaped, f"🦊🦊 {escaped} said the weasel.", ["/missing"])
    pages["/"] = html("Zoo", "Welcome.", [*otters, "/odd"])
    with closing(Site(pages)) as site:
        site.crawl = up.crawl(site.url())
        yield site


@pytest.fixture(scope="module")
def http(up):
    """A client with the admin token."""
    with client(up.web, headers=up.bearer()) as admin:
        yield admin


@pytest.fixture
def guest(up):
    """A client with no token, which keeps cookies."""
    with client(up.web) as visitor:
        yield visitor


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE + LEAN)


@pytest.fixture
def page(browser, up, zoo, request):
    """Signed in as admin. Fails its test for a script error, a content policy violation or horizontal overflow."""
    with browser.new_context(base_url=up.web, viewport=SIZES[getattr(request, "param", "desktop")]) as context:
        context.request.post("/signin", form={"token": read_token(up.data, "admin")})
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        yield page
        assert_fits(page)
        assert not faults

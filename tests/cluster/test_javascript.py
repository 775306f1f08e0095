"""An app with hash routes, crawled by a cluster with real Chromium."""

from itertools import pairwise

import pytest

from rmi.crawls import CrawlSettings
from rmi.searches import SearchRequest
from rmi.section_links import section_link
from tests.nodes.crawling.render.apps import hash_app, needs_chromium, script, text
from tests.processes import Up, finished

pytestmark = needs_chromium

ROUTES = {
    "home": "<h1>Kit</h1><a href='#/buttons'>Buttons</a> <a href='#/forms/input'>Input</a> <a href='#/old/x'>Old</a>",
    "buttons": "<h1>Buttons</h1><p>Press one to act.<h2 id=sizes>Sizes</h2><p>A quokka needs a small one.",
    "forms/input": "<h1>Input</h1><p>Type narwhal here, and go on to the <a href='#/buttons'>buttons</a>.",
}


def found(gateway, words):
    return [result.url for result in gateway.search(SearchRequest(words)).results]


def recrawl(up, crawl):
    return finished(up.gateway, up.gateway.recrawl(str(crawl.id)).id)


def test_routes_are_pages_everywhere_and_a_recrawl_follows_their_content(tmp_path, serve):
    site = serve(hash_app(**ROUTES))
    home, buttons, forms = (site.url(f"/app/{route}") for route in ("", "#/buttons", "#/forms/input"))
    (tmp_path / "googol.toml").write_text('browser = "/absent/chrome"')
    with Up(tmp_path, "--downloaders", 1) as up:
        crawl = up.crawl(home, CrawlSettings(exclude=("/old/",)))
        assert "googol[render]" in crawl.note and "pip install playwright && playwright install" in crawl.note
        assert "/absent/chrome" in up.gateway.why(home).reason
        (tmp_path / "googol.toml").unlink()

        crawl = recrawl(up, crawl)
        assert (crawl.indexed, crawl.note) == (3, None)
        [result] = up.gateway.search(SearchRequest("quokka")).results
        assert (result.anchor, section_link(result.url, result.anchor)) == ("sizes", buttons)
        assert up.gateway.why(buttons).state == "indexed"
        assert "--exclude" in up.gateway.why(f"{home}#/old/x").reason
        assert "## Sizes" in up.run("show", buttons).stdout
        assert sorted(up.run("backlinks", buttons).stdout.split()) == [home, forms]
        assert found(up.gateway, f"buttons site:{home}#/forms") == found(up.gateway, forms) == [forms]
        assert len(found(up.gateway, f"buttons site:{home}")) == 3

        site.pages["/app/buttons.txt"] = text(ROUTES["buttons"].replace("quokka", "wombat"))
        assert recrawl(up, crawl).health == "ok"
        assert (found(up.gateway, '"wombat"'), found(up.gateway, '"quokka"')) == ([buttons], [])


@pytest.mark.slow
def test_pages_stay_when_the_app_asks_for_a_login_and_when_the_browser_is_gone(tmp_path, serve):
    site = serve(pages := hash_app(**ROUTES))
    logins = [
        "show('<h1>Sign in</h1><p>Your session has ended. Sign in to go on.<input type=password>')",
        "location.hash = '#/login'; show('<h1>Sign in</h1>')",
        "location = '/login?next=' + encodeURIComponent(location)",
    ]
    with Up(tmp_path, "--downloaders", 1) as up:
        crawl = up.crawl(site.url("/app/"), CrawlSettings(exclude=("/old/",)))
        for login in logins:
            site.pages["/app/router.js"] = script(login)
            assert (recrawl(up, crawl).held, len(found(up.gateway, "buttons"))) == (3, 3), login
        site.pages = pages
        assert recrawl(up, crawl).health == "ok"
    with Up(tmp_path, "--downloaders", 1, env={"GOOGOL_BROWSER": "/absent/chrome"}) as up:
        crawl = recrawl(up, crawl)
        assert (crawl.held, len(found(up.gateway, "buttons"))) == (3, 3)
        assert "googol[render]" in crawl.note


@pytest.mark.slow
def test_the_requests_of_scripts_keep_the_hosts_delay_with_several_downloaders(tmp_path, serve):
    routes = {f"p{number}": f"Page {number}" for number in range(6)}
    site = serve(hash_app(home="".join(f"<a href='#/{name}'>{name}</a> " for name in routes), **routes))
    with Up(tmp_path, "--downloaders", 2) as up:
        assert up.crawl(site.url("/app/"), CrawlSettings(delay=0.3)).indexed == 7
    times = [request.time for request in site.requests]
    # On a busy machine the server may note a request late, which shortens the gap after it.
    assert len(times) > 15 and sum(later - earlier < 0.2 for earlier, later in pairwise(times)) <= 2

"""The site tools on an app that JavaScript fills."""

import json
import subprocess
import sys

import pytest

from nodes.tools.walk import crawl
from tests.login_site import LoginSite
from tests.nodes.crawling.render.apps import hash_app, needs_chromium, shell
from tests.processes import environment, googol
from tests.site import html


@pytest.fixture
def site(serve):
    return serve(hash_app(home="<a href='#/a'>A</a>", a="<a href='#/gone'>Gone</a> <img src=lost.png>"))


@needs_chromium
@pytest.mark.slow
def test_broken_checks_what_scripts_link_to(site):
    run = googol("broken", site.url("/app/"), "--json")
    faults = {fault["url"]: fault["found_on"] for fault in json.loads(run.stdout)}
    assert faults == {site.url(path): [site.url("/app/#/a")] for path in ("/app/#/gone", "/app/lost.png")}
    assert run.returncode == 1


@needs_chromium
@pytest.mark.parametrize("guests", ["401", "redirect", "404"])
@pytest.mark.slow
def test_an_app_gets_its_data_with_the_login_and_has_it_renewed(serve, guests):
    members = LoginSite(serve, 5, guests, lifetime=1 if guests == "401" else 3)
    code = """const page = location.hash.slice(1);
        if (!page) show([0, 1, 2, 3, 4].map((number) => `<a href="#/p${number}">Go</a>`).join(""));
        else fetch(page).then((r) => r.text()).then((markup) => show(markup || "Please sign in"))"""
    members.pages["/app/"] = shell(code)
    titles = [page.title for page in crawl(members.url("/app/"), members.settings())]
    assert sorted(titles[1:]) == [f"Member {path}" for path in members.links]


@pytest.mark.parametrize("command", ["links", "sitemap", "broken"])
def test_a_tool_says_when_it_ran_no_scripts(site, command):
    run = googol(command, site.url("/app/"), "--render", "never")
    assert "#/a" not in run.stdout and "--render always" in run.stderr


def in_python(code, *arguments):
    command = [sys.executable, "-c", f"import sys\nfrom nodes.tools.walk import links\n{code}", *arguments]
    return subprocess.run(command, env=environment(), capture_output=True, text=True, check=True).stdout


def test_without_playwright_the_line_that_installs_it_is_given(site):
    code = "sys.modules['playwright'] = None; list(run := links(sys.argv[1])); print(run.note)"
    note = in_python(code, site.url("/app/"))
    assert "googol[render]" in note and "pip install playwright" in note


def test_a_site_that_needs_no_browser_loads_none(serve):
    page = html("Home", "Hello.<script src=a.js></script>", ["search.html", "guide#/definitions/a"])
    site = serve({"/": page, "/guide": page, "/search.html": "<div id=results></div><script src=a.js></script>"})
    assert in_python("list(links(sys.argv[1], 3)); print('playwright' in sys.modules)", site.url()) == "False\n"

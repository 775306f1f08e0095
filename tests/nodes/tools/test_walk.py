import json
import os
import pty
import signal
import subprocess
import threading

import pytest

from nodes.tools.walk import crawl, links
from rmi.crawls import CrawlSettings
from rmi.errors import InvalidURL, NotFound
from tests.processes import GOOGOL, PATIENT_GOOGOL, environment, free_port, googol, until
from tests.site import Reply, html, redirect


@pytest.fixture
def site(serve):
    other = serve()
    site = serve(
        {
            "/robots.txt": Reply("User-agent: *\nDisallow: /private", type="text/plain"),
            "/": html("Home", '<img src="logo.png">', ["a", "a#part", "/b", "private", other.url("/away")]),
            "/a": html("A", links=["/", "deep"]),
            "/b": redirect("/moved"),
            "/moved": html("Moved", links=["missing"]),
            "/deep": html("Deep", links=["deeper"]),
        }
    )
    site.other = other
    return site


@pytest.fixture
def stalling(serve):
    """A site whose page `/slow` answers only when the test is over."""
    over = threading.Event()
    pages = {"/": html("Home", '<a href="#absent">x</a>', ["slow"]), "/slow": lambda _: over.wait(120) and "late"}
    yield serve(pages)
    over.set()


@pytest.mark.parametrize(
    ("depth", "listed", "fetched"),
    [
        (0, "/", ""),
        (1, "/ /a /b /private", "/robots.txt /"),
        (2, "/ /a /b /private /moved /deep /missing", "/robots.txt / /a /b /moved"),
        (9, "/ /a /b /private /moved /deep /missing /deeper", "/robots.txt / /a /b /moved /deep /missing /deeper"),
    ],
)
def test_urls_at_the_limit_are_listed_but_not_fetched(site, depth, listed, fetched):
    assert sorted(links(site.url(), depth)) == sorted(map(site.url, listed.split()))
    assert sorted(request.path for request in site.requests) == sorted(fetched.split())


def test_the_command_takes_a_bare_host_and_logs_each_fetch(site):
    done = googol("links", f"{site.host}:{site.port}", "-v", "--external", "--exclude", "/b")
    assert done.stdout.split() == [site.url(), site.url("/a"), site.url("/private"), site.other.url("/away")]
    assert f"200 {site.url()}" in done.stderr
    assert (done.returncode, site.other.requests) == (0, [])


def test_a_crawl_gives_pages_with_their_links_and_assets(site):
    pages = {page.url: page for page in crawl(site.url(), CrawlSettings(depth=2))}
    home = pages[site.url()]
    assert (home.status, home.title, home.assets) == (200, "Home", [site.url("/logo.png")])
    assert home.links.external == [site.other.url("/away")]
    assert (pages[site.url("/b")].status, pages[site.url("/missing")].status) == (301, 404)
    assert site.url("/deeper") not in pages


def test_a_crawl_starts_without_blocking_and_stops_when_told(stalling):
    with crawl(stalling.url()) as run:
        assert next(iter(run)).title == "Home"
        until(lambda: stalling.hits("/slow"))
        run.stop()
        assert list(run) == []


@pytest.mark.parametrize(
    ("arguments", "kept"),
    [(["links", "2", "--json"], "/slow"), (["sitemap", "--format", "xml"], "/</loc>"), (["broken"], "/#absent")],
)
def test_ctrl_c_keeps_what_was_found(stalling, arguments, kept):
    command = [*PATIENT_GOOGOL, arguments[0], stalling.url(), *arguments[1:]]
    with subprocess.Popen(command, env=environment(), stdout=subprocess.PIPE, text=True) as process:
        until(lambda: stalling.hits("/slow"))
        process.send_signal(signal.SIGINT)
        assert stalling.url(kept) in process.communicate(timeout=60)[0]
    assert process.returncode == 130


def test_progress_goes_to_a_terminal_and_not_into_the_results(site):
    screen, terminal = pty.openpty()
    command = [*GOOGOL, "links", site.url(), "--json"]
    done = subprocess.run(command, env=environment(TERM="xterm"), stdout=subprocess.PIPE, stderr=terminal, timeout=60)
    assert b"Fetching" in os.read(screen, 65536)
    assert json.loads(done.stdout)[0] == site.url()
    os.close(screen)
    os.close(terminal)


@pytest.mark.parametrize(("path", "cause"), [("/none", "404"), ("/private", "robots.txt"), ("/out", "another site")])
def test_a_start_that_gives_no_page_is_an_error_with_its_cause(site, path, cause):
    site.pages["/out"] = redirect(site.other.url())
    with links(site.url(path)) as run:
        with pytest.raises(NotFound, match=cause):
            next(iter(run))
        assert run.take() == []


def test_a_bad_url_is_refused_at_once_and_an_absent_site_exits_with_2():
    with pytest.raises(InvalidURL):
        crawl("ftp://a.example/")
    done = googol("broken", f"127.0.0.1:{free_port()}")
    assert (done.returncode, done.stdout) == (2, "")
    assert "refused the connection" in done.stderr

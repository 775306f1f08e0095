import json
import socket

from nodes.tools.broken import broken
from rmi.crawls import CrawlSettings
from tests.processes import free_port, googol
from tests.site import Reply, html, pdf, redirect

IMAGE = Reply(b"\x89PNG", type="image/png")


def check(site, path="/", settings=None, **options):
    """The broken and the unchecked URLs, without the site's origin."""
    faults = {fault.url.removeprefix(site.origin): fault for fault in broken(site.url(path), settings, **options)}
    return [{url: fault for url, fault in faults.items() if fault.broken == certain} for certain in (True, False)]


def test_each_fault_comes_with_its_reason_and_the_pages_that_link_to_it(serve):
    assets = (
        '<img src="no.png" srcset="/no2.png 2x"><script src="no.js"></script><link rel="stylesheet" href="/no.css">'
    )
    site = serve(
        {
            "/docs/": html("Home", assets, ["a", "gone", "a#absent", "moved", "loop", "/up#absent", "http://[bad"]),
            "/docs/a": html("A", '<a rel="nofollow" href="shy">x</a>', ["gone#part", "#self", "to-a#lost"]),
            "/docs/shy": html("Shy", links=["/gone-too"]),
            "/docs/to-a": redirect("/docs/a"),
            "/docs/moved": redirect("/nowhere"),
            "/docs/loop": redirect("/loop"),
            "/loop": redirect("/docs/loop"),
            "/up": html("Outside the folder", links=["never-asked"]),
        }
    )
    faults, unchecked = check(site, "/docs/")
    assert set(faults) == {
        *("/docs/no.png", "/no2.png", "/docs/no.js", "/no.css", "/docs/gone", "/gone-too", "/docs/moved", "/docs/loop"),
        *("/docs/a#absent", "/docs/a#self", "/docs/to-a#lost", "/up#absent", "http://[bad"),
    }
    assert faults["/docs/gone"].found_on == [site.url("/docs/"), site.url("/docs/a")]
    assert faults["/docs/moved"].reason == f"It redirects to {site.url('/nowhere')}. The server answered 404 Not Found."
    assert "loop" in faults["/docs/loop"].reason
    assert (unchecked, site.hits("/never-asked"), site.hits("/docs/gone")) == ({}, 0, 1)


def test_what_works_in_a_browser_raises_no_alarm(serve):
    def busy_once(_):
        return Reply(status=429, headers={"Retry-After": "0.1"}) if site.hits("/busy") == 1 else html("Ready")

    anchors = ["#", "#top", "#:~:text=x", "#/route", "#caf%C3%A9", "#old", "f.pdf#page=2", "refresh#x", "copy#old"]
    home = html(
        "Home",
        '<h2 id="café">x</h2><a name="old"></a><img src="i.png"><img src="data:image/gif;base64,AA">',
        [*anchors, "no-head", "busy", "empty", "noindex#it", "mailto:a@a.example", "javascript:void(0)", "out"],
    )
    site = serve(
        {
            "/": home,
            "/copy": home,
            "/i.png": IMAGE,
            "/f.pdf": Reply(pdf(), type="application/pdf"),
            "/refresh": '<meta http-equiv="refresh" content="0; url=/">',
            "/no-head": lambda request: Reply(status=405) if request.command == "HEAD" else html("Fine"),
            "/busy": busy_once,
            "/empty": Reply(status=204),
            "/noindex": '<meta name="robots" content="noindex"><p id="it">x',
            "/out": redirect((other := serve()).url("/missing")),
        }
    )
    assert check(site) == [{}, {}]
    assert (site.hits("/busy"), other.requests) == (2, [])


def test_what_cannot_be_checked_is_listed_apart_and_passes_the_gate(serve):
    site = serve(
        {
            "/robots.txt": Reply("User-agent: *\nDisallow: /private", type="text/plain"),
            "/": html("Home", '<img src="private.png">', ["private", "login", "walled"]),
            "/login": Reply(status=401),
            "/walled": Reply(status=403),
        }
    )
    done = googol("broken", site.url(), "--json")
    assert (done.returncode, json.loads(done.stdout)) == (0, [])
    assert all(site.url(path) in done.stderr for path in ("/private.png", "/private", "/login", "/walled"))
    assert "0 broken, 4 not checked" in done.stderr


def test_a_fault_fails_the_gate_unless_it_is_excluded(serve):
    site = serve({"/": html("Home", '<img src="a.png">', ["gone"])})
    done = googol("broken", site.url(), "--json", "--exclude", "*.png")
    fault = {"url": site.url("/gone"), "reason": "The server answered 404 Not Found.", "found_on": [site.url()]}
    assert (done.returncode, json.loads(done.stdout)) == (1, [fault])


def test_external_links_are_checked_but_not_crawled_and_get_no_secret(serve):
    other = serve(
        {
            "/fine": html("Fine", links=["further"]),
            "/scripted": html("App", '<script src="app.js"></script>'),
            "/wall": Reply(status=999),
        }
    )
    dead = f"http://127.0.0.1:{free_port()}/"
    paths = ["/fine", "/fine#absent", "/gone", "/scripted#maybe", "/wall"]
    site = serve({"/": html("Home", links=[dead, *map(other.url, paths)])})
    faults, unchecked = check(site, settings=CrawlSettings(headers=("X-Token: secret",)), external=True)
    assert set(faults) == {dead, other.url("/gone"), other.url("/fine#absent")}
    assert set(unchecked) == {other.url("/wall"), other.url("/scripted#maybe")}
    assert not other.hits("/further")
    assert not any(request.headers["X-Token"] for request in other.requests)


def test_another_host_that_asks_for_a_long_pause_is_left_alone(serve):
    other = serve({"/robots.txt": ""}, default=Reply(status=429, headers={"Retry-After": "3600"}))
    site = serve({"/": html("Home", links=[other.url(f"/{number}") for number in range(40)])})
    faults, unchecked = check(site, external=True)
    assert (faults, len(unchecked)) == ({}, 40)
    assert len(other.requests) < 40


def test_a_link_to_another_private_address_is_not_checked(serve, second_loopback):
    other = serve(host=second_loopback)
    site = serve({"/": html("Home", links=[other.url()])})
    faults, unchecked = check(site, external=True)
    assert (faults, other.requests) == ({}, [])
    assert "--allow-network" in unchecked[other.url()].reason


def test_an_unknown_name_is_broken_but_a_silent_dns_is_not(serve, monkeypatch):
    def look_up(host, *_, **__):
        raise socket.gaierror(socket.EAI_NONAME if host == "unknown.example" else socket.EAI_AGAIN, host)

    site = serve({"/": html("Home", links=["http://unknown.example/", "http://silent.example/"])})
    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    assert list(map(list, check(site, external=True))) == [["http://unknown.example/"], ["http://silent.example/"]]


def test_links_in_files_that_are_not_html_are_checked(serve):
    site = serve({"/": html("Home", links=["a.pdf", "b.md", "c.txt"]) + "<embed src=gone.pdf>end<meta"})
    site.pages |= {
        "/a.pdf": Reply(pdf(link="/from-pdf"), type="application/pdf"),
        "/b.md": Reply("[a link](/from-markdown)", type="text/markdown"),
        "/c.txt": Reply(f"See {site.url('/from-text')}.", type="text/plain"),
    }
    paths = ["/from-markdown", "/from-pdf", "/from-text", "/gone.pdf"]
    assert [fault.url for fault in broken(site.url()) if fault.broken] == list(map(site.url, paths))


def test_a_site_that_forbids_robots_is_checked_with_its_assets_when_that_is_ignored(serve):
    site = serve({"/robots.txt": Reply("User-agent: *\nDisallow: /", type="text/plain"), "/": "<p>x<img src=gone>"})
    faults = broken(site.url(), CrawlSettings(ignore_robots=True))
    assert [(fault.url, fault.broken) for fault in faults] == [(site.url("/gone"), True)]

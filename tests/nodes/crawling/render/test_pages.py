"""Single pages in real Chromium. The tests share one browser and one site."""

import asyncio
import itertools
import os
import select
import signal
import socket
import subprocess

import pytest
import pytest_asyncio

from nodes.crawling.fetch.fetcher import Fetcher
from nodes.crawling.pipeline.processor import PageProcessor
from rmi.limits import rendering as limits
from rmi.visits import Access, Cookie, Failed, ParseOptions, Redirected, Task
from tests.nodes.crawling.render.apps import PROSE, hash_app, needs_chromium, script, shell, text
from tests.site import Reply, Site, html, redirect

pytestmark = [needs_chromium, pytest.mark.asyncio(loop_scope="module")]
NUMBERS = itertools.count()
REAL_DEADLINES = {name: getattr(limits, name) for name in ("RENDER_SECONDS", "BROWSER_SECONDS")}


@pytest.fixture(scope="module", autouse=True)
def long_deadlines():
    """A busy machine can take longer than the real ones to start the browser or to render a page."""
    with pytest.MonkeyPatch.context() as patch:
        for name in REAL_DEADLINES:
            patch.setattr(limits, name, 120)
        yield


def use_real_deadlines(monkeypatch):
    for name, seconds in REAL_DEADLINES.items():
        monkeypatch.setattr(limits, name, seconds)


@pytest.fixture(scope="module")
def site():
    site = Site({"/robots.txt": text("User-agent: *\nDisallow: /forbidden")})
    yield site
    site.close()


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def visit(site):
    """Visits a path of the site, or a URL, as a crawl that has a secret header and a cookie."""
    cookies = (Cookie("session", "hunter3", site.host),)
    access = Access(site.origin, (("X-Key", "hunter2"),), ("127.0.0.1/32",), cookies, (site.origin,))
    async with Fetcher() as fetcher, PageProcessor(fetcher) as processor:

        def visit(path, round=0, **fields):
            url = path if "://" in path else site.url(path)
            return processor.visit(Task(1, round, url, access=access, connections=8, **fields))

        yield visit


@pytest.fixture
def run(site, visit):
    """Serves a page at a new path and visits it."""

    def serve_and_visit(page, **fields):
        site.pages[path := f"/page{next(NUMBERS)}"] = page
        return visit(path, **fields)

    site.requests.clear()
    return serve_and_visit


def text_of(processed):
    assert processed.page, processed.visit.outcome
    return processed.page.document.text


FILLED = {
    "at once": shell("show('zebra')"),
    "by data behind a redirect": shell("fetch('/moved').then((r) => r.text()).then(show)"),
    "by a POST": shell("fetch('/echo', {method: 'POST', body: 'zebra'}).then((r) => r.text()).then(show)"),
    "by a module": shell("import('/module.js').then((module) => show(module.word))"),
    "by a worker": shell("new Worker('/worker.js').onmessage = (event) => show(event.data)"),
    "by a late timer": shell("show('Early.'); setTimeout(() => setTimeout(show, 2000, 'zebra'), 2000)"),
    "by an interval": shell("let n = 0; setInterval(() => ++n == 3 && show('zebra'), 100)"),
    "beside a ticking clock": shell("setInterval(() => show(`zebra ${Date.now()}`), 5)"),
    "beside endless timers": shell("show('zebra'); (function again() { setTimeout(again, 10); })()"),
    "after a dialog": shell("alert('Hello'); onbeforeunload = () => 'Stay'; show('zebra')"),
    "when scrolled to": shell(
        "show('<p>Top<p id=end style=margin-top:3000px>');"
        "new IntersectionObserver(([seen]) => seen.isIntersecting && show('zebra')).observe(end)"
    ),
    "in a shadow root": shell("app.attachShadow({mode: 'closed'}).innerHTML = '<p>zebra \\ud800'"),
    "below a heading": "<h1>Animals</h1><div id=list></div><script>list.append('zebra')</script>",
    "in place of a notice": "<div id=app>Chargement</div><script>app.innerHTML = 'zebra'</script>",
}


@pytest.mark.parametrize("how", FILLED)
async def test_a_shell_is_read_once_it_is_filled(site, run, how):
    site.pages |= {
        "/moved": redirect("/word"),
        "/word": text("zebra"),
        "/echo": lambda request: text(request.rfile.read(int(request.headers["Content-Length"]))),
        "/module.js": script("export const word = 'zebra'"),
        "/worker.js": script("fetch('/word').then((r) => r.text()).then(postMessage)"),
    }
    visited = await run(FILLED[how])
    assert "zebra" in text_of(visited)
    assert visited.visit.rendered and visited.visit.outcome.etag is None


async def test_the_setting_decides_which_pages_are_run(run):
    page = Reply(f"<p>Café. {PROSE}<script>document.write('ze' + 'bra')</script>", type="text/html")
    assert "zebra" not in text_of(await run(page))
    assert text_of(await run(page, options=ParseOptions(render="always"))) == f"Café. {PROSE}zebra"
    never = (await run(FILLED["at once"], options=ParseOptions(render="never"))).visit
    assert (never.rendered, never.outcome.unindexed.reason) == (False, "javascript")


async def test_hash_routes_are_pages_and_their_sections_are_not(site, visit):
    links = ["#/", "#/b", "#!/c#part", "#/item?id=7", "#/a?id=sizes", "#sizes", "#/b?id=x", "/other#top"]
    site.pages |= hash_app(a="<h2 id=sizes>Sizes</h2>" + "".join(f"<a href='{link}'>go</a>" for link in links))
    page = (await visit("/app/#/a")).visit.outcome
    found = ["/app/", "/app/#/b", "/app/#!/c", "/app/#/item?id=7", "/app/#/b?id=x", "/other"]
    assert (page.links, page.canonical) == (list(map(site.url, found)), None)
    assert (await visit("/app/#/a?id=sizes")).visit.outcome == Redirected(200, site.url("/app/#/a"))
    assert (await visit("/app/#/gone")).visit.outcome.reason == "http_404"
    site.pages |= {"/app": redirect("/app/"), "/plain": html("Plain", PROSE)}
    assert (await visit("/app#/a")).visit.outcome == Redirected(301, site.url("/app/#/a"))
    assert (await visit("/plain#/a")).visit.outcome == Redirected(200, site.url("/plain"))


async def test_a_page_that_moves_on_is_a_redirect(site, run):
    for code in ("location = '/next'", "history.replaceState(0, '', '/next'); show('zebra')"):
        assert (await run(shell(code))).visit.outcome == Redirected(200, site.url("/next"))
    assert "zebra" in text_of(await run(shell("history.replaceState(0, '', '?tab=1'); show('zebra')")))
    download = await run(shell(f"show('{PROSE}'); setTimeout(() => location = '/next', 1000)"))
    assert download.page and download.visit.outcome.links == [site.url("/next")]
    assert not site.hits("/next")


async def test_each_page_starts_with_empty_storage(run):
    code = "show(`[${localStorage.a}${sessionStorage.a}${document.cookie}] zebra`);"
    page = shell(code + "localStorage.a = sessionStorage.a = document.cookie = 'a=1'")
    assert text_of(await run(page)) == text_of(await run(page)) == "[undefinedundefined] zebra"


@pytest.mark.slow
async def test_scripts_are_fetched_once_a_round_and_what_adds_no_text_never(site, run):
    site.pages |= {"/shared.js": script("show(`${word} ${extras}`)"), "/shared.css": Reply("", type="text/css")}
    extras = "<img src=/x.png><video src=/x.mp4 autoplay></video><iframe src=/x.html></iframe>"
    code = f"""const word = 'zebra', extras = '{extras}'; new FontFace('f', 'url(/x.woff)').load();
        navigator.sendBeacon('/x.ping'); fetch('/x.txt', {{method: 'DELETE'}}); fetch('/forbidden')"""
    page = shell(code, "<link rel=stylesheet href=/shared.css><script defer src=/shared.js></script>")
    assert all("zebra" in text_of(visited) for visited in await asyncio.gather(run(page), run(page)))
    # An earlier test may have fetched robots.txt.
    fetched = sorted(request.path for request in site.requests if "page" not in request.path)
    assert fetched in (["/shared.css", "/shared.js"], ["/robots.txt", "/shared.css", "/shared.js"])
    site.pages["/shared.js"] = script("show('okapi')")
    assert text_of(await run(page, round=1)) == "okapi"


async def test_a_cached_script_sets_no_cookie_again(site, run):
    site.pages["/old.js"] = Reply("", type="text/javascript", headers={"Set-Cookie": "visit=old"})
    page = shell("show(`[${document.cookie}] zebra`)", "<script src=/old.js></script>")
    assert [text_of(await run(page)) for _ in range(2)] == ["[visit=old] zebra", "[] zebra"]


async def test_credentials_go_only_to_the_crawls_origin_and_only_from_its_pages(site, run, visit, serve):
    read = "fetch('%s').then((r) => r.text()).then(show, () => show('refused'))"
    other = serve({"/open": text("open", Access_Control_Allow_Origin="*"), "/": shell(read % site.url("/secret"))})
    site.pages |= {"/secret": text("secret"), "/away": redirect(other.url("/open"))}
    assert text_of(await run(shell(read % "/away"))) == "open"
    assert all(r.headers["X-Key"] == "hunter2" and "hunter3" in r.headers["Cookie"] for r in site.requests)
    site.requests.clear()
    assert text_of(await visit(other.url())) == "refused"
    assert site.hits("/secret")
    other.pages["/"] = shell(f"fetch('{site.url('/change')}', {{method: 'POST'}}).catch(() => show('refused'))")
    assert (text_of(await visit(other.url())), site.hits("/change")) == ("refused", 0)
    assert not any("hunter" in str(request.headers) for request in site.requests + other.requests)


async def test_a_script_that_prefetches_the_logout_link_does_not_end_the_session(site, run):
    page = shell("fetch('/logout?prefetch=1').finally(() => show('zebra'))")
    assert (text_of(await run(page)), site.hits("/logout?prefetch=1")) == ("zebra", 0)


async def test_an_ordinary_redirect_does_not_hide_that_the_session_has_ended(site, run):
    site.pages |= {"/latest": redirect("/expired", 302), "/expired": Reply("", 401)}
    assert (await run(shell(f"fetch('/latest').then(() => show('{PROSE}'))"))).denial.status == 401


async def test_nothing_gets_around_the_fetcher(site, run, second_loopback):
    """The listeners are on another loopback address than the one that the crawl may reach."""
    with socket.create_server((second_loopback, 0)) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(tcp.getsockname())
        address = "{}:{}".format(*tcp.getsockname())
        calls = f"fetch('http://{address}/').catch(() => 0); new WebSocket('ws://{address}/');"
        site.pages |= {"/calls.js": script(calls), "/inward": redirect(f"http://{address}/")}
        hints = "".join(f"<link rel={rel} href=http://{address}/>" for rel in ("preconnect", "prefetch", "prerender"))
        code = f"""{calls} fetch('/inward'); new Worker('/calls.js'); new SharedWorker('/calls.js');
            navigator.serviceWorker.register('/calls.js'); new EventSource('http://{address}/');
            new WebTransport('https://{address}/'); open('http://{address}/');
            document.head.appendChild(document.createElement('iframe')).contentWindow.open('http://{address}/');
            const urls = ['stun:{address}', 'turn:{address}?transport=tcp'];
            const peer = new RTCPeerConnection({{iceServers: [{{urls, username: 'a', credential: 'b'}}]}});
            peer.createDataChannel('data');
            peer.setLocalDescription().then(() => show('tried'))"""
        assert text_of(await run(shell(code, hints))) == "tried"
        assert not select.select([tcp, udp], [], [], 0)[0]


@pytest.mark.slow
async def test_a_page_that_stays_empty_says_what_it_lacked(site, run, monkeypatch):
    monkeypatch.setattr(limits, "EMPTY_SECONDS", 0.5)
    site.pages |= {"/down": Reply("", 503), "/slow-down": Reply("", 429, {"Retry-After": 7})}
    site.pages["/huge?token=hunter2"] = Reply(headers={"Content-Length": 2**30})
    for path, cause in (("/forbidden", "robots.txt forbids"), ("/huge", "larger than the limit")):
        skip = (await run(shell(f"fetch('{path}?token=hunter2')"))).visit
        assert cause in skip.outcome.unindexed.detail and "hunter2" not in skip.outcome.unindexed.detail
    outage = (await run(shell("fetch('/down').then(() => show('Something went wrong.'))"))).visit.outcome
    assert (outage.reason, outage.transient) == ("http_503", True)
    limited = await run(shell(f"fetch('/slow-down').then(() => fetch('/slow-down')); show('{PROSE}')"))
    assert (limited.visit.outcome.retry_after, site.hits("/slow-down")) == (7, 1)


@pytest.mark.slow
async def test_a_page_makes_a_bounded_number_of_requests(site, run, monkeypatch):
    monkeypatch.setattr(limits, "RENDER_REQUESTS", 5)
    site.pages["/word"] = text("zebra")
    code = "Promise.allSettled([...Array(20)].map(() => fetch('/word'))).then(() => show('done'))"
    assert (text_of(await run(shell(code))), site.hits("/word")) == ("done", 5)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("for (;;) console.log('spin')", "render_timeout"),
        ("const kept = []; for (;;) kept.push(new Uint8Array(2 ** 22).fill(1))", "render_crashed"),
        ("show('a'.repeat(2 ** 25)); app.hidden = true", "too_large"),
    ],
)
async def test_a_page_that_spins_or_leaks_costs_only_itself(run, monkeypatch, code, reason):
    if reason == "render_timeout":
        use_real_deadlines(monkeypatch)
    bad, good = await asyncio.gather(run(shell(code)), run(FILLED["at once"]))
    assert (bad.visit.outcome.reason, text_of(good)) == (reason, "zebra")
    assert text_of(await run(FILLED["at once"])) == "zebra"


def children_of(pid):
    listed = subprocess.run(["ps", "-Aww", "-o", "pid=,ppid=,args="], capture_output=True, text=True).stdout
    rows = [line.split(None, 2) for line in listed.splitlines()]
    return {int(child): command for child, parent, command in rows if int(parent) == pid}


@pytest.mark.slow
@pytest.mark.parametrize("victim", ["browser", "playwright"])
async def test_a_page_during_which_the_browser_dies_fails_alone(site, run, monkeypatch, victim):
    # The deadlines are what ends a call that the dead process will never answer.
    use_real_deadlines(monkeypatch)

    def kill(request):
        [driver] = [pid for pid, command in children_of(os.getpid()).items() if "run-driver" in command]
        for pid in children_of(driver) if victim == "browser" else [driver]:
            os.kill(pid, signal.SIGKILL)
        return text("")

    site.pages["/kill"] = kill
    bad, good = await asyncio.gather(run(shell("fetch('/kill')")), run(FILLED["beside a ticking clock"]))
    assert isinstance(bad.visit.outcome, Failed) and bad.visit.outcome.reason == "render_crashed"
    assert "zebra" in text_of(good)

"""Reading a long page, narrowing a search and mending one, against a real cluster."""

import threading

import pytest
from msgspec.structs import replace

from rmi.curation import Curation, Pin
from tests.googol_tui.console.driver import LARGE, console
from tests.site import Reply, Site

pytestmark = pytest.mark.own_cluster

CHAPTERS = "".join(
    f'<h2 id="c{n}">Chapter {n}</h2>' + f"<p>Some words on topic{n}.</p><ul><li>one</li><li>two</li></ul>" * 6
    for n in range(60)
)


def page(title, body, date, language="en"):
    head = f'<title>{title}</title><meta property="article:published_time" content="{date}">'
    return Reply(f'<html lang="{language}"><head>{head}</head><body><main>{body}</main></body></html>')


@pytest.fixture(scope="module")
def sites(up):
    code = "<h2 id=grafts>Grafts</h2><p>Bind the scion.</p><pre>if cut:\n    bind()</pre>"
    manual = Site(
        {
            "/": page("Manual", f"<h1>Manual</h1><a href=notes.txt>pears</a>{CHAPTERS}{code}{CHAPTERS}", "2024-05-01"),
            "/notes.txt": Reply("Pears keep in a cellar.", type="text/plain"),
        }
    )
    blog = Site({"/": page("Birnen", "<p>Wir sagen pears.</p>", "2026-02-03", "de")})
    for site in (manual, blog):
        up.crawl(site.url())
    yield manual, blog
    for site in (manual, blog):
        site.close()


def host(site):
    return site.url().split("/")[2]


async def test_a_page_opens_at_its_section_and_is_searched_and_outlined(up, sites):
    async with console(up.cluster) as user:
        await user.search("scion")
        await user.see("Manual › Grafts", "html · 2024-05-01")
        await user.press("down", "enter")
        await user.see("▏     bind()", "match 1 of 1", "/ Find", "n Next")
        assert "✓ indexed  html · 2024-05-01" in user.screen.splitlines()[1]
        assert "## Grafts" in user.screen.splitlines()[3]
        await user.press("slash", *"topic7.", "enter")
        await user.see("match 7 of 12", "on topic7.")
        await user.press("N")
        await user.see("match 6 of 12")
        await user.press("n", "n")
        await user.see("match 8 of 12")
        await user.press("slash", *"zq")
        await user.see("no match")
        await user.press("escape", "t", "slash", *"ter 42", "enter", "enter")
        await user.until(lambda: "## Chapter 42" in user.screen.splitlines()[3])
        before = user.screen.splitlines()
        await user.press("y")
        await user.see("Copied")
        assert user.screen.splitlines()[:-1] == before[:-1]
        await user.pilot.resize_terminal(*LARGE)
        await user.see("## Chapter 42", "▌   Chapter 42")


async def test_operators_complete_with_counts(up, sites):
    manual, blog = sites
    async with console(up.cluster) as user:
        await user.press(*"pears site:")
        await user.see(f"site:{host(blog)}", "2 results")
        assert "2   tab completes" in user.line_with(f"site:{host(manual)}")
        await user.press("down")
        await user.see("1 result ", "Birnen")
        await user.press("up", "tab", *"type:tx", "enter")
        await user.see(f"│ pears site:{host(manual)} type:txt ", "1 result ", "cellar")
        await user.gone("tab completes")


async def test_a_late_completion_or_correction_never_replaces_the_typing(up, sites):
    async with console(up.cluster) as user:
        search, asked, release = user.app.remote.gateway.search, threading.Event(), threading.Event()

        def delayed(request):
            if request.facets or request.words == "peas soup":
                asked.set()
                release.wait()
            return replace(search(request), suggestion="pears" if request.words == "peas" else None, corrected=None)

        user.app.remote.gateway.search = delayed
        await user.search("site:")
        await user.until(asked.is_set)
        await user.search("peas")
        await user.see("Did you mean “pears”? ctrl+r takes it.")
        await user.search("peas soup")
        await user.press("ctrl+r")
        release.set()
        await user.gone("Did you mean")
        assert "│ peas soup " in user.screen and "tab completes" not in user.screen
        await user.search("peas")
        await user.see("Did you mean")
        await user.press("ctrl+r")
        await user.see("│ pears ", "3 results")
        await user.search('"keep in a cel')
        await user.see("1 result ", "cellar")


async def test_facets_narrow_with_one_key_and_results_sort_by_date(up, sites):
    async with console(up.cluster) as user:
        await user.search("pears")
        await user.see("3 results")
        await user.press("down", "s", "s")
        await user.see("newest first", "▌ Birnen")
        for key, text, total in [
            ("Y", "after:2026 before:2027 pears", "1 result "),
            ("Y", "after:2024 before:2025 pears", "1 result "),
            ("Y", "pears", "3 results"),
            ("T", "type:html pears", "2 results"),
        ]:
            await user.press(key)
            await user.see(f"│ {text} ", total)
        await user.press("f")
        await user.see("✓ html", "L Language")
        await user.click("   txt  ")
        await user.see("│ type:txt pears ", "1 result ", "✓ txt")
        await user.press("enter", "escape")
        await user.see("│ pears ", "3 results")
        await user.gone("L Language")


async def test_a_failed_search_is_logged_and_mended(up, sites):
    manual, blog = sites
    async with console(up.cluster) as user:
        await user.press(*"larder", "enter")
        await user.see("No page matches")
        await user.search("wir sagen")
        await user.see("Birnen")
        await user.press("down", "enter")
        await user.see("✓ indexed")
        await user.press("q", "f10")
        await user.until(lambda: user.line_with("wir sagen").split()[-4:-1] == ["1", "1", "1"])
        await user.press("x")
        await user.see("▌ larder")
        await user.press("s", *"cellar", "enter")
        await user.see("Synonyms added")
        await user.press("p", *"birnen", "enter")
        await user.see("▌ Birnen", "⏎ Pin")
        await user.press("enter")
        await user.see("Pinned")
        assert up.gateway.curation() == Curation([["larder", "cellar"]], [Pin(["larder"], blog.url())])
        await user.press("enter")
        await user.see("2 results", "Pears keep in a cellar")
        assert "pinned" in user.line_with("▌ Birnen") and host(manual) in user.screen
        await user.press("f10", "m", "d", "y")
        await user.gone("larder = cellar")
        await user.press("d", "y")
        await user.until(lambda: up.gateway.curation() == Curation())

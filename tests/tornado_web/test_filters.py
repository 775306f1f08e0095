"""Filters, facets and dates on the result page, over HTTP and the WebSocket, and as flags of `googol search`."""

import json
from contextlib import closing

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from rmi.searches import FacetCount, Facets, SearchReply, SearchRequest
from tests.marks import slow_but_the_first
from tests.nodes.assist.services import Chat
from tests.site import Reply, Site, html
from tests.tornado_web.browser import SIZES, assert_fits, press
from tests.tornado_web.clients import websocket
from tornado_web.facets import active_filters, facet_links


def article(title, language, date):
    return (
        f'<html lang="{language}"><title>{title} | Marsh Notes</title>'
        f'<meta property="article:published_time" content="{date}">'
        f'<main><h1>{title}</h1><p>Notes.</p><h2 id="nests">Nesting</h2><p>The heron nests in {title}.</p></main>'
    )


@pytest.fixture(scope="module")
def marsh(up):
    pages = {
        "/spring": article("Spring", "en", "2026-03-09"),
        "/autumn": article("Autumn", "en", "2025-10-01"),
        "/winter": article("Winter", "de", "2025-12-31"),
        "/count.txt": Reply("The heron count is nine.", type="text/plain"),
    }
    with closing(Site(pages | {"/": html("Home | Marsh Notes", "Welcome.", pages)})) as site:
        up.crawl(site.url())
        yield site


@pytest.mark.parametrize(
    ("options", "paths"),
    [
        ({"sort": "date"}, ["/spring", "/winter", "/autumn", "/count.txt"]),
        ({"sort": "date", "limit": 1, "page": 2}, ["/winter"]),
        ({"sort": "date", "lang": ["de", "en"], "type": ["html, pdf"], "after": ["2025-11"]}, ["/spring", "/winter"]),
        ({"before": ["2025-11"], "site": ["127.0.0.1"], "match": "all"}, ["/autumn"]),
    ],
)
async def test_every_interface_takes_the_same_parameters(up, guest, marsh, options, paths):
    replies = [guest.get("/search", params={"words": "heron", "facets": 1} | options).json()]
    async with websocket(up.web) as socket:
        await socket.send(action="search", words="heron", facets=True, **options)
        replies.append(await socket.next())
    listed = {name: value if isinstance(value, list) else [value] for name, value in options.items()}
    flags = [f"--{name}={value}" for name, values in listed.items() for value in values]
    replies.append(up.json("search", "heron", "--facets", *flags))
    for reply in replies:
        assert [result["url"] for result in reply["results"]] == list(map(marsh.url, paths))
        assert reply["facets"]["site"] == [{"value": f"127.0.0.1:{marsh.port}", "count": reply["total"]}]


@pytest.mark.parametrize("fields", [{"word": "a"}, {"words": ["a"]}, {"words": "a", "site": [{}]}, {}])
async def test_a_bad_search_message_gets_an_error(up, fields):
    async with websocket(up.web) as socket:
        await socket.connection.send_str(json.dumps({"action": "search"} | fields))
        assert (await socket.next())["code"] == "invalid_query"


@pytest.mark.parametrize("size", slow_but_the_first(["phone", "desktop"]))
def test_facets_narrow_with_one_click_and_no_javascript(browser, up, marsh, size):
    with browser.new_page(java_script_enabled=False, viewport=SIZES[size]) as page:
        page.goto(f"{up.web}/?words=heron")
        facets, titles = page.get_by_role("navigation", name="Narrow the search"), page.locator(".results h2")
        expect(page.get_by_text("Marsh Notes")).to_have_count(1)
        expect(page.locator(".tag")).to_have_text(["TXT"])
        expect(facets.get_by_role("group", name="Site")).to_have_count(0)
        assert_fits(page)
        facets.get_by_role("link", name="2025 2").click()
        page.get_by_role("link", name="Newest").click()
        assert page.url.endswith("/?words=heron&after=2025&before=2026&sort=date")
        expect(titles).to_have_text(["Winter › Nesting", "Autumn › Nesting"])
        expect(page.locator("time")).to_have_text(["31 Dec 2025", "1 Oct 2025"])
        expect(titles.first.get_by_role("link")).to_have_attribute("href", marsh.url("/winter#nests"))

        facets.get_by_role("link", name="en 1").click()
        page.get_by_label("Search words").fill("nests")
        page.keyboard.press("Enter")
        expect(titles).to_have_text(["Autumn › Nesting"])
        page.get_by_role("link", name="Remove the filter 2025").click()
        expect(titles).to_have_text(["Spring › Nesting", "Autumn › Nesting"])


def test_a_correction_can_be_refused_and_a_bad_filter_removed(page, marsh):
    page.goto("/?words=herron&after=someday")
    expect(page.get_by_role("alert")).to_contain_text("someday")
    page.get_by_role("link", name="Remove the filter").click()
    expect(page.locator("#total")).to_contain_text("4 results")
    page.get_by_role("link", name="herron").click()
    expect(page.get_by_role("heading", name="No page matches")).to_be_visible()
    page.get_by_role("combobox").fill("herron")
    page.keyboard.press("Enter")
    expect(page.locator("#total")).to_contain_text("4 results")


@pytest.mark.parametrize(("query", "source"), [("heron&lang=de", "Winter"), ("heron -spring -winter -nine", "Autumn")])
def test_an_answer_keeps_to_the_filters_and_exclusions(page, up, marsh, serve, query, source):
    chat = Chat().say("Yes [1].")
    (up.data / "googol.toml").write_text(f'ai_url = "{serve(default=chat).url()}"\nai_model = "tiny"\n')
    page.goto(f"/?words={query}")
    press(page, "Answer with AI")
    expect(page.locator("#answer .text")).to_have_text("Yes [1].")
    expect(page.locator("#answer .sources a")).to_contain_text([source])
    expect(page.locator("#answer .sources a")).to_have_count(1)
    assert chat.bodies[0]["messages"][-1]["content"].endswith(f"Question: {query.partition('&')[0]}")


def test_a_date_filter_that_is_no_date_stays_a_word_in_a_facets_link():
    facets = Facets(type=[FacetCount("pdf", 1)])
    reply = SearchReply(2, 1, 1, 0, None, False, False, [], facets=facets)
    ((_, (link,)),) = facet_links(SearchRequest("after:soon before:2026"), reply)
    assert (link.changes["words"], link.changes["after"], link.changes["before"]) == ("after:soon", (), ("2026",))


def test_a_facet_narrows_the_filters_that_were_given_or_typed():
    request = SearchRequest('site:a.test/docs OR Site:b.test "a site:c" -type:pdf after:2025-06', before=("2026-02",))
    facets = Facets(site=[FacetCount("a.test", 1)], year=[FacetCount("2026", 1), FacetCount("2025", 1)])
    links = facet_links(request, SearchReply(2, 1, 1, 0, None, False, False, [], facets=facets))
    narrowed = [replace(request, **link.changes) for _, group in links for link in group]
    assert {search.words for search in narrowed} == {'"a site:c" -type:pdf'}
    assert [[link.label for link in active_filters(search)] for search in narrowed] == [
        ["a.test/docs", "from 2025-06", "before 2026-02"],
        ["a.test/docs", "b.test", "from 2026", "before 2026-02"],
        ["a.test/docs", "b.test", "from 2025-06", "before 2026"],
    ]


def test_the_page_says_when_a_minus_was_read_as_a_flag(up, guest, serve):
    crawl = up.crawl(serve({"/": html("Build", "Run quokka -version to check.")}).url())
    assert "Searched for <strong>-version</strong> as typed" in guest.get("/?words=quokka+-version").text
    up.gateway.forget(str(crawl.id))

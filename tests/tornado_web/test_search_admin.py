"""The search log, synonyms and pins, from a visitor's search to the admin's remedy."""

import csv
import io

import pytest
from playwright.sync_api import expect

from rmi.curation import Curation
from rmi.search_log import LoggedQuery, as_csv
from tests.processes import until
from tests.tornado_web.browser import assert_fits, both_sizes, press

pytestmark = pytest.mark.own_cluster


@pytest.fixture(autouse=True)
def uncurated(up):
    up.gateway.set_curation(Curation())


def test_a_search_counts_once_however_it_is_sorted_and_its_click_counts(page, up, zoo):
    page.goto("/?words=River")
    page.get_by_role("link", name="Most linked").click()
    page.get_by_role("link", name="Page 2").click()
    page.get_by_role("link", name="Page 1").click()
    page.get_by_role("link", name="Otter 0").click()
    expect(page).to_have_url(zoo.url("/otter0"))
    until(lambda: LoggedQuery("river", 1, 25, 1) in up.gateway.search_report().top)


@both_sizes
def test_a_failed_search_is_mended_from_its_list(page, guest, zoo):
    words = f"lutra{page.viewport_size['width']}"
    guest.get("/search", params={"words": words, "match": "all"})
    page.goto("/searches")
    expect(page.locator(".timeline g")).to_have_count(31)
    page.get_by_role("link", name="No result").click()
    row = page.get_by_role("row").filter(has_text=words)
    row.get_by_text("Mend…").click()
    assert_fits(page)
    row.get_by_label("Show this page first").fill(zoo.url("/typo"))
    press(page, "Pin")
    expect(page.get_by_role("alert")).to_contain_text("not in the index")
    row.get_by_label("Show this page first").fill(zoo.url("/otter7"))
    press(page, "Pin")
    row.get_by_text("Mend…").click()
    row.get_by_label("Means the same as").fill("otter, river dog")
    press(page, "Add synonyms")
    expect(row.locator(".badge")).to_have_text(["has synonyms", "has a pin"])

    row.get_by_role("link").click()
    expect(page.locator("#total")).to_contain_text("25 results")
    expect(page.locator(".results li").filter(has_text="Pinned").locator("h2")).to_have_text(["Otter 7"])

    page.goto("/curation")
    press(page, f"Remove {words}, otter, river dog")
    page.get_by_role("button", name="Unpin").click()
    expect(page.locator(".rows li")).to_have_count(0)
    page.get_by_label("Words or phrases").fill("<b>alone")
    press(page, "Add synonyms")
    expect(page.get_by_role("alert")).to_contain_text("<b>alone")
    expect(page.get_by_label("Words or phrases")).to_have_value("<b>alone")


def test_the_command_and_the_routes_give_the_same_log(up, http, guest, zoo):
    for words in ("=1+zebra9()", "=1+zebra9()", "weasel"):
        guest.get("/search", params={"words": words, "match": "all"})
    failed = up.json("searches", "--since", "1h", "--no-results")
    assert failed[0] == {"query": "=1+zebra9()", "count": 2, "results": 0, "clicks": 0}
    assert failed == http.get("/api/v1/searches?since=1h").json()["without_results"]
    printed = list(csv.reader(io.StringIO(up.run("searches", "--csv").stdout)))
    assert printed[:2] == [["query", "count", "results", "clicks"], ["'=1+zebra9()", "2", "0", "0"]]
    assert printed == list(csv.reader(io.StringIO(http.get("/searches?format=csv").content.decode("utf-8-sig"))))
    assert "1        1       0  weasel" in up.run("searches", "--no-clicks").stdout


@pytest.mark.parametrize("query", ["=a", "+a", "-a", "@a", "a;=b", 'a;"=b', "a; -b", 'a",=b'])
@pytest.mark.parametrize("separator", ",;")
def test_no_cell_is_a_formula_whichever_separator_the_spreadsheet_expects(query, separator):
    rows = csv.reader(io.StringIO(as_csv([LoggedQuery(query, 1, None, 0)])), delimiter=separator)
    assert not [cell for row in rows for cell in row if cell.lstrip(' "').startswith(tuple("=+-@"))]


def test_commands_add_list_and_remove_synonyms_and_pins(up, http, zoo):
    url = zoo.url("/otter3")
    assert up.json("synonyms", "add", "2fa,", "two", "factors") == [["2fa", "two factors"]]
    assert up.run("pins", "add", url, "fur", "thick fur").stdout == f"{url}\tfur\n{url}\tthick fur\n"
    assert up.json("pins", "remove", url, "FUR") == [{"queries": ["thick fur"], "url": url}]
    assert http.get("/api/v1/curation").json()["synonyms"] == [["2fa", "two factors"]]
    assert "No group" in up.run("synonyms", "remove", "2fa", "mfa").stderr
    assert up.json("synonyms", "remove", "two factors", "2FA") == []

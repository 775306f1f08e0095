"""The console's plain logic."""

from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from googol_tui.console.cluster_view import semantic_state
from googol_tui.console.crawls.site_tree import branches
from googol_tui.console.crawls.sites import sites_of
from googol_tui.console.crawls.table import relative_time
from googol_tui.console.history import History
from googol_tui.console.rates import Rates
from googol_tui.console.search.operators import is_chosen, narrowed, unfinished_operator
from googol_tui.console.search.results import snippet_lines
from rmi.limits import console as limits
from rmi.searches import Result
from rmi.status import GatewayStatus, SemanticStatus, Status

TEXTS = st.text("ab 苔é[\n", max_size=300)


def status(pid=1, fetched=0, searches=0, mean=0.0):
    return Status([], mean, 0, GatewayStatus("", pid), [], [], [], True, 0, 1, 0, fetched, [], None, answered=searches)


def test_rates_come_from_differences_and_begin_again_with_a_new_gateway():
    rates = Rates()
    updates = [status(1, 100, 10, 2.0), status(1, 160, 12, 3.0), status(2, 5000, 50, 9.0), status(2, 5010, 50, 9.0)]
    for number, update in enumerate(updates):
        rates.observe(update)
        rates.tick(2.0 * number)
    assert (list(rates.pages), list(rates.latency)) == ([30, 0, 5], [8.0])
    redraws = [rates.tick(10.0 + second) for second in range(10)]
    assert redraws[0] and not any(redraws[-3:]) and rates.pages[-1] == 0


@given(TEXTS, TEXTS, st.integers(70, 200), st.integers(1, 2))
def test_the_first_match_of_a_snippet_is_in_sight(before, after, width, lines):
    result = Result("", "", f"{before} rose {after}", [(len(before) + 1, len(before) + 5)], 0)
    assert "rose" in "".join(line.truncate(width).plain for line in snippet_lines(result, width, lines))


def test_a_match_at_the_end_of_a_snippet_leaves_its_line_full():
    text = "soil " * 40 + "rose"
    [line] = snippet_lines(Result("", "", text, [(200, 204)], 0), 70, 1)
    assert line.plain == "…" + "soil " * 12 + "rose"


@given(st.sets(st.builds("http://{}/{}".format, st.sampled_from("gh"), st.text("ab/?", max_size=6))))
def test_an_opened_tree_holds_each_page_once(urls):
    toggled = set()
    while closed := {row.url for row in branches(sorted(urls), toggled) if row.pages and not row.is_open}:
        toggled |= closed
    rows = branches(sorted(urls), toggled)
    assert sorted(row.url for row in rows if not row.pages) == sorted(urls)
    assert sum(row.pages for row in rows if row.depth == 0) == len(urls)


def test_a_filtered_tree_opens_the_folders_of_the_pages_that_match():
    urls = ["http://h/a/caf%C3%A9", "http://h/a/tea", "http://h/b/tea"]
    assert [row.name for row in branches(urls, set(), "CAFÉ")] == ["http://h/", "a/", "café"]


def test_a_facet_replaces_only_its_own_operators_and_leaves_the_last_word_last():
    text = 'Site:a.org "site:x y" -site:c after:2020 filetype:pdf ros'
    assert narrowed(text, "site", "b.org") == 'site:b.org "site:x y" -site:c after:2020 filetype:pdf ros'
    assert narrowed(text, "type", None) == 'Site:a.org "site:x y" -site:c after:2020 ros'
    assert narrowed("after:2020-03 ros", "year", "2025") == "after:2025 before:2026 ros"
    assert is_chosen(text, "site", "a.org") and not is_chosen(text, "site", "x") and not is_chosen(text, "year", "2020")


@pytest.mark.parametrize(
    ("typed", "finished"),
    [
        ("roses site:|", "roses site:X |"),
        ("-filetype:p| roses", "-filetype:X |roses"),
        ('"a b" lang:e|', '"a b" lang:X |'),
        ('"event site:|', None),
        ("site:h|and", None),
        ("website:|", None),
        ("site:a |", None),
    ],
)
def test_an_operator_is_completed_at_the_cursor_and_never_inside_a_phrase(typed, finished):
    found = unfinished_operator(typed.replace("|", ""), typed.index("|"))
    assert (found and found.finished("X")) == (finished and (finished.replace("|", ""), finished.index("|")))


@pytest.mark.parametrize(
    ("start", "scope", "urls", "sites"),
    [
        ("http://h/docs/", "prefix", [], ["h/docs"]),
        ("http://h/docs/index.html", "prefix", ["http://h/docs/a/b?to=/x"], ["h/docs"]),
        ("http://h:81/docs/", "host", ["http://h:81/docs/a"], ["h:81"]),
        ("http://h/", "prefix", ["https://www.h/en/", "https://www.h/en/a/b"], ["www.h/en"]),
        ("http://h/", "domain", ["http://h/", "http://a.h/xa/1", "http://a.h/xb/2", "http://a.h/xb/3"], ["a.h", "h"]),
    ],
)
def test_a_search_within_a_crawl_names_the_sites_that_have_its_pages(start, scope, urls, sites):
    assert sites_of(SimpleNamespace(url=start, scope=scope), urls) == sites


@pytest.mark.parametrize(
    ("semantic", "shown"),
    [
        (SemanticStatus("embedding", 750), "… embedding  ━━━━──────────── 250/1,000 pages"),
        (SemanticStatus("off", reason="There is no network."), "○ off  There is no network."),
        (SemanticStatus("ready"), "● ready"),
    ],
)
def test_search_by_meaning_shows_its_progress_or_why_it_is_off(semantic, shown):
    assert semantic_state(SimpleNamespace(semantic=semantic, pages=1000)).plain.strip() == f"Search by meaning  {shown}"


def test_runs_are_shown_relative_to_now():
    moments = ["2026-03-01T11:59:30Z", "2026-03-01T11:55:00Z", "2026-03-01T23:59:59+00:00", "2026-03-08T12:00:00Z"]
    now = datetime(2026, 3, 1, 12, tzinfo=UTC)
    assert [relative_time(moment, now) for moment in moments] == ["<1m ago", "5m ago", "in 12h", "in 7d"]


def test_recent_searches_are_distinct_bounded_and_survive_a_damaged_file(tmp_path):
    (tmp_path / "console.json").write_text('{"searches": 1')
    history = History(tmp_path)
    for number in [*range(limits.RECENT_SEARCHES + 5), 50]:
        history.remember_search(str(number))
    searches = History(tmp_path).searches
    assert searches[0] == "50" and len(searches) == len(set(searches)) == limits.RECENT_SEARCHES

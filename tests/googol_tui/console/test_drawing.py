"""The console's plain logic."""

from googol_tui.console.widgets.reader import match_offset, wrapped
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from googol_tui.console.crawls.site_tree import branches
from googol_tui.console.history import History
from googol_tui.console.rates import Rates
from googol_tui.console.search.results import snippet_lines
from rmi.documents import Document
from rmi.limits import console as limits
from rmi.searches import Result
from rmi.status import GatewayStatus, Status

TEXTS = st.text("ab 苔é[\n", max_size=300)


def status(pid=1, fetched=0, searches=0, mean=0.0):
    return Status([], mean, 0, GatewayStatus("", pid), [], [], [], True, 0, 1, searches, fetched, [], None)


def test_rates_come_from_differences_and_begin_again_with_a_new_gateway():
    rates = Rates()
    updates = [status(1, 100, 10, 2.0), status(1, 160, 12, 3.0), status(2, 5000, 50, 9.0), status(2, 5010, 50, 9.0)]
    for number, update in enumerate(updates):
        rates.observe(update)
        rates.tick(2.0 * number)
    assert (list(rates.pages), list(rates.latency)) == ([30, 0, 5], [8.0])
    redraws = [rates.tick(10.0 + second) for second in range(10)]
    assert redraws[0] and not any(redraws[-3:]) and rates.pages[-1] == 0


@given(TEXTS, st.integers(10, 60))
def test_wrapping_loses_no_character_and_fits_the_width(text, width):
    lines = wrapped(Document("", text), width)
    assert all(cell_len(line.text) <= width for line in lines)
    assert "".join("".join(line.text for line in lines).split()) == "".join(text.split())


def test_the_reader_opens_at_the_match_within_its_section():
    document = Document("", "rose bed\nCare\nthe rose bed", anchors=[(9, "care")])
    assert match_offset(document, Result("", "", "… the rose bed", [(6, 10)], 0, "care")) == 18


@given(TEXTS, TEXTS, st.integers(70, 200), st.integers(1, 2))
def test_the_first_match_of_a_snippet_is_in_sight(before, after, width, lines):
    result = Result("", "", f"{before} rose {after}", [(len(before) + 1, len(before) + 5)], 0)
    assert "rose" in "".join(line.truncate(width).plain for line in snippet_lines(result, width, lines))


@given(st.sets(st.builds("http://{}/{}".format, st.sampled_from("gh"), st.text("ab/?", max_size=6))))
def test_an_opened_tree_holds_each_page_once(urls):
    toggled = set()
    while closed := {row.url for row in branches(sorted(urls), toggled) if row.pages and not row.is_open}:
        toggled |= closed
    rows = branches(sorted(urls), toggled)
    assert sorted(row.url for row in rows if not row.pages) == sorted(urls)
    assert sum(row.pages for row in rows if row.depth == 0) == len(urls)


def test_recent_searches_are_distinct_bounded_and_survive_a_damaged_file(tmp_path):
    (tmp_path / "console.json").write_text('{"searches": 1')
    history = History(tmp_path)
    for number in [*range(limits.RECENT_SEARCHES + 5), 50]:
        history.remember_search(str(number))
    searches = History(tmp_path).searches
    assert searches[0] == "50" and len(searches) == len(set(searches)) == limits.RECENT_SEARCHES

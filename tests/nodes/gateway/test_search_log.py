"""The search log, with a clock that the test sets."""

import random
from collections import Counter

import pytest

from nodes.gateway.search_log import SearchLog
from nodes.gateway.store import Store
from rmi.errors import InvalidRequest
from rmi.limits import search_log as limits
from rmi.search_log import LoggedQuery
from rmi.searches import SearchRequest

HOUR, DAY = 3600, 86400


class Logbook:
    def __init__(self, folder):
        self.now = 20_000.5 * DAY
        self.store = Store(folder)
        self.log = SearchLog(self.store, lambda: self.now)

    def search(self, words, results=1):
        self.log.record_search(SearchRequest(words), results)

    def restart(self):
        self.log.save()
        self.store.commit()
        self.log = SearchLog(self.store, lambda: self.now)


@pytest.fixture
def book(tmp_path):
    return Logbook(tmp_path)


def test_the_report_lists_top_failed_and_unclicked_searches_after_a_restart(book):
    book.search("mended", 0)
    book.now += 3 * DAY
    for words, results in [("Leave  Policy", 4), ("leave policy", 5), ("pto", 0), ("mended", 2), (" ", 9)]:
        book.search(words, results)
    book.now += 2 * HOUR
    book.log.record_click(SearchRequest("LEAVE policy"))
    book.log.record_click(SearchRequest("never searched for"))
    book.restart()

    report = book.log.search_report(7 * DAY, 10)
    assert report.top == [
        LoggedQuery("leave policy", 2, 5, 1),
        LoggedQuery("mended", 2, 2, 0),
        LoggedQuery("pto", 1, 0, 0),
    ]
    assert (report.without_results, report.without_clicks) == ([report.top[2]], [report.top[1]])
    assert (report.searches, report.no_results, report.clicks, report.step) == (5, 2, 1, "day")
    assert [period.searches for period in report.timeline] == [0, 0, 0, 0, 1, 0, 0, 4]
    assert [period.searches for period in book.log.search_report(3 * HOUR, 1).timeline] == [0, 4, 0, 0]
    assert book.log.search_report(2 * HOUR - 5, 10).top == []


@pytest.mark.parametrize(("seconds", "limit"), [(0, 1), (float("nan"), 1), (1, 0)])
def test_an_empty_period_is_refused(book, seconds, limit):
    with pytest.raises(InvalidRequest, match="above zero"):
        book.log.search_report(seconds, limit)


def test_old_searches_leave_the_report_and_the_disk(book):
    book.search("secret")
    book.restart()
    book.now += (limits.SEARCH_LOG_DAYS + 1) * DAY
    book.restart()
    assert book.log.top() == book.log.search_report(float("inf"), 10).top == []
    assert b"secret" not in b"".join(value for _, _, value in book.store.snapshot().rows_after(0, 2**20))


def test_a_flood_is_bounded_and_erases_neither_history_nor_frequent_queries(book, monkeypatch):
    monkeypatch.setattr(limits, "LOGGED_QUERIES_AN_HOUR", 50)
    monkeypatch.setattr(limits, "LOGGED_QUERIES", 200)
    book.search("rare but early")
    for hour in range(20):
        book.now += HOUR
        book.search("frequent")
        book.search("frequent")
        for number in range(200):
            book.search(f"{hour} {number} {'x' * 500}")
    report = book.log.search_report(DAY, 10_000)
    assert len(report.top) <= 200
    assert max(len(logged.query) for logged in report.top) == limits.LOGGED_QUERY_CHARACTERS
    assert report.top[0] == LoggedQuery("frequent", 40, 1, 0)
    assert LoggedQuery("rare but early", 1, 1, 0) in report.top
    assert report.searches == book.log.searches == 1 + 20 * 202


def test_the_top_ten_follow_every_search(book):
    chance, counts = random.Random(1), Counter()
    for _ in range(500):
        book.search(words := f"q{chance.randrange(30)}")
        counts[words] += 1
        book.now += chance.randrange(HOUR)
        if chance.random() < 0.2:
            expected = sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:10]
            assert [(top.query, top.count) for top in book.log.top()] == expected


def test_the_top_searches_of_format_1_are_adopted_once(book):
    book.store.save("searches", [("walrus", 3)])
    book.restart()
    book.restart()
    assert book.log.search_report(DAY, 10).top == [LoggedQuery("walrus", 3, None, 0)]

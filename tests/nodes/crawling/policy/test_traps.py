"""Each site is a function from a path to its text and hrefs, crawled breadth first."""

import datetime
import random
import re
from collections import deque
from urllib.parse import parse_qsl, urlencode

import pytest

from nodes.crawling.policy.trap_signature import signature
from nodes.crawling.policy.traps import Traps
from nodes.crawling.urls import normalize, target_of
from rmi.visits import Fetched

WORDS = ["".join(random.Random(seed).choices("abcdefghij", k=6)) for seed in range(500)]


def crawl(site, start, most):
    """The number of pages fetched, and whether any link was refused."""
    traps, start = Traps(), f"http://a.org{start}"
    queue, seen, texts, fetched, trapped = deque([start]), {start}, set(), 0, False
    while queue and fetched < most:
        url = queue.popleft()
        text, hrefs = site(target_of(url))
        fetched += 1
        links = list(dict.fromkeys(normalize(href, url) for href in hrefs))
        new = [link for link in links if link not in seen]
        page = Fetched(200, "", links, [], [], hash(text), signature(url, "", text, links))
        refused = traps.screen(url, page, text in texts, new)
        texts.add(text)
        seen.update(new)
        queue.extend(link for link in new if link not in refused)
        trapped = trapped or bool(refused)
    return fetched, trapped


def numbers(path):
    return [int(number) for number in re.findall(r"\d+", path)]


def prose(seed):
    return " ".join(random.Random(seed).choices(WORDS, k=40))


def years(path):
    (year,) = numbers(path)
    return f"Events in {year}: none", [path.replace(str(year), str(year + step)) for step in (1, -1)]


def years_with_a_quote(path):
    return prose(path), years(path)[1][:1]


def months_and_days(path):
    year, month, *day = numbers(path)
    if day:
        return f"Nothing on {datetime.date(year, month, day[0]):%A %d %B %Y}", []
    near = [divmod(year * 12 + month - 1 + step, 12) for step in (1, -1, 12, -12)]
    hrefs = [f"/cal/{y}/{m + 1}/" for y, m in near] + [f"/cal/{year}/{month}/{d}" for d in range(1, 29)]
    return f"{datetime.date(year, month, 1):%B %Y} " + " ".join(map(str, range(1, 29))), hrefs


def days(path):
    day = datetime.date(*numbers(path))
    return f"Termine am {day:%A} {day}, {WORDS[day.month]}", [f"?date={day + datetime.timedelta(1)}"]


def days_with(statistic):
    def site(path):
        day = datetime.date(*numbers(path))
        text = f"No events on {day}. {statistic.format(random.Random(path).randrange(10**5))}"
        return text, [f"/day/{day + datetime.timedelta(step)}" for step in (1, -1)]

    return site


def month_offsets(path):
    return f"No events in month {numbers(path)}", [f"?month={numbers(path)[0] + 1}"]


def timestamps(path):
    return f"No bookings {path}", [f"?start={numbers(path)[0] + 86400}"]


def filters(path):
    chosen = parse_qsl(path.partition("?")[2])
    offered = [(name, value) for name in ("colour", "size", "brand", "cut") for value in WORDS[:4]]
    products = random.Random(path).sample(WORDS[10:20], 3)
    text = f"Shop, filtered by {chosen}. " + " ".join(f"{product} in stock" for product in products)
    return text, ["?" + urlencode([*chosen, pair]) for pair in offered if pair not in chosen]


def numbered_filters(path):
    values = dict(parse_qsl(path.partition("?")[2]))
    return f"Showing {values}", ["?" + urlencode(values | {name: int(value) + 1}) for name, value in values.items()]


def filters_in_the_path(path):
    return f"Shop: {path}", [f"{path}/{word}" for word in WORDS[:10] if word not in path]


def filters_with_a_quote(path):
    return prose(path), [f"{path}&{word}=on" for word in WORDS[:6]]


def growing_query(path):
    return f"Results for {path}", [f"{path}&f{path.count('=')}={value}" for value in (0, 1)]


def catch_all(path):
    return "Welcome", ["www.example.com/", "about/", "shop/cart", "news/", "help/"]


def echoing_catch_all(path):
    return f"Nothing at {path}", ["www.example.com/", "about/", "shop/", "news/", "help/"]


def fresh_tokens(path):
    return "Welcome", [f"/?token={random.Random(path + side).getrandbits(64):x}" for side in "ab"]


def empty_list_pages(path):
    return f"Page {numbers(path)[0]}: no results", [re.sub(r"\d+", str(numbers(path)[0] + 1), path)]


@pytest.mark.parametrize(
    ("site", "start"),
    [
        (years, "/calendar/2024"),
        (years, "/events?y=2024"),
        (years, "/calendar/2024.html"),
        (years, "/2024/calendar"),
        (years_with_a_quote, "/calendar/2024"),
        (months_and_days, "/cal/2024/5/"),
        (days, "/cal?date=2024-05-01"),
        (month_offsets, "/calendar?month=1"),
        (timestamps, "/rooms?start=1700000000"),
        (filters, "/shop"),
        (numbered_filters, "/shop?colour=0&size=0"),
        (numbered_filters, "/shop?colour=0&size=0&page=0"),
        (filters_in_the_path, "/shop"),
        (growing_query, "/find?q=a"),
        (catch_all, "/"),
        (echoing_catch_all, "/"),
        (fresh_tokens, "/"),
        (empty_list_pages, "/list?page=1"),
        (empty_list_pages, "/blog/page/1/"),
        (empty_list_pages, "/news/page-1.html"),
        (days_with("Generated in 0.{:05} seconds"), "/day/2024-05-01"),
        (days_with("Gerada em {} ms"), "/day/2024-05-01"),
        (days_with("You are visitor number {}"), "/day/2024-05-01"),
    ],
)
def test_a_trap_ends(site, start):
    fetched, trapped = crawl(site, start, 2000)
    assert trapped
    assert fetched < 600


def test_filters_end_even_where_every_page_reads_differently():
    fetched, trapped = crawl(filters_with_a_quote, "/shop?all=on", 2000)
    assert trapped
    assert fetched < 1200


def chain(path):
    (number,) = numbers(path)
    return f"Item {number}", [path.replace(str(number), str(number + 1))]


def tree(path):
    (number,) = numbers(path)
    return f"Item {number}", [f"?id={number * 10 + digit}" for digit in range(10)]


def lists(path):
    (number,) = numbers(path)
    items = [f"/item?id={number * 3 + offset}" for offset in range(3)]
    return (
        (f"List {number}", [path.replace(str(number), str(number + 1)), *items])
        if "page" in path
        else (f"Item {number}", [])
    )


def folders(path):
    return f"Index of {path}", [f"{digit}/" for digit in range(10)]


def gallery(path):
    text, hrefs = lists(path)
    return "Next" if hrefs else text, hrefs


def wiki(path):
    titles = random.Random(path).sample(WORDS, 5)
    return prose(path), [f"?title={title}&lang={lang}&view=read" for title in titles for lang in WORDS[:4]]


def chapters(path):
    book, chapter = numbers(path)
    return f"Book {book}, chapter {chapter}", [f"?id={book + 1}&page={chapter}", f"?id={book}&page={chapter + 1}"]


def diary(path):
    day = datetime.date(*numbers(path)[:3])
    return prose(path), [f"/{day - datetime.timedelta(1):%Y/%m/%d}/"]


def numbered_posts(path):
    *date, number = numbers(path)
    return f"Post {number}", [f"/{datetime.date(*date) - datetime.timedelta(1):%Y/%m/%d}/post-{number + 1}"]


def weather(path):
    return f"Pressure {random.Random(path).randrange(90000, 110000)}", diary(path)[1]


@pytest.mark.parametrize(
    ("site", "start"),
    [
        (chain, "/item?id=1"),
        (chain, "/item?id=2000"),
        (chain, "/n/1"),
        (lists, "/page/1/"),
        (tree, "/item?id=1"),
        (lists, "/list?page=1"),
        (folders, "/files/"),
        (gallery, "/list?page=1"),
        (wiki, "/index.php?title=Home"),
        (chapters, "/read?id=1&page=1"),
        (diary, "/2024/05/01/"),
        (numbered_posts, "/2024/05/01/post-1"),
        (weather, "/2024/05/01/"),
    ],
)
def test_a_real_site_is_not_cut_short(site, start):
    assert crawl(site, start, 1200) == (1200, False)


def test_a_hundred_thousand_numbered_pages_are_not_a_trap():
    traps = Traps()
    for first in range(0, 100_000, 100):
        url, *links = (f"http://a.org/item?id={first + step}" for step in range(101))
        page = Fetched(200, "", links, [], [], first, signature(url, "", f"Item {first}", links))
        assert traps.screen(url, page, False, links) == {}

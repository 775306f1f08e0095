"""The frontier's and the catalog's invariants, under seeded random sites, answers and deaths."""

import itertools
import random
from collections import Counter

import pytest

from nodes.crawling.urls import host_of
from rmi.limits import crawls as limits
from rmi.visits import Failed, Redirected
from tests.nodes.crawling.frontier.simulation import NOT_FOUND, Web, page

BUSY = Failed("http_500", "The server answered 500.", 500, transient=True)


def random_links(rng, hosts=3, pages=40):
    urls = [f"http://h{rng.randrange(hosts)}.test/{chr(97 + n % 26) * (1 + n // 26)}" for n in range(pages)]
    return {url: [other for other in rng.sample(urls, 3) if other != url] for url in urls}


def depths(links, start):
    found, level = {start: 0}, [start]
    for url in level:
        for link in links[url]:
            if link not in found:
                found[link] = found[url] + 1
                level.append(link)
    return found


def churn(web, rng, deaths):
    """Three downloaders lease, answer out of order, repeat reports and die. Yields each task as it is leased."""
    out = {holder: [] for holder in "abc"}
    while not all(crawl.brief.ended_at for crawl in web.planner.crawls.values()):
        assert web.now < 10_000, "the crawl does not end"
        holder, move = rng.choice("abc"), rng.random()
        if move < 0.45:
            for task in web.planner.lease(holder, rng.randint(1, 5)):
                out[holder].append(task)
                yield task, [task for tasks in out.values() for task in tasks]
        elif move < 0.8 and out[holder]:
            visit = web.answer(out[holder].pop(rng.randrange(len(out[holder]))))
            for _ in range(rng.choice([1, 1, 2])):
                web.report(holder, [visit])
        elif move < 0.8 + deaths:
            out[holder].clear()
            web.planner.take_back(holder)
        else:
            web.now += rng.random() * 0.3
    for holder in out:
        web.planner.take_back(holder)


@pytest.mark.parametrize("seed", range(25))
def test_no_url_is_lost_or_leased_twice_and_hosts_are_treated_politely(seed):
    rng = random.Random(seed)
    links = random_links(rng)
    answers = {url: page(url, *targets) for url, targets in links.items()}
    for url in rng.sample(list(links), 8):
        answers[url] = itertools.chain([BUSY], itertools.repeat(answers[url])).__next__
    web = Web(answers)
    starts = list(links)[:2]
    connections = 1 if seed % 2 else None
    for start in starts:
        web.start(start, scope="web", connections=connections)
    last_start = {}
    for task, out in churn(web, rng, deaths=0.03):
        host = host_of(task.url)
        assert len({other.url for other in out}) == len(out)
        assert Counter(host_of(other.url) for other in out)[host] <= (connections or limits.HOST_CONNECTIONS)
        assert web.now - last_start.get(host, -1) >= limits.HOST_DELAY_SECONDS - 1e-9
        last_start[host] = web.now
    assert set(web.index) == {url for start in starts for url in depths(links, start)}


@pytest.mark.parametrize("seed", range(25))
def test_depth_is_that_of_the_shortest_way_whatever_the_order_of_answers(seed):
    rng = random.Random(seed)
    links = random_links(rng, hosts=6, pages=70)
    web = Web({url: page(url, *targets) for url, targets in links.items()})
    start = next(iter(links))
    web.start(start, scope="web", depth=4)
    for _ in churn(web, rng, deaths=0):
        pass
    assert set(web.index) == {url for url, depth in depths(links, start).items() if depth <= 4}


@pytest.mark.parametrize("seed", range(60))
def test_each_text_is_indexed_once_while_pages_change_move_and_repeat_each_other(seed):
    rng = random.Random(seed)
    urls = [f"http://h.test/{name}" for name in "abcdefghijkl"]
    homes = ["http://h.test/", "http://h.test/other"]

    def any_answer():
        kind = rng.random()
        if kind < 0.15:
            return NOT_FOUND
        return Redirected(301, rng.choice(urls)) if kind < 0.3 else page(f"text {rng.randrange(5)}")

    web = Web({homes[0]: page("home", *urls), homes[1]: page("other", *urls[:6])})
    web.answers |= {url: any_answer() for url in urls}
    crawls = [web.start(home, scope="host") for home in homes]
    for _ in range(4):
        for _ in churn(web, rng, deaths=0.01):
            pass
        texts = {answer.title for answer in web.answers.values() if hasattr(answer, "title")}
        assert sorted(web.index.values()) == sorted(texts)
        assert all(web.answers[url].title == text for url, text in web.index.items())
        web.answers |= {url: any_answer() for url in rng.sample(urls, 5)}
        for crawl in crawls:
            web.planner.rounds.recrawl(crawl)
    for crawl in crawls:
        web.planner.rounds.forget(crawl)
    web.apply()
    assert not web.index and not web.aliases

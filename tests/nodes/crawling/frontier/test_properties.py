"""The frontier's and the catalog's invariants, under seeded random sites, answers and deaths."""

import itertools
import random
from collections import Counter

import pytest

from nodes.crawling.urls import host_of
from rmi.limits import crawls as limits
from rmi.visits import Failed, Redirected
from tests.nodes.crawling.frontier.simulation import NOT_FOUND, Web, page, text_of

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
    out = {worker: [] for worker in "abc"}
    while not web.ended:
        assert web.now < 10_000, "the crawl does not end"
        worker, move = rng.choice("abc"), rng.random()
        if move < 0.45:
            for task in web.frontier.lease(worker, rng.randint(1, 5), 3):
                out[worker].append(task)
                yield task, [task for tasks in out.values() for task in tasks]
        elif move < 0.8 and out[worker]:
            visit = web.answer(out[worker].pop(rng.randrange(len(out[worker]))))
            for _ in range(rng.choice([1, 1, 2])):
                web.report(worker, [visit])
        elif move < 0.8 + deaths:
            out[worker].clear()
            web.frontier.revoke(worker)
        else:
            web.now += rng.random() * 0.3
        web.apply()
    for worker in out:
        web.frontier.revoke(worker)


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
def test_depth_is_that_of_the_shortest_path_whatever_the_order_of_answers(seed):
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
        while held := [crawl for crawl in crawls if web.summary(crawl).held]:
            web.recrawl(held[0], accept=True)
        texts = set(map(text_of, web.answers.values())) - {None}
        assert sorted(web.index.values()) == sorted(texts)
        assert all(text_of(web.answers[url]) == text for url, text in web.index.items())
        web.answers |= {url: any_answer() for url in rng.sample(urls, 5)}
        for crawl in crawls:
            web.frontier.recrawl(crawl.id)
    for crawl in crawls:
        web.forget(crawl)
    assert not web.stored and list(web.rows) == ["frontier"]


@pytest.mark.parametrize("seed", range(10))
def test_a_host_with_no_delay_is_leased_ahead_within_its_connections(seed):
    rng = random.Random(seed)
    urls = [f"http://h.test/{number}" for number in range(600)]
    web = Web({url: page(url, *urls[1:] if url == urls[0] else ()) for url in urls})
    web.start(urls[0], scope="host", delay=0, connections=8)
    leased, most = {worker: [] for worker in "abc"}, 0
    while not web.ended:
        worker = rng.choice("abc")
        done = [leased[worker].pop(0) for _ in range(rng.randint(0, len(leased[worker])))]
        web.report(worker, [web.answer(task) for task in done])
        leased[worker] += web.frontier.lease(worker, 128, 3)
        # A downloader starts its tasks in order, each once fewer requests than it allows are open.
        open_at_most = [
            max(min(n, task.connections) for n, task in enumerate(tasks, 1)) for tasks in leased.values() if tasks
        ]
        assert sum(open_at_most) <= 8
        most, web.now = max(most, sum(map(len, leased.values()))), web.now + 0.002
    assert len(web.index) == 600 and most > 100


@pytest.mark.parametrize("seed", range(40))
def test_guests_never_see_what_a_private_crawl_fetched_and_readers_never_lose_it(seed):
    rng = random.Random(seed)
    urls = [f"http://h.test/{name}" for name in "abcdefgh"]
    homes = [f"http://h.test/home{number}" for number in range(3)]
    linked = {home: rng.sample(urls, 5) for home in homes}
    web = Web({home: page(home, *linked[home]) for home in homes} | {url: page(f"public {url}") for url in urls})
    web.members = {url: page(f"secret {url}") for url in urls}
    logins, private = {}, {}
    for _ in range(12):
        home, move = rng.choice(homes), rng.random()
        if move < 0.6:
            logins[home], visibility = rng.random() < 0.5, rng.choice([None, None, "private"])
            private[home] = logins[home] or visibility
            headers = ("Cookie: a=b",) * logins[home]
            web.start(home, whole=True, scope="host", headers=headers, visibility=visibility)
        elif move < 0.75 and home in logins:
            web.forget(web.frontier.find(home))
            del logins[home], private[home]
        elif home in logins:
            web.frontier.recrawl(web.frontier.find(home).id)
            web.apply()
        web.restart()
        assert not any("secret" in text for text in web.public.values())
        web.run()
        public = {url for home in logins if not private[home] for url in (home, *linked[home])}
        secret = {url for home in logins if logins[home] for url in linked[home]}
        assert set(web.public) == public and not any("secret" in text for text in web.public.values())
        assert {url for url, text in web.index.items() if "secret" in text} == secret
        assert {url for (url, _), (_, text, _) in web.stored.items() if "secret" in text} == secret


@pytest.mark.parametrize("seed", range(60))
def test_crawls_end_and_agree_with_the_index_whatever_happens_in_mid_round(seed, monkeypatch):
    monkeypatch.setattr(limits, "REVIEW_BATCH_URLS", 2)
    rng = random.Random(seed)
    homes = ["http://h.test/", "http://h.test/a/", "http://h.test/b/"]
    urls = homes + [home + name for home in homes for name in "pqr"]

    def any_answer(url):
        others = [other for other in urls if other != url]
        canonical = rng.choice([None, None, rng.choice(others)])
        text = page(f"text {rng.randrange(20)}", *rng.sample(others, 6), canonical=canonical)
        return rng.choice([text] * 5 + [NOT_FOUND, BUSY, Redirected(rng.choice([301, 302]), rng.choice(others))])

    web = Web({url: any_answer(url) for url in urls})
    web.start(homes[0])
    for _ in range(25):
        crawl = rng.choice(list(web.frontier.crawls))
        match rng.choice(["start", "recrawl", "change", "restart"]):
            case "start":
                web.start(rng.choice(homes), True, scope="host", depth=rng.choice([None, 2]))
            case "recrawl":
                web.frontier.recrawl(crawl, accept=rng.random() < 0.3)
            case "change":
                web.answers |= {url: any_answer(url) for url in rng.sample(urls, 6)}
            case "restart":
                web.restart()
        web.run(until=lambda: rng.random() < 0.1)
        crawls = web.frontier.crawls.values()
        assert set(web.index) == {url for crawl in crawls for url, entry in crawl.entries.items() if entry.is_page}
    web.run()
    for crawl in list(web.frontier.crawls.values()):
        web.forget(crawl)
    assert not web.stored and list(web.rows) == ["frontier"]

import pytest

from nodes.assist.stories import plain_text
from rmi.client import job_events
from rmi.errors import InvalidQuery, ServiceUnavailable
from rmi.jobs import Added, Missed, Progress
from rmi.searches import SearchRequest
from tests.nodes.assist.services import hacker_news, json_reply
from tests.processes import finished, free_port, until
from tests.site import Reply, html, redirect

LOOPBACK = ("127.0.0.1/32",)


def run(up, words, api, networks=LOOPBACK):
    return list(job_events(up.gateway, up.gateway.hackernews(words, api.url("/v0/"), networks)))


def titles(events, kind):
    return {event.title for event in events if isinstance(event, kind)}


def found(up, words):
    reply = up.gateway.search(SearchRequest(words))
    return set() if reply.relaxed or reply.corrected else {result.url for result in reply.results}


def test_only_the_stories_with_the_words_are_indexed_and_not_their_sites(up, serve):
    blog = serve(
        {
            "/title": html("One", "A page about gardens.", ["/neighbour"]),
            "/body": html("Two", "The quokka has a compiler now."),
            "/neither": html("Three", "Only a quokka, and wallabies."),
            "/moved": redirect("/new"),
            "/new": html("Four", "Another quokka wrote another compiler."),
            "/neighbour": html("Five", "quokka compiler"),
        }
    )
    items = {
        1: {"title": "Quokka&#x27;s <i>compiler</i>", "url": blog.url("/title?utm_source=hn")},
        2: {"title": "In the page", "url": blog.url("/body")},
        3: {"title": "Half of the words", "url": blog.url("/neither")},
        4: {"title": "Redirected", "url": blog.url("/moved")},
        5: {"title": "Ask HN: A compiler?", "text": "For my<p>quokka &amp; me"},
        6: {"title": "Ask HN: Compilers of quokkafish", "text": "Nothing"},
        7: {"title": "Quokka compiler is hiring", "type": "job", "url": ""},
        8: None,
        9: {"deleted": True},
        10: {"title": "Dead quokka compiler", "dead": True},
        11: {"title": "Gone", "url": blog.url("/gone")},
        12: {"title": "Not a link", "url": "javascript:alert(1)"},
        13: Reply("oops", 500),
        14: Reply("{", type="application/json"),
        15: {"title": "Posted twice", "url": blog.url("/body#top")},
    }
    events = run(up, "quokka compiler", serve(hacker_news(items)))

    assert titles(events, Added) == {
        "Quokka's compiler",
        "In the page",
        "Redirected",
        "Ask HN: A compiler?",
        "Quokka compiler is hiring",
    }
    assert titles(events, Missed) == {"Gone", "Not a link", "Story 13", "Story 14"}
    assert Progress("Reading stories", 15, 15) in events
    assert found(up, "quokka compiler") == {
        *map(blog.url, ["/title", "/body", "/new"]),
        "https://news.ycombinator.com/item?id=5",
        "https://news.ycombinator.com/item?id=7",
    }
    assert not found(up, "wallabies")
    assert blog.hits("/neighbour") == 0


def test_other_words_add_other_stories_and_keep_the_earlier_ones(up, serve):
    blog = serve({"/a": html("A", "numbat"), "/b": html("B", "bilby")})
    api = serve(hacker_news({1: {"title": "A", "url": blog.url("/a")}, 2: {"title": "B", "url": blog.url("/b")}}))
    assert titles(run(up, "numbat", api), Added) == {"A"}
    assert titles(run(up, '"Bilby" -fox', api), Added) == {"B"}
    assert titles(run(up, "numbat", api), Added) == {"A"}
    assert found(up, "numbat") | found(up, "bilby") == {blog.url("/a"), blog.url("/b")}


def test_either_alternative_will_do_and_a_match_whose_page_fails_says_so(up, serve):
    blog = serve({"/a": html("A", "wombat"), "/b": html("B", "sugar glider"), "/c": html("C", "sugar")})
    items = {n: {"title": path, "url": blog.url(path)} for n, path in enumerate(["/a", "/b", "/c", "/lost"], 1)}
    items[5] = {"title": "Wombat news", "url": blog.url("/gone")}
    events = run(up, 'wombat OR "sugar glider"', serve(hacker_news(items)))
    assert titles(events, Added) == {"/a", "/b"}
    reasons = {event.title: event.reason for event in events if isinstance(event, Missed)}
    assert "matches" in reasons["Wombat news"] and "404" in reasons["Wombat news"] and "matches" not in reasons["/lost"]


@pytest.mark.parametrize(("title", "crawled_first"), [("Potoroo", True), ("Bettong", False)])
def test_a_title_finds_a_page_that_another_crawl_also_has_until_its_crawl_is_forgotten(up, serve, title, crawled_first):
    blog = serve({"/": html("Blog", "Small marsupials.")})
    if crawled_first:
        up.crawl(blog.url())
    assert titles(run(up, title, serve(hacker_news({1: {"title": title, "url": blog.url()}}))), Added) == {title}
    finished(up.gateway, up.gateway.recrawl(str(up.crawl(blog.url()).id)).id)
    assert found(up, title) == {blog.url()}
    (stories,) = (crawl for crawl in up.gateway.status().crawls if title.lower() in crawl.url)
    up.gateway.forget(str(stories.id))
    until(lambda: not found(up, title))
    assert blog.url() in found(up, "marsupials")


def test_stories_that_lack_the_words_leave_their_crawl_healthy(up, serve):
    blog = serve({f"/{n}": html(f"Post {n}", f"About topic{n}.") for n in range(5)})
    api = serve(hacker_news({n: {"title": "News", "url": blog.url(f"/{n}")} for n in range(7)}))
    for words, indexed in (("platypus", 0), ("topic3", 1)):
        run(up, words, api)
        (crawl,) = (crawl for crawl in up.gateway.status().crawls if words in crawl.url)
        assert (crawl.state, crawl.indexed, crawl.failed, crawl.health) == ("done", indexed, 2, "ok")


def test_a_story_cannot_lead_into_a_private_network(up, serve):
    intranet = serve({"/": html("Payroll", "dingo")})
    events = run(up, "dingo", serve(hacker_news({1: {"title": "Dingo", "url": intranet.url()}})), networks=())
    (missed,) = (event for event in events if isinstance(event, Added | Missed))
    assert "private network" in missed.reason
    assert not intranet.requests


@pytest.mark.parametrize(
    ("pages", "cause"),
    [
        ({"/v0/topstories.json": Reply("down", 503)}, "HTTP 503"),
        ({"/v0/topstories.json": json_reply({"error": "Permission denied"})}, "never sends"),
        ({"/v0/topstories.json": json_reply(list(range(500)))}, "HTTP 404"),
        ({"/v0/topstories.json": json_reply([1, 2])}, "HTTP 404"),
    ],
)
def test_a_broken_api_is_an_error(up, serve, pages, cause):
    api = serve(pages)
    with pytest.raises(ServiceUnavailable, match=cause):
        run(up, "anything", api)


def test_an_absent_api_is_an_error(up):
    with pytest.raises(ServiceUnavailable, match="cannot be reached"):
        list(job_events(up.gateway, up.gateway.hackernews("anything", f"http://127.0.0.1:{free_port()}/v0/")))


def test_no_words_is_an_error(up, serve):
    api = serve()
    with pytest.raises(InvalidQuery):
        run(up, '""', api)
    assert not api.requests


def test_markup_becomes_plain_text():
    markup = 'Vec<T> &gt; <a href="x" rel="nofollow">a&#x2F;b</a><p>un<i>real</i>\x1b<pre><code>&lt;p&gt;</code></pre>'
    assert plain_text(markup) == "Vec<T> > a/b\nunreal\n<p>"

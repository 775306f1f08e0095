"""A crawl with a password, as a guest, a reader and the admin see it over HTTP."""

import asyncio
import re
from contextlib import closing

import pytest

from rmi.crawl_settings import CrawlSettings
from tests.nodes.assist.services import Chat
from tests.site import Reply, Site, html
from tests.tornado_web.clients import client, websocket


@pytest.fixture(scope="module")
def wiki(up, zoo):
    """Two private pages, which share a word with the public ones and link to one of them."""
    pages = {
        "/": html("Salaries", "The otter payroll.", ["/confidential", zoo.url("/otter1")]),
        "/confidential": html("Salaries 2", "More payroll.", ["/"]),
    }

    def members_only(request):
        return pages.get(request.path, Reply(status=404)) if request.headers["Authorization"] else Reply(status=401)

    with closing(Site(default=members_only)) as site:
        site.before = views(up, zoo, site, {})
        site.crawl = up.crawl(site.url(), CrawlSettings(headers=("Authorization: Basic bWU6c2VjcmV0",)))
        yield site


async def socket_searches(up, headers, words):
    replies = {}
    async with websocket(up.web, headers=headers) as socket:
        for query in words:
            await socket.send(action="search", words=query, facets=True)
            replies[f"/ws {query}"] = await socket.next() | {"took_ms": 0}
    return replies


def views(up, zoo, wiki, headers):
    """The status and body of every open route that reads the index, for requests that aim at the private pages."""
    words = ["payroll", "payrol", "otter", "otter payroll", "title:salaries", f"site:127.0.0.1:{wiki.port}", wiki.url()]
    requests = [(path, {"words": query}) for path in ("/", "/search") for query in words]
    requests += [("/search", {"words": query, "facets": 1}) for query in words]
    requests += [(path, {"words": "pay", "typing": 1}) for path in ("/search", "/api/v1/suggest")]
    requests += [("/search", {"words": "otter", "sort": "links"}), ("/", {}), ("/health", {})]
    for path in ("/backlinks", "/outlinks", "/api/v1/backlinks", "/api/v1/outlinks", "/api/v1/page"):
        requests += [(path, {"url": url}) for url in (wiki.url(), zoo.url("/otter1"))]
    with client(up.web, headers=headers) as visitor:
        replies = [visitor.get(path, params=query) for path, query in requests]
    return asyncio.run(socket_searches(up, headers, words)) | {
        str(reply.url): (reply.status_code, re.sub(r'"took_ms":[\d.]+|in [\d,.]+ ms', "", reply.text))
        for reply in replies
    }


def test_a_guest_sees_what_it_saw_before_the_private_crawl_existed(up, zoo, wiki):
    assert (wiki.crawl.visibility, wiki.crawl.indexed) == ("private", 2)
    assert wiki.before["/ws otter"]["total"] == 25 and wiki.before["/ws otter"]["facets"]
    assert views(up, zoo, wiki, {}) == wiki.before
    assert views(up, zoo, wiki, {"Authorization": "Bearer wrong"}) == wiki.before


@pytest.mark.parametrize("role", ["reader", "admin"])
def test_a_token_opens_the_private_pages(up, zoo, wiki, role):
    with client(up.web, headers=up.bearer(role)) as member:
        assert member.get("/search?words=payroll").json()["total"] == 2
        assert "2 results" in member.get("/?words=payroll").text
        page = member.get("/api/v1/page", params={"url": wiki.url("/confidential")}).json()
        assert page == up.json("show", wiki.url("/confidential")) and "More payroll." in page["markdown"]
        assert member.get("/api/v1/suggest?words=pay").json()[1] == ["payroll"]
        assert wiki.url() in member.get("/api/v1/backlinks", params={"url": zoo.url("/otter1")}).json()["urls"]
        assert wiki.url("/confidential") in member.get("/outlinks", params={"url": wiki.url()}).text
        assert "29 pages" in member.get("/").text


def test_a_reader_gets_answers_from_private_pages(up, wiki, serve, guest):
    chat = Chat().say("Yes [1].")
    (up.data / "googol.toml").write_text(f'ai_url = "{serve(default=chat).url()}"\nai_model = "tiny"\n')
    assert guest.post("/api/v1/ask", json={"words": "payroll"}).status_code == 403 and not chat.bodies
    with client(up.web, headers=up.bearer("reader")) as reader:
        assert wiki.url() in reader.post("/api/v1/ask", json={"words": "payroll"}).text
        page = reader.get("/?words=payroll").text
    assert "Answer with AI" in page and "Index Hacker News" not in page

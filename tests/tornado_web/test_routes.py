import re
from xml.etree import ElementTree

import jsonschema
import pytest

from rmi.limits import web as limits
from tests.processes import finished, until
from tests.site import html
from tests.tornado_web.clients import failing_site

pytestmark = pytest.mark.own_cluster


def test_search_pages_through_every_match_once(http, zoo):
    replies = [http.get("/search", params={"words": "otter", "page": page}).json() for page in (1, 2, 3)]
    assert replies[0].keys() == {"total", "page", "pages", "took_ms", "corrected", "relaxed", "partial", "results"}
    assert [(reply["total"], reply["pages"], len(reply["results"])) for reply in replies][1:] == [
        (25, 3, 10),
        (25, 3, 5),
    ]
    assert len({result["url"] for reply in replies for result in reply["results"]}) == 25
    best = http.get("/search?words=otter&sort=links").json()["results"][0]
    assert (best["url"], best["inbound_links"]) == (zoo.url("/otter0"), 25)


def test_keystrokes_finish_the_last_word_and_are_not_counted(http, zoo):
    assert http.get("/search?words=weas&typing=1").json()["total"] == 1
    assert http.get("/api/v1/suggest?words=weas").json() == ["weas", ["weasel"]]
    assert "weas" not in [top["query"] for top in http.get("/api/v1/status").json()["top_searches"]]


def test_links_and_crawls_are_listed(http, zoo):
    crawl = zoo.crawl.id
    assert http.get("/api/v1/backlinks", params={"url": zoo.url("/odd")}).json()["urls"] == [zoo.url()]
    assert http.get("/api/v1/outlinks", params={"url": zoo.url()}).json()["total"] == 26
    assert http.get("/api/v1/domains").json()[str(crawl)] == f"127.0.0.1:{zoo.port}"
    assert set(http.get(f"/api/v1/links/{crawl}").json()) == set(map(zoo.url, zoo.pages))
    assert http.get(f"/api/v1/num/{crawl}").text == "28"
    assert http.get("/api/v1/why", params={"url": zoo.url("/missing")}).json()["state"] == "failed"
    until(lambda: http.get("/health").json() == {"status": "healthy"})
    until(lambda: http.head("/health").status_code == 200)


@pytest.mark.parametrize(
    "spell",
    [
        lambda url: {"json": {"url": url, "exclude": "*/b", "every": "12h", "headers": {"X-Key": "k"}, "depth": None}},
        lambda url: {"json": {"url": url, "exclude": ["*/b"], "every": 43200, "header": "X-Key: k", "max-pages": "9"}},
        lambda url: {"data": {"url": url, "exclude": ["*/b", "*/c"], "every": "12h", "headers": "X-Key: k"}},
        lambda url: {
            "content": f'\ufeff{{"url": "{url}", "exclude": "*/b", "every": "43200", "headers": ["X-Key: k"]}}\r\n',
            "headers": {"Content-Type": "application/x-www-form-urlencoded"},
        },
    ],
)
def test_enqueue_takes_settings_as_people_send_them(up, http, serve, spell):
    site = serve({"/": html("Home", "home", ["/a", "/b"]), "/a": html("A", "first"), "/b": html("B", "second")})
    crawl = http.post("/enqueue", **spell(f"127.0.0.1:{site.port}")).json()
    assert (finished(up.gateway, crawl["id"]).indexed, crawl["every"]) == (2, 43200)
    assert site.requests[-1].headers["X-Key"] == "k"
    joined = http.post("/enqueue", json={"url": site.url()}).json()
    assert (joined["id"], joined["every"], site.hits("/")) == (crawl["id"], 43200, 1)


@pytest.mark.parametrize(
    ("request_line", "body", "status", "code"),
    [
        ("GET /search", None, 400, "invalid_query"),
        ("GET /search?words=a&page=0", None, 400, "invalid_query"),
        ("GET /search?words=a&page=two", None, 400, "invalid_query"),
        ("GET /search?words=a&page=" + "9" * 30, None, 400, "invalid_query"),
        ("GET /search?words=a&sort=size", None, 400, "invalid_query"),
        ("GET /search?words=a&match=most", None, 400, "invalid_query"),
        ("GET /search?words=a&limit=101", None, 400, "invalid_query"),
        ("GET /api/v1/beacon?words=a", None, 400, "invalid_query"),
        ("GET /api/v1/searches?since=lately", None, 400, "invalid_request"),
        ("POST /api/v1/synonyms/add", '{"group": ["alone"]}', 400, "invalid_request"),
        ("POST /api/v1/pins/add", '{"query": "a"}', 400, "invalid_request"),
        ("GET /search?words=%ff", None, 400, "invalid_request"),
        ("GET /api/v1/backlinks", None, 400, "invalid_url"),
        ("GET /api/v1/num/999", None, 404, "not_found"),
        ("GET /api/v1/links/999", None, 404, "not_found"),
        ("GET /api/v2/nothing", None, 404, "not_found"),
        ("POST /api/v1/crawls/1/recrawl", '{"accept": "perhaps"}', 400, "invalid_request"),
        ("POST /enqueue", b"\xff\xfe{", 400, "invalid_request"),
        ("GET /enqueue", None, 405, "method_not_allowed"),
        ("GET /ws", None, 400, "invalid_request"),
        ("POST /enqueue", "", 400, "invalid_url"),
        ("POST /enqueue", '{"url": 7}', 400, "invalid_url"),
        ("POST /enqueue", '{"url": "ftp://127.0.0.1/"}', 400, "invalid_url"),
        ("POST /enqueue", '{"url": ', 400, "invalid_request"),
        ("POST /enqueue", "[]", 400, "invalid_request"),
        ("POST /enqueue", '{"url": "127.0.0.1:9", "deep": 1}', 400, "invalid_request"),
        ("POST /enqueue", '{"url": "127.0.0.1:9", "depth": "far"}', 400, "invalid_request"),
        ("POST /enqueue", '{"url": "127.0.0.1:9", "depth": 100000000000000000000000}', 400, "invalid_request"),
        ("POST /enqueue", '{"url": "127.0.0.1:9", "every": "often"}', 400, "invalid_request"),
        pytest.param("POST /enqueue", '{"url":' + "[" * 50_000, 400, "invalid_request", id="deep"),
        pytest.param("POST /enqueue", " " * limits.BODY_BYTES * 100, 413, "too_large", id="large"),
        ("POST /api/v1/ask", '{"words": "otter"}', 409, "not_configured"),
    ],
)
def test_an_error_has_a_status_a_code_and_a_message(http, request_line, body, status, code):
    reply = http.request(*request_line.split(), content=body)
    assert (reply.status_code, reply.json()["error"]["code"]) == (status, code)
    assert reply.json()["error"]["message"]


@pytest.mark.parametrize("path", ["/enqueue", "/crawl", "/forget", "/api/v1/crawls/1/forget", "/api/v1/ask"])
@pytest.mark.parametrize("headers", [{"Origin": "http://127.0.0.1:1"}, {"Sec-Fetch-Site": "cross-site"}])
def test_another_site_cannot_post(http, serve, path, headers):
    assert http.post(path, data={"url": serve().url(), "id": 1}, headers=headers).status_code == 403


def test_a_link_cannot_start_a_crawl(http, serve):
    site = serve()
    assert f'value="{site.url()}"' in http.get("/crawl", params={"url": site.url()}).text
    assert site.url() not in http.get("/api/v1/status").text


def test_pages_allow_only_their_own_scripts(http, zoo):
    page = http.get("/?words=weasel")
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert "unsafe" not in page.headers["Content-Security-Policy"]
    assert "<img src=x" not in page.text and "<mark>weasel</mark>" in page.text


def test_metrics_are_in_the_text_format(http, zoo):
    lines = http.get("/metrics").text.splitlines()
    assert all(re.fullmatch(r'# (HELP|TYPE) \w+ .+|\w+(\{(\w+="[^"]*",?)+\})? [\d.e+-]+', line) for line in lines)
    assert f'googol_crawl_urls{{crawl="{zoo.crawl.id}",url="{zoo.url()}",state="indexed"}} 27' in lines
    until(lambda: "googol_healthy 1" in http.get("/metrics").text.splitlines())


def test_held_changes_show_in_the_api_the_pages_and_the_metrics_until_they_are_accepted(up, http, serve):
    site = failing_site(serve)
    crawl = up.crawl(site.url()).id
    site.fail()
    http.post(f"/api/v1/crawls/{crawl}/recrawl", json={"accept": False})
    finished(up.gateway, crawl)
    info = http.get(f"/api/v1/crawls/{crawl}").json()
    assert (info["health"], info["cause"], info["held"]) == ("attention", "http_404", 19)
    for path in ("/crawl", f"/crawl?id={crawl}"):
        assert all(text in http.get(path).text for text in ("http_404", info["sample_urls"][0].removeprefix("http://")))
    assert http.get(f"/why?crawl={crawl}&state=indexed&reason=held").text.count("<li data-state") == 19
    labels, metrics = f'crawl="{crawl}",url="{site.url()}"', http.get("/metrics").text
    assert f'googol_crawl_health{{{labels},health="attention"}} 1' in metrics
    assert f'googol_crawl_cause{{{labels},cause="http_404"' in metrics
    assert f"googol_crawl_held_pages{{{labels}}} 19" in metrics

    http.post(f"/api/v1/crawls/{crawl}/recrawl?accept=1")
    accepted = finished(up.gateway, crawl)
    assert (accepted.held, accepted.indexed) == (0, 1)


def test_the_search_bar_description_leads_to_results_and_suggestions(http, zoo):
    page, suggestions = ElementTree.fromstring(http.get("/opensearch.xml").text).findall("{*}Url")
    assert "25 results" in http.get(page.get("template").format(searchTerms="otter")).text
    assert http.get(suggestions.get("template").format(searchTerms="weas")).json()[1] == ["weasel"]


def test_every_route_answers_as_its_description_says(up, http, guest, zoo, serve):
    spare = up.crawl(serve({"/": html("Spare", "spare")}).url())
    described = http.get("/openapi.json").json()
    values = {"words": "otter", "url": zoo.url(), "page": 1, "sort": "links", "typing": True, "accept": True}
    values |= {"limit": 5, "match": "all", "facets": True, "event": "click", "since": "7d"}
    values |= {"site": "127.0.0.1", "type": "html", "lang": "en", "after": "2020", "before": "2030"}
    bodies = {"/enqueue": {"url": spare.url, "depth": 2}}
    for action in ("add", "remove"):
        bodies[f"/api/v1/synonyms/{action}"] = {"group": ["stoat", "ermine"]}
        bodies[f"/api/v1/pins/{action}"] = {"url": zoo.url(), "queries": ["stoat"]}

    def check(document, content):
        schema = content["application/json"]["schema"]
        jsonschema.validate(document, schema | {"components": described["components"]})

    answered = set()
    for path, operations in described["paths"].items():
        ((method, operation),) = operations.items()
        query = {given["name"]: values[given["name"]] for given in operation["parameters"] if given["in"] == "query"}
        if body := bodies.get(path):
            check(body, operation["requestBody"]["content"])
        reply = http.request(method, path.format(crawl=spare.id), params=query if method == "get" else None, json=body)
        check(
            reply.json(),
            operation["responses"].get(str(reply.status_code), operation["responses"]["default"])["content"],
        )
        if reply.status_code == 200:
            answered.add(path)
        refused = guest.request(method, path.format(crawl=spare.id)).status_code == 403
        assert refused == bool(operation["security"]), path
    assert described["paths"].keys() - answered == {"/api/v1/ask", "/api/v1/hackernews"}

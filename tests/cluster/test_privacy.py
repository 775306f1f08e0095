"""What a login fetched is private, and leaves the data folder with its crawl."""

import contextlib
import re

import pytest
import zstandard

from rmi.crawls import CrawlSettings
from rmi.errors import NotFound
from rmi.searches import SearchRequest
from tests.marks import slow_but_the_first
from tests.processes import crawled, finished, until
from tests.site import Reply, html

PASSWORD = "correcthorsebatterystaple"
LOGIN = CrawlSettings(headers=(f"X-Key: {PASSWORD}",))


def by_login(members, strangers):
    return lambda request: members if request.headers["X-Key"] == PASSWORD else strangers


def intranet(serve):
    return serve(
        {
            "/": html("Home", "welcome", ["/team/", "/team/plans"]),
            "/team/": by_login(html("Team", "zebrafish", ["plans", "quokkareport"]), html("Team", "visitors")),
            "/team/plans": by_login(html("Plans", "takeover"), html("Plans", "teaser")),
            "/team/quokkareport": by_login(html("Salaries", "takeover zebrafish", ["plans"]), Reply("", 401)),
        }
    )


def found(gateway, words, guest=False):
    return gateway.search(SearchRequest(f'"{words}"', guest=guest)).total


def files_with(folder, pattern):
    """Looks inside every zstd frame too."""
    names = []
    for file in folder.rglob("*"):
        with contextlib.suppress(OSError):
            content = file.read_bytes()
            if any(re.search(pattern, text) for text in inflated(content)):
                names.append(str(file.relative_to(folder)))
    return names


def inflated(content):
    yield content
    for frame in re.finditer(re.escape(zstandard.FRAME_HEADER), content):
        with contextlib.suppress(zstandard.ZstdError):
            inner = zstandard.ZstdDecompressor().decompressobj().decompress(content[frame.start() :])
            yield from inflated(inner)


@pytest.mark.parametrize("order", slow_but_the_first(["login first", "login last"]))
def test_guests_never_get_the_members_text_and_members_never_lose_it(nodes, serve, order):
    nodes.start_all({"a": 0, "b": 1}, partitions=2)
    gateway, site = nodes.gateway, intranet(serve)
    seeds = [(site.url("/team/"), LOGIN), (site.url(), None)]
    for url, settings in seeds if order == "login first" else reversed(seeds):
        assert crawled(gateway, url, settings).visibility == ("private" if settings else "public")
    finished(gateway, gateway.recrawl(site.url()).id)

    assert [found(gateway, word) for word in ("takeover", "teaser", "welcome")] == [2, 0, 1]
    assert [found(gateway, word, guest=True) for word in ("takeover", "teaser", "welcome")] == [0, 1, 1]
    assert (gateway.status().pages, gateway.status().public_pages) == (4, 3)
    assert gateway.suggest("zebra", True) == [] != gateway.suggest("zebra")
    assert gateway.search(SearchRequest("zebrafsih", guest=True)).corrected is None
    assert gateway.backlinks(site.url("/team/plans"), 1, True).urls == [site.url()]
    assert gateway.outlinks(site.url("/team/"), 1, True).urls == []
    with pytest.raises(NotFound):
        gateway.document(site.url("/team/quokkareport"), True)

    gateway.forget(site.url("/team/"))
    assert [found(gateway, word) for word in ("takeover", "teaser")] == [0, 1]


def test_visibility_changes_at_once_with_the_site_down(up, serve):
    site = serve({"/": by_login(html("Handbook", "okapi"), Reply("", 401))})
    up.crawl(site.url(), CrawlSettings(headers=LOGIN.headers, visibility="public"))
    assert found(up.gateway, "okapi", guest=True) == 1
    site.close()
    up.gateway.enqueue(site.url(), None, False, ("visibility",))
    until(lambda: (found(up.gateway, "okapi", guest=True), found(up.gateway, "okapi")) == (0, 1))


def test_an_export_keeps_private_pages_private(nodes, up, serve, tmp_path):
    site = intranet(serve)
    up.crawl(site.url("/team/"), LOGIN)
    up.crawl(site.url())
    up.run("export", tmp_path / "pages.jsonl")
    assert (tmp_path / "pages.jsonl").stat().st_mode & 0o777 == 0o600
    nodes.start_all({"a": 0})
    assert up.run("import", tmp_path / "pages.jsonl", "--data", nodes.data).returncode == 0
    assert [found(nodes.gateway, word) for word in ("takeover", "teaser")] == [2, 0]
    assert [found(nodes.gateway, word, guest=True) for word in ("takeover", "teaser")] == [0, 1]
    old = '{"url": "http://old.test/", "document": {"title": "Old", "text": "tapir"}}'
    assert up.run("import", "--private", "--data", nodes.data, input=old).returncode == 0
    assert (found(nodes.gateway, "tapir"), found(nodes.gateway, "tapir", guest=True)) == (1, 0)


def test_a_forgotten_crawl_leaves_every_file(nodes, serve):
    nodes.start_all({"a": 0, "b": 0, "away": 0})
    gateway, site = nodes.gateway, intranet(serve)
    secrets = f"{PASSWORD}|zebrafish|takeover|quokkareport".encode()
    crawled(gateway, site.url())
    nodes.kill("away")
    crawl = crawled(gateway, site.url("/team/"), LOGIN).id
    site.pages |= dict.fromkeys(
        ["/team/", "/team/plans"], lambda request: html("Log in", "Log in, zebrafish, to go on")
    )
    site.pages["/team/quokkareport"] = Reply("", 404)
    assert finished(gateway, gateway.recrawl(str(crawl)).id).held
    assert {name.split("/")[0] for name in files_with(nodes.data, secrets)} == {"gateway", "barrels"}

    gateway.forget(str(crawl))
    until(lambda: not files_with(nodes.data, secrets), "the files to be erased")
    nodes.start("away")
    nodes.await_ready("a", "b", "away")
    assert nodes.contents("away") == nodes.contents("a") and found(gateway, "teaser") == 1

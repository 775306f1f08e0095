"""What a release stored opens whole in every later one.

Each archive in formats/ is a data folder as that release wrote it. Never write a released one again. A release with a
new format adds its own, with `python -m tests.test_formats NAME`.
"""

import os
import signal
import sys
import tarfile
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

from rmi.crawls import CrawlSettings
from rmi.searches import SearchRequest
from tests.processes import Up, finished, until
from tests.site import Site, html, redirect

FORMATS = Path(__file__).with_name("formats")
PORT = 18642
"""Stored URLs contain it. It lies below the ports that the system hands out."""
ORIGIN = f"http://127.0.0.1:{PORT}"
LONGEST_INTERVAL = 3650 * 86400
"""The schedule must not come due when the folder is opened years later."""
GUIDE = html("Guide", '<h2 id="walrus">Walruses</h2>Running MyClass.doSomething() in Zürich, 这是测试', ["/docs/"])


def by_login(members, strangers):
    return lambda request: members if request.headers["X-Team"] else strangers


PAGES = {
    "/docs/": html("Manual", "Welcome", ["guide", "old", "copy-of-guide", "gone", "notes", "/elsewhere"]),
    "/docs/guide": GUIDE,
    "/docs/copy-of-guide": GUIDE,
    "/docs/old": redirect("/docs/guide"),
    "/docs/notes": html("Notes", "Running late", ["old"]),
    "/later/": html("Later", "Postponed"),
    "/team/open": html("Open", "narwhal", ["plans"]),
    "/team/plans": by_login(html("Plans", "takeover"), html("Plans", "teaser")),
    "/journal/": html("Journal", "unfinished", ["moved"]),
    "/journal/moved": redirect("/journal/"),
}


def write_folder(name):
    """The last crawl is left in the journal, since the barrels are frozen while it runs."""
    Site(PAGES, port=PORT)
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, "data")
        with Up(data, "--partitions", 2, "--replicas", 1) as up:
            up.crawl(f"{ORIGIN}/docs/", CrawlSettings(depth=5, headers=("X-Team: docs",)))
            up.gateway.search(SearchRequest("walrus"))
            later = up.gateway.enqueue(f"{ORIGIN}/later/", CrawlSettings(delay=2))
            up.gateway.pause(str(later.id))
            up.crawl(f"{ORIGIN}/team/open", CrawlSettings(every=LONGEST_INTERVAL))
            up.crawl(f"{ORIGIN}/team/plans", CrawlSettings(headers=("X-Team: plans",)))
            for barrel in up.gateway.status().barrels:
                os.kill(barrel.pid, signal.SIGSTOP)
            last = up.gateway.enqueue(f"{ORIGIN}/journal/")
            until(lambda: up.gateway.crawl(str(last.id)).redirected)
        with tarfile.open(FORMATS / f"{name}.tar.gz", "x:gz") as archive:
            for entry in ("format", "layout.json", "gateway", "barrels"):
                archive.add(data / entry, entry)


def unpack(release, folder):
    with tarfile.open(FORMATS / f"{release}.tar.gz") as archive:
        for member in archive:
            if member.isfile():
                (folder / member.name).parent.mkdir(parents=True, exist_ok=True)
                (folder / member.name).write_bytes(archive.extractfile(member).read())
    return int((folder / "format").read_text())


def found(gateway, words, guest=False):
    return [
        result.url.removeprefix(ORIGIN) for result in gateway.search(SearchRequest(f'"{words}"', guest=guest)).results
    ]


RELEASES = sorted(file.name.removesuffix(".tar.gz") for file in FORMATS.iterdir())


@pytest.mark.parametrize(
    "release", [*(pytest.param(old, marks=pytest.mark.slow) for old in RELEASES[:-2]), *RELEASES[-2:]]
)
def test_a_released_data_folder_opens_whole(release, tmp_path, serve):
    version = unpack(release, tmp_path)
    with Up(tmp_path) as up:
        gateway, guide = up.gateway, f"{ORIGIN}/docs/guide"
        status = until(lambda: (status := gateway.status()).healthy and status.crawls[0].state == "done" and status)
        if version == 1:  # Later formats date their searches, which expire.
            assert [(top.query, top.count) for top in status.top_searches] == [("walrus", 1)]
        assert [(crawl.state, crawl.indexed, crawl.queued, crawl.visibility) for crawl in status.crawls[:2]] == [
            ("done", 3, 0, "private"),
            ("paused", 0, 1, "public"),
        ]
        assert found(gateway, "walruses", guest=True) == []
        for words in ("walrus", "zurich", "doSomething", "测试", "title:guide", '"running myclass"'):
            assert [(r.url, r.inbound_links) for r in gateway.search(SearchRequest(words)).results] == [(guide, 2)]
        assert gateway.search(SearchRequest("walrus")).results[0].anchor == "walrus"
        assert set(gateway.backlinks(guide).urls) == {f"{ORIGIN}/docs/", f"{ORIGIN}/docs/notes"}
        states = [gateway.why(f"{ORIGIN}/docs/{name}").state for name in ("old", "copy-of-guide", "gone")]
        assert states == ["redirected", "duplicate", "failed"]
        if release != "1.0.0":
            assert status.crawls[2].every == (1e10 if version == 1 else LONGEST_INTERVAL)
            assert (found(gateway, "takeover"), found(gateway, "takeover", guest=True)) == (["/team/plans"], [])
            assert found(gateway, "narwhal", guest=True) == ["/team/open"]
            assert found(gateway, "unfinished", guest=True) == ["/journal/"]
            assert gateway.document(f"{ORIGIN}/journal/moved").title == "Journal"

        def serve_if_free():
            with suppress(OSError):
                return serve(PAGES, port=PORT)

        site = until(serve_if_free, "another run of these tests to free the port")
        assert finished(gateway, gateway.recrawl("1").id).indexed == 3
        # Pages of an older format are read in full once, to gain what that format did not store.
        status = 200 if version < int((tmp_path / "format").read_text()) else 304
        assert {(r.status, r.headers["X-Team"]) for r in site.requests if r.path == "/docs/guide"} == {(status, "docs")}
        assert finished(gateway, gateway.resume("2").id).indexed == 1
        if release != "1.0.0":
            finished(gateway, gateway.recrawl("3").id)
            assert found(gateway, "teaser", guest=True) == found(gateway, "takeover") == ["/team/plans"]
    assert not list(tmp_path.glob("barrels/*/damaged"))


if __name__ == "__main__":
    write_folder(sys.argv[1])

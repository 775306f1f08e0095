"""What a release stored opens whole in every later one.

Each archive in formats/ is a data folder as that release wrote it. Never write one again: a release with a new format
adds its own, with `python -m tests.test_formats`.
"""

import importlib.metadata
import tarfile
import tempfile
from pathlib import Path

import pytest

from rmi.crawls import CrawlSettings
from rmi.searches import SearchRequest
from tests.processes import Up, finished, until
from tests.site import Site, html, redirect

FORMATS = Path(__file__).with_name("formats")
PORT = 18642
"""Stored URLs hold it. It lies below the ports that the system hands out."""
ORIGIN = f"http://127.0.0.1:{PORT}"
GUIDE = html("Guide", '<h2 id="walrus">Walruses</h2>Running MyClass.doSomething() in Zürich, 这是测试', ["/docs/"])
PAGES = {
    "/docs/": html("Manual", "Welcome", ["guide", "old", "copy-of-guide", "gone", "notes", "/elsewhere"]),
    "/docs/guide": GUIDE,
    "/docs/copy-of-guide": GUIDE,
    "/docs/old": redirect("/docs/guide"),
    "/docs/notes": html("Notes", "Running late", ["old"]),
    "/later/": html("Later", "Postponed"),
}


def write_folder():
    Site(PAGES, port=PORT)
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, "data")
        with Up(data, "--partitions", 2, "--replicas", 1) as up:
            up.crawl(f"{ORIGIN}/docs/", CrawlSettings(depth=5, headers=("X-Team: docs",)))
            up.gateway.search(SearchRequest("walrus"))
            later = up.gateway.enqueue(f"{ORIGIN}/later/", CrawlSettings(delay=2))
            up.gateway.pause(str(later.id))
        with tarfile.open(FORMATS / f"{importlib.metadata.version('googol')}.tar.gz", "x:gz") as archive:
            for name in ("format", "layout.json", "gateway", "barrels"):
                archive.add(data / name, name)


@pytest.mark.parametrize("release", ["1.0.0"])
def test_a_released_data_folder_opens_whole(release, tmp_path, serve):
    with tarfile.open(FORMATS / f"{release}.tar.gz") as archive:
        for member in archive:
            if member.isfile():
                (tmp_path / member.name).parent.mkdir(parents=True, exist_ok=True)
                (tmp_path / member.name).write_bytes(archive.extractfile(member).read())
    with Up(tmp_path) as up:
        gateway, guide = up.gateway, f"{ORIGIN}/docs/guide"
        status = until(lambda: (status := gateway.status()).healthy and status)
        assert [(top.query, top.count) for top in status.top_searches] == [("walrus", 1)]
        assert [(crawl.state, crawl.indexed, crawl.queued) for crawl in status.crawls] == [
            ("done", 3, 0),
            ("paused", 0, 1),
        ]
        for words in ("walrus", "zurich", "doSomething", "测试", "title:guide", '"running myclass"'):
            assert [(r.url, r.inbound_links) for r in gateway.search(SearchRequest(words)).results] == [(guide, 2)]
        assert gateway.search(SearchRequest("walrus")).results[0].anchor == "walrus"
        assert set(gateway.backlinks(guide).urls) == {f"{ORIGIN}/docs/", f"{ORIGIN}/docs/notes"}
        states = [gateway.why(f"{ORIGIN}/docs/{name}").state for name in ("old", "copy-of-guide", "gone")]
        assert states == ["redirected", "duplicate", "failed"]

        site = serve(PAGES, port=PORT)
        assert finished(gateway, gateway.recrawl("1").id).indexed == 3
        assert {(r.status, r.headers["X-Team"]) for r in site.requests if r.path == "/docs/guide"} == {(200, "docs")}
        assert finished(gateway, gateway.resume("2").id).indexed == 1
    assert not list(tmp_path.glob("barrels/*/damaged"))


if __name__ == "__main__":
    write_folder()

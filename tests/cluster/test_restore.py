"""Backups, and restores in which the gateway's folder and the barrels' are of different moments."""

import shutil
import stat
import threading
import zipfile

import pytest

from nodes.backup import write_backup
from rmi.crawls import CrawlSettings
from rmi.searches import SearchRequest
from tests.cluster.nodes import tree_site
from tests.processes import Up, crawled, finished, googol, until
from tests.site import Reply, html

BARRELS = {"a0": 0, "b0": 0, "a1": 1}


def total(gateway, words, guest=False):
    return gateway.search(SearchRequest(f'"{words}"', guest=guest)).total


def settled(nodes):
    until(lambda: all(crawl.state == "done" for crawl in nodes.gateway.status().crawls), "the crawls to end")
    nodes.await_ready(*BARRELS)


@pytest.mark.parametrize("older", ["barrels", "gateway"])
@pytest.mark.slow
def test_folders_of_different_moments_are_reconciled(nodes, serve, older):
    nodes.start_all(BARRELS, partitions=2)
    gateway, saved = nodes.gateway, nodes.data / "saved"
    first, kept = serve(tree_site(20)[0]), serve({"/": html("Kept", "okapi")})
    second = serve({"/": html("Second", "walrus", ["more"]), "/more": html("More", "walrus")})
    crawled(gateway, first.url())
    crawled(gateway, kept.url())

    def stop_and(change):
        nodes.kill("gateway", *BARRELS)
        change()
        for name in ("gateway", *BARRELS):
            nodes.start(name)
        nodes.await_ready(*BARRELS)

    stop_and(lambda: shutil.copytree(nodes.data / older, saved))
    gateway.forget(first.url())
    crawled(gateway, second.url(), CrawlSettings(visibility="private"))
    # A restart lets the gateway drop the journal that all barrels have committed.
    stop_and(lambda: None)
    stop_and(lambda: (shutil.rmtree(nodes.data / older), saved.rename(nodes.data / older)))

    # The older gateway knows the first crawl, and the newer barrels bring the second.
    expected = [20 if older == "gateway" else 0, 2, 1]
    until(lambda: [total(gateway, word) for word in ("common", "walrus", "okapi")] == expected, "the index to agree")
    settled(nodes)
    assert total(gateway, "walrus", guest=True) == 0
    assert sum(crawl.indexed for crawl in gateway.status().crawls) == gateway.status().pages == sum(expected)
    assert nodes.contents("a0") == nodes.contents("b0")
    for crawl in gateway.status().crawls:
        gateway.forget(str(crawl.id))
    assert nodes.contents("a0") == nodes.contents("a1") == []


def test_a_backup_restores_everything_with_no_site_reachable(serve, tmp_path):
    def members(request):
        return html("Members", "heron") if request.headers["X-Key"] == "hunter2" else Reply("", 401)

    public, private, file = serve(tree_site(60)[0]), serve({"/": members}), tmp_path / "googol.backup"
    (tmp_path / "old").mkdir()
    (tmp_path / "old/googol.toml").write_text('ai_model = "small"')
    with Up(tmp_path / "old", "--partitions", 2, "--downloaders", 1) as up:
        up.crawl(public.url(), CrawlSettings(every=86400))
        up.crawl(private.url(), CrawlSettings(headers=("X-Key: hunter2",)))
        before = up.gateway.search(SearchRequest("common", sort="links")).results
        crawls, token = up.gateway.status().crawls, up.run("token").stdout
        assert up.json("backup", file)["pages"] == 61
        refused = up.run("restore", file)
        assert refused.returncode == 2 and "is not empty" in refused.stderr
    assert stat.S_IMODE(file.stat().st_mode) == 0o600

    assert googol("restore", file, "--data", tmp_path / "new").returncode == 0
    public.requests.clear()
    with Up(tmp_path / "new", "--downloaders", 1) as up:
        until(lambda: [barrel.state for barrel in up.gateway.status().barrels] == ["ready"] * 4)
        assert up.gateway.status().crawls == crawls and up.run("token").stdout == token
        assert up.gateway.search(SearchRequest("common", sort="links")).results == before
        assert (total(up.gateway, "heron"), total(up.gateway, "heron", guest=True)) == (1, 0)
        assert not public.requests and "small" in (up.data / "googol.toml").read_text()
        assert finished(up.gateway, up.gateway.recrawl(private.url()).id).health == "ok"
        assert private.requests[-2].headers["X-Key"] == "hunter2"


@pytest.mark.slow
def test_a_backup_of_a_changing_cluster_is_of_one_moment(nodes, serve, tmp_path):
    nodes.start_all({"a": 0, "b": 1}, partitions=2)
    gateway, pages, gate = nodes.gateway, tree_site(80)[0], threading.Event()
    forgotten = crawled(gateway, serve({path: page.replace("common", "walrus") for path, page in pages.items()}).url())
    site = serve(pages | {"/p1": lambda request: gate.wait(60) and pages["/p1"]})
    running = gateway.enqueue(site.url())
    until(lambda: site.hits("/p1"))

    def change_the_cluster(*progress):
        if not gate.is_set():
            gate.set()
            gateway.forget(str(forgotten.id))
            finished(gateway, running.id)

    write_backup(gateway, tmp_path / "backup", change_the_cluster)
    site.close()
    assert googol("restore", tmp_path / "backup", "--data", tmp_path / "new").returncode == 0
    with Up(tmp_path / "new", "--replicas", 1, "--downloaders", 1) as up:
        assert finished(up.gateway, running.id).indexed == 80
        assert (total(up.gateway, "common"), total(up.gateway, "walrus"), up.gateway.status().pages) == (80, 0, 80)


def test_a_bad_backup_is_refused_and_changes_nothing(up, tmp_path):
    whole, cut, newer = (tmp_path / name for name in ("whole", "cut", "newer"))
    assert up.run("backup", whole).returncode == 0
    cut.write_bytes(whole.read_bytes()[:-200])
    with zipfile.ZipFile(newer, "w") as archive:
        archive.writestr("format", "99")
    for file, cause in ((cut, "not a whole backup"), (newer, "newer Googol")):
        run = googol("restore", file, "--data", tmp_path / "new")
        assert run.returncode == 2 and cause in run.stderr and not list(tmp_path.glob("new/*"))
    content = whole.read_bytes()
    assert googol("backup", whole, "--data", tmp_path / "none").returncode == 2 and whole.read_bytes() == content

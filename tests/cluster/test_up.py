"""One command, one machine."""

import os
import signal
import socket
import stat
import subprocess
import sys
import threading
from pathlib import Path

import httpx
import pytest

from rmi.client import connect
from rmi.crawls import CrawlSettings
from rmi.discovery import Cluster
from rmi.searches import SearchRequest
from tests.cluster.nodes import tree_site
from tests.processes import ROOT, Up, crawled, environment, finished, free_port, googol, until
from tests.site import html

pytestmark = pytest.mark.own_cluster


def pids(status):
    return [status.gateway.pid, *(node.pid for node in [*status.barrels, *status.downloaders])]


def alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


def children(pid):
    listing = subprocess.run(["ps", "-A", "-o", "pid=,ppid="], capture_output=True, text=True).stdout
    return [int(child) for child, parent in map(str.split, listing.splitlines()) if int(parent) == pid]


def test_a_stopped_crawl_goes_on_at_the_next_up_and_no_process_stays(tmp_path, serve):
    pages, inbound = tree_site(60)
    gate = threading.Event()
    site = serve(pages | {"/p2": lambda _: gate.wait(60) and pages["/p2"]})
    with Up(tmp_path / "data", site.url()) as up:
        until(lambda: up.gateway.search(SearchRequest("common")).total > 20 and up.gateway.crawl("1").queued == 1)
        nodes = children(up.process.pid)
        assert len(nodes) >= 6 and set(pids(up.gateway.status())) < set(nodes)
        assert stat.S_IMODE(up.data.stat().st_mode) == 0o700
        assert up.stop() == 0
    assert not any(map(alive, nodes))
    gate.set()
    with Up(tmp_path / "data") as up:
        assert finished(up.gateway, 1).indexed == 60
        until(lambda: [barrel.pages for barrel in up.gateway.status().barrels] == [60, 60])
        assert [path for path in pages if site.hits(path) != 1] == ["/p2"]
        found = [r for n in range(1, 7) for r in up.gateway.search(SearchRequest("common", n, "links")).results]
        assert {r.url: r.inbound_links for r in found} == {site.url(p): len(inbound[p]) for p in pages}
        assert [r.inbound_links for r in found] == sorted(map(len, inbound.values()), reverse=True)
        status = up.gateway.status()
        assert status.top_searches[0].query == "common"
        assert status.searches == sum(top.count for top in status.top_searches)
        nodes = children(up.process.pid)
        up.stop(signal.SIGKILL)
        until(lambda: not any(map(alive, nodes)), "the nodes to follow their supervisor")


def test_nodes_that_die_are_restarted(up, serve):
    before = set(children(up.process.pid))
    for pid in before:
        os.kill(pid, signal.SIGKILL)
    until(lambda: not before & set(pids(up.gateway.status())) and up.gateway.status().healthy)
    assert up.crawl(serve({"/": html("Back", "again")}).url()).indexed == 1

    def healthy():
        try:
            return httpx.get(f"{up.web}/health", trust_env=False).status_code == 200
        except httpx.TransportError:
            return False

    until(healthy, "the web server to return on its port")


@pytest.mark.slow
def test_a_page_that_takes_down_its_downloader_is_given_up(up, serve):
    def poison(request):
        (downloader,) = until(lambda: [d for d in up.gateway.status().downloaders if alive(d.pid)])
        os.kill(downloader.pid, signal.SIGKILL)

    site = serve({"/": html("Home", links=["/poison", "/fine"]), "/poison": poison, "/fine": html("Fine")})
    crawl = up.crawl(site.url())
    assert (crawl.indexed, crawl.failed) == (2, 1)
    assert "crashed" in up.gateway.why(site.url("/poison")).reason


def test_every_recrawls_by_itself(up, serve):
    site = serve({"/": html("News", "yesterday")})
    crawl = up.crawl(site.url(), CrawlSettings(every=1))
    site.pages["/"] = html("News", "tomorrow")
    until(lambda: up.gateway.search(SearchRequest("tomorrow")).total)
    up.gateway.forget(str(crawl.id))
    assert up.gateway.search(SearchRequest("tomorrow")).total == 0


def test_a_new_flag_joins_the_earlier_ones_until_they_are_reset(up, serve):
    site = serve({"/": html("Home", links=["/a/"]), "/a/": html("A")})
    up.crawl(site.url(), CrawlSettings(headers=("Cookie: secret",), depth=0))
    crawl = up.crawl(site.url(), CrawlSettings(every=3600))
    assert crawl.flags == ["--depth 0", "--header 'Cookie: …'", "--every 1h"]
    assert all(request.headers["Cookie"] == "secret" for request in site.requests)
    crawl = finished(up.gateway, up.gateway.enqueue(site.url(), reset=True).id)
    assert (crawl.flags, crawl.indexed) == ([], 2)
    assert up.gateway.backlinks(site.url("/a")).urls == [site.url()]
    assert site.url("/a/") in up.gateway.why(site.url("/a")).reason


def refusal(*arguments):
    run = googol(*arguments)
    assert run.returncode == 2 and len(run.stderr.splitlines()) == 1, run.stderr
    return run.stderr


@pytest.mark.slow
def test_what_cannot_start_says_why_in_one_line(up, tmp_path):
    assert "in use" in refusal("up", "--data", up.data, "--port", 0)
    assert "ftp" in refusal("up", "ftp://example.org", "--data", tmp_path / "a")
    assert "googol up" in refusal("status", "--data", tmp_path / "a")
    assert not (tmp_path / "a").exists()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert str(port) in refusal("up", "--data", tmp_path / "b", "--port", port)


def test_a_newer_data_folder_is_refused_untouched(tmp_path):
    (tmp_path / "format").write_text("999\n")
    for command in (["up"], ["node", "gateway"], ["node", "barrel"]):
        assert "newer" in refusal(*command, "--data", tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["format"]


def test_an_unreachable_site_is_told_with_its_cause(up):
    run = up.run("enqueue", f"127.0.0.1:{free_port()}", "--wait")
    assert run.returncode == 1
    assert "refused" in (run.stdout + run.stderr).lower()


@pytest.mark.skipif(not Path(sys.executable).with_name("honcho").exists(), reason="honcho is not installed")
@pytest.mark.slow
def test_the_procfile_makes_a_working_cluster(tmp_path, serve):
    programs, port = Path(sys.executable).parent, free_port()
    env = environment(GOOGOL_DATA=tmp_path, GOOGOL_PORT=port, PATH=f"{programs}:{os.environ['PATH']}")
    with subprocess.Popen([programs / "honcho", "start"], cwd=ROOT, env=env, stdout=subprocess.PIPE, text=True) as run:
        try:
            next(line for line in run.stdout if f":{port}" in line)
            gateway = connect(Cluster(tmp_path))
            until(lambda: gateway.status().healthy)
            crawled(gateway, serve({"/": html("Procfile", "honcho")}).url())
            assert httpx.get(f"http://127.0.0.1:{port}/search?words=honcho", trust_env=False).json()["total"] == 1
        finally:
            run.terminate()
            run.communicate(timeout=60)

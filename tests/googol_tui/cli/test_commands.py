"""The client commands, as whole processes against a real cluster."""

import gzip
import json
import os
import signal
import subprocess
import sys
import threading

import pytest

from rmi.crawls import CrawlSettings
from tests.googol_tui.cli.garden import AWKWARD_TITLE, BEDS
from tests.googol_tui.cli.terminal import Terminal
from tests.nodes.assist.services import Chat, delta, event, hacker_news
from tests.processes import GOOGOL, environment, free_port, googol, until
from tests.site import html

pytestmark = pytest.mark.own_cluster


def start(up, *arguments):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*GOOGOL, *map(str, arguments)], env=environment(GOOGOL_DATA=up.data), **streams)


def test_a_search_in_a_pipe_is_one_clean_line_for_each_result(up, site):
    done = up.run("search", "shade")
    [(url, title, snippet)] = [line.split("\t") for line in done.stdout.splitlines()]
    assert (done.returncode, done.stderr, url) == (0, "", site.url("/moss.html"))
    assert title.startswith(AWKWARD_TITLE) and "[bold]shade[/bold]" in snippet
    assert "\x1b" not in done.stdout


def test_a_search_on_a_terminal_is_coloured_and_shows_the_totals(up, site):
    with Terminal("search", "tulips", "--data", up.data) as terminal:
        assert terminal.ended() == 0
        assert "\x1b[33m\x1b[1mTulips\x1b[0m" in terminal.raw
        assert f"{BEDS + 1} results" in terminal.text and "next: --page 2" in terminal.text


def test_search_pages_sorts_and_leaves_words_out(up, site):
    second = up.json("search", "tulips", "--page", 2)
    assert (second["total"], second["page"], len(second["results"])) == (BEDS + 1, 2, BEDS + 1 - 10)
    assert up.json("search", "--sort=links", "tulips")["results"][0]["url"] == site.url()
    assert up.json("search", "tulips", "-welcome", "-html5")["total"] == BEDS


def test_no_result_is_status_one_and_a_correction_is_reported(up, site):
    nothing = up.run("search", "zzzqqq", "--json")
    assert (nothing.returncode, json.loads(nothing.stdout)["results"]) == (1, [])
    beyond = up.run("search", "tulips", "--page", 9)
    assert (beyond.returncode, beyond.stdout) == (1, "") and "end at page 2" in beyond.stderr
    assert "Showing results for “pruning”" in up.run("search", "prunning").stderr


def test_a_search_loads_no_slow_library(up, site):
    command = [sys.executable, "-X", "importtime", *GOOGOL[1:], "search", "roses", "--data", up.data]
    done = subprocess.run(command, env=environment(), capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert "click" in loaded and not loaded & {"rich", "textual", "nodes", "httpx", "tornado", "cryptography"}


def test_links_are_listed_in_full(up, site, serve):
    assert up.json("backlinks", site.url("/moss.html").removeprefix("http://")) in (
        [site.url(), site.url("/roses.html")],
        [site.url("/roses.html"), site.url()],
    )
    assert up.run("outlinks", site.url("/nowhere")).returncode == 1
    hub = serve({"/": html("Hub", links=[f"/{n}" for n in range(2500)])})
    up.crawl(hub.url(), CrawlSettings(depth=0))
    assert sorted(up.run("outlinks", hub.url()).stdout.split()) == sorted(hub.url(f"/{n}") for n in range(2500))


@pytest.mark.parametrize("arguments", [["search", "tulips"], ["export"]])
def test_a_reader_that_leaves_is_not_taken_for_a_negative_answer(up, site, arguments):
    with start(up, *arguments) as command:
        command.stdout.close()
        assert (command.stderr.read(), command.wait()) == ("", 141)


def test_a_compressed_export_is_refused_with_a_remedy(up, site, tmp_path):
    (tmp_path / "pages.gz").write_bytes(gzip.compress(up.run("export").stdout.encode()))
    done = up.run("import", tmp_path / "pages.gz")
    assert done.returncode == 2 and "gunzip" in done.stderr.splitlines()[-1]


def test_why_and_crawls_and_status(up, site):
    why = up.json("why", site.url("/shed"))
    assert (why["url"], why["state"]) == (site.url("/shed"), "skipped") and "robots.txt" in why["reason"]
    assert up.run("why", site.url("/gone")).stdout.startswith(f"failed: {site.url('/gone')}\n")
    assert up.run("crawls").stdout.splitlines()[1].split() == ["1", "done", "17", "0", "1", "1", site.url()]
    shown = up.run("status").stdout
    assert all(barrel["name"] in shown for barrel in up.json("status")["barrels"]) and site.url() in shown


def test_status_watch_prints_a_document_for_each_change(up, site):
    with start(up, "status", "--watch", "--json") as watch:
        try:
            before = json.loads(watch.stdout.readline())
            up.run("search", "mulch")
            after = next(s for s in map(json.loads, watch.stdout) if s["searches"] > before["searches"])
        finally:
            watch.terminate()
    assert "mulch" in [top["query"] for top in after["top_searches"]]


def test_one_bad_url_does_not_lose_the_others(up, serve):
    first, second = serve({"/": html("One", "quince")}), serve({"/": html("Two", "medlar")})
    listed = f"ftp://127.0.0.1/file\n{second.url()}\n"
    done = up.run("enqueue", first.url(), "--from", "-", "--wait", "--json", input=listed)
    crawls = [(crawl["url"], crawl["state"], crawl["indexed"]) for crawl in json.loads(done.stdout)]
    assert crawls == [(first.url(), "done", 1), (second.url(), "done", 1)]
    assert done.returncode == 2 and "ftp" in done.stderr


def test_a_changed_flag_is_reported_and_any_flag_can_be_set_back(up, serve):
    url = serve({"/": html("Pears", "pears")}).url()
    first = up.run("enqueue", url, "--scope", "host", "--exclude", "/a/", "--every", "12h", "--wait")
    assert first.stdout.endswith("--scope host --exclude /a/ --every 12h\n") and first.stderr == ""
    second = up.run("enqueue", url, "--scope", "prefix", "--exclude", "/b/", "--header", "Cookie: hunter2", "--wait")
    assert "--scope changed from host to prefix." in second.stderr
    assert "--exclude changed from /a/ to /b/." in second.stderr
    assert "hunter2" not in second.stdout + second.stderr
    assert f"{url} [private] --exclude /b/ --header 'Cookie: …' --every 12h" in up.run("crawls").stdout
    third = up.run("enqueue", url, "--unset", "every", "--unset", "header", "--wait")
    assert third.stdout.endswith(") --exclude /b/\n") and "--every changed from 12h to the default." in third.stderr
    assert up.json("enqueue", url, "--reset", "--wait")[0]["flags"] == []
    assert "had already ended" in up.run("pause", url).stderr


@pytest.mark.slow
def test_commands_wait_for_a_cluster_that_is_starting_and_a_terminal_gets_a_sign_in_link(tmp_path):
    page = {"url": "http://127.0.0.1:9/", "document": {"title": "Quinces", "text": "quinces"}}
    (tmp_path / "pages.jsonl").write_text(json.dumps(page))
    data = ("--data", tmp_path / "new")
    with (
        Terminal("up", "--headless", "--port", 0, "--replicas", 1, *data) as cluster,
        Terminal("status", "--watch", *data) as watch,
    ):
        done = googol("import", tmp_path / "pages.jsonl", *data)
        assert (done.returncode, done.stdout) == (0, "Imported 1 page.\n"), done.stderr
        watch.expect("1 page")
        cluster.expect("/signin?code=")
        cluster.process.terminate()
        assert cluster.ended() == 0


def test_pause_resume_recrawl_and_forget(up, serve):
    gate = threading.Event()
    site = serve({"/": html("Figs", "figs", ["/slow"]), "/slow": lambda _: gate.wait() and html("Slow", "sloes")})
    [crawl] = up.json("enqueue", site.url())
    assert up.json("pause", crawl["id"])["state"] == "paused"
    assert "running" in up.run("resume", site.url()).stdout
    gate.set()
    up.crawl(site.url())
    site.pages["/slow"] = html("Slow", "damsons")
    assert up.json("recrawl", crawl["id"], "--wait")["state"] == "done"
    assert up.run("search", "damsons").returncode == 0
    assert "forgotten" in up.run("forget", crawl["id"]).stdout
    assert up.run("search", "damsons").returncode == 1
    again = up.run("forget", crawl["id"])
    assert (again.returncode, again.stdout, len(again.stderr.splitlines())) == (2, "", 1)


def test_ask_streams_an_answer_and_then_its_sources(up, site, serve):
    gate = threading.Event()
    chat = Chat([event(delta("In winter")), lambda _: gate.wait(), event(delta(" [1].\x1b[2J")), event("[DONE]")])
    env = {"GOOGOL_AI_URL": serve({"/v1/chat/completions": chat}).url("/v1"), "GOOGOL_AI_MODEL": "small"}
    with Terminal("ask", "pruning", "roses", "--data", up.data, env=env) as terminal:
        terminal.expect("Waiting for the model")
        terminal.expect("In winter")
        gate.set()
        assert terminal.ended() == 0
        assert f"[1] Pruning roses  {site.url('/roses.html')}" in terminal.text and "\x1b[2J" not in terminal.raw
    answer = json.loads(up.run("ask", "pruning roses", "--json", env=env).stdout)
    assert answer["answer"].startswith("In winter [1].") and answer["sources"][0]["url"] == site.url("/roses.html")
    without = json.loads(up.run("ask", "tulips OR garden", "-welcome", "--json", env=env).stdout)["sources"]
    assert without and site.url() not in [source["url"] for source in without]
    unset = up.run("ask", "pruning roses")
    assert unset.returncode == 2 and "GOOGOL_AI_URL" in unset.stderr


def test_hackernews_lists_what_it_added(up, serve):
    blog = serve({"/a": html("A", "All about kumquats."), "/b": html("B", "Nothing here.")})
    api = serve(hacker_news({1: {"title": "Citrus", "url": blog.url("/a")}, 2: {"title": "B", "url": blog.url("/b")}}))
    env = {"GOOGOL_HACKERNEWS_URL": api.url("/v0/")}
    done = up.run("hackernews", "kumquats", "--json", env=env | {"GOOGOL_HACKERNEWS_ALLOW_NETWORK": "127.0.0.0/8"})
    assert json.loads(done.stdout) == {"added": [{"url": blog.url("/a"), "title": "Citrus"}], "missed": []}
    assert up.run("hackernews", "persimmons", "--allow-network", "127.0.0.0/8", env=env).returncode == 1
    down = up.run("hackernews", "kumquats", env={"GOOGOL_HACKERNEWS_URL": f"http://127.0.0.1:{free_port()}/"})
    assert down.returncode == 2 and "Traceback" not in down.stderr


def test_the_shell_completes_commands_flags_and_crawls(up, site, tmp_path):
    def completions(line):
        env = {"_GOOGOL_COMPLETE": "bash_complete", "COMP_WORDS": line, "COMP_CWORD": line.count(" ")}
        return [found.partition(",")[2] for found in up.run(env=env).stdout.splitlines()]

    assert "_GOOGOL_COMPLETE=bash_complete" in googol("completion", "bash").stdout
    assert completions("googol backl") == ["backlinks"]
    assert completions("googol search roses --sort ") == ["relevance", "links", "date"]
    assert "1" in completions("googol pause ")
    assert not any(completions(f"googol --data {tmp_path} forget "))
    assert not any(completions("googol retire "))


def test_waiting_shows_progress_and_outlives_the_gateway(up, serve):
    gate = threading.Event()
    site = serve({"/": html("Yew", "yews", ["/slow"]), "/slow": lambda _: gate.wait() and html("Slow", "yews")})
    with Terminal("enqueue", site.url(), "--wait", "--data", up.data) as terminal:
        terminal.expect("1 indexed")
        os.kill(until(up.gateway.status).gateway.pid, signal.SIGKILL)
        terminal.expect("The gateway is away")
        gate.set()
        assert terminal.ended() == 0
        assert f"done: {site.url()} (2 indexed)" in terminal.text

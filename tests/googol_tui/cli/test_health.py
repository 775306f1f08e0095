"""A crawl's health and visibility, as the commands show them."""

import json
import re
import subprocess

import pytest

from tests.googol_tui.cli.garden import handbook, maintenance
from tests.processes import GOOGOL, environment


def test_held_changes_are_shown_by_every_command_until_they_are_accepted(up, serve):
    site = serve(handbook())
    crawl = up.crawl(site.url()).id
    site.pages, site.default = {}, maintenance
    waited = up.run("recrawl", crawl, "--wait")
    assert waited.returncode == 1 and waited.stdout.startswith(f"Crawl {crawl} needs attention: ")
    info = up.gateway.crawl(str(crawl))
    joined, listed, status = up.run("enqueue", site.url(), "--wait"), up.run("crawls"), up.run("status")
    for shown in (waited.stderr, joined.stderr, listed.stderr, status.stdout, up.run("enqueue", site.url()).stderr):
        for fact in (info.note, f"({info.cause})", f"  {info.sample_urls[-1]}\n", f"googol recrawl {crawl} --accept"):
            assert fact in shown
    assert joined.returncode == 1 and "attention" in listed.stdout and "1 crawl needs attention" in status.stdout
    # The top searches are those of every module that has used this cluster.
    status.stdout = re.sub(r"\nTop searches.*?\nBarrels", "", status.stdout, flags=re.DOTALL)
    assert all("done" not in run.stdout + run.stderr for run in (waited, joined, listed, status))
    as_json = up.run("recrawl", crawl, "--wait", "--json")
    assert (as_json.returncode, json.loads(as_json.stdout)["health"]) == (1, "attention")
    assert up.run("search", "topic3").returncode == 0
    accepted = up.run("recrawl", crawl, "--accept", "--wait")
    assert accepted.returncode == 0 and accepted.stdout.startswith(f"Crawl {crawl} done: ")
    assert site.url("/3") not in up.run("search", "topic3").stdout


def test_a_crawl_that_indexes_nothing_has_failed(up, serve):
    run = up.run("enqueue", serve().url(), "--wait")
    assert run.returncode == 1 and " failed: " in run.stdout and "done" not in run.stdout
    assert "(http_404)" in run.stderr and "--accept" not in run.stderr


def test_a_private_crawl_is_marked_and_a_change_of_visibility_is_reported(up, serve):
    url = serve(handbook()).url()
    assert f"{url} [private]" in up.run("enqueue", url, "--header", "Cookie: hunter2", "--wait").stdout
    assert f"{url} [private]" in up.run("crawls").stdout
    published = up.run("enqueue", url, "--visibility", "public", "--wait")
    assert "Its pages are now public." in published.stderr and "[private]" not in published.stdout


@pytest.mark.slow
def test_headless_up_reports_when_a_scheduled_crawl_loses_and_regains_its_health(tmp_path, serve):
    site = serve(handbook())
    flags = ["--headless", "--port", "0", "--replicas", "1", "--downloaders", "1", "--every", "1s", "--data", tmp_path]
    command = [*GOOGOL, "up", site.url(), *flags]
    with subprocess.Popen(command, env=environment(), stderr=subprocess.PIPE, text=True) as running:

        def read_until(text):
            assert any(text in line for line in running.stderr)

        try:
            read_until("Crawl 1 done: ")
            site.pages, site.default = {}, maintenance
            read_until("Crawl 1 needs attention: ")
            read_until("googol recrawl 1 --accept")
            site.pages = handbook()
            read_until("Crawl 1 done: ")
        finally:
            running.terminate()

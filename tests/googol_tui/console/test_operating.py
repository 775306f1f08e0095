"""The crawls and cluster views, against a real cluster. The first test needs the index to be empty."""

import os
import signal
import subprocess
import threading

import pytest

from rmi.crawls import CrawlSettings
from rmi.discovery import Cluster
from tests.googol_tui.cli.garden import garden, handbook, maintenance
from tests.googol_tui.console.driver import LARGE, console
from tests.processes import GOOGOL, environment, finished
from tests.site import html

pytestmark = pytest.mark.own_cluster


async def test_a_first_run_asks_for_a_site_and_then_shows_its_crawl(up, serve):
    site = serve(garden())
    async with console(up.cluster) as user:
        await user.see("Which site do you want to search?")
        await user.paste("ftp://127.0.0.1/")
        await user.press("enter")
        await user.see("✗", "ftp://127.0.0.1/")
        await user.press("ctrl+u")
        await user.paste(site.url())
        await user.press("enter")
        await user.see("Type to search 17 pages")
        await user.press("f2")
        await user.see("✓ done", "17 indexed, 1 skipped, 1 failed", "✓ indexed    ", "/beds/")
        await user.press("f", "slash", *"fail", "enter")
        await user.see("/fail", "1 shown", "✗ failed: HTTP 404")
        await user.press("escape", "x")
        await user.click("▸ ✗ failed: HTTP 404", times=2)
        await user.click("/gone", times=2)
        await user.see("✗ failed", "No text is stored", "Backlinks 1")
        await user.press("escape", "t")
        await user.see("▸ beds/", "roses.html")
        await user.press("down", "enter")
        await user.see("▾ beds/", "10.html")
        await user.press("w")
        await user.paste(site.url("/shed"))
        await user.press("enter")
        await user.see("− skipped", "robots.txt")
        await user.press("q", "w")
        await user.paste(site.url("/unheard-of"))
        await user.press("enter")
        await user.see("? unknown", "No text is stored")
        await user.until(lambda: not any(worker.group == "page" for worker in user.app.workers))
        assert "That did not work" not in user.screen


@pytest.mark.slow
async def test_a_crawl_is_set_up_paused_resumed_crawled_again_and_forgotten(up, serve):
    gate = threading.Event()
    site = serve({"/": html("Orchard", "figs", ["/slow", "/old/a"]), "/slow": lambda _: gate.wait() and html("Sloes")})
    async with console(up.cluster, LARGE) as user:
        await user.until(lambda: user.app.status)
        await user.press("escape", "f2", "ctrl+n")
        await user.paste(site.url())
        await user.press("tab", "enter", "down", "down", "enter")
        await user.click("More settings")
        for placeholder, typed in {
            "*.pdf": "*/old/*",
            "12h, 7d": "7d",
            "Name: value": "X-Key: k",
            "0 is the": "x",
        }.items():
            await user.click(placeholder)
            await user.paste(typed)
        await user.press("enter")
        await user.see("Depth must be a whole number")
        await user.press("backspace", "3", "enter")
        await user.see("▶ running", "Orchard", "--scope host", "--depth 3", "--every 7d")
        assert site.requests[-1].headers["X-Key"] == "k"
        await user.press("p")
        await user.see("‖ paused")
        await user.press("p")
        await user.gone("‖ paused")
        gate.set()
        await user.see("Sloes", "2 indexed, 1 skipped")
        await user.gone("▶ running")
        site.pages["/slow"] = html("Damsons")
        await user.press("r")
        await user.see("Damsons")
        await user.press("d")
        await user.see("remove its 2 pages")
        await user.press("enter")
        assert up.gateway.crawl(site.url()).indexed == 2
        await user.press("d", "y")
        await user.gone("Orchard")
        assert site.url() not in [crawl.url for crawl in up.gateway.status().crawls]


async def test_held_changes_are_shown_and_accepted_only_after_a_confirmation(up, serve):
    site = serve(handbook())
    crawl = str(up.crawl(site.url(), CrawlSettings(headers=("Cookie: hunter2",))).id)
    site.pages, site.default = {}, maintenance
    held = finished(up.gateway, up.gateway.recrawl(crawl).id)
    async with console(up.cluster) as user:
        await user.see("1 crawl needs attention")
        await user.press("f2", "G")
        await user.see("! attention", "private 127.0.0.1", "held back", f"({held.cause})", "Sample URLs: /", "A Accept")
        assert "hunter2" not in user.screen
        await user.press("x")
        await user.click("▸ ! held back", times=2)
        await user.see("It stays as it was")
        await user.press("A")
        await user.see(f"held changes to {held.held} pages")
        await user.press("enter")
        assert up.gateway.crawl(crawl).held == held.held
        await user.press("A", "y")
        await user.gone("attention")
        await user.gone("A Accept")
    assert finished(up.gateway, crawl).health == "ok"


async def test_a_crawl_is_filtered_edited_and_searched_within(up, serve):
    pages = {"/a/": html("Apples", "fruit", ["/a/old"]), "/a/old": html("Old apples", "fruit, dried")}
    site = serve(pages | {"/b/": html("Berries", "fruit, soft")})
    crawl = up.crawl(site.url("/a/"), CrawlSettings(exclude=("*/old",), every=86400, headers=("X-Key: hunter2",)))
    up.crawl(site.url("/b/"))
    up.crawl(site.url("/none/"))
    async with console(up.cluster) as user:
        await user.until(lambda: user.app.status)
        await user.press("f2", "G")
        await user.see("Nothing was indexed", "404")
        assert "✗ failed" in user.line_with("▌ 127.0.0.1")
        await user.press("slash")
        await user.paste(site.url("/a/"))
        await user.press("enter")
        await user.see("1 shown", "Last run", "m ago", "in 24h")
        await user.press("p")
        await user.see("‖ paused", "p Resume")
        await user.press("p", "e")
        await user.see("*/old", "X-Key: ••••••••", "Recrawl every  1d")
        await user.press("ctrl+u", "tab", "tab", "ctrl+u", *"soon", "ctrl+s")
        await user.see("Recrawl every must be a duration")
        await user.press("ctrl+u", "ctrl+s")
        await user.was_told("“Exclude” changed from")
        await user.see("2 indexed", "✓ done")
        assert up.gateway.crawl(str(crawl.id)).flags == ["--header 'X-Key: …'"]
        assert site.requests[-1].headers["X-Key"] == "hunter2"
        await user.press("enter")
        await user.see("│ site:127.0.0.1")
        await user.press(*"fruit")
        await user.see("2 results", "Old apples")


@pytest.mark.slow
async def test_a_frozen_gateway_is_not_shown_as_healthy(up):
    async with console(up.cluster) as user:
        await user.until(lambda: user.app.status)
        await user.press("escape", "f3")
        await user.see("● healthy", "Search by meaning  ○ off")
        os.kill(pid := user.app.status.gateway.pid, signal.SIGSTOP)
        try:
            await user.see("✗ not healthy", "gateway away")
        finally:
            os.kill(pid, signal.SIGCONT)
        await user.see("● healthy")


@pytest.mark.slow
async def test_a_command_runs_against_the_same_cluster(up, serve, tmp_path):
    site = serve({"/": html("Listed", "quinces")})
    (tmp_path / "list.txt").write_text(site.url())
    async with console(up.cluster) as user:
        await user.until(lambda: user.app.status)
        await user.press("escape", "ctrl+p", *"a list of")
        await user.see("googol enqueue --from")
        await user.gone("List every key")
        await user.press("enter")
        await user.see("Finish the line")
        await user.paste(f"{tmp_path / 'list.txt'} --wait")
        await user.press("enter")
        await user.see(f"done: {site.url()}", "ended with status 0")


async def test_a_barrel_that_dies_shows_as_offline_and_can_be_retired(up):
    command = [*GOOGOL, "node", "barrel", "--name", "spare", "--data", up.data]
    with subprocess.Popen(command, env=environment(), stderr=subprocess.DEVNULL) as barrel:
        try:
            async with console(up.cluster) as user:
                await user.until(lambda: user.app.status)
                await user.press("escape", "f3")
                await user.until(lambda: "● ready" in user.line_with("spare  "))
                barrel.kill()
                await user.until(lambda: "✗ offline" in user.line_with("spare  "))
                await user.see("2/3 barrels online", "! degraded", "with the d key")
                await user.click("spare  ")
                await user.press("d", "y")
                await user.see("2/2 barrels online")
        finally:
            barrel.kill()


@pytest.mark.slow
async def test_a_barrel_that_is_restarted_at_once_is_still_announced(up):
    async with console(up.cluster) as user:
        await user.see("2/2 barrels online")
        os.kill(user.app.status.barrels[0].pid, signal.SIGKILL)
        await user.until(lambda: "went offline" in user.screen or "1/2 barrels online" in user.screen)
        await user.see("2/2 barrels online")


async def test_without_the_gateway_it_shows_a_banner_stays_usable_and_reconnects(up, serve):
    up.crawl(serve({"/": html("Medlars", "bletted")}).url())
    async with console(up.cluster) as user:
        await user.see("2/2 barrels online")
        # The supervisor is suspended, or it would bring the gateway back before the console is looked at.
        up.process.send_signal(signal.SIGSTOP)
        try:
            os.kill(user.app.status.gateway.pid, signal.SIGKILL)
            await user.see("Reconnecting…", "gateway away")
            await user.press(*"blet")
            await user.see("The search runs again when the cluster is back")
            await user.press("f3")
            await user.see("as last seen")
            await user.press("f1")
        finally:
            up.process.send_signal(signal.SIGCONT)
        await user.see("Medlars")
        await user.gone("Reconnecting…")


async def test_with_no_cluster_at_all_every_view_says_so(tmp_path):
    async with console(Cluster(tmp_path / "none")) as user:
        for keys in (["f1"], ["f2", "p", "r", "d", "e", "enter"], ["f3", "d"]):
            await user.press(*keys)
            await user.see("No cluster is running", "Waiting for the gateway")
        await user.press("f10", "x", "m", "d")
        await user.see("That did not work")
    assert not (tmp_path / "none").exists()


def test_the_first_status_that_a_console_gets_is_current(up, serve):
    url = serve({"/": html("Quinces", "quinces")}).url()
    up.gateway.watch_status()
    up.gateway.enqueue(url)
    assert url in [crawl.url for crawl in up.gateway.watch_status().status.crawls]

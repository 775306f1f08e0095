"""The search view and its dialogs, against a real cluster."""

import threading

import pytest
from rich.cells import cell_len
from textual import events

from googol_tui.console.dialogs.command import CommandDialog
from googol_tui.console.widgets.rows import TextLines
from tests.googol_tui.cli.garden import AWKWARD_TITLE
from tests.googol_tui.console.driver import LARGE, SMALL, console
from tests.nodes.assist.services import Chat, delta, event, hacker_news
from tests.site import html

pytestmark = pytest.mark.own_cluster


async def test_results_follow_the_typing_and_only_enter_counts_as_a_search(up, site):
    async with console(up.cluster) as user:
        await user.see("Type to search 17 pages", "2/2 barrels online")
        await user.press(*"mulc")
        await user.see("Pruning roses", "1 result in", "html · ← 15", "Mulch them")
        assert up.gateway.status().top_searches == []
        await user.press("enter")
        await user.see("⏎ View", "Pruning roses")
        assert "Showing results for" not in user.screen
        await user.press("f3")
        await user.click("1 mulc", times=2)
        assert [top.count for top in up.gateway.status().top_searches] == [1]
        await user.see("Pruning roses")
    async with console(up.cluster) as user:
        await user.see("recent: mulc")
        await user.press("up")
        await user.see("Pruning roses")


async def test_scrolling_sorting_and_notices(up, site):
    async with console(up.cluster) as user:
        await user.search("mulch shade ")
        await user.see("may not have every word")
        await user.search("tulips")
        await user.see("15 results", "1 of 15")
        assert user.screen.count("html · ←") >= 6
        await user.press("pagedown", "down")
        await user.until(lambda: len({row.url for row in user.app.focused.rows}) == 15)
        await user.press("G")
        await user.see("15 of 15")
        await user.press("s")
        await user.see("by backlinks", "▌ Garden")
        await user.search("prunning ")
        await user.see("Showing results for “pruning”", "ctrl+r searches as typed")
        await user.press("ctrl+r")
        await user.see("as typed ─", "No page matches")
        await user.search("zzzqqq")
        await user.see("No page matches")


async def test_a_late_answer_never_replaces_a_newer_one(up, site):
    async with console(up.cluster) as user:
        search, asked, release, answered = user.app.remote.gateway.search, *(threading.Event() for _ in range(3))

        def delayed(request):
            reply = search(request)
            if request.words == "tulips":
                asked.set()
                release.wait()
                answered.set()
            return reply

        user.app.remote.gateway.search = delayed
        await user.search("tulips")
        await user.until(asked.is_set)
        await user.see("Searching…")
        await user.search("mulch")
        await user.see("Pruning roses")
        release.set()
        await user.until(answered.is_set)
        await user.press("end")
        assert "Pruning roses" in user.screen and "15 results" not in user.screen


async def test_links_are_walked_from_a_result_and_back(up, site, monkeypatch):
    opened = []
    monkeypatch.setenv("BROWSER", "true")
    monkeypatch.setattr("webbrowser.open", lambda url: opened.append(url) or True)
    async with console(up.cluster) as user:
        await user.search("shade")
        await user.see("1 result")
        await user.press("down", "o")
        await user.until(lambda: opened == [site.url("/moss.html")])
        await user.press("b")
        await user.see("Backlinks 2", site.url("/roses.html"))
        await user.click(site.url("/roses.html"), times=2)
        await user.see("1 step from the start", "Pruning roses", "Backlinks 15")
        await user.press("v", "y")
        await user.see("Roses want pruning in winter.")
        assert user.app.clipboard == site.url("/roses.html")
        await user.press("escape")
        await user.see("Backlinks 2")
        await user.press("l")
        await user.see(f"▌ {site.url()} ")
        await user.press("escape")
        await user.see("1 result")


@pytest.mark.parametrize("size", [SMALL, LARGE])
async def test_markup_and_escapes_stay_text_and_wide_characters_keep_the_columns(up, site, size):
    async with console(up.cluster, size) as user:
        await user.search("shade")
        await user.see(AWKWARD_TITLE, "[bold]shade[/bold]", "17 pages")
        if size == LARGE:
            await user.until(lambda: user.screen.count(AWKWARD_TITLE) == 2)
        assert {cell_len(line) for line in user.screen.splitlines()} == {size[0]}
        assert "\x1b" not in user.screen
        await user.press("down", "enter")
        await user.see(AWKWARD_TITLE, "It is in the index")


async def test_an_answer_streams_in_with_its_sources(up, site, serve, monkeypatch):
    gate = threading.Event()
    chat = Chat([event(delta("In [/b]winter")), lambda _: gate.wait(), event(delta(" [1].")), event("[DONE]")])
    async with console(up.cluster) as user:
        await user.search("pruning roses")
        await user.press("f5")
        await user.see("GOOGOL_AI_URL")
        monkeypatch.setenv("GOOGOL_AI_URL", serve({"/v1/chat/completions": chat}).url("/v1"))
        monkeypatch.setenv("GOOGOL_AI_MODEL", "small")
        await user.press("enter")
        await user.see("In [/b]winter", "[1] Pruning roses", "answering…")
        gate.set()
        await user.see("In [/b]winter [1].", "check the sources")
        await user.click("[1].")
        await user.see("Backlinks 15", "Roses want pruning")


async def test_an_answer_that_is_closed_while_it_starts_is_stopped(up, site):
    async with console(up.cluster) as user:
        asked, release, cancelled = threading.Event(), threading.Event(), []

        def slow_start(question, service):
            asked.set()
            release.wait()
            return "the job"

        user.app.remote.gateway.ask, user.app.remote.gateway.cancel_job = slow_start, cancelled.append
        await user.press("f5", *"why", "enter")
        await user.until(asked.is_set)
        await user.press("escape")
        await user.gone("AI answer")
        release.set()
        await user.until(lambda: cancelled == ["the job"])


async def test_a_command_is_shown_as_it_writes_and_a_long_line_in_full(up, site, serve, monkeypatch):
    gate = threading.Event()
    rest = " ".join(f"é{number}" for number in range(1000))
    chat = Chat([event(delta("In winter")), lambda _: gate.wait(), event(delta(rest)), event("[DONE]")])
    monkeypatch.setenv("GOOGOL_AI_URL", serve({"/v1/chat/completions": chat}).url("/v1"))
    monkeypatch.setenv("GOOGOL_AI_MODEL", "small")
    async with console(up.cluster) as user:
        await user.app.push_screen(dialog := CommandDialog(up.cluster, "ask pruning roses"))
        await user.press("enter")
        await user.see("In winter")
        gate.set()
        await user.see("ended with status 0")
        assert f"In winter{rest}" in "".join(line.plain for line in dialog.query_one(TextLines).rows)


@pytest.mark.slow
async def test_hacker_news_stories_are_added_and_then_found(up, site, serve, monkeypatch):
    blog = serve({"/a": html("Citrus at home", "All about kumquats.")})
    api = serve(hacker_news({1: {"title": "[b]Citrus", "url": blog.url("/a")}}))
    monkeypatch.setenv("GOOGOL_HACKERNEWS_URL", api.url("/v0/"))
    async with console(up.cluster) as user:
        await user.press("f6", *"citrus", "enter")
        await user.see("missed  [b]Citrus", "private network", "1 could not be read")
        await user.press("ctrl+u")
        await user.paste("kumquats")
        await user.click("Private networks")
        await user.paste("127.0.0.0/8")
        await user.press("enter")
        await user.see("Added 1 story", "added   [b]Citrus")
        await user.press("shift+tab", "slash", *"zq", "enter", "shift+tab", "enter")
        await user.see("No row matches")
        await user.until(lambda: user.app.screen._job is None)
        await user.see("Added 1 story")
        await user.press("escape")
        await user.search("kumquats")
        await user.see("Citrus at home")


async def test_help_palette_and_theme(up, site):
    async with console(up.cluster) as user:
        await user.click("Help")
        await user.see("ctrl+n", "Crawl a site", "The command palette")
        await user.press("end")
        await user.see("A screen down")
        await user.press("escape", "ctrl+p", *"or dark")
        await user.see("Switch between light and dark")
        await user.gone("List every key")
        await user.press("enter")
        await user.until(lambda: not user.app.current_theme.dark)
    async with console(up.cluster) as user:
        assert user.app.theme == "googol-light"


@pytest.mark.slow
async def test_keys_in_a_burst_each_go_where_the_last_left_the_focus(up, site):
    async with console(up.cluster) as user:
        await user.see("Type to search")
        for key in ["f2", "n", *"dyq", "escape", "f3", "slash", *"dq", "escape", "1", *"pruning"]:
            user.app.post_message(events.Key(key, key if len(key) == 1 else None))
        await user.see("│ pruning ", "Pruning roses")
        assert up.gateway.crawl(site.url()).indexed == 17

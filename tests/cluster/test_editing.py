"""Editing and pausing crawls, and what the gateway says of their pages."""

import pytest
from msgspec.structs import replace

from rmi.crawl_edits import MASK
from rmi.crawls import CrawlSettings, outcome_label
from rmi.errors import InvalidRequest
from rmi.sites import Site
from tests.login_site import LoginSite
from tests.processes import finished
from tests.site import Reply, html


def pages():
    folders = {f"/{name}/": html(name, f"all about {name}") for name in "abc"}
    return {"/": html("Home", links=folders)} | folders


def test_an_edit_means_exactly_what_it_gives_and_keeps_masked_secrets(up, serve):
    site, gateway = serve(pages()), up.gateway
    first = CrawlSettings(scope="host", exclude=("/a/",), every=3600, headers=("Cookie: hunter2",))
    crawl = str(up.crawl(site.url(), first).id)
    shown = gateway.crawl_settings(crawl)
    assert shown == replace(first, headers=(f"Cookie: {MASK}",))
    site.requests.clear()
    assert gateway.edit(crawl, shown).changes == []
    assert gateway.edit(crawl, replace(shown, every=None)).changes == ["--every changed from 1h to the default."]
    assert "--weight changed from 1 to 2." in gateway.edit(crawl, replace(shown, every=None, weight=2)).changes
    gateway.edit(crawl, replace(shown, every=None))
    with pytest.raises(InvalidRequest, match="--content"):
        gateway.edit(crawl, replace(shown, content="[["))
    assert gateway.crawl(crawl).state == "done" and not site.requests
    edited = gateway.edit(crawl, CrawlSettings(headers=shown.headers))
    assert edited.changes == ["--scope changed from host to prefix.", "--exclude changed from /a/ to none."]
    assert finished(gateway, crawl).indexed == 4
    assert {request.headers["Cookie"] for request in site.requests} == {"hunter2"}
    assert gateway.edit(crawl, CrawlSettings()).changes == [
        "--header 'Cookie' was removed.",
        "Its pages are now public.",
    ]


def test_a_stored_password_does_not_follow_the_login_to_another_page(up, serve):
    site, other, gateway = LoginSite(serve, 1), LoginSite(serve, 1), up.gateway
    crawl = str(up.crawl(site.url(), site.settings()).id)
    shown, elsewhere = gateway.crawl_settings(crawl), other.url("/enter")
    moved = replace(shown, login=elsewhere)
    for change in (
        lambda: gateway.edit(crawl, moved),
        lambda: gateway.apply_sites([Site(site.url(), moved)]),
        lambda: gateway.enqueue(site.url(), CrawlSettings(login=elsewhere)),
        lambda: gateway.enqueue(site.url(), CrawlSettings(login=elsewhere, login_fields=("user=ann",))),
        lambda: gateway.enqueue(site.url(), CrawlSettings(headers=("Host: localhost",))),
    ):
        with pytest.raises(InvalidRequest, match=r"give these again: .*--login-field 'password'"):
            change()
    assert (gateway.crawl_settings(crawl), gateway.crawl(crawl).state, other.tries) == (shown, "done", 0)
    gateway.edit(crawl, replace(site.settings(), login=elsewhere))
    finished(gateway, crawl)
    assert other.tries == 1
    gateway.forget(crawl)


def test_a_scheduled_crawl_is_paused_between_rounds_and_stays_so_when_it_is_changed(up, serve):
    site, gateway = serve(pages()), up.gateway
    crawl = up.crawl(site.url(), CrawlSettings(every=3600))
    assert crawl.can_pause
    paused = gateway.pause(str(crawl.id))
    assert (paused.shown_state, paused.next_run, paused.can_pause) == ("paused", None, False)
    assert "paused" in up.run("crawls").stdout
    assert gateway.enqueue(site.url(), CrawlSettings(depth=3)).state == "paused"
    assert gateway.edit(str(crawl.id), CrawlSettings(every=60)).state == "paused"
    gateway.resume(str(crawl.id))
    assert finished(gateway, crawl.id).next_run


def test_the_feed_says_what_became_of_each_page_and_the_counts_add_up(up, serve):
    others = {
        "/copy-of-a/": html("a", "all about a"),
        "/hidden": Reply(html("Hidden"), headers={"X-Robots-Tag": "noindex"}),
        "/blob": Reply(b"\0\1", type="application/x-blob"),
    }
    site = serve(pages() | others | {"/": html("Home", links=["/a/", *others, "/gone1", "/gone2", "/gone3"])})
    crawl = up.crawl(site.url())
    feed = up.gateway.pages(str(crawl.id)).pages
    labels = {page.url.removeprefix(site.origin): outcome_label(page.state, page.reason) for page in feed}
    assert labels == {
        **dict.fromkeys(("/", "/a/"), "indexed"),
        **dict.fromkeys(("/gone1", "/gone2", "/gone3"), "failed: HTTP 404"),
        "/copy-of-a/": "duplicate",
        "/hidden": "skipped: noindex",
        "/blob": "skipped: content type",
    }
    assert sum(crawl.counts.values()) == len(feed)
    listed = [up.gateway.outcomes(str(crawl.id), "failed", None, 2, offset) for offset in (0, 2, 4)]
    assert list(map(len, listed)) == [2, 1, 0] and len({why.url for page in listed for why in page}) == 3

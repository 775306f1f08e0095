"""Prints crawls and the cluster's status as aligned text."""

import click

from googol_tui import wording
from googol_tui.cli.output import print_table
from googol_tui.wording import plain
from rmi.condition import condition_of
from rmi.crawls import CrawlInfo
from rmi.sizes import size
from rmi.status import Status

_COLOURS = {
    "green": ("done", "ready", "online", "indexed", "healthy"),
    "cyan": ("running", "queued", "redirected", "duplicate"),
    "red": ("offline", "failed", "not healthy"),
}


def coloured(state: str) -> str:
    return click.style(state, fg=next((colour for colour, states in _COLOURS.items() if state in states), "yellow"))


def crawl_line(crawl: CrawlInfo) -> str:
    """One styled line with the crawl's state, URL, counts and flags."""
    state = crawl.shown_state
    heading = f"Crawl {crawl.id} {'needs ' * (state == 'attention')}{coloured(state)}:"
    return " ".join([heading, _marked_url(crawl), f"({wording.crawl_counts(crawl)})", *map(plain, crawl.flags)])


def note_lines(crawl: CrawlInfo) -> list[str]:
    """The crawl's note and, if it finished unhealthy, sample URLs."""
    lines = [f"Crawl {crawl.id}: {note}"] if (note := wording.crawl_note(crawl)) else []
    if crawl.state == "done":
        lines += [f"  {url}" for url in crawl.sample_urls]
    return [plain(line) for line in lines]


def _marked_url(crawl: CrawlInfo) -> str:
    return plain(crawl.url) + " [private]" * (crawl.visibility == "private")


def print_crawls(crawls: list[CrawlInfo]) -> None:
    def cells(crawl: CrawlInfo) -> tuple[str, ...]:
        counts = map(str, (crawl.indexed, crawl.queued, crawl.skipped, crawl.failed))
        site = " ".join([_marked_url(crawl), *map(plain, crawl.flags)])
        return str(crawl.id), coloured(crawl.shown_state), *counts, site

    print_table((">ID", "STATE", ">INDEXED", ">QUEUED", ">SKIPPED", ">FAILED", "URL AND FLAGS"), map(cells, crawls))


def print_status(status: Status) -> None:
    health = coloured(condition_of(status).level)
    attention = [click.style(crawls, fg="yellow")] if (crawls := wording.unhealthy_crawls(status)) else []
    click.echo(" · ".join([health, *attention, wording.cluster_totals(status)]))
    click.secho(f"gateway {plain(status.gateway.address)}, pid {status.gateway.pid}", dim=True)
    click.secho(wording.semantic_search(status), dim=True)
    for problem in wording.cluster_problems(status):
        click.secho(problem, fg="red")
    if _section("Top searches", status.top_searches):
        print_table((">COUNT", "QUERY"), ((str(top.count), plain(top.query)) for top in status.top_searches))
    if _section("Barrels", status.barrels):
        print_table(
            ("NAME", "STATE", ">PARTITION", ">PAGES", ">SIZE", ">RESPONSE", ">LAG", "ADDRESS"),
            (
                (
                    plain(b.name),
                    coloured(b.state),
                    str(b.partition),
                    str(b.pages),
                    size(b.size_bytes),
                    wording.milliseconds(b.avg_response_ms) if b.searches else "-",
                    str(b.lag),
                    plain(b.address),
                )
                for b in status.barrels
            ),
        )
    if _section("Downloaders", status.downloaders):
        print_table(
            ("NAME", "STATE", ">PAGES"),
            ((plain(d.name), coloured("online" if d.online else "offline"), str(d.pages)) for d in status.downloaders),
        )
    if _section("Crawls", status.crawls):
        print_crawls(status.crawls)
        for line in (line for crawl in status.crawls if crawl.health != "ok" for line in note_lines(crawl)):
            click.secho(line, fg="yellow")


def _section(title: str, rows: object) -> bool:
    click.echo(f"\n{click.style(title, bold=True)}{'' if rows else ': none'}")
    return bool(rows)

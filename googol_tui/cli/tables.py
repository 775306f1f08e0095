"""Crawls and the cluster's status as aligned text."""

import click

from googol_tui import wording
from googol_tui.cli.output import plain, print_table
from rmi.crawls import CrawlInfo
from rmi.status import Status

_COLOURS = {
    "green": ("done", "ready", "online", "indexed"),
    "cyan": ("running", "queued", "redirected", "duplicate"),
    "red": ("offline", "failed"),
}


def coloured(state: str) -> str:
    return click.style(state, fg=next((colour for colour, states in _COLOURS.items() if state in states), "yellow"))


def print_crawls(crawls: list[CrawlInfo]) -> None:
    def cells(crawl: CrawlInfo) -> tuple[str, ...]:
        counts = map(str, (crawl.indexed, crawl.queued, crawl.skipped, crawl.failed))
        return str(crawl.id), coloured(crawl.state), *counts, plain(" ".join([crawl.url, *crawl.flags]))

    print_table((">ID", "STATE", ">INDEXED", ">QUEUED", ">SKIPPED", ">FAILED", "URL AND FLAGS"), map(cells, crawls))


def print_status(status: Status) -> None:
    health = click.style("healthy", fg="green") if status.healthy else click.style("not healthy", fg="red")
    click.echo(f"{health} · {wording.cluster_totals(status)}")
    click.secho(f"gateway {plain(status.gateway.address)}, pid {status.gateway.pid}", dim=True)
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
                    wording.size(b.size_bytes),
                    wording.milliseconds(b.avg_response_ms),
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


def _section(title: str, rows: object) -> bool:
    click.echo(f"\n{click.style(title, bold=True)}{'' if rows else ': none'}")
    return bool(rows)

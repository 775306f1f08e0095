"""The command that reads the search log: `searches`."""

import click

from googol_tui.cli.connection import connect
from googol_tui.cli.options import cluster_options, json_option
from googol_tui.cli.output import print_json, print_notice, print_table
from googol_tui.wording import plain
from rmi.discovery import Cluster
from rmi.durations import format_duration, parse_duration
from rmi.limits.search_log import LISTED_QUERIES, LOGGED_QUERIES
from rmi.search_log import DEFAULT_SECONDS, LoggedQuery, SearchReport, as_csv
from rmi.sizes import counted

_BARS = "▁▂▃▄▅▆▇█"


@click.command("searches")
@click.option(
    "--since", default=format_duration(DEFAULT_SECONDS), show_default=True, metavar="TIME", help="How far to look back."
)
@click.option("--no-results", is_flag=True, help="Only those that found nothing the last time.")
@click.option("--no-clicks", is_flag=True, help="Only those that found pages, of which none was opened.")
@click.option(
    "--limit",
    type=click.IntRange(1, LOGGED_QUERIES),
    metavar="N",
    help=f"How many to list. [default: {LISTED_QUERIES} in a table, else all]",
)
@click.option("--csv", "csv_wanted", is_flag=True, help="Print CSV that is safe to open in a spreadsheet.")
@json_option
@cluster_options
def searches_command(
    cluster: Cluster, since: str, no_results: bool, no_clicks: bool, limit: int | None, csv_wanted: bool, as_json: bool
) -> None:
    """List what people searched for, the most frequent first.

    \b
    Example:
      googol searches --since 7d --no-results
      googol searches --csv > searches.csv
    """
    if csv_wanted and as_json:
        raise click.UsageError("Give --csv or --json, not both.")
    if no_results and no_clicks:
        raise click.UsageError("Give --no-results or --no-clicks, not both.")
    limit = limit or (LOGGED_QUERIES if csv_wanted or as_json else LISTED_QUERIES)
    report = connect(cluster).search_report(parse_duration(since), limit + 1)
    queries = report.without_results if no_results else report.without_clicks if no_clicks else report.top
    if as_json:
        print_json(queries[:limit])
    elif csv_wanted:
        click.echo(as_csv(queries[:limit]).encode(), nl=False)
    elif queries:
        _print_report(report, queries[:limit])
        if len(queries) > limit:
            print_notice(f"These are the first {limit:,}. --limit lists more.")
    else:
        print_notice(f"No {'such ' * (no_results or no_clicks)}search in the last {since}.")


def _print_report(report: SearchReport, queries: list[LoggedQuery]) -> None:
    searches, clicks = counted(report.searches, "search", "searches"), counted(report.clicks, "click")
    click.echo(f"{searches} · {report.no_results:,} with no result · {clicks}")
    most = max(period.searches for period in report.timeline)
    bars = (_BARS[(period.searches * len(_BARS) - 1) // most] if period.searches else "·" for period in report.timeline)
    click.echo(f"{''.join(bars)}  {click.style(f'by {report.step}, up to {most:,}', dim=True)}\n")
    print_table(
        (">COUNT", ">RESULTS", ">CLICKS", "QUERY"),
        ((str(q.count), "" if q.results is None else str(q.results), str(q.clicks), plain(q.query)) for q in queries),
    )

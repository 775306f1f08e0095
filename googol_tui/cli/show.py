"""The `show` command."""

import click

from googol_tui.cli.connection import connect
from googol_tui.cli.options import cluster_options, json_option
from googol_tui.cli.output import print_json
from googol_tui.wording import plain_lines
from rmi.discovery import Cluster
from rmi.markdown import PageText


@click.command("show")
@click.argument("url")
@click.option("--section", metavar="HEADING", help="Only the section with this heading or anchor.")
@json_option
@cluster_options
def show_command(cluster: Cluster, url: str, section: str | None, as_json: bool) -> None:
    """Print a page's stored text, as Markdown.

    \b
    Example:
      googol show docs.python.org/3/library/asyncio-queue.html
      googol show docs.python.org/3/library/asyncio-queue.html --section Exceptions
    """
    page = PageText.of(connect(cluster).page(url), section)
    if as_json:
        print_json(page)
    else:
        click.echo(plain_lines(page.markdown))

"""The site tools that crawl one site: `links`, `sitemap` and `broken`."""

import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from googol_tui.cli.following import INTERRUPTED, follow, log_fetches
from googol_tui.cli.options import crawl_options, json_option
from googol_tui.cli.output import print_json, print_notice
from googol_tui.wording import plain
from rmi.crawls import CrawledPage, CrawlSettings, SiteMap

if TYPE_CHECKING:
    from nodes.tools.broken import Fault

_PAGES_SHOWN = 5

_verbose_option = click.option(
    "-v",
    "--verbose",
    is_flag=True,
    expose_value=False,
    callback=lambda _context, _option, verbose: log_fetches() if verbose else None,
    help="Log each fetch on standard error.",
)


@click.command("links")
@click.argument("url")
@click.argument("depth", type=click.IntRange(0, 2**31), default=1)
@click.option("--depth", "depth_flag", type=click.IntRange(0, 2**31), hidden=True)
@click.option("--external", is_flag=True, help="Also list the links that leave the site. They are not fetched.")
@_verbose_option
@json_option
@crawl_options("fetching", "following", without="depth")
def links_command(
    url: str, depth: int, depth_flag: int | None, external: bool, as_json: bool, settings: CrawlSettings | None
) -> int:
    """Print a site's URLs, as they are found.

    The start is depth 0, and DEPTH is 1 unless given: the page and what it links to. URLs at that depth are listed but
    not fetched.

    \b
    Example:
      googol links docs.python.org/3/ 2
    """
    from nodes.tools.walk import links

    found: list[str] = []
    run = links(url, depth if depth_flag is None else depth_flag, settings, external=external)
    finished = follow(run, "Fetching", found.extend if as_json else _print_lines)
    if as_json:
        print_json(found)
    return 0 if finished else INTERRUPTED


@click.command("sitemap")
@click.argument("url")
@click.option("--format", "form", type=click.Choice(["tree", "json", "xml", "dot"]), help="[default: tree]")
@_verbose_option
@json_option
@crawl_options("fetching", "following")
def sitemap_command(url: str, form: str | None, as_json: bool, settings: CrawlSettings | None) -> int:
    """Print a site's map.

    It has the pages with their status, title, links and assets, and the edges between them.

    \b
    Example:
      googol sitemap localhost:8000 --format xml > sitemap.xml
    """
    from nodes.tools import sitemap_formats
    from nodes.tools.walk import Walk

    if as_json and form not in (None, "json"):
        raise click.UsageError(f"--json and --format {form} ask for different things. Give one of them.")
    walk = Walk(url, settings)
    pages: list[CrawledPage] = []
    finished = follow(walk.pages(), "Mapping", pages.extend)
    if as_json or form == "json":
        print_json(SiteMap.of(pages))
    elif form == "xml":
        _print_xml(walk.canonical_urls())
    else:
        _print_lines((sitemap_formats.dot if form == "dot" else sitemap_formats.tree)(SiteMap.of(pages)))
    return 0 if finished else INTERRUPTED


@click.command("broken")
@click.argument("url")
@click.option("--external", is_flag=True, help="Also check the links that leave the site.")
@_verbose_option
@json_option
@crawl_options("fetching", "following")
def broken_command(url: str, external: bool, as_json: bool, settings: CrawlSettings | None) -> int:
    """Check a site's links, assets and anchors.

    Exits with 1 when one is broken. What could not be checked is listed on standard error, and does not count.

    \b
    Example:
      googol broken localhost:8000 --external
    """
    from nodes.tools.broken import broken

    faults: list[Fault] = []
    run = broken(url, settings, external=external)
    finished = follow(run, "Checking", faults.extend)
    certain = [fault for fault in faults if fault.broken]
    unchecked = [fault for fault in faults if not fault.broken]
    if unchecked:
        print_notice("Not checked:")
        click.echo("\n".join(map(_describe, unchecked)) + "\n", err=True)
    if as_json:
        print_json([{"url": fault.url, "reason": fault.reason, "found_on": fault.found_on} for fault in certain])
    elif certain:
        if unchecked:
            print_notice("Broken:")
        _print_lines(map(_describe, certain))
    click.echo(f"{len(certain):,} broken, {len(unchecked):,} not checked, {run.done:,} requested.", err=True)
    return int(bool(certain)) if finished else INTERRUPTED


def _describe(fault: "Fault") -> str:
    lines = [click.style(plain(fault.url), bold=True), f"  {plain(fault.reason)}"]
    lines += [f"  on {page}" for page in fault.found_on[:_PAGES_SHOWN]]
    if more := len(fault.found_on[_PAGES_SHOWN:]):
        lines.append(f"  and on {more:,} more{', which --json lists' if fault.broken else ''}")
    return "\n".join(lines)


def _print_lines(lines: Iterable[str]) -> None:
    click.echo("".join(f"{line}\n" for line in lines), nl=False)


def _print_xml(urls: list[str]) -> None:
    from nodes.tools import sitemap_formats

    if not urls:
        raise click.ClickException("No page may be indexed, and a sitemap cannot be empty. Does the site say noindex?")
    files = {f"sitemap-{number}.xml": text for number, text in enumerate(sitemap_formats.xml_files(urls), 1)}
    if len(files) == 1:
        click.echo("".join(files.values()), nl=False)
        return
    folder = Path(tempfile.mkdtemp(prefix="sitemaps-", dir="."))
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    click.echo(sitemap_formats.xml_index(urls[0], files), nl=False)
    print_notice(f"The site needs several sitemaps, so this is an index. Put the files of {folder} at its root.")

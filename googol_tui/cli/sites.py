"""The commands for a sites file: `apply` and `config`."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click
from msgspec import Struct

from googol_tui.cli.connection import connect
from googol_tui.cli.options import cluster_options, json_option
from googol_tui.cli.output import print_json, print_notice
from googol_tui.cli.tables import crawl_line
from googol_tui.cli.waiting import wait_for
from googol_tui.wording import plain
from rmi.advice import with_keys
from rmi.contracts import Gateway
from rmi.curation import Curation
from rmi.errors import InvalidRequest, NotFound
from rmi.sites import Site, SiteChange

if TYPE_CHECKING:
    from googol_tui.cli.sites_file import SitesFile
    from rmi.discovery import Cluster

_VERBS = {
    "add": ("Added", "Would add"),
    "change": ("Changed", "Would change"),
    "forget": ("Forgot", "Would forget"),
    "remove": ("Removed", "Would remove"),
    "reorder": ("Reordered", "Would reorder"),
}


class Applied(Struct, frozen=True):
    """What applying a sites file changed, or would change."""

    dry_run: bool
    changed: bool
    crawls: list[SiteChange]
    curation: list[str]
    """A sentence for each change of the synonyms and pins."""

    @property
    def started(self) -> list[int]:
        return [change.crawl for change in self.crawls if change.crawl and change.action in ("add", "change")]

    def lines(self) -> Iterator[str]:
        for change in self.crawls:
            if change.action in _VERBS:
                name = f"crawl {change.crawl}" if change.crawl else "a crawl"
                yield f"{_VERBS[change.action][self.dry_run]} {name}: {change.url}"
                yield from (f"  {with_keys(sentence)}" for sentence in change.changes)
        yield from self.curation


def read_file(source: str) -> "SitesFile":
    """The reader is imported only now, since checking URLs and selectors takes the crawler's libraries."""
    from googol_tui.cli.sites_file import read_sites_file

    return read_sites_file(source)


def apply_file(gateway: Gateway, file: "SitesFile", prune: bool = False, dry_run: bool = False) -> Applied:
    _check_kept_secrets(gateway, file)
    before = gateway.curation()
    try:
        crawls = gateway.apply_sites(file.sites, prune, dry_run)
    except InvalidRequest as error:
        raise InvalidRequest(f"{file.name}: {with_keys(str(error))}") from None
    after = file.curation if dry_run or file.curation == before else gateway.set_curation(file.curation)
    changed = after != before or any(change.action in _VERBS for change in crawls)
    return Applied(dry_run, changed, crawls, _curation_changes(before, after, dry_run))


def _check_kept_secrets(gateway: Gateway, file: "SitesFile") -> None:
    from googol_tui.cli.sites_file import placeholders

    for url, variables in file.unset.items():
        try:
            stored = placeholders(Site(url, gateway.crawl_settings(url)))
        except (NotFound, InvalidRequest):
            stored = []
        if missing := [variable for variable in variables if variable not in stored]:
            raise InvalidRequest(
                f"{file.name}: the variable {missing[0]} is not set, and the cluster has no such secret "
                f"for {url.rpartition('@')[2]}."
            )


def _curation_changes(before: Curation, after: Curation, dry_run: bool) -> list[str]:
    def rules(curation: Curation) -> dict[str, None]:
        synonyms = (f"the synonyms {', '.join(group)}" for group in curation.synonyms)
        pins = (f"the pin of {pin.url} for “{query}”" for pin in curation.pins for query in pin.queries)
        return dict.fromkeys([*synonyms, *pins])

    old, new = rules(before), rules(after)
    add, remove, reorder = (_VERBS[action][dry_run] for action in ("add", "remove", "reorder"))
    sentences = [f"{remove} {rule}" for rule in old if rule not in new]
    sentences += [f"{add} {rule}" for rule in new if rule not in old]
    return sentences or [f"{reorder} the synonyms and pins"] * (before != after)


@click.command("apply")
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True))
@click.option("--dry-run", is_flag=True, help="Only print what would change.")
@click.option("--prune", is_flag=True, help="Also forget the crawls that are not in the file, and their pages.")
@click.option("--wait", is_flag=True, help="Wait for the file's crawls to end. Exit with 1 unless all are healthy.")
@json_option
@cluster_options
def apply_command(cluster: "Cluster", file: str, dry_run: bool, prune: bool, wait: bool, as_json: bool) -> None:
    """Make the crawls, synonyms and pins match a sites file.

    A setting that the file leaves out returns to its default. ${NAME} is taken from the environment. An invalid file
    changes nothing.

    \b
    Example:
      googol apply sites.toml --dry-run
      googol apply sites.toml --prune
    """
    sites_file, gateway = read_file(file), connect(cluster)
    applied = apply_file(gateway, sites_file, prune, dry_run)
    if as_json:
        print_json(applied)
    else:
        for line in applied.lines() if applied.changed else ["Nothing to change."]:
            click.echo(plain(line))
    for change in applied.crawls:
        if change.action == "unlisted":
            print_notice(f"Crawl {change.crawl} is not in the file, and stays unless you give --prune: {change.url}")
    if wait and not dry_run:
        declared = [gateway.crawl(str(change.crawl)) for change in applied.crawls[: len(sites_file.sites)]]
        crawls = wait_for(gateway, declared)
        for crawl in [] if as_json else crawls:
            click.echo(crawl_line(crawl))
        sys.exit(any(crawl.health != "ok" for crawl in crawls))


@click.command("config")
@json_option
@cluster_options
def config_command(cluster: "Cluster", as_json: bool) -> None:
    """Print the cluster's crawls, synonyms and pins as a sites file.

    Each secret is a placeholder. Applying the file to this cluster changes nothing, whether or not they are set.

    \b
    Example:
      googol config > sites.toml
    """
    import tomllib

    from googol_tui.cli.sites_file import format_sites_file

    gateway = connect(cluster)
    crawls = [crawl for crawl in gateway.status().crawls if crawl.editable]
    sites = [Site(crawl.url, gateway.crawl_settings(str(crawl.id))) for crawl in crawls]
    text = format_sites_file(sites, gateway.curation())
    if as_json:
        print_json(tomllib.loads(text))
    else:
        click.echo(text.encode(), nl=False)

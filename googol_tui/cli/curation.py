"""The commands that mend searches: `synonyms` and `pins`."""

import click

from googol_tui.cli.connection import connect
from googol_tui.cli.options import cluster_options, json_option
from googol_tui.cli.output import print_json, print_notice
from rmi.curation import Pin
from rmi.discovery import Cluster
from rmi.errors import NotFound

_action_argument = click.argument("action", type=click.Choice(["list", "add", "remove"]), default="list")


@click.command("synonyms")
@_action_argument
@click.argument("words", nargs=-1, metavar="[WORD...]")
@json_option
@cluster_options
def synonyms_command(cluster: Cluster, action: str, words: tuple[str, ...], as_json: bool) -> None:
    """List, add or remove groups of words that find each other.

    Put a phrase in quotes, or commas between all members. A change is in force at once.

    \b
    Example:
      googol synonyms add k8s kubernetes
      googol synonyms add 2fa, two-factor authentication
      googol synonyms remove k8s kubernetes
    """
    if bool(words) == (action == "list"):
        raise click.UsageError("Give words after add or remove, and none after list.")
    gateway, line = connect(cluster), " ".join(words)
    group = list(filter(str.strip, line.split(","))) if "," in line else list(words)
    groups = before = gateway.curation().synonyms
    if action == "add":
        groups = gateway.add_synonyms(group).synonyms
    elif action == "remove" and (groups := gateway.remove_synonyms(group).synonyms) == before:
        raise NotFound("No group has just these members. 'googol synonyms' lists the groups.")
    _print_rules(groups if as_json else None, [", ".join(members) for members in groups], "synonyms")


@click.command("pins")
@_action_argument
@click.argument("url", required=False)
@click.argument("queries", nargs=-1, metavar="[QUERY...]")
@json_option
@cluster_options
def pins_command(cluster: Cluster, action: str, url: str | None, queries: tuple[str, ...], as_json: bool) -> None:
    """List, add or remove pages that come first for a search.

    Put a query of several words in quotes. With no query, remove unpins the page for all. A change is in force at once.

    \b
    Example:
      googol pins add https://wiki.example.org/travel-policy expenses "per diem"
      googol pins remove https://wiki.example.org/travel-policy expenses
    """
    if bool(url) == (action == "list"):
        raise click.UsageError("Give a page's address after add or remove, and none after list.")
    gateway, pin = connect(cluster), Pin(list(queries), url or "")
    pins = before = gateway.curation().pins
    if action == "add":
        gateway.document(pin.url)  # Refuses a page that the pin could not show.
        pins = gateway.add_pin(pin).pins
    elif action == "remove" and (pins := gateway.remove_pin(pin).pins) == before:
        raise NotFound("There is no such pin. 'googol pins' lists the pins.")
    lines = [f"{pin.url}\t{query}" for pin in pins for query in pin.queries]
    _print_rules(pins if as_json else None, lines, "pins")


def _print_rules(document: object | None, lines: list[str], name: str) -> None:
    if document is not None:
        print_json(document)
    elif lines:
        click.echo("\n".join(lines))
    else:
        print_notice(f"There are no {name}. Add some with 'googol {name} add'.")

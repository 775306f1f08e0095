"""The `status` command, which prints the cluster's status once or on each change."""

import sys

import click

from googol_tui.cli.connection import connect
from googol_tui.cli.options import cluster_options, json_option
from googol_tui.cli.output import print_json, print_notice
from googol_tui.cli.tables import print_status
from rmi import client
from rmi.contracts import Gateway
from rmi.discovery import Cluster
from rmi.errors import GoogolError
from rmi.limits.cluster import STATUS_SILENCE_SECONDS
from rmi.status import Status


@click.command("status")
@click.option("--watch", is_flag=True, help="Print again on each change; with --json, one document a change.")
@json_option
@cluster_options
def status_command(cluster: Cluster, watch: bool, as_json: bool) -> None:
    """Show the top searches, barrels, downloaders and crawls.

    \b
    Example:
      googol status --watch
    """
    status = connect(cluster).status()  # For --watch too, since this is the call that waits for a starting cluster.
    if watch:
        _watch(client.connect(cluster, STATUS_SILENCE_SECONDS), as_json)
    elif as_json:
        print_json(status)
    else:
        print_status(status)


def _watch(gateway: Gateway, as_json: bool) -> None:
    shown: Status | GoogolError | None = None
    for change in client.status_changes(gateway):
        if change is None or change == shown:
            continue
        if isinstance(change, GoogolError):
            if shown is None:
                raise change
            if isinstance(shown, Status):
                print_notice(f"Waiting for the gateway to return. {change}")
        elif as_json:
            print_json(change)
        else:
            if sys.stdout.isatty():
                click.clear()
            elif shown:
                click.echo()
            print_status(change)
        shown = change

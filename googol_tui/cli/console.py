"""The `console` command, which opens the console on a running cluster."""

import sys

import click

from googol_tui.cli.options import cluster_options
from rmi.discovery import Cluster


@click.command("console")
@cluster_options
def console_command(cluster: Cluster) -> None:
    """Open the console on a running cluster.

    Quitting it leaves the cluster running.

    \b
    Example:
      googol console
      googol console --nameserver 10.0.0.1:9090 --key cluster.pem
    """
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise click.ClickException("The console needs a terminal. In a script, use 'googol status --watch'.")
    from googol_tui.console.app import run_console

    run_console(cluster)

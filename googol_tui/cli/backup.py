"""The commands `backup` and `restore`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import click

from googol_tui.cli.connection import connect
from googol_tui.cli.options import cluster_options, json_option
from googol_tui.cli.output import print_json, progress
from rmi.sizes import counted

if TYPE_CHECKING:
    from rmi.discovery import Cluster


@click.command("backup")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@json_option
@cluster_options
def backup_command(cluster: "Cluster", file: Path, as_json: bool) -> None:
    """Write everything in a running cluster to one file.

    It has the pages, crawls, schedules, logins, tokens and settings, so only you can read it.

    \b
    Example:
      googol backup googol.backup
    """
    from nodes.backup import write_backup

    with progress("Backing up") as bar:
        contents = write_backup(connect(cluster), file, bar.update)
    if as_json:
        print_json({"file": str(file), "pages": contents.pages})
    else:
        click.echo(f"Wrote {counted(contents.pages, 'page')}, the crawls and the settings to {file}. Keep it private.")


@click.command("restore")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@json_option
@cluster_options
def restore_command(cluster: "Cluster", file: Path, as_json: bool) -> None:
    """Restore a backup into an empty data folder.

    No cluster runs from that folder yet. Start one afterwards with `googol up`.

    \b
    Example:
      googol restore googol.backup --data /var/lib/googol
    """
    from nodes.backup import restore_backup

    with progress("Restoring") as bar:
        contents = restore_backup(file, cluster.data, bar.update)
    if as_json:
        print_json({"data": str(cluster.data), "pages": contents.pages})
    else:
        click.echo(
            f"Restored {counted(contents.pages, 'page')}. Start with: googol up --data {shlex.quote(str(cluster.data))}"
        )

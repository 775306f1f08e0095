"""The tools that read a file: grep and schedule."""

from pathlib import Path

import click

from googol_tui.cli.options import json_option
from googol_tui.cli.output import print_json


@click.command("schedule")
@click.argument("file", type=click.Path(path_type=Path))
@json_option
def schedule_command(file: Path, as_json: bool) -> None:
    """Run a URL scheduler script, and write NAME-out.EXT beside it.

    \b
    Commands, one a line:
      ADD_URLS n            queue the next n URLs
      ESCALONA n            print and remove the first n URLs
      ESCALONA_HOST host n  the same, from one host
      ESCALONA_TUDO         print and remove every URL
      VER_HOST host         print a host's URLs
      LISTA_HOSTS           print every known host
      LIMPA_HOST host       empty a host
      LIMPA_TUDO            forget every URL and host

    \b
    Example:
      googol schedule jobs/monday.txt
    """
    from nodes.tools.script import run_script

    result = run_script(file)
    if result.dropped:
        urls = "1 URL" if result.dropped == 1 else f"{result.dropped} URLs"
        click.echo(f"Dropped {urls}: not http or https, or a kind of file that is left out.", err=True)
    if as_json:
        print_json(result)

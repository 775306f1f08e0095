"""`googol token`: prints a token of the web server."""

import click

from googol_tui.cli.options import cluster_options, json_option
from googol_tui.cli.output import print_json
from rmi.discovery import Cluster
from rmi.tokens import TokenRole, read_token


@click.command("token")
@click.option("--reader", is_flag=True, help="The reader token: private pages and AI answers, but no administration.")
@json_option
@cluster_options
def token_command(cluster: Cluster, reader: bool, as_json: bool) -> None:
    """Print the admin token for the web page and the HTTP API.

    \b
    Example:
      curl -H "Authorization: Bearer $(googol token)" 127.0.0.1:8080/api/v1/status
    """
    role: TokenRole = "reader" if reader else "admin"
    token = read_token(cluster.data, role)
    if as_json:
        print_json({"role": role, "token": token})
    else:
        click.echo(token)

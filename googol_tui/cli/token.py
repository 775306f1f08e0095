"""`googol token`: prints a token of the web server, or a sign-in link."""

import click

from googol_tui.cli.options import cluster_options, json_option
from googol_tui.cli.output import print_json
from rmi.discovery import Cluster
from rmi.tokens import TokenRole, read_token, sign_in_link


@click.command("token")
@click.option("--reader", is_flag=True, help="The reader token: private pages and AI answers, but no administration.")
@click.option("--link", is_flag=True, help="A link that signs one browser in as admin. It works once, and expires.")
@json_option
@cluster_options
def token_command(cluster: Cluster, reader: bool, link: bool, as_json: bool) -> None:
    """Print the admin token for the web page and the HTTP API.

    \b
    Example:
      curl -H "Authorization: Bearer $(googol token)" 127.0.0.1:8080/api/v1/status
      googol token --link
    """
    if reader and link:
        raise click.UsageError("A link signs in as admin. Readers enter their token at /signin.")
    role: TokenRole = "reader" if reader else "admin"
    secret = sign_in_link(cluster) if link else read_token(cluster.data, role)
    if as_json:
        print_json({"role": role, "link" if link else "token": secret})
    else:
        click.echo(secret)

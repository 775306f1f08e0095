"""The `mcp` command."""

import click

from googol_tui.cli.connection import connect
from googol_tui.cli.options import cluster_options
from rmi.discovery import Cluster
from rmi.errors import NotConfigured


@click.command("mcp")
@click.option("--public-only", is_flag=True, help="Answer as for a guest: private pages do not exist.")
@cluster_options
def mcp_command(cluster: Cluster, public_only: bool) -> None:
    """Let a coding assistant search and read the index.

    A read-only MCP server on standard input and output, which the assistant starts.

    \b
    Example:
      claude mcp add googol -- googol mcp
    """
    try:
        from googol_tui.cli.mcp_server import create_server
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] not in ("mcp", "pydantic"):
            raise
        raise NotConfigured("MCP needs the extra googol[mcp]. To add it: pip install 'mcp>=2.4.1,<3'") from None
    create_server(connect(cluster), public_only).run()

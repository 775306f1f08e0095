"""`googol model`: downloads the embedding model."""

import click

from googol_tui.cli.options import cluster_options, json_option
from googol_tui.cli.output import print_json
from nodes.embedding.files import chosen_model, model_files
from rmi.discovery import Cluster


@click.command("model")
@json_option
@cluster_options
def model_command(cluster: Cluster, as_json: bool) -> None:
    """Download the embedding model now, and print its folder.

    For a machine with no network, copy that folder there and name it in GOOGOL_EMBEDDING_MODEL.

    \b
    Example:
      cp -RL "$(googol model)" model
    """
    name = chosen_model(cluster.data)
    files = model_files(name, lambda: click.echo(f"Downloading {name} from Hugging Face.", err=True))
    if as_json:
        print_json({"model": name, "folder": str(files.folder)})
    else:
        click.echo(files.folder)

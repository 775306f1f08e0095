"""`export` and `import`: the index's pages as JSON Lines."""

import contextlib
import functools
import sys
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import click
import msgspec

from googol_tui.cli.connection import connect
from googol_tui.cli.options import cluster_options, json_option
from googol_tui.cli.output import print_json, print_notice, progress
from googol_tui.cli.waiting import wait_for
from rmi.errors import InvalidRequest
from rmi.sizes import counted

if TYPE_CHECKING:
    from rmi.discovery import Cluster

_PRINTED_FAULTS = 10


def _summary(counts: dict[str, int]) -> str:
    pages = counted(counts["pages"], "page")
    return f"{pages} and {counted(counts['aliases'], 'other name')} for them" if counts["aliases"] else pages


@click.command("export")
@click.argument("file", default="-", type=click.Path(dir_okay=False, allow_dash=True))
@json_option
@cluster_options
def export_command(cluster: "Cluster", file: str, as_json: bool) -> None:
    """Write every page, with its links, to FILE or standard output, as JSON Lines.

    A file with private pages can be read only by you.

    \b
    Example:
      googol export pages.jsonl
    """
    from nodes.transfer import exported
    from rmi.files import atomic_file

    if as_json and file == "-":
        raise InvalidRequest("--json prints the counts, so the pages need a file: googol export pages.jsonl --json")
    gateway = connect(cluster)
    status = gateway.status()
    counts = {"pages": 0, "aliases": 0}
    private = any(crawl.visibility == "private" for crawl in status.crawls)
    target = contextlib.nullcontext(sys.stdout.buffer) if file == "-" else atomic_file(Path(file), private)
    with target as output, progress("Exporting") as bar:
        for page in exported(gateway, status.partitions):
            output.write(msgspec.json.encode(page) + b"\n")
            counts["aliases" if page.alias_of else "pages"] += 1
            bar.update(counts["pages"], status.pages)
        output.flush()
    if as_json:
        print_json(counts)
    elif file != "-":
        click.echo(f"Wrote {_summary(counts)} to {file}.")


@click.command("import")
@click.argument("file", default="-", type=click.File("rb"))
@click.option("--private", is_flag=True, help="Hide every page from guests, whatever the file says.")
@json_option
@cluster_options
def import_command(cluster: "Cluster", file: BinaryIO, private: bool, as_json: bool) -> None:
    """Index the pages of an export, from FILE or standard input, and return once they are searchable.

    \b
    Example:
      googol import pages.jsonl
    """
    from nodes.runtime.process import with_retries
    from nodes.transfer import batches

    gateway = connect(cluster)
    gateway.status()  # Without a cluster it fails now, and not after the retries below.
    counts = {"pages": 0, "aliases": 0, "refused": 0}
    crawls: set[int] = set()

    def refuse(fault: str) -> None:
        counts["refused"] += 1
        if counts["refused"] <= _PRINTED_FAULTS:
            print_notice(fault)

    with progress("Importing") as bar:
        for batch in batches(file, refuse):
            if private:
                batch = [
                    msgspec.structs.replace(page, audience="readers") for page in batch if page.audience != "guests"
                ]
            crawls.update(with_retries(functools.partial(gateway.import_pages, batch)))
            for page in batch:
                counts["aliases" if page.alias_of else "pages"] += 1
            bar.update(counts["pages"], None)
    wait_for(gateway, [crawl for crawl in gateway.status().crawls if crawl.id in crawls and not crawl.queued])
    if as_json:
        print_json(counts)
    else:
        click.echo(f"Imported {_summary(counts)}.")
    if counts["refused"] and not crawls:
        raise InvalidRequest("No line is a page. If the export is compressed: gunzip -c FILE | googol import")
    if counts["refused"]:
        raise InvalidRequest(
            f"Lines that were left out: {counts['refused']:,}. Correct them and import the file again."
        )
    sys.exit(0 if counts["pages"] else 1)

"""The site tools against tuned Scrapy spiders that do the same work. Each is timed as a whole process."""

import os
import random
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import click

from benchmarks.cluster import CRAWL_SETTINGS, GOOGOL
from benchmarks.network import SITE_ADDRESS, enter_namespace
from benchmarks.peers.engine import SPIDER
from benchmarks.processes import environment
from benchmarks.report import print_machine, print_table, ratios, say, spread
from benchmarks.sites import PACKAGES, serve_package
from rmi.crawl_settings import flags_of

_ANY_DEPTH = 1_000_000
_FLAGS = " ".join(flags_of(CRAWL_SETTINGS)).split()


class _Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    lines: set[str]


@click.command(context_settings={"show_default": True})
@click.option("--runs", default=3, type=click.IntRange(1))
@click.option("--sites", multiple=True, default=list(PACKAGES)[:3], type=click.Choice(list(PACKAGES)))
@click.option("--pattern", default="Deprecated since", help="For grep. Plain words are the easiest case for Scrapy.")
@click.option("--urls", default=1_000_000, type=click.IntRange(1), help="For schedule.")
def main(runs: int, sites: list[str], pattern: str, urls: int) -> None:
    """Time links over whole sites, grep over their pages, and schedule."""
    enter_namespace()
    print_machine()
    rows = []
    with tempfile.TemporaryDirectory(prefix="googol-tools-") as scratch:
        listing, script = Path(scratch, "urls.txt"), Path(scratch, "script.txt")
        for package in sites:
            with serve_package(package, host=SITE_ADDRESS) as site:
                start = site.start
                # Untimed, so that the files and both sides' bytecode are cached.
                _run([*GOOGOL, "links", start, *_FLAGS])
                _run([*SPIDER, "links", start])
                row, found = _compare(f"links, {package}", runs, ["links", start, _ANY_DEPTH], ["links", start])
                listing.write_text("\n".join(sorted(url for url in found if url.endswith(".html"))))
                grep = ["grep", pattern, listing]
                rows += [row, _compare(f"grep, {package}", runs, grep, grep)[0]]
        print_table(["", "URLs printed", "Googol, s", "Scrapy, s", "Googol's lead", "in CPU time", "target"], rows)
        seconds = []
        for count in (urls // 10, urls):
            _write_script(script, count)
            seconds.append([f"{count:,}", spread([_run([*GOOGOL, "schedule", script]).seconds for _ in range(runs)])])
        print_table(["URLs through schedule", "s"], seconds)


def _compare(label: str, runs: int, ours: Sequence[object], theirs: Sequence[object]) -> tuple[list[str], set[str]]:
    say(label)
    turns = [(_run([*GOOGOL, *ours, *_FLAGS]), _run([*SPIDER, *theirs])) for _ in range(runs)]
    (seconds, cpu_seconds, lines), (peer_seconds, peer_cpu_seconds, peer_lines) = (
        zip(*side, strict=True) for side in zip(*turns, strict=True)
    )
    for side, own, other in (("Googol", lines, peer_lines), ("Scrapy", peer_lines, lines)):
        if only := set.union(*own) - set.intersection(*other):
            print(f"{label}: only {side} printed {len(only):,} URLs, such as {min(only)}")
    leads = [ratios(peer_seconds, seconds), ratios(peer_cpu_seconds, cpu_seconds)]
    row = [label, f"{len(lines[0]):,}", spread(seconds), spread(peer_seconds), *(spread(lead, "x") for lead in leads)]
    return [*row, "2x"], lines[0]


def _run(command: Sequence[object]) -> _Run:
    before = os.times()
    done = subprocess.run(list(map(str, command)), env=environment(), capture_output=True, text=True)
    after = os.times()
    if done.returncode > 1 or "Traceback" in done.stderr:
        raise SystemExit(f"{command} failed:\n{done.stderr}")
    cpu_seconds = after.children_user + after.children_system - before.children_user - before.children_system
    return _Run(after.elapsed - before.elapsed, cpu_seconds, set(done.stdout.splitlines()))


def _write_script(path: Path, urls: int) -> None:
    """Batches of URLs over many hosts, with every command that removes some in between."""
    chance = random.Random(0)
    with path.open("w") as script:
        for first in range(0, urls, 100):
            hosts = [f"site{int(50_000 ** chance.random())}.example" for _ in range(min(100, urls - first))]
            print("ADD_URLS", len(hosts), file=script)
            for number, host in enumerate(hosts, first):
                print(f"http://www.{host}/{'section/' * chance.randrange(5)}page{number}/#top", file=script)
            print(f"ESCALONA 10\nESCALONA_HOST {hosts[0]} 5", file=script)
        print("LISTA_HOSTS\nESCALONA_TUDO", file=script)


if __name__ == "__main__":
    main()

"""Googol as users run it: `googol up`, with TLS, the durable journal and full ranking."""

import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from benchmarks.processes import environment, running, until
from rmi.client import connect
from rmi.contracts import Gateway
from rmi.crawls import CrawlInfo, CrawlSettings
from rmi.discovery import Cluster

GOOGOL = [sys.executable, "-m", "googol_tui"]
CRAWL_SETTINGS = CrawlSettings(delay=0, connections=8)
"""What the manual advises for a site of one's own. Everything else stays at its default."""


@dataclass(frozen=True)
class Up:
    data: Path
    pid: int
    port: int
    """The web server's."""
    gateway: Gateway
    seconds_to_start: float

    @cached_property
    def token(self) -> str:
        """The admin token."""
        command = [*GOOGOL, "token", "--data", str(self.data)]
        return subprocess.check_output(command, env=environment(), text=True).strip()

    def run(self, *arguments: object) -> None:
        """Runs a `googol` command against this cluster, and discards its output."""
        env = environment(GOOGOL_DATA=str(self.data))
        subprocess.run([*GOOGOL, *map(str, arguments)], env=env, stdout=subprocess.DEVNULL, check=True)

    def replica_bytes(self) -> int:
        """The size of all files of the first barrel."""
        total = 0
        for path in min((self.data / "barrels").iterdir()).rglob("*"):
            with suppress(FileNotFoundError):  # A merge removed it meanwhile.
                total += path.stat().st_size if path.is_file() else 0
        return total

    def crawl(self, url: str, settings: CrawlSettings | None = None) -> CrawlInfo:
        """Returns once every page is searchable."""
        crawl = self.gateway.enqueue(url, settings)
        while crawl.state != "done":
            crawl = self.gateway.watch_crawl(str(crawl.id))
        return crawl

    def wait_for_vectors(self) -> None:
        def embedded() -> bool:
            if (semantic := self.gateway.status().semantic).state == "off":
                raise SystemExit(f"Search by meaning is off. {semantic.reason}")
            return semantic.state == "ready"

        until(embedded, pause=0.5)


@contextmanager
def up(*flags: object, data: Path | None = None, model: str = "") -> Iterator[Up]:
    """A healthy cluster, on a temporary data folder unless one is given. `model` is the setting `embedding_model`."""
    with tempfile.TemporaryDirectory(prefix="googol-data-") as scratch:
        data = data or Path(scratch)
        started = time.perf_counter()
        command = [*GOOGOL, "up", "--headless", "--data", data, "--port", 0, *flags]
        with running(command, stdout=subprocess.PIPE, env=environment(GOOGOL_EMBEDDING_MODEL=model)) as process:
            assert process.stdout
            if not (web := re.search(r"http://[^/\s]+:(\d+)", process.stdout.readline())):
                raise SystemExit("googol up did not start.")
            seconds = time.perf_counter() - started
            try:
                yield Up(data, process.pid, int(web[1]), connect(Cluster(data)), seconds)
            finally:
                process.terminate()
                process.communicate()

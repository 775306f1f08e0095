"""A cluster of separately started nodes, which a test may kill, pause and start again."""

import signal
import subprocess

from rmi.client import connect
from rmi.discovery import Cluster
from rmi.pages import StoredPage
from tests.processes import GOOGOL, environment, until
from tests.site import html


def word(number):
    """A word of letters that only that page has."""
    return "zq" + "".join("bcdfghklmn"[int(digit)] for digit in str(number)) + "x"


def tree_site(count):
    """Page N links to its children, its parent and one far page, so inbound counts differ."""
    links = {n: {2 * n + 1, 2 * n + 2, (n - 1) // 2, n * n % 17} - {n} & set(range(count)) for n in range(count)}
    path = {n: f"/p{n}" if n else "/" for n in range(count)}
    pages = {path[n]: html(f"Page {n}", f"common {word(n)}", [path[to] for to in links[n]]) for n in range(count)}
    return pages, {path[n]: {path[m] for m in range(count) if n in links[m]} for n in range(count)}


class Nodes:
    def __init__(self, data):
        self.data = data
        self.cluster = Cluster(data)
        self.gateway = connect(self.cluster)
        self.processes = {}
        self._commands = {}
        data.mkdir(exist_ok=True)

    def start(self, name, *arguments, prefix=(), program=GOOGOL, data=None):
        """With no arguments, starts the node as it was started before."""
        if arguments:
            flags = [*map(str, arguments), "--data", str(data or self.data), "--supervised"]
            self._commands[name] = [*prefix, *program, "node", *flags]
        with (self.data / f"{name}.log").open("a") as log:
            self.processes[name] = subprocess.Popen(
                self._commands[name], env=environment(), stdin=subprocess.PIPE, stdout=log, stderr=log
            )

    def barrel(self, name, partition=0, **options):
        self.start(name, "barrel", "--name", name, "--partition", partition, **options)

    def start_all(self, barrels, partitions=1, downloaders=1):
        """`barrels` maps each name to its partition. The name server comes last, since any order must do."""
        for name, partition in barrels.items():
            self.barrel(name, partition)
        for number in range(downloaders):
            self.start(f"downloader{number}", "downloader", "--name", f"downloader{number}")
        self.start("gateway", "gateway", "--partitions", partitions)
        self.start("nameserver", "nameserver", "--port", 0)
        self.await_ready(*barrels)

    def kill(self, *names):
        for name in names:
            with self.processes.pop(name) as process:
                process.kill()

    def pause(self, name):
        self.processes[name].send_signal(signal.SIGSTOP)

    def resume(self, name):
        self.processes[name].send_signal(signal.SIGCONT)

    def log(self, name):
        return (self.data / f"{name}.log").read_text()

    def barrels(self):
        return {barrel.name: barrel for barrel in self.gateway.status().barrels}

    def await_ready(self, *names):
        def ready():
            barrels = self.barrels()
            return all(
                name in barrels
                and (barrels[name].state, barrels[name].lag) == ("ready", 0)
                and barrels[name].pid == self.processes[name].pid
                for name in names
            )

        until(ready, f"{names} to be level")

    def contents(self, barrel) -> list[StoredPage]:
        """All that one barrel holds, read from that barrel itself."""
        pages, after = [], -1
        while after is not None:
            chunk = self.gateway.copy_pages(barrel, after)
            pages += chunk.pages
            after = chunk.after
        return pages

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.kill(*list(self.processes))
